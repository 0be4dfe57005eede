"""The steps of `engine/selection.py`, compiled."""

import functools
from typing import Any

import numpy as np
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros

from pairspec.arrays import Array, Dtype
from pairspec.backends.numba import processor
from pairspec.backends.numba.loops import not_above
from pairspec.backends.numba.processor import array, compile_cached
from pairspec.backends.numba.simd import Memory, Variables, Vec, emitted, loop
from pairspec.engine.selection import NO_INDEX, Candidates, Neighbours, Selection

_MOST_TO_INSERT = 256
"""With a larger k, sorting is quicker than inserting each neighbour in its place."""

_INDICES, _WRITABLE_INDICES = array(np.int64, 1), array(np.int64, 1, writable=True)
_NONE_UNWANTED = np.empty((1, 0), np.float32)


@emitted(types.none)
def _minima(_: None, block: Memory, i: Vec, minima: Memory, at: Vec) -> None:
    """Of row i, into row `at`. Each lane is one group, or with only one group all are."""
    lanes, groups, width = processor.lanes(block.dtype), minima.shape[1], block.shape[1]
    is_single = groups.equals(1)
    period = is_single.choose(groups.like(lanes), groups)
    with loop(0, groups, lanes) as first:
        least = Variables([i.constant(np.inf, block.dtype, lanes)])
        # A masked load is slow, so only the vectors that reach beyond the row take one.
        rest = Variables([first])
        with loop(first, width - (lanes - 1), period) as j:
            least.set([(block.row(i) + j).load(lanes).minimum(least.get()[0])])
            rest.set([j + period])
        with loop(rest.get()[0], width, period) as j:
            values = (block.row(i) + j).load(lanes, width - j)
            least.set([(width - j).leading(lanes).choose(values, np.inf).minimum(least.get()[0])])
        each = overall = least.get()[0]
        while overall.lanes > 1:
            half = overall.lanes // 2
            overall = overall.pick(range(half)).minimum(overall.pick(range(half, 2 * half)))
        result = is_single.choose(overall.pick([0] * lanes), each)
        (minima.row(at) + first).store(result, groups - first)


@functools.cache
def _group_minima(dtype: Dtype) -> Any:
    def group_minima(block: Array, rows: Array, minima: Array) -> None:
        for at in range(len(rows)):
            _minima("", (block, rows[at], minima, at))

    signature = array(dtype, 2), _INDICES, array(dtype, 2, writable=True)
    return compile_cached(group_minima, signature, dtype)


@functools.cache
def _listed_minima(dtype: Dtype) -> Any:
    def listed_minima(i: Array, scores: Array, minima: Array) -> None:
        group = 0
        for at in range(len(i)):
            row, score = np.uint64(i[at]), scores[at]
            least = minima[row, np.uint64(group)]
            minima[row, np.uint64(group)] = score if score < least else least
            group = group + 1 if group + 1 < minima.shape[1] else 0

    signature = _INDICES, array(dtype, 1), array(dtype, 2, writable=True)
    return compile_cached(listed_minima, signature, dtype)


@functools.cache
def _within_cutoffs(dtype: Dtype) -> Any:
    def within_cutoffs(i: Array, j: Array, scores: Array, cutoffs: Array) -> int:
        count = 0
        for at in range(len(i)):
            row, score = i[at], scores[at]
            i[count], j[count], scores[count] = row, j[at], score
            count += not score > cutoffs[np.uint64(row)]
        return count

    scores = array(dtype, 1, writable=True)
    signature = _WRITABLE_INDICES, _WRITABLE_INDICES, scores, array(dtype, 1)
    return compile_cached(within_cutoffs, signature, dtype)


@functools.cache
def _filter(dtype: Dtype) -> Any:
    def filter_scores(
        block: Array,
        cutoffs: Array,
        starts: Array,
        most: int,
        unwanted: Array,
        i: Array,
        j: Array,
        scores: Array,
    ) -> int:
        count, width = 0, block.shape[1]
        for row in range(len(block)):
            limit, left_at, cutoff = count + most, width, cutoffs[row]
            for first in range(starts[row], width, 64):
                kept = not_above("", (block, row, first, cutoff))
                if not kept:
                    continue
                if unwanted.size:
                    kept &= not_above("", (unwanted, 0, first, np.float32(0.5)))
                while kept and count < limit:
                    column, at = np.uint64(first + trailing_zeros(kept)), np.uint64(count)
                    i[at], j[at], scores[at] = row, column, block[row, column]
                    kept &= kept - 1
                    count += 1
                if kept:
                    left_at = first + trailing_zeros(kept)
                    break
            starts[row] = left_at
        return count

    given = array(dtype, 2), array(dtype, 1), _WRITABLE_INDICES, types.int64, array(np.float32, 2)
    found = _WRITABLE_INDICES, _WRITABLE_INDICES, array(dtype, 1, writable=True)
    return compile_cached(filter_scores, given + found, dtype)


@functools.cache
def _merge() -> Any:
    def merge(distances: Array, indices: Array, i: Array, j: Array, new: Array) -> None:
        k, place = distances.shape[1], 0
        for at in range(len(i)):
            row, distance, index = np.uint64(i[at]), new[at], j[at]
            # A tree gives each row's pairs in order, so the next free place is tried first.
            follows = at > 0 and i[at] == i[at - 1] and distance > new[at - 1]
            place = place + 1 if follows else 0
            if place < k and indices[row, np.uint64(place)] == NO_INDEX:
                distances[row, np.uint64(place)], indices[row, np.uint64(place)] = distance, index
                continue
            place, size = 0, k
            while size:
                half = size >> 1
                middle = np.uint64(place + half)
                other, other_index = distances[row, middle], indices[row, middle]
                is_before = (other < distance) | ((other == distance) & (other_index < index))
                place += is_before * (size - half)
                size = half
            if place < k:
                if indices[row, np.uint64(place)] != NO_INDEX:
                    _make_room("", (distances, indices, i[at], place))
                distances[row, np.uint64(place)], indices[row, np.uint64(place)] = distance, index

    found = array(float, 2, writable=True), array(np.int64, 2, writable=True)
    listed = array(np.int64, 1, layout="A"), array(np.int64, 1, layout="A"), array(float, 1)
    return compile_cached(merge, found + listed)


@emitted(types.none)
def _make_room(_: None, distances: Memory, indices: Memory, i: Vec, place: Vec) -> None:
    """Move row i from this place on up by one, from its end. The last drops out."""
    lanes, last = processor.lanes(float), distances.shape[1] - 1
    rows, in_vectors = (distances.row(i), indices.row(i)), (last - place) & -lanes
    with loop(0, in_vectors, lanes) as done:
        for values in rows:
            (values + (last - done - lanes + 1)).store((values + (last - done - lanes)).load(lanes))
    with loop(in_vectors, last - place) as done:
        for values in rows:
            (values + (last - done)).store((values + (last - done - 1)).load())


class CompiledSelection(Selection):
    def group_minima(self, block: Array, rows: Array, groups: int) -> Array:
        minima = np.empty((len(rows), groups), block.dtype)
        _group_minima(block.dtype)(block, rows, minima)
        return minima

    def listed_minima(self, pairs: Candidates, height: int, groups: int) -> Array:
        minima = np.full((height, groups), np.inf, pairs.scores.dtype)
        _listed_minima(minima.dtype)(pairs.i, pairs.scores, minima)
        return minima

    def within_cutoffs(self, pairs: Candidates, cutoffs: Array) -> Candidates:
        return pairs.take(slice(_within_cutoffs(cutoffs.dtype)(*pairs, cutoffs)))

    def filter(
        self, block: Array, cutoffs: Array, starts: Array, most: int, unwanted: Array | None = None
    ) -> Candidates:
        size = len(block) * min(most, block.shape[1])
        found = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size, block.dtype)
        flags = _NONE_UNWANTED if unwanted is None else unwanted[None]
        count = _filter(block.dtype)(block, cutoffs, starts, most, flags, *found)
        return Candidates(*(values[:count].copy() for values in found))

    def merge(self, found: Neighbours, i: Array, j: Array, distances: Array) -> None:
        if found.distances.shape[1] > _MOST_TO_INSERT:
            super().merge(found, i, j, distances)
        else:
            _merge()(*found, i, j.astype(np.int64, copy=False), distances)
