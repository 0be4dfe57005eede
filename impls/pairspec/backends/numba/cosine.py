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
from pairspec.metrics.overlaps import SMALL_COSINE, cosine_from_sums, sums_may_be_exact
from pairspec_reference.formats import EXACT_INTEGERS, unit_roundoff


def _from_inverse_norms(s: Sums, g: Given) -> Vec:
    value = (s[0] * g.of_y).fma(-g.of_x, 1)
    return trust(value >= SMALL_COSINE, value.minimum(2))


def _from_products(s: Sums, g: Given) -> Vec:
    ab, aa, bb = s
    value = (1 - ab / (aa.sqrt() * bb.sqrt())).minimum(2)
    return trust(in_range(aa, g) & in_range(bb, g) & (value >= SMALL_COSINE), value)


def _product_and_fractions(s: Sums, a: Vec, b: Vec, g: Given) -> Sums:
    return a.fma(b, s[0]), s[1] + abs(a - a.rint()) + abs(b - b.rint())


def _over(a: Vec, length: Vec) -> Vec:
    """A division that stays out of the loop. It is corrected, so that a lone entry becomes ±1."""
    inverse = 1 / length
    quotient = a * inverse
    return quotient.fma(-length, a).fma(inverse, quotient)


def _careful_step(s: Sums, a: Vec, b: Vec, g: Given) -> Sums:
    _, aa, bb = g.first_pass
    difference = _over(a, aa.sqrt()) - _over(b, bb.sqrt())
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
_PRODUCT_OF_INTEGERS = Recipe(
    "product of integers",
    _product_and_fractions,
    lambda s, g: trust(s[1].equals(0), s[0]),
    (operator.add,) * 2,
)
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


def errors_near_zero(job: Job) -> tuple[float, float]:
    """Small distances are recomputed, or come from unit rows that were rounded twice."""
    roundoff = unit_roundoff(job.dtype)
    return 4 * (job.terms + 4) * roundoff / SMALL_COSINE, 8 * roundoff


class Cosine(Sampled):
    """Without weights. `standardised.py` brings weights and correlation to this."""

    _zero_rows: tuple[Array, Array] | None = None
    """Which rows of x and of y are, if a tile plan meets any."""
    _is_on_unit_rows = False

    def __init__(self, job: Job, use: Use) -> None:
        self.errors_near_zero = errors_near_zero(job)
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
        """On integers the sums are exact, and `angles.cosine` goes on from them in the same way."""
        job, values = self.job, self.pairs(i, j)
        if not (job.x.may_have_a_whole_row() and job.y.may_have_a_whole_row()):
            return values
        plan = self.plan(_PRODUCT_OF_INTEGERS)
        ab = plan.listed(i, j)
        whole = np.flatnonzero(np.abs(ab) < EXACT_INTEGERS)
        i, j, ab = i[whole], j[whole], ab[whole]
        aa, bb = plan._replace(y=plan.x).listed(i, i), plan._replace(x=plan.y).listed(j, j)
        distances = cosine_from_sums(ab, aa, bb)
        is_accurate = sums_may_be_exact(aa, bb) | (
            (distances >= SMALL_COSINE) & (aa * bb < 2.0**900)
        )
        values[whole[is_accurate]] = distances[is_accurate]
        return values

    def _inverse_norms(self, rows: Array, dtype: Dtype = FLOAT64) -> Array:
        """0 for a zero row, which is then at 1 from all."""
        inverse = 1 / np.sqrt(rowwise.squared_norms(rows, dtype, self.job.workers))
        inverse[np.isinf(inverse)] = 0
        return inverse

    def amend(self, rows: slice, columns: slice, out: Array) -> None:
        if self._zero_rows is None:
            return
        ours, theirs = (
            np.flatnonzero(self._zero_rows[0][rows]),
            np.flatnonzero(self._zero_rows[1][columns]),
        )
        if self._is_on_unit_rows:
            out[ours], out[:, theirs] = 1, 1
        out[np.ix_(ours, theirs)] = 0

    def _noting_zero_rows(self, plan: Plan, of_x: Array | None, of_y: Array | None) -> Plan:
        """Given the inverse norms."""
        assert of_x is not None
        assert of_y is not None
        if not (of_x.all() and of_y.all()):
            self._zero_rows = of_x == 0, of_y == 0
        return plan

    def tile_plan(self) -> Plan:
        if coarse.pays(self):
            scales, origin = (
                self.each("inverse norms", self._inverse_norms),
                np.zeros(self.job.terms),
            )
            if found := coarse.squared_distances(self, scales, origin, 1, factor=1 / 2):
                plan, self.score_error, self.root_error = found
                self.errors_near_zero = None
                return self._noting_zero_rows(plan, *scales)
        if by_norms := self._by_norms():
            return self._noting_zero_rows(by_norms, by_norms.of_x, by_norms.of_y)
        self._is_on_unit_rows = True
        return self._noting_zero_rows(
            self._on_unit_rows(), *self.each("inverse norms", self._inverse_norms)
        )

    def _by_norms(self) -> Plan | None:
        choose = self.if_few_marks if self.worth_a_sample() else self.prepared
        dtype = self.job.dtype
        return choose(
            self.plan(BY_NORMS),
            "norms",
            lambda rows: Operand(rows, self._inverse_norms(rows, dtype)),
        )

    def _on_unit_rows(self) -> Plan:
        """Where many rows are nearly parallel: half the squared distance of centred unit rows."""
        job = self.job
        centre = rowwise.median(np.nan_to_num(angles.unit_rows(self.sample_of_y())))

        def centred(rows: Array) -> Operand:
            rows = rows.astype(job.dtype, copy=False)
            units = rowwise.moved(rows, self._inverse_norms(rows), centre, job.workers)
            return Operand(units, rowwise.squared_norms(units, job.dtype, job.workers))

        rounding = 2.0**-14 if job.dtype == FLOAT32 and self.use is Use.BLOCKS else 0.0
        direct = self.plan(UNITS)._replace(
            constant=angles.ceiling(job.x, job.y), trusted_from=rounding
        )
        product = direct._replace(
            recipe=UNITS_BY_PRODUCT, trusted_from=clear_of_underflow(job.dtype)
        )
        if self.shortcut_pays(16) and (plan := self.if_few_marks(product, "unit rows", centred)):
            return plan
        return self.prepared(direct, "unit rows", centred)
