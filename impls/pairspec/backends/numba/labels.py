"""The kernels of the Hamming distance."""

from dataclasses import replace

import numpy as np

from pairspec.arrays import Array
from pairspec.backends.numba.kernels import Planned
from pairspec.backends.numba.plan import Plan
from pairspec.backends.numba.recipe import Given, Recipe, Sums, with_exact_zeros
from pairspec.backends.numba.sets import Counting, OnSets, on_sets, sum_of_bytes
from pairspec.backends.numba.simd import Vec
from pairspec.engine.job import Job
from pairspec.engine.kernel import Kernel, Use
from pairspec.engine.small import SmallCall
from pairspec.metrics.arithmetic import normalised
from pairspec.rows import bits, labels
from pairspec.rows.prepared import Rows

ON_BOOLEANS = on_sets("hamming", lambda c: (c.apart, c.apart + c.both + c.neither))


def _count_differences(s: Sums, a: Vec, b: Vec, g: Given) -> Sums:
    return (s[0] + a.differs(b).choose(g.weighted(a.like(1)), 0),)


def _count_different_bytes(s: Sums, a: Vec, b: Vec, g: Given) -> Sums:
    (counters,) = _count_differences((s[0].view("int8"),), a.view("int8"), b.view("int8"), g)
    return (counters.view(a.dtype),)


LABELS = Recipe("labels", _count_differences, lambda s, g: s[0] / g.constant, spare=2)
BYTE_LABELS = replace(LABELS, name="byte labels", step=_count_different_bytes, tally=sum_of_bytes)
WEIGHTED_LABELS = LABELS.then("weighted labels", lambda share, g: share.minimum(1))


def _in_bytes(rows: Rows) -> Array:
    # Only a cast between integers is sure to wrap.
    whole = rows.values.astype(np.int16) if rows.values.dtype.kind == "f" else rows.values
    return bits.pack_bytes(whole.astype(np.uint8, copy=False))


class OnLabels(Counting):
    on_numbers = LABELS

    def row_plan(self) -> Plan:
        size = self.job.y.values.itemsize
        return self._in_words(max(size, 4) if size > 1 else 1)

    def tile_plan(self) -> Plan:
        """Integers that lie close together still differ once their high bytes are cut off."""
        job = self.job
        if job.y.values.itemsize == 1:
            return self.row_plan()
        low = min(job.each("least label", lambda rows: rows.values.min().item()))
        high = max(job.each("greatest label", lambda rows: rows.values.max().item()))
        if job.y.values.dtype.kind != "f":
            return self._in_words(1 if high - low < 2**8 else 4 if high - low < 2**32 else 8)
        # Float labels are often small integers all the same.
        if high - low < 2**8 and abs(high) < 2**14:
            whole = job.each("whole", lambda rows: (np.rint(rows.values) == rows.values).all())
            if all(whole):
                return self._in_words(1)
        return self.row_plan()

    def _in_words(self, size: int) -> Plan:
        job = self.job
        if size == 1:
            return Plan(BYTE_LABELS, *job.each("bytes", _in_bytes), job.terms)
        kind = "f" if job.y.values.dtype.kind == "f" else "i"
        return Plan(LABELS, *job.contiguous(f"{kind}{size}"), job.terms)


class OnWeightedLabels(Planned):
    """Weights are summed in the lanes in which labels are compared, so both are floats."""

    def row_plan(self) -> Plan:
        job, weights = self.job, normalised(self.job.params["w"])
        x, y = labels.as_floats(job.x, job.y, job.dtype)
        return Plan(WEIGHTED_LABELS, x, y, weights.sum(), per_column=weights)

    def small_call(self) -> SmallCall | None:
        plan = self.first_plan
        return self.small_call_by(plan._replace(recipe=with_exact_zeros(plan.recipe)))


def hamming(job: Job, use: Use) -> Kernel:
    if job.params["w"] is not None:
        return OnWeightedLabels(job, use)
    return OnSets(job, use, ON_BOOLEANS) if bits.are_bits(job.y) else OnLabels(job, use)
