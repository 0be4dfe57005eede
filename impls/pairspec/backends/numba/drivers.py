"""The compiled functions: the outer loops around the sweeps, one for each recipe and dtype."""

import functools
from typing import Any

import numpy as np
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import register_jitable

from pairspec.backends.numba import recipes
from pairspec.backends.numba.sweeps import (
    DEPTH,
    SQUARE,
    nan_bits,
    pair,
    tile,
    tile_shape,
    transpose_square,
)
from pairspec.backends.numba.target import array, compile_cached
from pairspec.inputs import Array

Dtype = np.dtype[Any]

_PANEL_BYTES = 192 * 1024
"""The packed part of y that rows of x run past. It stays in a core's second-level cache."""


@register_jitable(_nrt=False)  # type: ignore[untyped-decorator]
def _transpose(source: Array, i: int, j: int, rows: int, columns: int, goal: Array, r: int) -> None:
    """So many rows and columns of `source` from (i, j) on, transposed into `goal` from (r, 0) on."""
    whole_rows, whole_columns = rows - rows % SQUARE, columns - columns % SQUARE
    for b in range(0, whole_columns, SQUARE):
        for a in range(0, whole_rows, SQUARE):
            transpose_square("", (source, i + a, j + b, goal, r + b, a))
    for a in range(rows):
        for b in range(whole_columns if a < whole_rows else 0, columns):
            goal[r + b, a] = source[i + a, j + b]


@functools.cache
def tiles(name: str, word: Dtype, real: Dtype, result: Dtype) -> Any:
    """Fills a block tile by tile, with y packed into panels that have its rows across the lanes."""
    height, width = tile_shape(name, word)
    sums, size = len(recipes.find(name).merges), word.itemsize

    def fill(
        x: Array, y: Array, left: Array, right: Array, param: float, floor: float, out: Array
    ) -> bool:
        (n, d), m = x.shape, len(y)
        chunks = (d + DEPTH - 1) // DEPTH
        depth = (d + chunks - 1) // chunks
        needed = (m + width - 1) // width
        groups = (needed * depth * width * size + _PANEL_BYTES - 1) // _PANEL_BYTES
        count = (needed + groups - 1) // groups
        room = np.zeros(count * depth * width + 64, x.dtype)
        skip = np.int64(-room.ctypes.data % 64) // size
        panels = room[skip : skip + count * depth * width].reshape(count * depth, width)
        partials = np.empty((n + height) * count * width * sums if chunks > 1 else 0)
        marked = False
        for first in range(0, m, count * width):
            stop = min(m, first + count * width)
            for k in range(0, d, depth):
                steps = min(depth, d - k)
                for j in range(first, stop, width):
                    _transpose(
                        y, j, k, min(width, m - j), steps, panels, (j - first) // width * depth
                    )
                partial = 0
                for i in range(0, n, height):
                    for j in range(first, stop, width):
                        where = (x, i, k, steps, panels, (j - first) * depth, partials, partial)
                        marked |= tile(name, where + (left, right, param, floor, out, j))  # noqa: RUF005
                        partial += height * width * sums
        return marked

    rows, terms = array(word, 2), array(real, 1)
    block = array(result, 2, writable=True, layout="A")
    signature = (rows, rows, terms, terms, types.float64, types.float64, block)
    return compile_cached(fill, signature, name, word, real, result)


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

    def mend(param: float, floor: float, x: Array, y: Array, out: Array) -> tuple[int, int]:
        found = left = 0
        for i in range(len(x)):
            for first in range(0, len(y), 64):
                marks = nan_bits("", (out, i, first))
                while marks:
                    j = first + trailing_zeros(marks)
                    marks &= marks - 1
                    value = pair(name, (x, i, y, j, param, floor, out))
                    out[i, j] = value
                    found += 1
                    left += value != value
        return found, left

    block = array(result, 2, writable=True, layout="A")
    signature = (types.float64, types.float64, array(word, 2), array(word, 2), block)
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
def mirror(dtype: Dtype) -> Any:
    def mirror(source: Array, goal: Array) -> None:
        _transpose(source, 0, 0, source.shape[0], source.shape[1], goal, 0)

    signature = (array(dtype, 2, layout="A"), array(dtype, 2, writable=True, layout="A"))
    return compile_cached(mirror, signature, dtype)


@functools.cache
def moved(word: Dtype) -> Any:
    """Each row times its own scale, less a centre: worked out in float64 and rounded once."""

    def moved(x: Array, scales: Array, centre: Array) -> Array:
        out = np.empty(x.shape, x.dtype)
        for i in range(x.shape[0]):
            for k in range(x.shape[1]):
                out[i, k] = x[i, k] * scales[i] - centre[k]
        return out

    return compile_cached(moved, (array(word, 2), array(float, 1), array(float, 1)), word)
