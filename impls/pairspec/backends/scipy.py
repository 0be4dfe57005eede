"""The scipy backend: SciPy's routines, with what they get wrong avoided or marked for repair."""

import functools
import math
import sys

import numpy as np
from scipy.spatial.distance import cdist

from pairspec.arrays import FLOAT64, Array
from pairspec.backends.numpy import Broadcast, InnerProduct, UnitRows
from pairspec.engine.backend import Backend
from pairspec.engine.job import Job
from pairspec.engine.kernel import Kernel, KernelFactory, Use
from pairspec.metrics import haversine, jensenshannon
from pairspec.metrics.arithmetic import are_moderate, normalised
from pairspec.metrics.counts import RATIOS
from pairspec.metrics.scaling import underflow_limit
from pairspec.rows import labels
from pairspec.rows.places import unit_vectors
from pairspec.rows.prepared import Rows


class Routine(Broadcast):
    """One of SciPy's metrics, which is right as it stands on the rows that it is given."""

    def __init__(self, job: Job, use: Use) -> None:
        super().__init__(job, use)
        self.cost = 2 + job.terms / 2

    def routine(self, x: Array, y: Array, out: Array) -> bool:
        cdist(x, y, self.job.metric.name, out=out)
        return False

    def fill(self, rows: slice, columns: slice, out: Array) -> bool:
        direct = out.dtype == float and out.flags.c_contiguous
        values = out if direct else np.empty(out.shape)
        marked = self.routine(self.x[rows], self.y[columns], values)
        if not direct:
            out[...] = values
        return marked


class SumOfPowers(Routine):
    """SciPy lets these overflow and underflow."""

    exposes_non_finite = True

    def __init__(self, job: Job, use: Use, name: str, p: float) -> None:
        super().__init__(job, use)
        self.name, w = name, job.params["w"]
        self.lowest, self.highest = underflow_limit(FLOAT64, max(p, 1)), sys.float_info.max
        self.shrinkage = 1.0
        """The least factor by which a weight may scale a distance."""
        if w is not None:
            self.lowest *= max(1.0, w.max())
            self.shrinkage = min(1.0, float(w.min())) ** (1 / min(p, 1))

    def routine(self, x: Array, y: Array, out: Array) -> bool:
        cdist(x, y, self.name, out=out, **self.job.params)
        may_underflow = (
            out.min() < self.lowest and self.job.smallest_gap(float) * self.shrinkage < self.lowest
        )
        if not may_underflow and out.max() <= self.highest:
            return False
        out[out > self.highest] = np.nan
        if may_underflow:
            out[out < self.lowest] = np.nan
        return True


class Minkowski(SumOfPowers):
    def __init__(self, job: Job, use: Use) -> None:
        super().__init__(job, use, "minkowski", job.params["p"])
        self.cost *= 30
        # The root is taken with 1 / p rounded, which errs by u times the result's logarithm.
        self.lowest, self.highest = max(self.lowest, 1e-30), 1e30


class Cosine(UnitRows, Routine):
    """On the unit rows, since SciPy's own cosine cancels near 0."""

    def routine(self, x: Array, y: Array, out: Array) -> bool:
        cdist(x, y, "sqeuclidean", out=out)
        out *= 0.5
        np.minimum(out, self.ceiling(), out=out)
        return bool(np.isnan(x[:, 0]).any() or np.isnan(y[:, 0]).any())


class Hamming(Routine):
    def operands(self) -> tuple[Array, Array]:
        return labels.as_floats(self.job.x, self.job.y, FLOAT64)

    def routine(self, x: Array, y: Array, out: Array) -> bool:
        w = self.job.params["w"]
        if w is None:
            return super().routine(x, y, out)
        cdist(x, y, "hamming", out=out, w=normalised(w))
        np.minimum(out, 1, out=out)
        return False


class OnSets(Routine):
    """SciPy gives NaN for two empty sets."""

    def routine(self, x: Array, y: Array, out: Array) -> bool:
        cdist(x, y, self.job.metric.name, out=out, **self.job.params)
        np.clip(np.nan_to_num(out, copy=False), *self.job.metric.range(self.job.params), out=out)
        return False


class Guarded(Routine):
    """SciPy's value is kept where it lies well inside the range of floats."""

    lowest = 2.0**-400

    def routine(self, x: Array, y: Array, out: Array) -> bool:
        self.compute(x, y, out)
        doubtful = ~((out > self.lowest) & (out < 2.0**400))
        np.minimum(out, self.job.metric.range(self.job.params)[1], out=out)
        out[doubtful] = np.nan
        return bool(doubtful.any())

    def compute(self, x: Array, y: Array, out: Array) -> None:
        cdist(x, y, self.job.metric.name, out=out, **self.job.params)


class Mahalanobis(Guarded):
    def __init__(self, job: Job, use: Use) -> None:
        super().__init__(job, use)
        self.cost *= job.terms

    def compute(self, x: Array, y: Array, out: Array) -> None:
        matrix = self.job.params["VI"]
        cdist(x, y, "mahalanobis", out=out, VI=np.ascontiguousarray(matrix + matrix.T))
        out *= math.sqrt(0.5)


class JensenShannon(Guarded):
    """SciPy's takes no base, and cancels near 0."""

    lowest = 2.0**-10

    def __init__(self, job: Job, use: Use) -> None:
        super().__init__(job, use)
        self.cost *= 20

    def operand(self, rows: Rows) -> Array:
        return jensenshannon.shares(super().operand(rows))

    def compute(self, x: Array, y: Array, out: Array) -> None:
        cdist(x, y, "jensenshannon", out=out)
        out *= jensenshannon.ceiling(self.job.params["base"]) / jensenshannon.ceiling(None)


class Haversine(Routine):
    def operand(self, rows: Rows) -> Array:
        return unit_vectors(rows, self.job.params)

    def routine(self, x: Array, y: Array, out: Array) -> bool:
        out[...] = haversine.arc(cdist(x, y), cdist(x, -y), self.job.params["radius"])
        return False


def _if_moderate(routine: KernelFactory, job: Job, use: Use) -> Kernel:
    """SciPy cannot subtract wide integers, and extreme weights would take it out of range."""
    beyond_scipy = job.y.is_wide or not are_moderate(job.params.get("w"))
    return Broadcast(job, use) if beyond_scipy else routine(job, use)


def _sum_of_powers(name: str, p: float) -> KernelFactory:
    return functools.partial(_if_moderate, functools.partial(SumOfPowers, name=name, p=p))


def _minkowski(job: Job, use: Use) -> Kernel:
    """For a tiny p, SciPy's root of a lone term is far off."""
    return Broadcast(job, use) if job.params["p"] < 1 / 16 else _if_moderate(Minkowski, job, use)


def _ratio_of_sums(job: Job, use: Use) -> Kernel:
    """A sum that overflows would go unseen as a divisor, and so would products that underflow."""
    is_moderate = job.x.is_moderate() and job.y.is_moderate()
    return _if_moderate(Guarded, job, use) if is_moderate else Broadcast(job, use)


_KERNELS: dict[str, KernelFactory] = {
    "euclidean": _sum_of_powers("euclidean", 2),
    "sqeuclidean": _sum_of_powers("sqeuclidean", 2),
    "manhattan": _sum_of_powers("cityblock", 1),
    "chebyshev": functools.partial(_if_moderate, Routine),
    "minkowski": _minkowski,
    "seuclidean": Broadcast,  # Unless its variances are extreme, the job became a Euclidean one.
    "mahalanobis": functools.partial(_if_moderate, Mahalanobis),
    "canberra": _ratio_of_sums,
    "braycurtis": _ratio_of_sums,
    "jensenshannon": JensenShannon,
    "negative_inner_product": InnerProduct,  # SciPy leaves products to BLAS, as NumPy does.
    "cosine": Cosine,
    "correlation": functools.partial(Cosine, less_their_means=True),
    "hamming": Hamming,
    **dict.fromkeys(RATIOS, functools.partial(_if_moderate, OnSets)),
    "haversine": Haversine,
}

BACKEND = Backend("scipy", _KERNELS)
