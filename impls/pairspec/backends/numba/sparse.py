"""The kernel on sparse rows, whose shared columns are found by compiled code."""

import functools
from typing import Any

import numpy as np
from numba import types

from pairspec.arrays import Array, Dtype
from pairspec.backends.numba import drivers
from pairspec.backends.numba.postings import CompiledOverlaps
from pairspec.backends.numba.processor import array, compile_cached
from pairspec.engine.postings import Matches
from pairspec.engine.sparse import SparseKernel

_SLOTS, _CROWDED = 2**12, -1


@functools.cache
def _matcher(x_index: Dtype, y_index: Dtype) -> Any:
    """It looks each entry of y up in a table of the present row of x, by its column's low bits.

    For each it writes one more than the position of the entry of x in that column, or else 0.
    """

    def match(x: Any, y: Any, i: Array, j: Array, found: Array, counts: Array) -> None:
        (x_starts, x_columns), (y_starts, y_columns) = x, y
        slots, first, stop, done = np.zeros(_SLOTS, np.int64), 0, 0, 0
        for pair in range(len(i)):
            if pair == 0 or i[pair] != i[pair - 1]:
                for at in range(first, stop):
                    slots[x_columns[at] & (_SLOTS - 1)] = 0
                first, stop = x_starts[i[pair]], x_starts[i[pair] + 1]
                for at in range(first, stop):
                    slot = x_columns[at] & (_SLOTS - 1)
                    slots[slot] = _CROWDED if slots[slot] else at - first + 1
            count, shift = 0, done - y_starts[j[pair]]
            done += y_starts[j[pair] + 1] - y_starts[j[pair]]
            for at in range(y_starts[j[pair]], y_starts[j[pair] + 1] if stop > first else 0):
                column = y_columns[np.uint64(at)]
                entry = slots[np.uint64(column & (_SLOTS - 1))]
                ours = first + entry - (entry != 0)
                if entry == _CROWDED:
                    ours, last = first, stop - 1
                    while ours < last:
                        middle = (ours + last) >> 1
                        is_below = x_columns[middle] < column
                        ours, last = (middle + 1, last) if is_below else (ours, middle)
                is_shared = x_columns[np.uint64(ours)] == column
                found[np.uint64(at + shift)] = (ours + 1) * is_shared
                count += is_shared
            counts[pair] = count

    indices = array(np.int64, 1)
    inputs = (types.Tuple((indices, array(index, 1))) for index in (x_index, y_index))
    signature = (*inputs, indices, indices, *[array(np.int64, 1, writable=True)] * 2)
    return compile_cached(match, signature, x_index, y_index)


class CompiledSparseKernel(SparseKernel):
    overlaps_type = CompiledOverlaps

    def matches(self, i: Array, j: Array) -> Matches:
        x, y = self.x, self.y
        lengths = y.lengths[j]
        found, counts = np.zeros(lengths.sum(), np.int64), np.empty(len(i), np.int64)
        match = _matcher(x.columns.dtype, y.columns.dtype)
        match((x.starts, x.columns), (y.starts, y.columns), i, j, found, counts)
        at, pairs = np.flatnonzero(found != 0), np.repeat(np.arange(len(i)), counts)
        return Matches(pairs, found[at] - 1, at + (y.starts[j + 1] - np.cumsum(lengths))[pairs])

    def mirror(self, matrix: Array, rows: slice, columns: slice) -> None:
        drivers.mirror(matrix.dtype)(matrix, rows.start, rows.stop, columns.start, columns.stop)
