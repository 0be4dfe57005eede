"""The operations of a backend, built on its kernels."""

import functools
import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from pairspec import warping
from pairspec.engine import matrices, neighbours, results
from pairspec.engine.shortlist import Shortlist
from pairspec.engine.small import Instant, SmallCalls
from pairspec.formulas import NAMED_NORMS
from pairspec.inputs import Array
from pairspec.job import Job, read_job
from pairspec.kernel import Kernel, Use, above_diagonal
from pairspec.threads import count_workers
from pairspec_reference.catalogue import find_metric
from pairspec_reference.model import Domain

NUMERIC_DTYPES = (
    *("float64", "float32", "float16", "bool"),
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
)

KernelFactory = Callable[[Job, Use], Kernel]


@dataclass(frozen=True, eq=False)
class Engine:
    """A backend. `pairspec.cdist` and its siblings document the methods."""

    name: str
    kernels: Mapping[str, KernelFactory]
    instant: Callable[[Job], Instant | None] = lambda job: None

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the compiled functions that it has met."""
        return Engine, (self.name, self.kernels, self.instant)

    @functools.cached_property
    def _small(self) -> SmallCalls:
        return SmallCalls(self.read, self.instant)

    def dtypes(self, metric: str) -> Collection[str]:
        declared = find_metric(metric)
        if declared.name not in self.kernels:
            return ()
        return (*NUMERIC_DTYPES, "str") if declared.domain is Domain.LABELS else NUMERIC_DTYPES

    def read(
        self,
        x: Any,
        y: Any,
        metric: str,
        *,
        workers: int | None = None,
        progress: bool = False,
        **params: Any,
    ) -> Job:
        job = read_job(x, y, metric, params)
        job.workers, job.progress = count_workers(workers), progress
        if job.metric.name not in self.kernels:
            raise ValueError(f"the {self.name} backend does not support {job.metric.name}")
        if job.metric.name == "minkowski" and NAMED_NORMS.get(job.params["p"]) in self.kernels:
            return replace(job, metric=find_metric(NAMED_NORMS[job.params["p"]]), params={})
        return job

    def _kernel(self, job: Job, use: Use) -> Kernel:
        with np.errstate(all="ignore"):
            kernel = self.kernels[job.metric.name](job, use)
        if not kernel.exposes_non_finite:
            job.require_finite()
        return kernel

    def _dense(
        self, operation: Callable[[Kernel, Array], None], job: Job, shape: tuple[int, ...], out: Any
    ) -> Any:
        result = results.result_array(job, shape, out)
        if result.size:
            use = Use.PAIRS if operation is matrices.paired else Use.BLOCKS
            operation(self._kernel(job, use), result)
        else:
            job.require_finite()
        return result if out is None else out

    def cdist(self, x: Any, y: Any, metric: str, *, out: Any = None, **options: Any) -> Any:
        other = x if y is None else y
        if type(x) is type(other) is np.ndarray and out is None:
            result = self._small.matrix(x, other, metric, options)
            if result is not None:
                return result
        job = self.read(x, y, metric, **options)
        return self._dense(matrices.full, job, job.shape, out)

    def pdist(self, x: Any, metric: str, *, out: Any = None, **options: Any) -> Any:
        if type(x) is np.ndarray and out is None:
            square = self._small.matrix(x, x, metric, options)
            if square is not None:
                return square[above_diagonal(len(x))]
        job = self.read(x, None, metric, **options)
        return self._dense(matrices.condensed, job, (math.comb(len(job.x), 2),), out)

    def paired(self, x: Any, y: Any, metric: str, *, out: Any = None, **options: Any) -> Any:
        if type(x) is type(y) is np.ndarray and out is None and x.shape == y.shape:
            square = self._small.matrix(x, y, metric, options)
            if square is not None:
                return square.diagonal().copy()
        job = self.read(x, x if y is None else y, metric, **options)
        require_same_rows(*job.shape)
        return self._dense(matrices.paired, job, job.shape[:1], out)

    def nearest(self, x: Any, y: Any, k: int, metric: str, **options: Any) -> tuple[Array, Array]:
        job = self.read(x, y, metric, **options)
        neighbours.require_k(k, *job.shape, job.symmetric)
        return self.ranked(job, int(k), job.dtype)

    def ranked(self, job: Job, k: int, dtype: DTypeLike) -> tuple[Array, Array]:
        """As `nearest`. In float64, the distances are those that decided the order."""
        return neighbours.nearest(Shortlist(job, self._kernel), k, dtype)

    def within(self, x: Any, y: Any, threshold: float, metric: str, **options: Any) -> Any:
        job = self.read(x, y, metric, **options)
        neighbours.require_threshold(threshold)
        return neighbours.within(Shortlist(job, self._kernel), float(threshold))

    def dtw_path(self, x: Array, y: Array, **options: Any) -> tuple[float, list[tuple[int, int]]]:
        job = self.read(x, y, "dtw", **options)
        n, m = x.shape[1], y.shape[1]
        band = (
            m if job.params["window"] is None else min(m, 2 * job.params["window"] + 1 + abs(n - m))
        )
        results.require_room(
            8 * n * band, f"the grid of {n} × {m} steps", "Give a narrower window."
        )
        with np.errstate(all="ignore"):
            total, least = self._kernel(job, Use.PAIRS).aligned()
            return float(job.dtype.type(total)), warping.trace_back(least, n, m)


def require_same_rows(n: int, m: int) -> None:
    if n != m:
        raise ValueError(f"paired needs as many rows in x as in y, but x has {n} and y has {m}")
