"""The operations of a backend, built on its kernels."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pairspec.engine import matrices, neighbours, results
from pairspec.engine.shortlist import Shortlist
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
Instant = Callable[[Array, Array, Array], Any]
"""Writes all of x against y, as they are, into a result. Returns whether it wrote any NaN."""

_SMALL_CALL = 2**15
"""Up to this many terms, a call goes straight to one compiled function, if the backend has one."""


@dataclass(frozen=True, eq=False)
class Engine:
    """A backend. `pairspec.cdist` and its siblings document the methods."""

    name: str
    kernels: Mapping[str, KernelFactory]
    instant: Callable[[Job], Instant | None] = lambda job: None
    _instants: dict[Any, tuple[Instant, Any] | None] = field(default_factory=dict, repr=False)

    def dtypes(self, metric: str) -> Collection[str]:
        declared = find_metric(metric)
        if declared.name not in self.kernels:
            return ()
        return (*NUMERIC_DTYPES, "str") if declared.domain is Domain.LABELS else NUMERIC_DTYPES

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the compiled functions that it has met."""
        return Engine, (self.name, self.kernels, self.instant)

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

    def _small(self, x: Array, y: Array, metric: str, params: dict[str, Any]) -> Array | None:
        """The matrix of a small, plain call in a few microseconds. None sends it the long way."""
        try:
            (n, d), (m, columns) = x.shape, y.shape
            key = (metric, x.dtype, y.dtype)
            if params:  # With their types, since True equals 1 but is no exponent.
                key += (*params.items(), *map(type, params.values()))  # type: ignore[assignment]
            known = self._instants.get(key, False)
        except (ValueError, TypeError):
            return None
        if d != columns or not 0 < n * m * (d + 24) <= _SMALL_CALL or not d:
            return None
        if known is False:
            job = self.read(x, y, metric, **params)
            plain = not job.progress and job.x is x and job.y is y and x.dtype == y.dtype
            function = self.instant(job) if plain else None
            if len(self._instants) > 256:
                self._instants.clear()
            known = self._instants[key] = None if function is None else (function, job.dtype)
        if not known:
            return None
        result = np.empty((n, m), known[1])  # type: ignore[index]
        marked = known[0](np.ascontiguousarray(x), np.ascontiguousarray(y), result)  # type: ignore[index]
        return None if marked else result

    def cdist(self, x: Any, y: Any, metric: str, *, out: Any = None, **options: Any) -> Any:
        other = x if y is None else y
        if type(x) is type(other) is np.ndarray and out is None:
            result = self._small(x, other, metric, options)
            if result is not None:
                return result
        job = self.read(x, y, metric, **options)
        return self._dense(matrices.full, job, job.shape, out)

    def pdist(self, x: Any, metric: str, *, out: Any = None, **options: Any) -> Any:
        if type(x) is np.ndarray and out is None:
            square = self._small(x, x, metric, options)
            if square is not None:
                return square[above_diagonal(len(x))]
        job = self.read(x, None, metric, **options)
        return self._dense(matrices.condensed, job, (math.comb(len(job.x), 2),), out)

    def paired(self, x: Any, y: Any, metric: str, *, out: Any = None, **options: Any) -> Any:
        job = self.read(x, x if y is None else y, metric, **options)
        require_same_rows(*job.shape)
        return self._dense(matrices.paired, job, job.shape[:1], out)

    def nearest(self, x: Any, y: Any, k: int, metric: str, **options: Any) -> tuple[Array, Array]:
        job = self.read(x, y, metric, **options)
        neighbours.require_k(k, *job.shape, job.symmetric)
        distances, indices = self.ranked(job, int(k))
        with np.errstate(over="ignore", under="ignore"):
            return distances.astype(job.dtype, copy=False), indices

    def ranked(self, job: Job, k: int) -> tuple[Array, Array]:
        """As `nearest`, with the float64 distances that decided the order."""
        return neighbours.nearest(Shortlist(job, self._kernel), k)

    def within(self, x: Any, y: Any, threshold: float, metric: str, **options: Any) -> Any:
        job = self.read(x, y, metric, **options)
        neighbours.require_threshold(threshold)
        return neighbours.within(Shortlist(job, self._kernel), float(threshold))


def require_same_rows(n: int, m: int) -> None:
    if n != m:
        raise ValueError(f"paired needs as many rows in x as in y, but x has {n} and y has {m}")
