"""The scipy backend: SciPy's routines, with what they get wrong avoided or marked for repair."""

import math
import sys
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from pairspec import forms, formulas, inputs
from pairspec.backends.numpy import Broadcast
from pairspec.engine import Engine
from pairspec.inputs import Array
from pairspec.job import Job
from pairspec.kernel import Kernel, Use
from pairspec.scaling import underflow_limit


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


class Sum(Routine):
    """A sum of powers, which SciPy lets overflow and underflow."""

    exposes_non_finite = True

    def __init__(self, job: Job, use: Use) -> None:
        super().__init__(job, use)
        self.name = "cityblock" if job.metric.name == "manhattan" else job.metric.name
        power = job.metric.degree(job.params)
        self.lowest, self.highest = underflow_limit(float, max(power, 1)), sys.float_info.max
        if self.name == "minkowski":
            self.cost *= 30
            # The root is taken with 1 / p rounded, which errs by u times the result's logarithm.
            self.lowest, self.highest = max(self.lowest, 1e-30), 1e30

    def routine(self, x: Array, y: Array, out: Array) -> bool:
        cdist(x, y, self.name, out=out, **self.job.params)
        lowest = self.job.floor(self.lowest, float) if out.min() < self.lowest else 0
        if not lowest and out.max() <= self.highest:
            return False
        out[(out < lowest) | (out > self.highest)] = np.nan
        return True


class Cosine(Routine):
    """Half the squared distance of the unit rows, since SciPy's own cosine cancels near 0."""

    def operand(self, rows: Array) -> Array:
        return formulas.unit_rows(rows)

    def routine(self, x: Array, y: Array, out: Array) -> bool:
        cdist(x, y, "sqeuclidean", out=out)
        out *= 0.5
        np.minimum(out, self.job.cosine_ceiling(), out=out)
        return bool(np.isnan(x[:, 0]).any() or np.isnan(y[:, 0]).any())


class Labels(Routine):
    """SciPy compares in float64, so identifiers beyond it are numbered first."""

    def __init__(self, job: Job, use: Use) -> None:
        super().__init__(job, use)
        if use is not Use.PAIRS and any(job.each(inputs.exceeds_float64)):
            codes = np.unique(np.concatenate([job.x, job.y]), return_inverse=True)[1]
            self.x, self.y = np.split(codes.reshape(-1, job.terms).astype(float), [len(job.x)])

    def operand(self, rows: Array) -> Array:
        return forms.dense(rows, float)


class Sets(Routine):
    """SciPy gives NaN for two empty sets."""

    def routine(self, x: Array, y: Array, out: Array) -> bool:
        super().routine(x, y, out)
        out[np.ix_(~x.any(1), ~y.any(1))] = 0
        return False


class Haversine(Routine):
    def operand(self, rows: Array) -> Array:
        return forms.unit_vectors(rows, self.job.params["degrees"])

    def routine(self, x: Array, y: Array, out: Array) -> bool:
        out[...] = formulas.arc(cdist(x, y), cdist(x, -y), self.job.params["radius"])
        return False


def _points(job: Job, use: Use) -> Kernel:
    # SciPy cannot subtract wide integers, and its root of a lone term is far off for a tiny p.
    if job.wide or job.params.get("p", math.inf) < 1 / 16:
        return Broadcast(job, use)
    return (Routine if job.metric.name == "chebyshev" else Sum)(job, use)


_KERNELS: dict[str, Any] = {
    "euclidean": _points,
    "sqeuclidean": _points,
    "manhattan": _points,
    "chebyshev": _points,
    "minkowski": _points,
    "cosine": Cosine,
    "hamming": Labels,
    "jaccard": Sets,
    "dice": Sets,
    "haversine": Haversine,
}

BACKEND = Engine("scipy", _KERNELS)
