"""The compiled functions: the outer loops around the sweeps, one for each recipe and dtype."""

import functools
from typing import Any

import numpy as np
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import register_jitable

from pairspec.backends.numba import recipes
from pairspec.backends.numba.sweeps import (
    SQUARE,
    not_above,
    pair,
    tile,
    tile_shape,
    transpose_square,
)
from pairspec.backends.numba.target import array, compile_cached
from pairspec.inputs import Array

Dtype = np.dtype[Any]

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


@functools.cache
def tiles(name: str, word: Dtype, real: Dtype, partial: Dtype, result: Dtype) -> Any:
    """Fills a block tile by tile, with y packed into panels that have its rows across the lanes.

    With `upper`, tiles wholly below the diagonal are left as they are.
    """
    (height, width), recipe = tile_shape(name, word), recipes.find(name)
    sums, deepest, size, total = len(recipe.merges), recipe.depth, word.itemsize, partial.type

    def fill(
        x: Array,
        y: Array,
        left: Array,
        right: Array,
        param: float,
        floor: float,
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
                        marked |= tile(name, where + (left, right, param, floor, out, j))  # noqa: RUF005
                        at += height * width * sums
        return marked

    rows, terms, number = array(word, 2), array(real, 1), types.float64
    block = array(result, 2, writable=True, layout="A")
    signature = (rows, rows, terms, terms, number, number, types.boolean, block)
    return compile_cached(fill, signature, name, word, real, partial, result)


@functools.cache
def rows(name: str, word: Dtype, result: Dtype) -> Any:
    """Fills a block pair by pair, with nothing packed: for few rows, and for small calls."""

    def by_rows(param: float, floor: float, x: Array, y: Array, out: Array) -> bool:
        marked = False
        stride = max(1, 2048 // x.shape[1])  # This part of y stays in the first-level cache.
        for first in range(0, len(y), stride):
            for i in range(len(x)):
                for j in range(first, min(first + stride, len(y))):
                    value = pair(name, (x, i, y, j, param, floor, out))
                    out[i, j] = value
                    marked |= value != value
        return marked

    block = array(result, 2, writable=True, layout="A")
    signature = (types.float64, types.float64, array(word, 2), array(word, 2), block)
    return compile_cached(by_rows, signature, name, word, result)


@functools.cache
def mend(name: str, word: Dtype, result: Dtype) -> Any:
    """Recomputes a block's NaN entries. Returns how many there were, and how many are left."""
    costly = recipes.find(name).scout is not None

    def mend(
        param: float, floor: float, x: Array, y: Array, upper: bool, out: Array
    ) -> tuple[int, int]:
        found = left = 0
        for i in range(len(x)):
            for first in range(i if upper else 0, len(y), 64):
                marks = not_above("", (out, i, first, -np.inf))
                while marks:
                    j = first + trailing_zeros(marks)
                    marks &= marks - 1
                    rows = (x, i, y, j, param, floor, out)
                    value = 0.0 if costly and pair("manhattan", rows) == 0 else pair(name, rows)
                    out[i, j] = value
                    found += 1
                    left += value != value
        return found, left

    block = array(result, 2, writable=True, layout="A")
    signature = (types.float64, types.float64, array(word, 2), array(word, 2), types.boolean, block)
    return compile_cached(mend, signature, name, word, result)


@functools.cache
def listed(name: str, word: Dtype) -> Any:
    """Computes the pairs (x[i], y[j]) in float64."""

    def listed(param: float, floor: float, x: Array, y: Array, i: Array, j: Array) -> Array:
        out = np.empty(len(i))
        for at in range(len(i)):
            out[at] = pair(name, (x, i[at], y, j[at], param, floor, out))
        return out

    indices = array(np.int64, 1, layout="A")
    signature = (types.float64, types.float64, array(word, 2), array(word, 2), indices, indices)
    return compile_cached(listed, signature, name, word)


@functools.cache
def sift(dtype: Dtype) -> Any:
    """The positions, row by row, of the entries that are not above their row's cutoff."""

    def sift(block: Array, cutoffs: Array, found: Array) -> int:
        count = 0
        for i in range(block.shape[0]):
            for first in range(0, block.shape[1], 64):
                kept = not_above("", (block, i, first, cutoffs[i]))
                while kept:
                    found[count] = i * block.shape[1] + first + trailing_zeros(kept)
                    kept &= kept - 1
                    count += 1
        return count

    signature = (array(dtype, 2), array(dtype, 1, layout="A"), array(np.int64, 1, writable=True))
    return compile_cached(sift, signature, dtype)


@functools.cache
def mirror(dtype: Dtype) -> Any:
    """Copies a block of a matrix across the diagonal, as far as it lies above it."""

    def mirror(matrix: Array, top: int, bottom: int, first: int, stop: int) -> None:
        for i in range(top, bottom, SQUARE) if first == top else range(0):
            end = min(i + SQUARE, bottom)
            for row in range(i, end):
                for column in range(i, row):
                    matrix[row, column] = matrix[column, row]
            _transpose(matrix, i, end, end - i, bottom - end, matrix, end, i)
        first = bottom if first == top else first
        _transpose(matrix, top, first, bottom - top, stop - first, matrix, first, top)

    signature = (array(dtype, 2, writable=True, layout="A"), *[types.int64] * 4)
    return compile_cached(mirror, signature, dtype)


@functools.cache
def moved(word: Dtype, goal: Dtype) -> Any:
    """Each row times its own scale, less a centre, zoomed: in float64, and rounded once."""
    whole = goal.kind == "i"

    def moved(x: Array, scales: Array, centre: Array, zoom: float, out: Array) -> None:
        for i in range(x.shape[0]):
            scale = scales[i]
            for k in range(x.shape[1]):
                value = (x[i, k] * scale - centre[k]) * zoom
                out[i, k] = np.int32(np.rint(value)) if whole else value

    signature = (
        array(word, 2),
        array(float, 1),
        array(float, 1),
        types.float64,
        array(goal, 2, writable=True),
    )
    return compile_cached(moved, signature, word, goal)
