"""The functions on Dask arrays: the same engine, run on each pair of chunks."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import dask.array as da
import numpy as np

from pairspec.arrays import Array, Dtype
from pairspec.dispatch import find_backend
from pairspec.engine.backend import require_same_rows
from pairspec.engine.measure import Measure
from pairspec.engine.nearest import require_k
from pairspec.rows.table import Table

_MATRIX_ROWS = 4096
"""In a chunk of the matrix, which then takes at most 128 MB."""
_NEIGHBOUR_ROWS = 2**16


@dataclass(frozen=True)
class _Task:
    """What is done to a pair of chunks. It names its backend, so that it travels light."""

    backend: str | None
    metric: str
    keywords: dict[str, Any]
    itself: bool
    mirrored: bool

    def _call(self, operation: str, x: Array, y: Array | None) -> Array:
        method = getattr(find_backend(self.backend), operation)
        return cast(Array, method(x, y, self.metric, **self.keywords))

    def matrix(self, x: Array, y: Array, i: int, j: int) -> Array:
        if self.itself and i == j:
            return self._call("cdist", x, None)
        if self.mirrored and i > j:  # The very computation of the chunk across the diagonal.
            return self._call("cdist", y, x).T
        return self._call("cdist", x, y)

    def paired(self, x: Array, y: Array, i: int, j: int) -> Array:
        return self._call("paired", x, y)

    def nearest(self, k: int, x: Array, y: Array, i: int, j: int) -> Array:
        """Distance + 1j · index: complex numbers sort by distance, then index, and NaN last."""
        backend, itself = find_backend(self.backend), self.itself and i == j
        found = np.full((len(x), k), np.nan, complex)
        job = backend.read(x, None if itself else y, self.metric, self.keywords)
        if k := min(k, len(y) - 1 if itself else len(y)):
            found.real[:, :k], indices = backend.find_nearest(job, k, float)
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


def _stand_in(array: Any) -> Array:
    """One row of ones, on which all that needs no values can be checked at once."""
    if array.ndim == 1 and array.dtype == object:  # A column of vectors: only a cell has a width.
        return cast(Array, array[:1].compute())
    if array.ndim < 2:  # It will be refused, and the message should show its real shape.
        return np.broadcast_to(np.zeros((), array.dtype), array.shape)
    return np.ones((1, *array.shape[1:]), array.dtype)


def _as_dask(table: Table, measure: Measure) -> Any:
    """Input that was read beside a Dask array, in the layout that the tasks will expect."""
    plain = table.plain()
    if any(measure.options.values()):  # The tasks swap the axes of every series.
        plain = [s.T for s in plain] if isinstance(plain, list) else plain.swapaxes(1, 2)
    if isinstance(plain, list):
        plain = np.fromiter(plain, object, len(plain))
    # Dask cannot size the chunks of objects by itself.
    rows = _NEIGHBOUR_ROWS if plain.dtype.hasobject else "auto"
    return da.from_array(plain, chunks=(rows, *[-1] * (plain.ndim - 1)), asarray=False)


@dataclass(frozen=True)
class Lazy:
    backend: str | None

    def _start(
        self, x: Any, y: Any, metric: str, keywords: dict[str, Any], row_by_row: bool = False
    ) -> tuple[Any, Any, _Task, Dtype]:
        """x, y, the task and the result's dtype. What can be refused without the values is."""
        workers = keywords.pop("workers", None) or 1  # Dask has threads of its own.
        if keywords.pop("out", None) is not None or keywords.pop("progress", False):
            raise TypeError("out and progress do not apply to Dask arrays; use Dask's own")
        measure = find_backend(self.backend).measure(metric, keywords)
        if y is None and measure.to_be_estimated:  # From all rows at once, never chunk by chunk.
            measure = measure.fitted_to(measure.read(x, "x"))
        arrays, tables = [], []
        for argument, data in [("x", x)] if y is None else [("x", x), ("y", y)]:
            if isinstance(data, da.Array):
                known = data.copy().compute_chunk_sizes() if np.isnan(data.shape).any() else data
                tables.append(measure.read(_stand_in(known), argument))
                arrays.append(known)
            else:
                tables.append(measure.read(data, argument))
                arrays.append(_as_dask(tables[-1], measure))
        ours = None if y is None else tables[0]
        job = measure.job(ours, measure.prepare(tables[-1]), row_by_row=row_by_row, workers=workers)
        # What was settled for the whole must hold for every chunk.
        keywords = {**measure.params, **measure.settled(*tables).options, "workers": workers}
        task = _Task(self.backend, metric, keywords, job.itself, job.mirrored)
        return arrays[0], arrays[-1], task, job.dtype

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
        x, y, task, dtype = self._start(x, y, metric, options, row_by_row=True)
        require_same_rows(len(x), len(y))
        if not len(x):
            return da.zeros(0, dtype=dtype)
        x = _whole_rows(x, len(x))
        y = y.rechunk((x.chunks[0], *[-1] * (y.ndim - 1)))
        return self._blockwise(task.paired, x, y, "i", dtype=dtype)

    def nearest(self, x: Any, y: Any, k: int, metric: str, **options: Any) -> tuple[Any, Any]:
        x, y, task, dtype = self._start(x, y, metric, options)
        require_k(k, len(x), len(y), task.itself)
        if not len(x):
            return da.zeros((0, k), dtype=dtype), da.zeros((0, k), dtype=np.intp)
        x, y = _whole_rows(x, _NEIGHBOUR_ROWS), _whole_rows(y, _NEIGHBOUR_ROWS)
        work, least = functools.partial(task.nearest, k), functools.partial(_k_least, k)
        parts = self._blockwise(work, x, y, "ij", dtype=complex, adjust_chunks={"j": k})
        merged = da.reduction(
            parts, least, least, axis=1, keepdims=True, dtype=complex, output_size=k
        )
        return merged.real.astype(dtype), merged.imag.astype(np.intp)
