"""What plans work out for each row before any pair is looked at."""

import functools
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import DTypeLike

from pairspec import threads
from pairspec.backends.numba import drivers
from pairspec.backends.numba.plans import Plan, with_floor
from pairspec.engine.blocks import spans
from pairspec.inputs import Array

_SAMPLE = 24
_WORTH_THREADS = 2**22
"""Bytes of input, from which on a pass over it is shared out."""


@functools.cache
def _spread(offset: float) -> Array:
    return (np.arange(_SAMPLE) * 0.618034 + offset) % 1


def samples(x: Array, y: Array) -> tuple[Array, Array]:
    """Rows from all over, at steps that fall in with no period of the data."""
    return x[(_spread(0.1) * len(x)).astype(int)], y[(_spread(0.4142) * len(y)).astype(int)]


def median(rows: Array) -> Array:
    """One of each column's values, so that integers stay integers when it is subtracted."""
    return cast(Array, np.sort(rows, axis=0)[len(rows) // 2].astype(float))


def _in_parts(work: Callable[[slice], Any], rows: Array, workers: int) -> None:
    if rows.nbytes < _WORTH_THREADS:
        work(slice(None))
    else:
        parts = spans(0, len(rows), max(1, 4 * _WORTH_THREADS // rows[0].nbytes), workers)
        threads.run(work, parts, workers, progress=False)


def norms(
    rows: Array, recipe: str, dtype: DTypeLike, workers: int, centre: Array | None = None
) -> Array:
    """Each row's distance from a centre, or from 0. NaN if a sum of a few could leave the range."""
    origin = np.zeros((1, rows.shape[1]), rows.dtype)
    origin[0] = 0 if centre is None else centre
    result = np.empty((1, len(rows)), dtype)
    fill = with_floor(Plan(recipe, origin, rows), result.dtype).by_rows(result.dtype)
    _in_parts(lambda part: fill(origin, rows[part], result[:, part]), rows, workers)
    result[result > np.finfo(result.dtype).max / 8] = np.nan
    return cast(Array, result[0])


def squared_norms(
    rows: Array, dtype: DTypeLike, workers: int, centre: Array | None = None
) -> Array:
    return norms(rows, "watched sqeuclidean", dtype, workers, centre)


def moved(rows: Array, scales: Any, centre: Array, workers: int) -> Array:
    """Each row times its scale, less a centre."""
    return _moved_into(np.empty_like(rows), rows, scales, centre, 1.0, workers)


def coarsened(rows: Array, scales: Any, centre: Array, zoom: float, workers: int) -> Array:
    """The same, then zoomed and rounded to 16-bit integers, two to a word."""
    halves = np.zeros((len(rows), rows.shape[1] + rows.shape[1] % 2), np.int16)
    return _moved_into(halves, rows, scales, centre, zoom, workers).view(np.int32)


def _moved_into(
    out: Array, rows: Array, scales: Any, centre: Array, zoom: float, workers: int
) -> Array:
    function, scales = drivers.moved(rows.dtype, out.dtype), np.full(len(rows), scales, float)
    _in_parts(lambda at: function(rows[at], scales[at], centre, zoom, out[at]), rows, workers)
    return out
