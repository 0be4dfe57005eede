"""A backend: every operation, built on one kernel for each metric."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

from pairspec.arrays import Array
from pairspec.engine import matrices, results
from pairspec.engine.job import Job
from pairspec.engine.kernel import Kernel, KernelFactory, Use, above_diagonal
from pairspec.engine.measure import Measure
from pairspec.engine.nearest import nearest, require_k
from pairspec.engine.shortlist import Neighbours
from pairspec.engine.small import SmallCall, SmallCalls
from pairspec.engine.within import require_threshold, within
from pairspec.metrics import dtw
from pairspec.rows import reader
from pairspec_reference.catalogue import find_metric
from pairspec_reference.parameters import Params

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_NUMERIC_DTYPES = (
    *("float64", "float32", "float16", "bool"),
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
)


def require_same_rows(n: int, m: int) -> None:
    if n != m:
        raise ValueError(f"paired needs as many rows in x as in y, but x has {n} and y has {m}")


@dataclass(frozen=True, eq=False)
class Backend:
    """`pairspec.cdist` and its siblings document the operations."""

    name: str
    kernels: Mapping[str, KernelFactory]
    small_call: Callable[[Job], SmallCall | None] | None = None
    reads_plain_rows: bool = True
    """Whether input is in the layout that the backend protocol fixes, so that none is in doubt."""
    _small: SmallCalls = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_small", SmallCalls(self.read, self.small_call))

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the compiled functions that it has met."""
        return Backend, (self.name, self.kernels, self.small_call, self.reads_plain_rows)

    # What it supports.

    def dtypes(self, metric: str) -> Collection[str]:
        declared = find_metric(metric)
        if declared.name not in self.kernels:
            return ()
        return (*_NUMERIC_DTYPES, "str") if declared.space.takes_text else _NUMERIC_DTYPES

    def parameters(self, metric: str) -> Collection[str]:
        return [parameter.name for parameter in find_metric(metric).parameters]

    # From arguments to a job.

    def measure(self, metric: str, params: Params) -> Measure:
        measure = Measure.named(metric, params)
        name = measure.record.metric.name
        if name not in self.kernels:
            raise ValueError(f"the {self.name} backend does not support {name}")
        if self.reads_plain_rows and not any(measure.options.values()):
            return measure.for_plain_rows()
        return measure

    def read(self, x: Any, y: Any, metric: str, keywords: Params, row_by_row: bool = False) -> Job:
        """The keywords are `workers`, `progress` and the metric's parameters."""
        params = dict(keywords)
        workers, progress = params.pop("workers", None), params.pop("progress", False)
        measure = self.measure(metric, params)
        if y is None:
            ours, theirs = None, measure.read(x, "x")
            measure = measure.fitted_to(theirs)
        else:
            ours, theirs = measure.read(x, "x"), measure.read(y, "y")
        prepared = measure.prepare(theirs)
        return measure.job(
            ours, prepared, row_by_row=row_by_row, workers=workers, progress=progress
        )

    # The operations, on arguments.

    def cdist(self, x: Any, y: Any, metric: str, *, out: Any = None, **keywords: Any) -> Array:
        other = x if y is None else y
        if type(x) is type(other) is np.ndarray and out is None:
            result = self._small.matrix(x, other, metric, keywords)
            if result is not None:
                return result
        job = self.read(x, y, metric, keywords)
        return self._dense(self.fill_matrix, job, job.shape, out)

    def pdist(self, x: Any, metric: str, *, out: Any = None, **keywords: Any) -> Array:
        if type(x) is np.ndarray and out is None:
            square = self._small.matrix(x, x, metric, keywords)
            if square is not None:
                return square[above_diagonal(len(x))]
        job = self.read(x, None, metric, keywords)
        return self._dense(self.fill_condensed, job, (math.comb(len(job.x), 2),), out)

    def paired(self, x: Any, y: Any, metric: str, *, out: Any = None, **keywords: Any) -> Array:
        if type(x) is type(y) is np.ndarray and out is None and x.shape == y.shape:
            square = self._small.matrix(x, y, metric, keywords)
            if square is not None:
                return square.diagonal().copy()
        job = self.read(x, y, metric, keywords, row_by_row=True)
        require_same_rows(*job.shape)
        return self._dense(self.fill_paired, job, job.shape[:1], out, row_by_row=True)

    def distance(self, u: Any, v: Any, metric: str, **keywords: Any) -> float:
        if type(u) in (list, tuple) and type(v) in (list, tuple):
            u, v = (reader.plain_if_unnamed(*given) for given in ((u, "u"), (v, "v")))
        if type(u) is type(v) is np.ndarray:
            result = self._small.matrix(u[None], v[None], metric, keywords)
            if result is not None:
                return float(result.item())
        job = self._read_two_rows(("u", u), ("v", v), metric, keywords)
        return float(self._dense(self.fill_matrix, job, (1, 1), None).item())

    def nearest(self, x: Any, y: Any, k: int, metric: str, **keywords: Any) -> tuple[Array, Array]:
        job = self.read(x, y, metric, keywords)
        require_k(k, *job.shape, job.itself)
        distances, indices = self.find_nearest(job, int(k), job.dtype)
        return distances, indices

    def within(self, x: Any, y: Any, threshold: float, metric: str, **keywords: Any) -> "csr_array":
        job = self.read(x, y, metric, keywords)
        require_threshold(threshold, job.metric.least(job.params))
        return self.find_within(job, float(threshold))

    def dtw_path(self, a: Any, b: Any, **keywords: Any) -> tuple[float, list[tuple[int, int]]]:
        job = self._read_two_rows(("a", a), ("b", b), dtw.DTW.metric.name, keywords)
        n, m = len(job.x.values), len(job.y.values)
        what = f"the grid of {n} × {m} steps"
        results.require_room(dtw.grid_bytes(n, m, job.params), what, "Give a narrower window.")
        with np.errstate(all="ignore"):
            total, least = self.find_alignment(job)
            return float(job.dtype.type(total)), dtw.trace_back(least, n, m)

    def _read_two_rows(
        self, first: tuple[str, Any], second: tuple[str, Any], metric: str, keywords: Params
    ) -> Job:
        # One pair has no use for threads or a progress bar.
        params = {name: v for name, v in keywords.items() if name not in ("workers", "progress")}
        measure = self.measure(metric, params)
        ours, theirs = (measure.read_one(data, argument) for argument, data in (first, second))
        return measure.job(ours, measure.prepare(theirs), row_by_row=True, workers=1)

    @staticmethod
    def _dense(
        fill: Callable[[Job, Array], None],
        job: Job,
        shape: tuple[int, ...],
        out: Array | None,
        row_by_row: bool = False,
    ) -> Array:
        result = results.result_array(job, shape, out, row_by_row)
        if result.size:
            fill(job, result)
        else:
            job.require_finite()
        return result if out is None else out

    # The operations, on jobs.

    def simplified(self, job: Job) -> Job:
        return job.simplified()

    def kernel(self, job: Job, use: Use) -> Kernel:
        with np.errstate(all="ignore"):
            kernel = self.kernels[job.metric.name](job, use)
        if not kernel.exposes_non_finite:
            job.require_finite()
        return kernel

    def fill_matrix(self, job: Job, out: Array) -> None:
        matrices.full(self.kernel(self.simplified(job), Use.BLOCKS), out)

    def fill_condensed(self, job: Job, out: Array) -> None:
        matrices.condensed(self.kernel(self.simplified(job), Use.BLOCKS), out)

    def fill_paired(self, job: Job, out: Array) -> None:
        matrices.paired(self.kernel(self.simplified(job), Use.PAIRS), out)

    def find_nearest(self, job: Job, k: int, dtype: DTypeLike) -> Neighbours:
        return nearest(self.simplified(job), self.kernel, k, dtype)

    def find_within(self, job: Job, threshold: float) -> "csr_array":
        return within(self.simplified(job), self.kernel, threshold)

    def find_alignment(self, job: Job) -> tuple[float, dtw.Costs]:
        return self.kernel(job, Use.PAIRS).alignment()
