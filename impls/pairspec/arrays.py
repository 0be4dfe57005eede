"""The types of what goes in and comes out."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Dtype = np.dtype[Any]
Distances = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]

FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)


class SupportsArray(Protocol):
    """A NumPy array, a data frame, one of its columns, or a tensor."""

    def __array__(self) -> Any: ...


class DaskCollection(Protocol):
    """A Dask array, described so that a type checker needs no Dask to tell it from others."""

    def __dask_graph__(self) -> Any: ...

    def rechunk(self, chunks: Any) -> Any: ...


Data = SupportsArray | Sequence[Any]
"""Rows, one row, or series."""
