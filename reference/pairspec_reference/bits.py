"""Rows of bits that are packed eight to a byte: what they mean, and which are valid."""

import numbers
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Bits:
    """Rows as `numpy.packbits(rows, axis=1)` gives them, for Hamming and the metrics on sets.

    They mean the booleans that they unpack to. An array of bytes is used as it is, not copied.

    Args:
        packed: One row of bytes for each row of bits; for `distance`, a single row.
        columns: The number of bits in a row. By default it is eight for each byte. Any spare
            bits at the end of the last byte must be 0.
    """

    packed: NDArray[np.uint8]
    columns: int

    def __init__(self, packed: Any, columns: int | None = None) -> None:
        self.packed = _as_bytes(packed)
        most = 8 * self.packed.shape[-1]
        if columns is None:
            columns = most
        if isinstance(columns, bool) or not isinstance(columns, numbers.Integral):
            raise TypeError(f"columns must be an integer, not {columns!r}")
        if not most - 8 < int(columns) <= most:
            raise ValueError(
                f"rows of {most // 8} bytes hold from {most - 7} to {most} columns, not {columns}"
            )
        self.columns = int(columns)
        self.require_no_spare_bits()

    def require_no_spare_bits(self) -> None:
        spare = -self.columns % 8
        if spare and (is_set := self.packed[..., -1] & (2**spare - 1)).any():
            raise ValueError(
                f"row {np.flatnonzero(is_set)[0]} has a bit set beyond its {self.columns} columns; "
                "the first column must be the highest bit of a byte, as numpy.packbits has it"
            )

    @property
    def shape(self) -> tuple[int, ...]:
        """That of the unpacked rows."""
        return (*self.packed.shape[:-1], self.columns)

    def unpacked(self) -> NDArray[np.bool_]:
        """The booleans that these rows stand for."""
        return np.unpackbits(self.packed, axis=-1, count=self.columns).view(bool)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: Any) -> Bits:
        if isinstance(rows, tuple) and len(rows) == 2 and _is_everything(rows[1]):
            rows = rows[0]
        if isinstance(rows, tuple) or self.packed.ndim == 1:
            raise TypeError("only whole rows of Bits can be selected; for columns, use unpacked()")
        return Bits(self.packed[rows], self.columns)

    def __repr__(self) -> str:
        return f"Bits({self.packed!r}, columns={self.columns})"


def _is_everything(columns: Any) -> bool:
    return columns is ... or (isinstance(columns, slice) and columns == slice(None))


def _as_bytes(packed: Any) -> NDArray[np.uint8]:
    if isinstance(packed, bytes | bytearray):
        packed = list(packed)
    elif isinstance(packed, list | tuple):
        packed = [list(row) if isinstance(row, bytes | bytearray) else row for row in packed]
    if np.ma.is_masked(packed):
        raise ValueError("packed has a masked entry, but bits cannot be missing")
    try:
        array = np.asarray(packed)
    except ValueError:
        raise ValueError("the rows of packed differ in length") from None
    if array.ndim not in (1, 2) or not array.shape[-1]:
        raise ValueError(f"packed must be rows of one byte or more, but has shape {array.shape}")
    if isinstance(packed, list) and array.dtype == np.int64:  # Python's integers.
        if array.min() < 0 or array.max() > 255:
            raise ValueError("packed must hold bytes, which are from 0 to 255")
        return array.astype(np.uint8)
    if array.dtype != np.uint8:
        raise TypeError(
            f"packed must have dtype uint8, not {array.dtype}. Pack booleans with "
            "numpy.packbits(rows, axis=1); convert bytes or words with astype or view"
        )
    return array
