"""Rows of bits: as the caller packed them, and in the 64-bit words that kernels count in."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pairspec.arrays import CACHE_ELEMENTS, Array, Dtype
from pairspec.rows.numbers import contiguous
from pairspec.rows.prepared import Rows
from pairspec.rows.table import Table
from pairspec_reference.bits import Bits


@dataclass(frozen=True, eq=False, kw_only=True)
class BitsTable(Table):
    """Its values are the packed bytes."""

    columns: int

    @classmethod
    def of(cls, bits: Bits, argument: str) -> BitsTable:
        bits.require_no_spare_bits()  # The caller's array may have changed since.
        return cls(argument, np.atleast_2d(bits.packed), columns=bits.columns)

    @property
    def width(self) -> int:
        return self.columns

    @property
    def dense_dtype(self) -> Dtype:
        return np.dtype(bool)

    def plain(self) -> Any:
        return Bits(self.values, self.columns)

    def dense(self) -> Table:
        return Table(self.argument, self.plain().unpacked(), row_numbers=self.row_numbers)


class BitRows(Rows):
    """Its values are the packed bytes."""

    @classmethod
    def of(cls, table: Table) -> BitRows:
        """From a table of bits, or one of booleans."""
        if not isinstance(table, BitsTable):
            table = BitsTable(table.argument, np.packbits(table.values, 1), columns=table.width)
        return cls(table, table.values)

    def most_terms(self, other: Rows) -> int:
        return self.table.width


def pack_bytes(rows: Array) -> Array:
    """Eight to a word, padded with zeros."""
    if spare := -rows.shape[1] % 8:
        rows = np.concatenate([rows, np.zeros((len(rows), spare), rows.dtype)], axis=1)
    return contiguous(contiguous(rows, rows.dtype).view(np.int64), np.int64)


def are_bits(rows: Rows) -> bool:
    return isinstance(rows, BitRows) or rows.values.dtype == bool


def sizes(rows: Rows) -> Array:
    """The number of members of each row of bits or booleans."""
    values, result = rows.derived("words", lambda: words(rows)), np.empty(len(rows), np.int64)
    step = max(1, CACHE_ELEMENTS // values.shape[1])
    for first in range(0, len(values), step):
        counts = np.bitwise_count(values[first : first + step].view(np.uint64))
        result[first : first + step] = np.einsum("ik->i", counts, dtype=np.int64)
    return result


def words(rows: Rows) -> Array:
    """Bits or booleans, 64 to a word, padded with zeros."""
    if isinstance(rows, BitRows):
        return pack_bytes(rows.values)
    return pack_bytes(np.packbits(rows.values, axis=1))
