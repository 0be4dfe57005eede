"""Arrays, and the float format whose precision an input is entitled to."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]
Batch = Array | Sequence[Array]
"""Rows: a 2-D array, or for series also a 3-D one or a list."""

EXACT_INTEGERS = 2**53
"""Float64 holds every integer up to this size."""


def precision(dtype: DTypeLike) -> np.finfo[Any]:
    """The float format to which input of this dtype is held."""
    dtype = np.dtype(dtype)
    return np.finfo(np.float32 if dtype.kind == "f" and dtype.itemsize <= 4 else np.float64)


def unit_roundoff(dtype: DTypeLike) -> float:
    """u: 2⁻²⁴ for float32 and float16, else 2⁻⁵³."""
    return float(precision(dtype).eps) / 2
