"""The scipy backend: SciPy's routines, with what they get wrong avoided or marked for repair."""

import functools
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
from pairspec_reference.parameters import column_values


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


class Clipped(Routine):
    """SciPy gives NaN for 0/0 and for the root of what rounded below 0, and may leave the range."""

    def routine(self, x: Array, y: Array, out: Array) -> bool:
        self.compute(x, y, out)
        np.minimum(np.fmax(out, 0, out=out), self.ceiling(), out=out)
        return False

    def compute(self, x: Array, y: Array, out: Array) -> None:
        cdist(x, y, self.job.metric.name, out=out, **self.job.params)

    def ceiling(self) -> float:
        return self.job.metric.range(self.job.params)[1]


class Mahalanobis(Clipped):
    def __init__(self, job: Job, use: Use) -> None:
        super().__init__(job, use)
        self.cost *= job.terms

    def compute(self, x: Array, y: Array, out: Array) -> None:
        """A large part that is not symmetric would only cancel."""
        matrix = self.job.params["VI"]
        cdist(x, y, "mahalanobis", out=out, VI=np.add(matrix, matrix.T, order="C") / 2)


class JensenShannon(Clipped):
    """SciPy's takes no base."""

    def __init__(self, job: Job, use: Use) -> None:
        super().__init__(job, use)
        self.cost *= 20

    def compute(self, x: Array, y: Array, out: Array) -> None:
        cdist(x, y, "jensenshannon", out=out)
        out *= self.ceiling() / jensenshannon.ceiling(None)

    def ceiling(self) -> float:
        return jensenshannon.ceiling(self.job.params["base"])


class Haversine(Routine):
    def operand(self, rows: Rows) -> Array:
        return unit_vectors(rows, self.job.params)

    def routine(self, x: Array, y: Array, out: Array) -> bool:
        out[...] = haversine.arc(cdist(x, y), cdist(x, -y), self.job.params["radius"])
        return False


def _norm(routine: KernelFactory, job: Job, use: Use) -> Kernel:
    """SciPy cannot subtract wide integers, and extreme weights would take it out of range."""
    beyond_scipy = job.y.is_wide or not are_moderate(job.params["w"])
    return Broadcast(job, use) if beyond_scipy else routine(job, use)


def _sum_of_powers(name: str, p: float) -> KernelFactory:
    return functools.partial(_norm, functools.partial(SumOfPowers, name=name, p=p))


def _minkowski(job: Job, use: Use) -> Kernel:
    """For a tiny p, SciPy's root of a lone term is far off."""
    return Broadcast(job, use) if job.params["p"] < 1 / 16 else _norm(Minkowski, job, use)


def _on_moderate_values(routine: KernelFactory, job: Job, use: Use) -> Kernel:
    """For a routine in which an overflow or an underflow would leave no trace."""
    sizes = (np.abs(values[values != 0]) for values in column_values(job.params).values())
    is_moderate = all(are_moderate(some) for some in sizes if some.size)
    if is_moderate and job.x.is_moderate() and job.y.is_moderate():
        return routine(job, use)
    return Broadcast(job, use)


_KERNELS: dict[str, KernelFactory] = {
    "euclidean": _sum_of_powers("euclidean", 2),
    "sqeuclidean": _sum_of_powers("sqeuclidean", 2),
    "manhattan": _sum_of_powers("cityblock", 1),
    "chebyshev": functools.partial(_norm, Routine),
    "minkowski": _minkowski,
    "seuclidean": Broadcast,  # Unless its variances are extreme, the job became a Euclidean one.
    "mahalanobis": functools.partial(_on_moderate_values, Mahalanobis),
    "canberra": functools.partial(_on_moderate_values, Clipped),
    "braycurtis": functools.partial(_on_moderate_values, Clipped),
    "jensenshannon": functools.partial(_on_moderate_values, JensenShannon),
    "negative_inner_product": InnerProduct,  # SciPy leaves products to BLAS, as NumPy does.
    "cosine": Cosine,
    "correlation": functools.partial(Cosine, less_their_means=True),
    "hamming": Hamming,
    **dict.fromkeys(RATIOS, functools.partial(_on_moderate_values, Clipped)),
    "haversine": Haversine,
}

BACKEND = Backend("scipy", _KERNELS)
