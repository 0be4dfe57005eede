"""Faults on sparse rows and packed bits, and in an index."""

import numpy as np
import scipy.sparse

import pairspec
from zoo.animals import faulty, honest
from zoo.behaviour import Complete
from zoo.formulas import right


def dense(rows):
    return rows.toarray() if scipy.sparse.issparse(rows) else rows


def assigned(rows, values=lambda entries: entries.data):
    """Dense, by writing each stored entry to its place."""
    if not scipy.sparse.issparse(rows):
        return rows
    entries, result = rows.tocoo(), np.zeros(rows.shape, rows.dtype)
    result[entries.row, entries.col] = values(entries)
    return result


@honest("euclidean", "robust", form="sparse")
def sparse_rows_made_dense(x, y):
    return right(dense(x), dense(y))


@faulty("euclidean", "basic", form="sparse")
def the_last_repeated_entry_wins(x, y):
    return right(assigned(x), assigned(y))


@faulty("jaccard", "basic", form="sparse")
def stored_zeros_are_members(x, y):
    return right(*(assigned(rows, lambda entries: 1) for rows in (x, y)), "jaccard")


@faulty("manhattan", "basic", form="sparse")
def sorts_the_callers_entries(x, y):
    if getattr(x, "format", None) == "csr":
        x.sort_indices()
    return right(dense(x), dense(y), "manhattan")


@faulty("euclidean", "basic", form="sparse")
def reads_indices_as_32_bits(x, y):
    if getattr(y, "format", None) == "csr":
        columns = y.indices.view(np.int32)[: len(y.indices)]
        y = scipy.sparse.csr_array((y.data, columns, y.indptr), shape=y.shape)
    return right(dense(x), dense(y))


@faulty("manhattan", "basic", form="sparse")
def columns_wrap_at_16_bits(x, y):
    def wrapped(rows):
        if not scipy.sparse.issparse(rows):
            return rows
        entries = rows.tocoo()
        places = entries.row, entries.col.astype(np.uint16)
        return scipy.sparse.coo_array((entries.data, places), rows.shape).toarray()

    return right(wrapped(x), wrapped(y), "manhattan")


@faulty("hamming", "none", form="bits", dtype="bool")
def spare_bits_are_columns(x, y):
    if isinstance(x, pairspec.Bits):
        x, y = (np.unpackbits(rows.packed, axis=1) for rows in (x, y))
    return right(x, y, "hamming")


class Searcher:
    def __init__(self, y):
        self.y = y

    def _rows(self, x):
        return (self.y, None) if x is None else (x, self.y)

    def cdist(self, x):
        return right(*self._rows(x))

    def nearest(self, x, k):
        return pairspec.nearest(*self._rows(x), k, backend="numpy")

    def within(self, x, threshold):
        return pairspec.within(*self._rows(x), threshold, backend="numpy")


@faulty("euclidean", "none")
class IndexKeepsTheCallersArray(Complete):
    def index(self, y, metric):
        return Searcher(y)


class Reversed(Searcher):
    def nearest(self, x, k):
        if x is None:
            return super().nearest(x, k)
        distances, indices = Searcher(self.y[::-1]).nearest(x, k)
        return distances, len(self.y) - 1 - indices


@faulty("euclidean", "basic")
class IndexGivesTiesToTheHigherIndex(Complete):
    def index(self, y, metric):
        return Reversed(y.copy())
