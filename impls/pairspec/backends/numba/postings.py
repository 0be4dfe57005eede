"""The blocks of `engine/postings.py`, compiled.

Most of the work lies in the few columns that many rows have, such as the word "the". Those are held
dense and added as vectors, in registers. Only the lists of the others are walked entry by entry.
"""

import functools
from typing import Any, NamedTuple, cast

import numpy as np
from numba import types

from pairspec.arrays import FLOAT32, FLOAT64, Array, Dtype
from pairspec.backends.numba import processor
from pairspec.backends.numba.processor import array, compile_cached
from pairspec.backends.numba.simd import Memory, Variables, Vec, either, emitted, literal, loop
from pairspec.engine.postings import Entries, Overlaps, Postings
from pairspec.metrics.overlaps import Overlap

_INDICES, _FLOATS = array(np.int64, 1), array(float, 1)
_MOST_LANES = 32
_ROWS_AT_ONCE = 16
"""Of x. They meet each stretch of the common columns while it is in the first-level cache."""


class _Common(NamedTuple):
    places: Array
    """For each list, its row in `values`, or −1."""
    values: Array
    """Padded to whole vectors."""

    @classmethod
    def of(cls, postings: Postings, count: int, wanted: bool) -> _Common:
        """Those that enough of so many rows have, within a bound on their memory."""
        lengths, dtype = np.diff(postings.starts), _float_for(postings.values.dtype)
        width = (count + _MOST_LANES) // 32 * 32 + 48  # An odd pitch spreads them over the cache.
        most = (postings.values.nbytes // 3 + 2**23) // (dtype.itemsize * width) if wanted else 0
        lists = np.flatnonzero(lengths > count / 6)
        lists = lists[np.argsort(-lengths[lists], kind="stable")[: min(most, 2**15 - 1)]]
        places, values = (
            np.full(len(lengths), -1, np.int16),
            _aligned_zeros(len(lists), width, dtype),
        )
        places[lists] = np.arange(len(lists))
        for column, at in zip(values, lists.tolist(), strict=True):
            entries = slice(postings.starts[at], postings.starts[at + 1])
            column[postings.rows[entries]] = postings.values[entries]
        return cls(places, values)


def _aligned_zeros(rows: int, columns: int, dtype: Dtype) -> Array:
    room = np.zeros(rows * columns + 64, dtype)
    skip = -room.ctypes.data % 64 // dtype.itemsize
    return room[skip : skip + rows * columns].reshape(rows, columns)


def _float_for(stored: Dtype) -> Dtype:
    return FLOAT32 if np.can_cast(stored, FLOAT32) else FLOAT64


def _lanes(overlap: Overlap) -> int:
    return min(_MOST_LANES, processor.lanes(float) * (1 if overlap.is_costly else 8))


@emitted(types.none)
def _walk(
    overlap: Overlap,
    a: Vec,
    weight: Vec,
    constant: Vec,
    rows: Memory,
    values: Memory,
    first: Vec,
    stop: Vec,
    sums: Memory,
    i: Vec,
    left: Vec,
) -> None:
    by_row, in_fours = sums.row(i) + (0 - left), stop - ((stop - first) & 3)

    def add(at: Vec, count: int) -> None:
        """A list has each row once, so all sums can be loaded before any is stored."""
        totals = [by_row + (rows + at + step).load() for step in range(count)]
        theirs = ((values + at + step).load().astype(float) for step in range(count))
        terms = (a.like(overlap.term(a, b, constant)) for b in theirs)
        added = [term.fma(weight, total.load()) for term, total in zip(terms, totals, strict=True)]
        for total, value in zip(totals, added, strict=True):
            total.store(value)

    with loop(first, in_fours, 4) as at:
        add(at, 4)
    with loop(in_fours, stop) as at:
        add(at, 1)


@emitted(types.boolean)
def _finish(
    overlap: Overlap,
    sums: Memory,
    at: Vec,
    common: Memory,
    places: Memory,
    entries: Memory,
    first: Vec,
    stop: Vec,
    of_x: Memory,
    row: Vec,
    of_y: Memory,
    left: Vec,
    constant: Vec,
    least: Vec,
    out: Memory,
    i: Vec,
    j: Vec,
) -> Vec:
    """One vector of row i of `out`, from row `at` of the sums, which it sets back to 0.

    The row's entries in common columns are from `first` to `stop`. Returns whether it wrote NaN.
    """
    lanes, count = _lanes(overlap), out.shape[1] - j
    shared = Variables([(sums.row(at) + j).load(lanes)])
    (sums.row(at) + j).store(i.constant(0, float, lanes))
    with loop(first, stop) as entry:
        b = (common.row((places + entry).load()) + left + j).load(lanes).astype(float)
        a, weight = (b.like((entries.row(entry) + part).load()) for part in (0, 1))
        if overlap.is_product:
            shared.set([b.fma(overlap.term(a, 1, constant) * weight, shared.get()[0])])
        else:
            term = b.differs(0).choose(b.like(overlap.term(a, b, b.like(constant))), 0)
            shared.set([term.fma(weight, shared.get()[0])])
    ours = (of_x.row(i.like(0)) + row).load(), (of_x.row(i.like(1)) + row).load()
    marked = Variables([i.like(0)])

    def finish(count: Vec | None) -> None:
        one, other = ((of_y.row(i.like(r)) + left + j).load(lanes, count) for r in (0, 1))
        value, trusted = overlap.finish(shared.get()[0], ours, (one, other), constant)
        if overlap.distinct_from > -np.inf:
            trusted &= value >= least
        value = trusted.choose(value, np.nan)
        (out.row(i) + j).store(value, count)
        is_nan = value.differs(value)
        marked.set([(is_nan if count is None else is_nan & count.leading(lanes)).bits()])

    with either(count >= lanes) as (whole, ragged):
        with whole:
            finish(None)
        with ragged:
            finish(count)
    return marked.get()[0].differs(0)


@functools.cache
def _filler(overlap: Overlap, index: Dtype, stored: Dtype, result: Dtype) -> Any:
    name, lanes = literal(overlap), _lanes(overlap)

    def fill(
        starts: Array,
        values: Array,
        weights: Array,
        firsts: Array,
        stops: Array,
        places: Array,
        rows: Array,
        theirs: Array,
        common: Array,
        of_x: Array,
        of_y: Array,
        top: int,
        left: int,
        constant: float,
        least: float,
        out: Array,
    ) -> bool:
        sums = np.zeros((min(len(out), _ROWS_AT_ONCE), (out.shape[1] + lanes) | 8))
        entries, their_places = np.empty((len(values), 2)), np.empty(len(values), np.int64)
        ends, marked = np.zeros(_ROWS_AT_ONCE + 1, np.int64), False
        for first in range(0, len(out), _ROWS_AT_ONCE):
            height, count = min(_ROWS_AT_ONCE, len(out) - first), 0
            for r in range(height):
                for at in range(starts[first + r], starts[first + r + 1]):
                    if places[at] >= 0:
                        entries[count, 0], entries[count, 1] = values[at], weights[at]
                        their_places[count] = places[at]
                        count += 1
                    else:
                        entry = values[at], weights[at], constant, rows, theirs
                        _walk(name, (*entry, firsts[at], stops[at], sums, r, left))
                ends[r + 1] = count
            for j in range(0, out.shape[1], lanes):
                for r in range(height):
                    ours = sums, r, common, their_places, entries, ends[r], ends[r + 1]
                    numbers = of_x, top + first + r, of_y, left, constant, least
                    marked |= _finish(name, (*ours, *numbers, out, first + r, j))
        return marked

    of_entries = _INDICES, _FLOATS, _FLOATS, _INDICES, _INDICES, array(np.int16, 1)
    postings = array(index, 1), array(stored, 1), array(_float_for(stored), 2)
    rest = array(float, 2), array(float, 2), types.int64, types.int64, *[types.float64] * 2
    signature = (*of_entries, *postings, *rest, array(result, 2, writable=True, layout="A"))
    return compile_cached(fill, signature, name, index, stored, result)


@functools.cache
def _searcher(index: Dtype) -> Any:
    def first_from(rows: Array, firsts: Array, stops: Array, row: int) -> Array:
        found = firsts.copy()
        for at in range(len(found)):
            stop = stops[at]
            while found[at] < stop:
                middle = (found[at] + stop) >> 1
                is_below = rows[middle] < row
                found[at], stop = (middle + 1, stop) if is_below else (found[at], middle)
        return found

    return compile_cached(first_from, (array(index, 1), _INDICES, _INDICES, types.int64), index)


class CompiledOverlaps(Overlaps):
    def prepare_blocks(self) -> float:
        cost, y = super().prepare_blocks(), self.job.y
        self._common = y.derived(
            ("common columns", self.postings.values.dtype),
            lambda: _Common.of(self.postings, len(y), not self.overlap.is_costly),
        )
        return cost

    def first_from(self, firsts: Array, stops: Array, row: int) -> Array:
        rows = self.postings.rows
        return cast(Array, _searcher(rows.dtype)(rows, firsts, stops, row))

    def fill_from(self, entries: Entries, rows: slice, columns: slice, out: Array) -> bool:
        lists, values = self.postings.rows, self.postings.values
        values = values.view(np.uint8) if values.dtype == bool else values
        fill = _filler(self.overlap, lists.dtype, values.dtype, out.dtype)
        ours = *entries[:-1], self._common.places[entries.lists]
        given = self.of_x, self.of_y, rows.start, columns.start, self.constant, self.least
        return cast(bool, fill(*ours, lists, values, self._common.values, *given, out))
