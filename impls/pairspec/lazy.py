"""The functions on Dask arrays: the same engine, run on each pair of chunks."""

import functools
import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, cast

import dask
import dask.array as da
import numpy as np

from pairspec.arrays import Array
from pairspec.dispatch import find_backend
from pairspec.engine import matrices, results, threads
from pairspec.engine.backend import require_same_rows
from pairspec.engine.blocks import spans
from pairspec.engine.graphs import Graph
from pairspec.engine.measure import Measure
from pairspec.engine.nearest import require_k
from pairspec.engine.request import Request
from pairspec.engine.within import require_threshold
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
        request = backend.read(x, None if itself else y, self.metric, self.keywords)
        n, m = request.shape
        found = np.full((n, k), np.nan, complex)
        if k := min(k, m - 1 if itself else m):
            found.real[:, :k], indices = backend.find_nearest(backend.parts(request), k, float)
            found.imag[:, :k] = indices + j
        return found

    def within(self, threshold: float, x: Array, y: Array, i: int, j: int) -> Any:
        return find_backend(self.backend).within(x, y, threshold, self.metric, **self.keywords)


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


def _unpacked(like: Table, values: Array) -> Array:
    return replace(like, values=values).dense().values


def _in_turns(
    work: Callable[..., Any],
    take: Callable[[int, int, Any], None],
    x: Any,
    y: Any,
    *,
    upper: bool,
    progress: bool,
) -> None:
    """`take` gets the first row, the first column and the result of each pair of chunks.

    Enough are computed at once to keep a cluster busy, and few enough to be held here.
    """

    def chunks(rows: Any) -> list[tuple[int, Any]]:
        starts = itertools.accumulate(rows.chunks[0], initial=0)
        return list(zip(starts, rows.to_delayed().ravel(), strict=False))

    both = itertools.product(chunks(x), chunks(y))
    pairs = [(ours, theirs) for ours, theirs in both if not upper or ours[0] <= theirs[0]]
    on_chunks = dask.delayed(functools.partial(_on_chunks, work))

    def compute(turn: slice) -> None:
        results = dask.compute(*(on_chunks(a, b, [i], [j]) for (i, a), (j, b) in pairs[turn]))
        for ((i, _), (j, _)), result in zip(pairs[turn], results, strict=True):
            take(i, j, result)

    threads.run(compute, spans(0, len(pairs), 4 * _count_threads()), 1, progress)


def _count_threads() -> int:
    """Of the cluster, if Dask computes on one."""
    client: Any = getattr(dask.base.get_scheduler(), "__self__", None)
    if hasattr(client, "nthreads"):
        return max(1, sum(client.nthreads().values()))
    return threads.count_workers(None)


def _as_dask(table: Table, measure: Measure) -> Any:
    """Input that was read beside a Dask array, in the layout that the tasks will expect."""
    if table.is_sparse:
        return da.from_array(table.values, chunks=(_NEIGHBOUR_ROWS, -1), asarray=False)
    if table.dense_dtype != table.values.dtype:  # Each task unpacks its own chunk.
        packed = da.from_array(table.values, chunks=(_MATRIX_ROWS, -1))
        unpack = functools.partial(_unpacked, table.take_rows(np.arange(0)))
        meta = np.empty((0, 0), table.dense_dtype)
        return packed.map_blocks(unpack, chunks=(packed.chunks[0], (table.width,)), meta=meta)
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
    ) -> tuple[Any, Any, _Task, Request]:
        """x, y, the task, and a request on stand-ins, which refuses all that needs no values."""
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
        theirs = measure.input(tables[-1])
        request = measure.request(ours, theirs, row_by_row=row_by_row, workers=workers)
        find_backend(self.backend).parts(request).require_valid()
        # What was settled for the whole must hold for every chunk.
        keywords = {**measure.params, **measure.settled(*tables).options, "workers": workers}
        task = _Task(self.backend, metric, keywords, request.itself, request.mirrored)
        return arrays[0], arrays[-1], task, request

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
        x, y, task, request = self._start(x, y, metric, options)
        if not len(x) or not len(y):
            return da.zeros((len(x), len(y)), dtype=request.dtype)
        x, y = _whole_rows(x, _MATRIX_ROWS), _whole_rows(y, _MATRIX_ROWS)
        return self._blockwise(task.matrix, x, y, "ij", dtype=request.dtype)

    def paired(self, x: Any, y: Any, metric: str, **options: Any) -> Any:
        x, y, task, request = self._start(x, y, metric, options, row_by_row=True)
        require_same_rows(len(x), len(y))
        if not len(x):
            return da.zeros(0, dtype=request.dtype)
        x = _whole_rows(x, len(x))
        y = y.rechunk((x.chunks[0], *[-1] * (y.ndim - 1)))
        return self._blockwise(task.paired, x, y, "i", dtype=request.dtype)

    def nearest(self, x: Any, y: Any, k: int, metric: str, **options: Any) -> tuple[Any, Any]:
        x, y, task, request = self._start(x, y, metric, options)
        require_k(k, len(x), len(y), task.itself)
        if not len(x):
            return da.zeros((0, k), dtype=request.dtype), da.zeros((0, k), dtype=np.intp)
        x, y = _whole_rows(x, _NEIGHBOUR_ROWS), _whole_rows(y, _NEIGHBOUR_ROWS)
        work, least = functools.partial(task.nearest, k), functools.partial(_k_least, k)
        parts = self._blockwise(work, x, y, "ij", dtype=complex, adjust_chunks={"j": k})
        merged = da.reduction(
            parts, least, least, axis=1, keepdims=True, dtype=complex, output_size=k
        )
        return merged.real.astype(request.dtype), merged.imag.astype(np.intp)

    def within(
        self, x: Any, y: Any, threshold: float, metric: str, progress: bool = False, **options: Any
    ) -> Any:
        """It computes at once, since Dask has no lazy form of the result."""
        x, y, task, request = self._start(x, y, metric, options)
        require_threshold(threshold, request.metric.least(request.params))
        graph = Graph((len(x), len(y)), request.dtype)

        def take(i: int, j: int, block: Any) -> None:
            graph.add(i, j, np.diff(block.indptr), block.indices + np.int64(j), block.data)

        if len(x) and len(y):
            x, y = _whole_rows(x, _NEIGHBOUR_ROWS), _whole_rows(y, _NEIGHBOUR_ROWS)
            work = functools.partial(task.within, threshold)
            _in_turns(work, take, x, y, upper=False, progress=progress)
        return graph.finish()

    def pdist(
        self, x: Any, metric: str, *, out: Any = None, progress: bool = False, **options: Any
    ) -> Any:
        """It computes at once, into a NumPy array."""
        x, _, task, request = self._start(x, None, metric, options)
        result = results.new_or_given((math.comb(len(x), 2),), request.dtype, out)

        def take(i: int, j: int, block: Array) -> None:
            matrices.condense(block, i, j, len(x), result)

        if len(x):
            x = _whole_rows(x, _MATRIX_ROWS // 4)
            if out is not None:  # Each row meets itself first, so that a bad one leaves it whole.
                self._blockwise(task.paired, x, x, "i", dtype=request.dtype).compute()
            _in_turns(task.matrix, take, x, x, upper=True, progress=progress)
        return result if out is None else out
