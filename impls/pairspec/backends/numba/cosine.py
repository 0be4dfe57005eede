"""The kernel of the cosine distance."""

import math
import operator
from dataclasses import replace

import numpy as np

from pairspec.arrays import FLOAT32, FLOAT64, Array, Dtype
from pairspec.backends.numba import coarse, rowwise
from pairspec.backends.numba.kernels import Sampled
from pairspec.backends.numba.norms import SQUARES_BY_PRODUCT
from pairspec.backends.numba.plan import Operand, Plan, clear_of_underflow
from pairspec.backends.numba.recipe import (
    SUM_OF_PRODUCTS,
    SUM_OF_SQUARES,
    Given,
    Recipe,
    Sums,
    in_range,
    trust,
)
from pairspec.backends.numba.simd import Vec
from pairspec.engine.job import Job
from pairspec.engine.kernel import Use
from pairspec.engine.small import SmallCall
from pairspec.metrics import angles
from pairspec.metrics.overlaps import SMALL_COSINE
from pairspec_reference.formats import EXACT_INTEGERS


def _from_inverse_norms(s: Sums, g: Given) -> Vec:
    value = (s[0] * g.of_y).fma(-g.of_x, 1)
    return trust(value >= SMALL_COSINE, value.minimum(2))


def _from_products(s: Sums, g: Given) -> Vec:
    ab, aa, bb = s
    value = (1 - ab / (aa.sqrt() * bb.sqrt())).minimum(2)
    return trust(in_range(aa, g) & in_range(bb, g) & (value >= SMALL_COSINE), value)


def _deciding(s: Sums, g: Given) -> Vec:
    """As `angles.cosine` has it. That keeps a product of large integers exact, and this cannot."""
    ab, aa, bb = s
    both, shared = aa * bb, ab * ab
    value = (ab > 0).choose(*angles.from_ratios(shared / both, (both - shared) / both))
    is_rounded = (both >= EXACT_INTEGERS) & (aa.maximum(bb) < EXACT_INTEGERS) & ab.rint().equals(ab)
    is_inside = (aa.minimum(bb) > 2.0**-400) & (aa + bb < 2.0**400)
    return trust(is_inside & (value >= SMALL_COSINE) & (is_rounded ^ True), value)


def _careful_step(s: Sums, a: Vec, b: Vec, g: Given) -> Sums:
    _, aa, bb = g.first_pass
    difference = a * (1 / aa.sqrt()) - b * (1 / bb.sqrt())
    return difference.fma(difference, s[0]), s[1] + abs(a), s[2] + abs(b)


def _careful_finish(s: Sums, g: Given) -> Vec:
    squares, size_of_a, size_of_b = s
    plain, sizes = _from_products(g.first_pass, g), size_of_a + size_of_b
    small = trust(in_range(g.first_pass[1], g) & in_range(g.first_pass[2], g), squares * 0.5)
    with_zero_row = trust(sizes < math.inf, (sizes > 0).choose(sizes.like(1), 0))
    has_zero_row = size_of_a.equals(0) | size_of_b.equals(0)
    return has_zero_row.choose(with_zero_row, (plain > 0).choose(plain, small))


def _halved(total: Vec, g: Given) -> Vec:
    """The cosine distance from the squared distance of unit rows, kept to the range's end."""
    return total.like(g.constant).minimum(total * 0.5)


def _unless_rounded_away(s: Sums, g: Given) -> Vec:
    """Rounding the unit rows to their dtype must not have cost the sum more than eight bits."""
    return trust(s[0] >= (g.of_y + g.of_x) * g.trusted_from, s[0])


BY_NORMS = replace(SUM_OF_PRODUCTS, name="cosine by norms", finish=_from_inverse_norms)
THREE_PRODUCTS = Recipe(
    "cosine",
    lambda s, a, b, g: (a.fma(b, s[0]), a.fma(a, s[1]), b.fma(b, s[2])),
    _from_products,
    merges=(operator.add,) * 3,
    exposes_non_finite=True,
)
DECIDING = replace(THREE_PRODUCTS, name="deciding cosine", finish=_deciding)
# Small distances come from the difference of the unit rows, so that near-duplicates rank rightly.
CAREFUL = Recipe(
    "careful cosine",
    _careful_step,
    _careful_finish,
    THREE_PRODUCTS.merges,
    first_pass=THREE_PRODUCTS,
    double=True,
    skip_equal_rows=True,
)
UNITS = replace(SUM_OF_SQUARES, finish=_unless_rounded_away).then("unit rows", _halved)
UNITS_BY_PRODUCT = SQUARES_BY_PRODUCT.then("unit rows by product", _halved)


def careful(x: Array, y: Array) -> Plan:
    return Plan(CAREFUL, x, y, trusted_from=clear_of_underflow(FLOAT64))


class Cosine(Sampled):
    """Without weights. `standardised.py` brings weights and correlation to this."""

    def __init__(self, job: Job, use: Use) -> None:
        super().__init__(job, use, THREE_PRODUCTS)

    def row_plan(self) -> Plan:
        return self.plan(THREE_PRODUCTS)

    def careful_plan(self) -> Plan:
        return careful(*self.job.contiguous(self.word))

    def small_call(self) -> SmallCall | None:
        return self.small_call_by(self.careful_plan())

    def pairs(self, i: Array, j: Array) -> Array:
        return self.first_plan.listed(i, j, then=self.careful_plan())

    def decide(self, i: Array, j: Array) -> Array:
        values = self.plan(DECIDING).listed(i, j)
        if len(doubtful := np.flatnonzero(np.isnan(values))):
            values[doubtful] = super().decide(i[doubtful], j[doubtful])
        return values

    def _inverse_norms(self, rows: Array, dtype: Dtype = FLOAT64) -> Array:
        return 1 / np.sqrt(rowwise.squared_norms(rows, dtype, self.job.workers))

    def tile_plan(self) -> Plan:
        if coarse.pays(self) and (found := self._coarse()):
            plan, self.score_error, self.root_error = found
            return plan
        return self._by_norms() or self._on_unit_rows()

    def _coarse(self) -> coarse.CoarsePlan | None:
        def unless_zero(rows: Array) -> Array:
            inverse = self._inverse_norms(rows)
            return np.where(inverse < np.inf, inverse, np.nan)

        scales = self.each("inverse norms", unless_zero)
        return coarse.squared_distances(self, scales, np.zeros(self.job.terms), 1, factor=1 / 2)

    def _by_norms(self) -> Plan | None:
        def with_norms(rows: Array) -> Operand:
            inverse = self._inverse_norms(rows, self.job.dtype)
            inverse[np.isinf(inverse)] = 0  # A zero row is then at 1 from all.
            return Operand(rows, inverse)

        choose = self.if_few_marks if self.worth_a_sample() else self.prepared
        plan = choose(self.plan(BY_NORMS), "norms", with_norms)
        if plan is None or plan.of_x is None or plan.of_y is None or plan.of_y.all():
            return plan
        # Two zero rows are at 0 instead, so where they can meet, those of x are left marked.
        return plan._replace(of_x=np.where(plan.of_x, plan.of_x, np.nan))

    def _on_unit_rows(self) -> Plan:
        """Where many rows are nearly parallel: half the squared distance of centred unit rows."""
        job = self.job
        centre = rowwise.median(np.nan_to_num(angles.unit_rows(self.sample_of_y())))

        def centred(rows: Array) -> Operand:
            rows = rows.astype(job.dtype, copy=False)
            units = rowwise.moved(rows, self._inverse_norms(rows), centre, job.workers)
            return Operand(units, rowwise.squared_norms(units, job.dtype, job.workers))

        rounding = 2.0**-14 if job.dtype == FLOAT32 else 0.0
        direct = self.plan(UNITS)._replace(
            constant=angles.ceiling(job.x, job.y), trusted_from=rounding
        )
        product = direct._replace(
            recipe=UNITS_BY_PRODUCT, trusted_from=clear_of_underflow(job.dtype)
        )
        if self.shortcut_pays(16) and (plan := self.if_few_marks(product, "unit rows", centred)):
            return plan
        return self.prepared(direct, "unit rows", centred)
