"""The numba backend: explicit vectors, one register tile, packed panels, cached compilation."""

from dataclasses import replace

from pairspec import forms, formulas
from pairspec.backends.numba import counts, geometry, warp
from pairspec.backends.numba.plans import Plan, Planned
from pairspec.backends.numba.recipes import RECIPES
from pairspec.engine import Engine
from pairspec.engine.core import KernelFactory
from pairspec.engine.small import Instant
from pairspec.inputs import Array
from pairspec.job import Job
from pairspec.kernel import Use
from pairspec_reference.catalogue import METRICS


class Haversine(Planned):
    step_cost = 3.0

    def row_plan(self) -> Plan:
        params = self.job.params
        x, y = self.job.each(lambda rows: forms.unit_vectors(rows, params["degrees"]))
        return Plan("haversine", x, y, params["radius"])

    def pairs(self, i: Array, j: Array) -> Array:
        return formulas.listed(self.job, i, j)


_KERNELS: dict[str, KernelFactory] = {
    # A metric on points needs no more than a recipe of its name, unless it has shortcuts.
    **{name: geometry.Norm for name in METRICS if name in RECIPES},
    "euclidean": geometry.Euclidean,
    "sqeuclidean": geometry.Euclidean,
    "manhattan": geometry.Manhattan,
    "minkowski": geometry.minkowski,
    "cosine": geometry.Cosine,
    "hamming": counts.hamming,
    "jaccard": counts.Bits,
    "dice": counts.Bits,
    "haversine": Haversine,
    "dtw": warp.dtw,
}


def _instant(job: Job) -> Instant | None:
    kernel = _KERNELS[job.metric.name](job, Use.PAIRS)
    plan = kernel.instant() if isinstance(kernel, Planned) else None
    if plan is None or plan.x.itemsize > job.dtype.itemsize:
        return None
    return replace(plan, x=plan.x.astype(job.dtype)).by_rows(job.dtype)


BACKEND = Engine("numba", _KERNELS, _instant)
