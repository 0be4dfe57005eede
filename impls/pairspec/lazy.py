"""The functions on Dask arrays: the same engine, run on each pair of chunks."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import dask.array as da
import numpy as np

from pairspec import inputs
from pairspec.dispatch import find_engine
from pairspec.engine.core import require_same_rows
from pairspec.engine.neighbours import require_k
from pairspec.inputs import Array
from pairspec_reference.catalogue import find_metric
from pairspec_reference.model import Domain

_MATRIX_ROWS = 4096
"""In a chunk of the matrix, which then takes at most 128 MB."""
_NEIGHBOUR_ROWS = 2**16


@dataclass(frozen=True)
class _Task:
    """What is done to a pair of chunks. It names its backend, so that it travels light."""

    backend: str | None
    metric: str
    params: dict[str, Any]
    workers: int
    symmetric: bool

    def _call(self, operation: str, x: Array, y: Array | None) -> Array:
        method = getattr(find_engine(self.backend), operation)
        return cast(Array, method(x, y, self.metric, workers=self.workers, **self.params))

    def matrix(self, x: Array, y: Array, i: int, j: int) -> Array:
        if self.symmetric and i >= j:  # The very computation of the chunk across the diagonal.
            return self._call("cdist", x, None) if i == j else self._call("cdist", y, x).T
        return self._call("cdist", x, y)

    def paired(self, x: Array, y: Array, i: int, j: int) -> Array:
        return self._call("paired", x, y)

    def nearest(self, k: int, x: Array, y: Array, i: int, j: int) -> Array:
        """Distance + 1j · index: complex numbers sort by distance, then index, and NaN last."""
        engine, own = find_engine(self.backend), self.symmetric and i == j
        found = np.full((len(x), k), np.nan, complex)
        job = engine.read(x, None if own else y, self.metric, workers=self.workers, **self.params)
        if k := min(k, len(y) - own):
            found.real[:, :k], indices = engine.ranked(job, k, float)
            found.imag[:, :k] = indices + j
        return found


def _on_chunks(work: Callable[..., Array], x: Array, y: Array, i: Array, j: Array) -> Array:
    try:
        return work(x, y, int(i[0]), int(j[0]))
    except ValueError as error:
        where = f"rows count from {i[0]} in x and from {j[0]} in y, where these chunks start"
        raise type(error)(f"{error} ({where})") from None


def _k_least(k: int, found: Array, axis: Any, keepdims: bool) -> Array:
    return np.sort(found, axis=1)[:, :k]


def _whole_rows(array: Any, most: int) -> Any:
    """In chunks of whole rows, none empty and none longer than so many."""
    sizes = [min(most, size - at) for size in array.chunks[0] for at in range(0, size, most)]
    return array.rechunk((tuple(sizes) or (0,), *[-1] * (array.ndim - 1)))


def _as_dask(data: Any, name: str, series: bool) -> Any:
    if not isinstance(data, da.Array):
        return da.from_array(inputs.as_array(data, name) if series else inputs.as_rows(data, name))
    return data.copy().compute_chunk_sizes() if np.isnan(data.shape).any() else data


@dataclass(frozen=True)
class Lazy:
    backend: str | None

    def _start(
        self, x: Any, y: Any, metric: str, options: dict[str, Any]
    ) -> tuple[Any, Any, _Task, Any]:
        """x, y, the task and the result's dtype. What can be refused without the values is."""
        workers = options.pop("workers", None) or 1  # Dask has threads of its own.
        if options.pop("out", None) is not None or options.pop("progress", False):
            raise TypeError("out and progress do not apply to Dask arrays; use Dask's own")
        task = _Task(self.backend, metric, options, workers, y is None)
        series = find_metric(metric).domain is Domain.SERIES
        x = _as_dask(x, "x", series)
        y = x if y is None else _as_dask(y, "y", series)
        a, b = (np.zeros((int(z.ndim > 1), *z.shape[1:]), z.dtype) for z in (x, y))
        return x, y, task, find_engine(self.backend).read(a, b, metric, **options).dtype

    @staticmethod
    def _blockwise(work: Callable[..., Array], x: Any, y: Any, index: str, **how: Any) -> Any:
        i, j = index[0], index[-1]
        starts = [da.arange(len(rows), chunks=rows.chunks[:1]) for rows in (x, y)]
        return da.blockwise(
            functools.partial(_on_chunks, work),
            index,
            *(x, i + "ab"[: x.ndim - 1], y, j + "cd"[: y.ndim - 1], starts[0], i, starts[1], j),
            concatenate=True,
            align_arrays=False,
            meta=np.empty((0,) * len(index), how["dtype"]),
            token="pairspec",
            **how,
        )

    def cdist(self, x: Any, y: Any, metric: str, **options: Any) -> Any:
        x, y, task, dtype = self._start(x, y, metric, options)
        if not len(x) or not len(y):
            return da.zeros((len(x), len(y)), dtype=dtype)
        x, y = _whole_rows(x, _MATRIX_ROWS), _whole_rows(y, _MATRIX_ROWS)
        return self._blockwise(task.matrix, x, y, "ij", dtype=dtype)

    def paired(self, x: Any, y: Any, metric: str, **options: Any) -> Any:
        x, y, task, dtype = self._start(x, y, metric, options)
        require_same_rows(len(x), len(y))
        if not len(x):
            return da.zeros(0, dtype=dtype)
        x = _whole_rows(x, len(x))
        y = y.rechunk((x.chunks[0], *[-1] * (y.ndim - 1)))
        return self._blockwise(task.paired, x, y, "i", dtype=dtype)

    def nearest(self, x: Any, y: Any, k: int, metric: str, **options: Any) -> tuple[Any, Any]:
        x, y, task, dtype = self._start(x, y, metric, options)
        require_k(k, len(x), len(y), task.symmetric)
        if not len(x):
            return da.zeros((0, k), dtype=dtype), da.zeros((0, k), dtype=np.intp)
        x, y = _whole_rows(x, _NEIGHBOUR_ROWS), _whole_rows(y, _NEIGHBOUR_ROWS)
        work, least = functools.partial(task.nearest, k), functools.partial(_k_least, k)
        parts = self._blockwise(work, x, y, "ij", dtype=complex, adjust_chunks={"j": k})
        merged = da.reduction(
            parts, least, least, axis=1, keepdims=True, dtype=complex, output_size=k
        )
        return merged.real.astype(dtype), merged.imag.astype(np.intp)
