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
    """It looks each entry of y up in a table of the present row of x, by its column's low bits."""

    def match(x: Any, y: Any, i: Array, j: Array, found: Array) -> int:
        (x_starts, x_columns), (y_starts, y_columns) = x, y
        slots, first, stop, count = np.zeros(_SLOTS, np.int64), 0, 0, 0
        for pair in range(len(i)):
            if pair == 0 or i[pair] != i[pair - 1]:
                for at in range(first, stop):
                    slots[x_columns[at] & (_SLOTS - 1)] = 0
                first, stop = x_starts[i[pair]], x_starts[i[pair] + 1]
                for at in range(first, stop):
                    slot = x_columns[at] & (_SLOTS - 1)
                    slots[slot] = _CROWDED if slots[slot] else at - first + 1
            if first == stop:
                continue
            for at in range(y_starts[j[pair]], y_starts[j[pair] + 1]):
                column = y_columns[np.uint64(at)]
                entry = slots[np.uint64(column & (_SLOTS - 1))]
                ours = first + entry - (entry != 0)
                if entry == _CROWDED:
                    ours, last = first, stop - 1
                    while ours < last:
                        middle = (ours + last) >> 1
                        is_below = x_columns[middle] < column
                        ours, last = (middle + 1, last) if is_below else (ours, middle)
                place = np.uint64(count)
                found[0, place], found[1, place], found[2, place] = pair, ours, at
                count += x_columns[np.uint64(ours)] == column
        return count

    indices = array(np.int64, 1)
    inputs = (types.Tuple((indices, array(index, 1))) for index in (x_index, y_index))
    signature = (*inputs, indices, indices, array(np.int64, 2, writable=True))
    return compile_cached(match, signature, x_index, y_index)


class CompiledSparseKernel(SparseKernel):
    overlaps_type = CompiledOverlaps

    def matches(self, i: Array, j: Array) -> Matches:
        x, y = self.x, self.y
        found = np.empty((3, np.minimum(x.lengths[i], y.lengths[j]).sum() + 1), np.int64)
        match = _matcher(x.columns.dtype, y.columns.dtype)
        return Matches(
            *found[:, : match((x.starts, x.columns), (y.starts, y.columns), i, j, found)]
        )

    def mirror(self, matrix: Array, rows: slice, columns: slice) -> None:
        drivers.mirror(matrix.dtype)(matrix, rows.start, rows.stop, columns.start, columns.stop)
