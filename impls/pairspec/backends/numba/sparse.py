"""The two inner loops on sparse rows, compiled: walking the lists, and laying pairs out."""

import functools
from typing import Any, cast

import numpy as np
from numba import types

from pairspec.arrays import CACHE_ELEMENTS, Array, Dtype
from pairspec.backends.numba import drivers, processor
from pairspec.backends.numba.processor import array, compile_cached
from pairspec.backends.numba.simd import Memory, Variables, Vec, emitted, literal, loop
from pairspec.engine.postings import Entries, Overlaps
from pairspec.engine.sparse import SparseKernel
from pairspec.metrics.overlaps import Overlap

_INDICES, _FLOATS = array(np.int64, 1), array(float, 1)


@emitted(types.none)
def _walk(
    overlap: Overlap,
    a: Vec,
    weight: Vec | None,
    constant: Vec,
    rows: Memory,
    values: Memory,
    first: Vec,
    stop: Vec,
    sums: Memory,
    left: Vec,
) -> None:
    by_row = sums + (0 - left)
    with loop(first, stop) as at:
        term = a.like(overlap.term(a, (values + at).load().astype(float), constant))
        total = by_row + (rows + at).load()
        total.store(term.fma(weight, total.load()))


@emitted(types.boolean)
def _finish(
    overlap: Overlap,
    sums: Memory,
    of_x: Memory,
    row: Vec,
    of_y: Memory,
    left: Vec,
    constant: Vec,
    out: Memory,
    i: Vec,
) -> Vec:
    """Row i of `out`. It sets the sums back to 0, and returns whether it wrote NaN."""
    lanes, width = 2 * processor.lanes(float), out.shape[1]
    ours = (of_x.row(i.like(0)) + row).load(), (of_x.row(i.like(1)) + row).load()
    seen = Variables([i.constant(0, float, lanes)])

    def finish(j: Vec, count: Vec | None) -> None:
        shared = (sums + j).load(lanes)
        first, second = ((of_y.row(i.like(r)) + left + j).load(lanes, count) for r in (0, 1))
        value, trusted = overlap.finish(shared, ours, (first, second), constant)
        value = trusted.choose(value, np.nan)
        (sums + j).store(shared.like(0))
        (out.row(i) + j).store(value, count)
        seen.set(
            [seen.get()[0] + (value if count is None else count.leading(lanes).choose(value, 0))]
        )

    whole = width & -lanes
    with loop(0, whole, lanes) as j:
        finish(j, None)
    finish(whole, width - whole)
    return seen.get()[0].differs(seen.get()[0]).bits().differs(0)


@functools.cache
def _filler(overlap: Overlap, index: Dtype, stored: Dtype, result: Dtype) -> Any:
    name = literal(overlap)

    def fill(
        starts: Array,
        values: Array,
        weights: Array,
        firsts: Array,
        stops: Array,
        rows: Array,
        theirs: Array,
        of_x: Array,
        of_y: Array,
        top: int,
        left: int,
        constant: float,
        out: Array,
    ) -> bool:
        sums, marked = np.zeros(out.shape[1] + 16), False
        for i in range(len(out)):
            for at in range(starts[i], starts[i + 1]):
                entry = values[at], weights[at], constant
                _walk(name, entry + (rows, theirs, firsts[at], stops[at], sums, left))  # noqa: RUF005
            marked |= _finish(name, (sums, of_x, top + i, of_y, left, constant, out, i))
        return marked

    entries, postings = (
        (_INDICES, _FLOATS, _FLOATS, _INDICES, _INDICES),
        (array(index, 1), array(stored, 1)),
    )
    rest = array(float, 2), array(float, 2), types.int64, types.int64, types.float64
    signature = (*entries, *postings, *rest, array(result, 2, writable=True, layout="A"))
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
    def first_from(self, firsts: Array, stops: Array, row: int) -> Array:
        rows = self.postings.rows
        return cast(Array, _searcher(rows.dtype)(rows, firsts, stops, row))

    def fill_from(self, entries: Entries, rows: slice, columns: slice, out: Array) -> bool:
        lists, values = self.postings.rows, self.postings.values
        values = values.view(np.uint8) if values.dtype == bool else values
        fill = _filler(self.overlap, lists.dtype, values.dtype, out.dtype)
        given = self.of_x, self.of_y, rows.start, columns.start, self.constant
        return cast(bool, fill(*entries, lists, values, *given, out))


@functools.cache
def _layer(x_index: Dtype, x_word: Dtype, y_index: Dtype, y_word: Dtype) -> Any:
    """It only moves values, so one function serves all dtypes of a size."""

    def lay_out(x: Any, y: Any, i: Array, j: Array, a: Array, b: Array) -> None:
        (x_starts, x_columns, x_values), (y_starts, y_columns, y_values) = x, y
        for pair in range(len(i)):
            x_first, x_stop = np.uint64(x_starts[i[pair]]), np.uint64(x_starts[i[pair] + 1])
            y_first, y_stop = np.uint64(y_starts[j[pair]]), np.uint64(y_starts[j[pair] + 1])
            for at in range(x_first, x_stop):
                a[pair, at - x_first] = x_values[at]
            after = x_stop - x_first
            for at in range(y_first, y_stop):
                b[pair, after + at - y_first] = y_values[at]
            ours, theirs = x_first, y_first
            while ours < x_stop and theirs < y_stop:
                left, right = x_columns[ours], y_columns[theirs]
                if left == right:
                    b[pair, ours - x_first] = y_values[theirs]
                    b[pair, after + theirs - y_first] = 0
                ours += np.uint64(left <= right)
                theirs += np.uint64(right <= left)

    sides = ((x_index, x_word), (y_index, y_word))
    inputs = (types.Tuple((_INDICES, array(index, 1), array(word, 1))) for index, word in sides)
    rows = (array(word, 2, writable=True) for _, word in sides)
    return compile_cached(
        lay_out, (*inputs, _INDICES, _INDICES, *rows), x_index, x_word, y_index, y_word
    )


def _as_words(values: Array) -> Array:
    return values.view(f"u{values.itemsize}")


class CompiledSparseKernel(SparseKernel):
    overlaps_type = CompiledOverlaps
    values_at_once = 4 * CACHE_ELEMENTS

    def values_laid_out(self, i: Array, j: Array, width: int) -> tuple[Array, Array]:
        if max(self.x.data.itemsize, self.y.data.itemsize) > 8:
            return super().values_laid_out(i, j, width)
        x, y = ((rows.starts, rows.columns, _as_words(rows.data)) for rows in (self.x, self.y))
        a, b = (np.zeros((len(i), width), rows.data.dtype) for rows in (self.x, self.y))
        lay_out = _layer(x[1].dtype, x[2].dtype, y[1].dtype, y[2].dtype)
        lay_out(x, y, i, j, _as_words(a), _as_words(b))
        return a, b

    def mirror(self, matrix: Array, rows: slice, columns: slice) -> None:
        drivers.mirror(matrix.dtype)(matrix, rows.start, rows.stop, columns.start, columns.stop)
