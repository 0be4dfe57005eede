"""The kernel of the Jensen-Shannon distance. The divergence is in bits, and so at most 1."""

import operator
from dataclasses import replace

import numpy as np

from pairspec.arrays import FLOAT32, FLOAT64, Array
from pairspec.backends.numba import rowwise
from pairspec.backends.numba.elementary import log2
from pairspec.backends.numba.kernels import Planned
from pairspec.backends.numba.plan import Operand, Plan, clear_of_underflow
from pairspec.backends.numba.recipe import ROW_SUM, Given, Recipe, Sums, in_range, trust
from pairspec.backends.numba.simd import Vec
from pairspec.engine.small import SmallCall
from pairspec.metrics.jensenshannon import ceiling
from pairspec.rows.prepared import Rows


def _distance(bits: Vec, g: Given) -> Vec:
    return bits.maximum(0).minimum(1).sqrt() * g.constant


def _from_entropies(s: Sums, g: Given) -> Vec:
    bits = (g.of_y + g.of_x - s[0]).fma(0.5, 1)
    return trust(bits >= g.trusted_from, _distance(bits, g))


_X_LOG_X = Recipe("x log x", lambda s, a, b, g: (log2(a + b).fma(a + b, s[0]),), spare=12)
BY_ENTROPIES = replace(_X_LOG_X, name="jensen-shannon by entropies", finish=_from_entropies)
"""One logarithm a term, on rows that sum to 1. It cancels, so a small value is not trusted."""

_SUMS_AND_LEAST = Recipe(
    "sums and least",
    lambda s, a, b, g: (s[0] + a, s[1] + b, s[2].minimum(a.minimum(b))),
    merges=(operator.add, operator.add, Vec.minimum),
)


def _careful_step(s: Sums, a: Vec, b: Vec, g: Given) -> Sums:
    """As in the formula."""
    p, q = a * (1 / g.first_pass[0]), b * (1 / g.first_pass[1])
    more = 1 + (abs(p - q) / (p + q)).maximum(0)
    less = 2 - more
    return (log2(more).fma(more, log2(less) * less).fma(p + q, s[0]),)


def _careful_finish(s: Sums, g: Given) -> Vec:
    sum_of_a, sum_of_b, least = g.first_pass
    is_valid = least >= 0
    for total in sum_of_a, sum_of_b:
        is_valid &= in_range(total, g) & in_range(1 / total, g)
    return trust(is_valid, _distance(s[0] * 0.25, g))


CAREFUL = Recipe(
    "jensen-shannon", _careful_step, _careful_finish, first_pass=_SUMS_AND_LEAST, double=True
)


class JensenShannon(Planned):
    step_cost = 5.0
    exposes_non_finite = True

    def row_plan(self) -> Plan:
        job = self.job
        constant, trusted_from = ceiling(job.params["base"]), clear_of_underflow(FLOAT64)
        return Plan(CAREFUL, *job.contiguous(job.dtype), constant, trusted_from)

    def tile_plan(self) -> Plan:
        job = self.job

        def shares(rows: Rows) -> Operand:
            values = rows.contiguous(job.dtype)
            scales = 1 / rowwise.norms(values, ROW_SUM, FLOAT64, job.workers)
            words = rowwise.moved(values, scales, np.zeros(job.terms), job.workers)
            sums = rowwise.norms(words, _X_LOG_X, job.dtype, job.workers)
            return Operand(words, np.where(np.isfinite(scales), sums, np.nan))

        # From here down, rounding would take more than a few digits of the distance.
        trusted_from = 2.0**-7 if job.dtype == FLOAT32 else 2.0**-14
        plan = self.row_plan()._replace(recipe=BY_ENTROPIES, trusted_from=trusted_from)
        return plan.on(*job.each(("shares", job.dtype), shares))

    def pairs(self, i: Array, j: Array) -> Array:
        return self.row_plan().listed(i, j)

    def small_call(self) -> SmallCall | None:
        return self.small_call_by(self.first_plan)
