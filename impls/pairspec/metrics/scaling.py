"""Keeping sums of squares clear of overflow and underflow."""

import functools
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from pairspec.arrays import Array, Dtype

_TRUSTED = 2.0**400
_FACTOR = 2.0**700


def safe_scale(distances: Array) -> Array:
    """The power of two by which differences must be scaled to get these distances right."""
    return np.select([distances < 1 / _TRUSTED, distances > _TRUSTED], [_FACTOR, 1 / _FACTOR], 1.0)


def with_rescaling(at_scale: Callable[[Any, float], Array]) -> Array:
    """Distances, recomputed on scaled differences wherever a square may have left the range.

    `at_scale(where, scale)` gives the entries `where` with every difference multiplied by `scale`.
    """
    result = at_scale(slice(None), 1.0)
    if result.min(initial=1) < 1 / _TRUSTED or result.max(initial=1) > _TRUSTED:
        scales = safe_scale(result)
        for scale in _FACTOR, 1 / _FACTOR:
            where = scales == scale
            if where.any():
                result[where] = at_scale(where, scale) / scale
    return result


@functools.lru_cache(maxsize=64)
def underflow_limit(dtype: Dtype, power: float) -> float:
    """The distance below which a sum of such powers may have lost digits to underflow."""
    return cast(float, float(4 * float(np.finfo(dtype).tiny)) ** (1 / power))
