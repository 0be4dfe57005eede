"""What plans work out for each row before any pair is looked at."""

import functools
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import DTypeLike

from pairspec.arrays import Array, Dtype
from pairspec.backends.numba.plan import Plan, clear_of_underflow
from pairspec.backends.numba.processor import array, compile_cached
from pairspec.backends.numba.recipe import SUM_OF_SQUARES, Recipe, with_exact_zeros
from pairspec.engine import threads
from pairspec.engine.blocks import spans

_SAMPLE = 24
_WORTH_THREADS = 2**22
"""Bytes of input, from which on a pass over it is shared out."""
_POSITIONS = [(np.arange(_SAMPLE) * 0.618034 + offset) % 1 for offset in (0.1, 0.4142)]


def sample(rows: Array, which: int) -> Array:
    """One of two sets of rows from all over, at steps that fall in with no period of the data."""
    return rows[(_POSITIONS[which] * len(rows)).astype(int)]  # type: ignore[no-any-return]


def median(rows: Array) -> Array:
    """One of each column's values, so that integers stay integers when it is subtracted."""
    return cast(Array, np.sort(rows, axis=0)[len(rows) // 2].astype(float))


def in_parts(work: Callable[[slice], Any], rows: Array, workers: int) -> None:
    if rows.nbytes < _WORTH_THREADS:
        work(slice(None))
    else:
        parts = spans(0, len(rows), max(1, 4 * _WORTH_THREADS // rows[0].nbytes), workers)
        threads.run(work, parts, workers, progress=False)


def norms(
    rows: Array,
    recipe: Recipe,
    dtype: DTypeLike,
    workers: int,
    weights: Array | None = None,
    centre: Array | None = None,
) -> Array:
    """Each row's distance from a centre, or from 0. NaN if a sum of a few could leave the range."""
    origin = np.zeros((1, rows.shape[1]), rows.dtype)
    if centre is not None:
        origin[0] = centre
    result = np.empty((1, len(rows)), dtype)
    plan = Plan(recipe, origin, rows, 0.0, clear_of_underflow(result.dtype, weights), weights)
    fill = plan.row_function(result.dtype)
    in_parts(lambda part: fill(origin, rows[part], result[:, part]), rows, workers)
    result[result > np.finfo(result.dtype).max / 8] = np.nan
    return cast(Array, result[0])


def squared_norms(
    rows: Array,
    dtype: DTypeLike,
    workers: int,
    weights: Array | None = None,
    centre: Array | None = None,
) -> Array:
    return norms(rows, with_exact_zeros(SUM_OF_SQUARES), dtype, workers, weights, centre)


@functools.cache
def _mover(word: Dtype, goal: Dtype) -> Any:
    whole = goal.kind == "i"

    def move(x: Array, row_scales: Array, centre: Array, column_scales: Array, out: Array) -> None:
        for i in range(x.shape[0]):
            scale = row_scales[i]
            for k in range(x.shape[1]):
                value = (x[i, k] * scale - centre[k]) * column_scales[k]
                out[i, k] = np.int32(np.rint(value)) if whole else value

    signature = (array(word, 2), *[array(float, 1)] * 3, array(goal, 2, writable=True))
    return compile_cached(move, signature, word, goal)


def moved_into(
    out: Array, rows: Array, row_scales: Any, centre: Array, column_scales: Any, workers: int
) -> Array:
    """(row · its scale − centre) · the columns' scales: in float64, and rounded once."""
    move = _mover(rows.dtype, out.dtype)
    by_row, by_column = (
        np.full(len(rows), row_scales, float),
        np.full(len(centre), column_scales, float),
    )
    in_parts(lambda at: move(rows[at], by_row[at], centre, by_column, out[at]), rows, workers)
    return out


def moved(rows: Array, row_scales: Any, centre: Array, workers: int) -> Array:
    return moved_into(np.empty_like(rows), rows, row_scales, centre, 1.0, workers)
