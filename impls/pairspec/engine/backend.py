"""A backend: every operation, built on one kernel for each metric."""

import copy
import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
lazy from scipy.sparse import csr_array

from pairspec.arrays import Array
from pairspec.engine import matrices, memory, results
from pairspec.engine.index import KeptRows
from pairspec.engine.job import Job
from pairspec.engine.kernel import Use, above_diagonal
from pairspec.engine.measure import Measure
from pairspec.engine.nearest import nearest, require_k
from pairspec.engine.parts import Parts
from pairspec.engine.request import Request
from pairspec.engine.selection import Neighbours
from pairspec.engine.small import SmallCall, SmallCalls
from pairspec.engine.supplier import Supplier
from pairspec.engine.within import require_threshold, within
from pairspec.metrics import dtw
from pairspec.metrics.catalogue import RECORDS
from pairspec.rows import reader
from pairspec_reference.catalogue import find_metric
from pairspec_reference.parameters import Params

_NUMERIC_DTYPES = (
    *("float64", "float32", "float16", "bool"),
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
)


def require_same_rows(n: int, m: int) -> None:
    if n != m:
        raise ValueError(f"paired needs as many rows in x as in y, but x has {n} and y has {m}")


@dataclass(frozen=True, eq=False)
class Backend(Supplier):
    """`pairspec.cdist` and its siblings document the operations."""

    reads_plain_rows: bool = True
    """Whether input is in the layout that the backend protocol fixes, so that none is in doubt."""
    _small: SmallCalls = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_small", SmallCalls(self._read_small, self.small_call))

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the compiled functions that it has met."""
        return type(self), (self.name, self.kernels, self.reads_plain_rows)

    # What it supports.

    def dtypes(self, metric: str) -> Collection[str]:
        declared = find_metric(metric)
        if declared.name not in self.kernels:
            return ()
        return (*_NUMERIC_DTYPES, "str") if declared.space.takes_text else _NUMERIC_DTYPES

    def forms(self, metric: str) -> Collection[str]:
        form = RECORDS[find_metric(metric).name].form
        return [*(["sparse"] if form.is_tabular else []), *(["bits"] if form.takes_bits else [])]

    def parameters(self, metric: str) -> Collection[str]:
        return [parameter.name for parameter in find_metric(metric).parameters]

    # From arguments to a request.

    def measure(self, metric: str, params: Params) -> Measure:
        measure = Measure.named(metric, params)
        name = measure.record.metric.name
        if name not in self.kernels:
            raise ValueError(f"the {self.name} backend does not support {name}")
        if self.reads_plain_rows and not any(measure.options.values()):
            return measure.for_plain_rows()
        return measure

    def read(
        self, x: Any, y: Any, metric: str, keywords: Params, row_by_row: bool = False
    ) -> Request:
        """The keywords are `workers`, `progress` and the metric's parameters."""
        params = dict(keywords)
        workers, progress = params.pop("workers", None), params.pop("progress", False)
        measure = self.measure(metric, params)
        if y is None:
            ours, theirs = None, measure.read(x, "x")
            measure = measure.fitted_to(theirs)
        else:
            ours = measure.read(x, "x")
            theirs = replace(ours, argument="y") if y is x else measure.read(y, "y")
        return measure.request(
            ours, measure.input(theirs), row_by_row=row_by_row, workers=workers, progress=progress
        )

    def parts(self, request: Request) -> Parts:
        return Parts(request.simplified(), self)

    def _read_small(self, x: Array, y: Array, metric: str, keywords: Params) -> Job:
        return self.parts(self.read(x, y, metric, keywords)).whole()

    def small_call(self, job: Job) -> SmallCall | None:
        """One compiled function for any small call of this kind, if the backend has one."""
        return None

    # The operations, on arguments.

    def cdist(self, x: Any, y: Any, metric: str, *, out: Any = None, **keywords: Any) -> Array:
        other = x if y is None else y
        if type(x) is type(other) is np.ndarray and out is None:
            result = self._small.matrix(x, other, metric, keywords)
            if result is not None:
                return result
        return self.matrix_of(self.read(x, y, metric, keywords), out)

    def pdist(self, x: Any, metric: str, *, out: Any = None, **keywords: Any) -> Array:
        if type(x) is np.ndarray and out is None:
            square = self._small.matrix(x, x, metric, keywords)
            if square is not None:
                return square[above_diagonal(len(x))]
        request = self.read(x, None, metric, keywords)
        return self._dense(self.fill_condensed, request, (math.comb(len(request.x), 2),), out)

    def paired(self, x: Any, y: Any, metric: str, *, out: Any = None, **keywords: Any) -> Array:
        if type(x) is type(y) is np.ndarray and out is None and x.shape == y.shape:
            square = self._small.matrix(x, y, metric, keywords)
            if square is not None:
                return square.diagonal().copy()
        request = self.read(x, y, metric, keywords, row_by_row=True)
        require_same_rows(*request.shape)
        return self._dense(self.fill_paired, request, request.shape[:1], out, row_by_row=True)

    def distance(self, u: Any, v: Any, metric: str, **keywords: Any) -> float:
        if type(u) in (list, tuple) and type(v) in (list, tuple):
            u, v = (reader.plain_if_unnamed(*given) for given in ((u, "u"), (v, "v")))
        if type(u) is type(v) is np.ndarray:
            result = self._small.matrix(u[None], v[None], metric, keywords)
            if result is not None:
                return float(result.item())
        request = self._read_two_rows(("u", u), ("v", v), metric, keywords)
        return float(self.matrix_of(request, None).item())

    def nearest(self, x: Any, y: Any, k: int, metric: str, **keywords: Any) -> tuple[Array, Array]:
        return self.nearest_of(self.read(x, y, metric, keywords), k)

    def within(self, x: Any, y: Any, threshold: float, metric: str, **keywords: Any) -> csr_array:
        return self.within_of(self.read(x, y, metric, keywords), threshold)

    def index(self, y: Any, metric: str, **params: Any) -> KeptRows:
        measure = self.measure(metric, copy.deepcopy(params))
        table = measure.read(y, "y").own_copy()
        kept = KeptRows(lambda: self, measure.settled(table).fitted_to(table), table)
        self.parts(kept.measure.request(None, kept.y)).require_valid()
        kept.keep_to_allowance()
        return kept

    def dtw_path(self, a: Any, b: Any, **keywords: Any) -> tuple[float, list[tuple[int, int]]]:
        request = self._read_two_rows(("a", a), ("b", b), dtw.DTW.metric.name, keywords)
        job = self.parts(request).whole()
        n, m = len(job.x.values), len(job.y.values)
        what = f"the grid of {n} × {m} steps"
        memory.require_room(dtw.grid_bytes(n, m, job.params), what, "Give a narrower window.")
        with np.errstate(all="ignore"):
            total, least = self.find_alignment(job)
            return float(job.dtype.type(total)), dtw.trace_back(least, n, m)

    def _read_two_rows(
        self, first: tuple[str, Any], second: tuple[str, Any], metric: str, keywords: Params
    ) -> Request:
        # One pair has no use for threads or a progress bar.
        params = {name: v for name, v in keywords.items() if name not in ("workers", "progress")}
        measure = self.measure(metric, params)
        ours, theirs = (measure.read_one(data, argument) for argument, data in (first, second))
        return measure.request(ours, measure.input(theirs), row_by_row=True, workers=1)

    # The operations, on requests.

    def matrix_of(self, request: Request, out: Array | None) -> Array:
        return self._dense(self.fill_matrix, request, request.shape, out)

    def nearest_of(self, request: Request, k: int) -> tuple[Array, Array]:
        require_k(k, *request.shape, request.itself)
        distances, indices = self.find_nearest(self.parts(request), int(k), request.dtype)
        return distances, indices

    def within_of(self, request: Request, threshold: float) -> csr_array:
        require_threshold(threshold, request.metric.least(request.params))
        return self.find_within(self.parts(request), float(threshold))

    def _dense(
        self,
        fill: Callable[[Parts, Array], None],
        request: Request,
        shape: tuple[int, ...],
        out: Array | None,
        row_by_row: bool = False,
    ) -> Array:
        parts = self.parts(request)
        result = results.result_array(parts, shape, out, row_by_row)
        if result.size:
            fill(parts, result)
        else:
            parts.require_valid()
        return result if out is None else out

    # What another package's backend may do by itself.

    def fill_matrix(self, parts: Parts, out: Array) -> None:
        matrices.full(parts, out)

    def fill_condensed(self, parts: Parts, out: Array) -> None:
        matrices.condensed(parts, out)

    def fill_paired(self, parts: Parts, out: Array) -> None:
        matrices.paired(parts, out)

    def find_nearest(self, parts: Parts, k: int, dtype: DTypeLike) -> Neighbours:
        return nearest(parts, k, dtype)

    def find_within(self, parts: Parts, threshold: float) -> csr_array:
        return within(parts, threshold)

    def find_alignment(self, job: Job) -> tuple[float, dtw.Costs]:
        return self.kernel(job, Use.PAIRS).alignment()
