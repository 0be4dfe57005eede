"""Sparse rows. They mean their `toarray()`, and are held as CSR with sorted, non-zero entries."""

import itertools
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from pairspec.arrays import CACHE_ELEMENTS, Array, Selected
from pairspec.forks import imported
from pairspec.rows import numbers
from pairspec.rows.prepared import Rows
from pairspec.rows.table import Table


def is_sparse(data: object) -> bool:
    scipy = sys.modules.get("scipy.sparse")  # If it was never imported, nothing can be.
    return scipy is not None and hasattr(type(data), "nnz") and bool(scipy.issparse(data))


def csr_array(*arguments: Any, **keywords: Any) -> Any:
    return imported("scipy.sparse").csr_array(*arguments, **keywords)


@dataclass(frozen=True, eq=False)
class SparseTable(Table):
    """Its values are a `csr_array`."""

    values: Any

    is_sparse = True

    @classmethod
    def of(cls, table: Table) -> SparseTable:
        """From a table of numbers."""
        if isinstance(table, SparseTable):
            return table
        values = table.values.astype(_held_by_scipy(table.values.dtype), copy=False)
        return cls(
            table.argument, csr_array(values), taken=table.taken, row_numbers=table.row_numbers
        )

    def __len__(self) -> int:
        return int(self.values.shape[0])

    @property
    def memory(self) -> Array:
        return self.passed.data if is_sparse(self.passed) else self.passed  # type: ignore[return-value]

    @property
    def nbytes(self) -> int:
        return sum(a.nbytes for a in (self.values.data, self.values.indices, self.values.indptr))

    def dense(self) -> Table:
        return Table(self.argument, self.values.toarray(), row_numbers=self.row_numbers)

    def own_copy(self) -> Self:
        return replace(self, values=self.values.copy())

    def take_columns(self, columns: Array) -> Self:
        return replace(self, values=self.values[:, columns], taken=(columns, self.passed))

    def entries(self) -> Table:
        """The stored values as one column, whose messages point at their own rows and columns."""
        return _Entries(self.argument, self.values.data[:, None], whole=self)


@dataclass(frozen=True, eq=False, kw_only=True)
class _Entries(Table):
    whole: SparseTable

    def where(self, row: int, column: int) -> str:
        matrix = self.whole.values
        owner = int(np.searchsorted(matrix.indptr, row, side="right")) - 1
        return self.whole.where(owner, int(matrix.indices[row]))


def _held_by_scipy(dtype: np.dtype[Any]) -> np.dtype[Any]:
    native = dtype.newbyteorder("=")
    return np.dtype(np.float32) if native == np.float16 else native


def read(data: Any, argument: str) -> SparseTable:
    """The caller's arrays are shared if they are in order, and never changed."""
    if data.dtype.kind not in "biuf":
        raise TypeError(
            f"{argument} has dtype {data.dtype}; distances are defined for real numbers"
        )
    if data.format in ("csr", "csc"):  # A matrix remembers that it was sorted, even if wrongly.
        parts = data.data, data.indices, data.indptr
        parts = np.ascontiguousarray(parts[0], _held_by_scipy(data.dtype)), *parts[1:]
        try:
            data = type(data)(parts, shape=data.shape)
            data.check_format()
        except ValueError as error:
            raise ValueError(f"{argument} is no valid sparse matrix: {error}") from None
    matrix = csr_array(data)
    if not matrix.has_canonical_format or not matrix.data.all():
        matrix = matrix.copy()
        matrix.sum_duplicates()
    if matrix.nnz < data.nnz - 1 and data.dtype.kind == "f":  # Some entry may be there thrice.
        matrix = _added_up_in_order(data.tocoo())
    if not matrix.data.all():
        matrix.eliminate_zeros()
    return SparseTable(argument, matrix)


def _added_up_in_order(entries: Any) -> Any:
    """As `toarray` does. SciPy's sorting is not stable, and the order of three floats matters."""
    order = np.lexsort((entries.col, entries.row))
    rows, columns = entries.row[order], entries.col[order]
    is_first = np.ones(len(order), bool)
    is_first[1:] = (rows[1:] != rows[:-1]) | (columns[1:] != columns[:-1])
    sums = np.zeros(np.count_nonzero(is_first), entries.dtype)
    with np.errstate(all="ignore"):
        np.add.at(sums, np.cumsum(is_first) - 1, entries.data[order])
    return csr_array((sums, (rows[is_first], columns[is_first])), shape=entries.shape)


@dataclass(frozen=True, eq=False)
class SparseRows(Rows):
    """Valid rows. Their values are the stored entries, as one column and in their own dtype."""

    columns: Array
    """Of each entry."""
    starts: Array
    """Row i has the entries from `starts[i]` up to `starts[i + 1]`."""
    has_wide_integers: bool

    @classmethod
    def of(cls, table: SparseTable, has_wide_integers: bool) -> SparseRows:
        matrix = table.values
        columns, starts = np.ascontiguousarray(matrix.indices), matrix.indptr.astype(np.int64)
        return cls(table, matrix.data[:, None], columns, starts, has_wide_integers)

    @property
    def is_wide(self) -> bool:
        return self.has_wide_integers

    @property
    def data(self) -> Array:
        return self.values[:, 0]

    @property
    def lengths(self) -> Array:
        return self.derived("lengths", lambda: np.diff(self.starts))

    def most_terms(self, other: Rows) -> int:
        return int(self.table.values.shape[1])

    def most_members(self) -> int:
        return int(self.lengths.max(initial=0))

    def require_finite(self) -> None:
        """That was checked when they were prepared."""

    def sum_by_row(self, term: Callable[[Array], Array], w: Array | None = None) -> Array:
        return self.sum_of_entries(lambda at: term(self.data[at].astype(float)), w)

    def sum_of_entries(self, term: Callable[[slice], Array], w: Array | None = None) -> Array:
        """For each row. The terms are asked for a range of entries at a time."""
        sums = np.zeros(len(self))
        for rows in by_entries(self.starts, CACHE_ELEMENTS):
            at = slice(self.starts[rows.start], self.starts[rows.stop])
            terms = term(at) if w is None else term(at) * w[self.columns[at]]
            filled = rows.start + np.flatnonzero(self.lengths[rows])
            sums[filled] = np.add.reduceat(terms, self.starts[filled] - at.start, dtype=float)
        return sums

    def whole_rows(self) -> Array:
        """Which rows hold only integers."""
        return self.derived(
            "whole rows", lambda: np.asarray(self.sum_by_row(lambda a: np.rint(a) != a) == 0)
        )

    def entries_of(self, rows: Selected) -> tuple[Array, Array]:
        """For each entry of these rows: the place of its row among them, and its own position."""
        return ranges(self.starts[:-1][rows], self.lengths[rows])

    def hashes(self, rows: Array) -> Array:
        owners, at = self.entries_of(rows)
        mixed = numbers.mixed_bits(self.data[at].astype(float).view(np.uint64))
        hashes = np.zeros(len(rows), np.uint64)
        np.add.at(hashes, owners, numbers.mixed_bits(mixed + self.columns[at].astype(np.uint64)))
        return hashes

    def are_copies(self, i: Array, j: Array) -> Array:
        same = self.lengths[i] == self.lengths[j]
        alike = np.flatnonzero(same)
        (owners, ours), (_, theirs) = self.entries_of(i[alike]), self.entries_of(j[alike])
        differ = (self.columns[ours] != self.columns[theirs]) | (
            self.data[ours] != self.data[theirs]
        )
        same[alike[owners[differ]]] = False
        return np.asarray(same)


def ranges(firsts: Array, lengths: Array) -> tuple[Array, Array]:
    """Ranges of integers end to end: for each integer the number of its range, and itself."""
    owners = np.repeat(np.arange(len(lengths)), lengths)
    return owners, np.arange(len(owners)) + (firsts + lengths - np.cumsum(lengths))[owners]


def by_entries(starts: Array, most: int) -> list[slice]:
    """Ranges of rows that have at most so many entries each, unless a single row has more."""
    cuts = [0]
    while cuts[-1] < len(starts) - 1:
        stop = int(np.searchsorted(starts, starts[cuts[-1]] + most, side="right")) - 1
        cuts.append(max(stop, cuts[-1] + 1))
    return list(itertools.starmap(slice, itertools.pairwise(cuts)))


def first_not_below(values: Array, firsts: Array, stops: Array, wanted: Any) -> Array:
    """`searchsorted` in many sorted ranges of one array at once."""
    firsts, sizes = firsts.astype(np.intp), (stops - firsts).astype(np.intp)
    for _ in range(int(sizes.max(initial=0)).bit_length()):
        halves = sizes >> 1
        is_below = (values.take(firsts + halves, mode="clip") < wanted) & (sizes > 0)
        firsts += is_below * (halves + 1)
        sizes = np.where(is_below, sizes - halves - 1, halves)
    return firsts
