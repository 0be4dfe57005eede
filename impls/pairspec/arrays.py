"""The types of what goes in and comes out."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from pairspec_reference.bits import Bits

Array = NDArray[Any]
Dtype = np.dtype[Any]
Distances = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]
Selected = slice | Array
"""Some rows: a range, or their numbers."""

FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)

CACHE_ELEMENTS = 2**16
"""How many elements a temporary may have and still stay in a core's cache."""


class SupportsArray(Protocol):
    """A NumPy array, a data frame, one of its columns, or a tensor."""

    def __array__(self) -> Any: ...


class DaskCollection(Protocol):
    """A Dask array, described so that a type checker needs no Dask to tell it from others."""

    def __dask_graph__(self) -> Any: ...

    def rechunk(self, chunks: Any) -> Any: ...


class SparseMatrix(Protocol):
    """Any of SciPy's sparse arrays and matrices."""

    def tocsr(self) -> Any: ...


Data = SupportsArray | Sequence[Any] | SparseMatrix | Bits
"""Rows, one row, or series."""
