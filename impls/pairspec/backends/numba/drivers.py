"""The compiled functions: the outer loops around `loops.py`, one for each recipe and dtype.

Those that run a recipe all start with the same three arguments, which a `Plan` holds: `constant`,
`trusted_from`, and `per_column`, which is None unless they were compiled for one.
"""

import functools
from typing import Any

import numpy as np
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import register_jitable

from pairspec.arrays import Array, Dtype
from pairspec.backends.numba.loops import (
    SQUARE,
    not_above,
    pair,
    tile,
    tile_shape,
    transpose_square,
)
from pairspec.backends.numba.processor import array, compile_cached
from pairspec.backends.numba.recipe import SUM_OF_GAPS, Recipe
from pairspec.backends.numba.simd import literal

_PANEL_BYTES = 256 * 1024
"""The packed part of y that rows of x run past. It stays in a core's second-level cache."""


@register_jitable(_nrt=False)  # type: ignore[untyped-decorator]
def _transpose(
    source: Array, i: int, j: int, rows: int, columns: int, goal: Array, r: int, c: int
) -> None:
    """So many rows and columns of `source` from (i, j) on, transposed into `goal` at (r, c)."""
    whole_rows, whole_columns = rows - rows % SQUARE, columns - columns % SQUARE
    for b in range(0, whole_columns, SQUARE):
        for a in range(0, whole_rows, SQUARE):
            transpose_square("", (source, i + a, j + b, goal, r + b, c + a))
    for a in range(rows):
        for b in range(whole_columns if a < whole_rows else 0, columns):
            goal[r + b, c + a] = source[i + a, j + b]


def _leading_types(has_per_column: bool) -> tuple[Any, ...]:
    return types.float64, types.float64, array(float, 1) if has_per_column else types.none


@functools.cache
def tiles(
    recipe: Recipe, has_per_column: bool, word: Dtype, real: Dtype, partial: Dtype, result: Dtype
) -> Any:
    """Fills a block tile by tile, with y packed into panels that have its rows across the lanes.

    With `upper`, tiles wholly below the diagonal are left as they are.
    """
    name, (height, width) = literal(recipe), tile_shape(recipe, word)
    sums, deepest, size, total = len(recipe.merges), recipe.depth, word.itemsize, partial.type

    def fill(
        constant: float,
        trusted_from: float,
        per_column: Array | None,
        x: Array,
        y: Array,
        of_x: Array,
        of_y: Array,
        upper: bool,
        out: Array,
    ) -> bool:
        (n, d), m = x.shape, len(y)
        chunks = (d + deepest - 1) // deepest
        depth = (d + chunks - 1) // chunks
        needed = (m + width - 1) // width
        groups = (needed * depth * width * size + _PANEL_BYTES - 1) // _PANEL_BYTES
        count = (needed + groups - 1) // groups
        room = np.empty(count * depth * width + 64, x.dtype)
        skip = np.int64(-room.ctypes.data % 64) // size
        panels = room[skip : skip + count * depth * width].reshape(count * depth, width)
        partials = np.empty((n + height) * count * width * sums if chunks > 1 else 0, total)
        marked = False
        for first in range(0, m, count * width):
            stop = min(m, first + count * width)
            for k in range(0, d, depth):
                steps = min(depth, d - k)
                for j in range(first, stop, width):
                    at, filled = (j - first) // width * depth, min(width, m - j)
                    _transpose(y, j, k, filled, steps, panels, at, 0)
                    for lane in range(filled, width):
                        for step in range(steps):
                            panels[at + step, lane] = 0
                at = 0
                for i in range(0, n, height):
                    for j in range(max(first, i - i % width if upper else 0), stop, width):
                        where = (x, i, k, steps, panels, (j - first) * depth, partials, at)
                        given = (of_x, of_y, constant, trusted_from, per_column, out, j)
                        marked |= tile(name, where + given)
                        at += height * width * sums
        return marked

    rows, numbers, block = array(word, 2), array(real, 1), _block(result)
    signature = (
        *_leading_types(has_per_column),
        rows,
        rows,
        numbers,
        numbers,
        types.boolean,
        block,
    )
    return compile_cached(fill, signature, name, has_per_column, word, real, partial, result)


def _block(dtype: Dtype) -> Any:
    return array(dtype, 2, writable=True, layout="A")


@functools.cache
def rows(recipe: Recipe, has_per_column: bool, word: Dtype, result: Dtype) -> Any:
    """Fills a block pair by pair, with nothing packed: for few rows, and for small calls."""
    name = literal(recipe)

    def by_rows(
        constant: float,
        trusted_from: float,
        per_column: Array | None,
        x: Array,
        y: Array,
        out: Array,
    ) -> bool:
        marked = False
        stride = max(1, 2048 // x.shape[1])  # This part of y stays in the first-level cache.
        for first in range(0, len(y), stride):
            for i in range(len(x)):
                for j in range(first, min(first + stride, len(y))):
                    value = pair(name, (x, i, y, j, constant, trusted_from, per_column, out))
                    out[i, j] = value
                    marked |= value != value
        return marked

    signature = (*_leading_types(has_per_column), array(word, 2), array(word, 2), _block(result))
    return compile_cached(by_rows, signature, name, has_per_column, word, result)


@functools.cache
def recompute(recipe: Recipe, has_per_column: bool, word: Dtype, result: Dtype) -> Any:
    """Recomputes a block's NaN entries pair by pair. Returns whether any is left."""
    name, gaps, skip_equal_rows = literal(recipe), literal(SUM_OF_GAPS), recipe.skip_equal_rows

    def recompute(
        constant: float,
        trusted_from: float,
        per_column: Array | None,
        x: Array,
        y: Array,
        upper: bool,
        out: Array,
    ) -> bool:
        marked = False
        for i in range(len(x)):
            for first in range(i if upper else 0, len(y), 64):
                marks = not_above("", (out, i, first, -np.inf))
                while marks:
                    j = first + trailing_zeros(marks)
                    marks &= marks - 1
                    if skip_equal_rows and pair(gaps, (x, i, y, j, 0.0, 0.0, None, out)) == 0:
                        value = 0.0
                    else:
                        value = pair(name, (x, i, y, j, constant, trusted_from, per_column, out))
                    out[i, j] = value
                    marked |= value != value
        return marked

    rows = array(word, 2)
    signature = (*_leading_types(has_per_column), rows, rows, types.boolean, _block(result))
    return compile_cached(recompute, signature, name, has_per_column, word, result)


@functools.cache
def listed(recipe: Recipe, has_per_column: bool, word: Dtype) -> Any:
    """Computes the pairs (x[i], y[j]) in float64."""
    name = literal(recipe)

    def listed(
        constant: float,
        trusted_from: float,
        per_column: Array | None,
        x: Array,
        y: Array,
        i: Array,
        j: Array,
    ) -> Array:
        out = np.empty(len(i))
        for at in range(len(i)):
            out[at] = pair(name, (x, i[at], y, j[at], constant, trusted_from, per_column, out))
        return out

    rows, indices = array(word, 2), array(np.int64, 1, layout="A")
    signature = (*_leading_types(has_per_column), rows, rows, indices, indices)
    return compile_cached(listed, signature, name, has_per_column, word)


@functools.cache
def mirror(dtype: Dtype) -> Any:
    """Copies a block of a matrix across the diagonal, as far as it lies above it."""

    def mirror(matrix: Array, top: int, bottom: int, first: int, stop: int) -> None:
        if first == top:  # The block starts with a square on the diagonal.
            for i in range(top, bottom, SQUARE):
                end = min(i + SQUARE, bottom)
                for row in range(i, end):
                    for column in range(i, row):
                        matrix[row, column] = matrix[column, row]
                _transpose(matrix, i, end, end - i, bottom - end, matrix, end, i)
            first = bottom
        _transpose(matrix, top, first, bottom - top, stop - first, matrix, first, top)

    signature = (array(dtype, 2, writable=True, layout="A"), *[types.int64] * 4)
    return compile_cached(mirror, signature, dtype)
