"""The kernel of the negative inner product."""

import math
import operator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pairspec.arrays import FLOAT32, FLOAT64, Array
from pairspec.backends.numba import coarse, rowwise
from pairspec.backends.numba.kernels import Sampled
from pairspec.backends.numba.plan import Operand, Plan, clear_of_underflow
from pairspec.backends.numba.recipe import SUM_OF_PRODUCTS, Given, Recipe, Sums, in_range, trust
from pairspec.backends.numba.simd import Vec
from pairspec.engine.job import Job
from pairspec.engine.kernel import Use
from pairspec.engine.small import SmallCall


def _careful_step(s: Sums, a: Vec, b: Vec, g: Given) -> Sums:
    return a.fma(b, s[0]), abs(a).fma(abs(b), s[1]), s[2] + abs(a).minimum(abs(b))


def _careful_finish(s: Sums, g: Given) -> Vec:
    """A small sum is right if its terms were not small, or if each had a factor of 0."""
    total, size, overlap = s
    return trust((abs(total) < math.inf) & (in_range(size, g) | overlap.equals(0)), 0 - total)


NEGATED = replace(
    SUM_OF_PRODUCTS,
    name="negated products",
    finish=lambda s, g: trust(in_range(abs(s[0]), g), 0 - s[0]),
)
IN_FLOAT64 = replace(NEGATED, name="negated products in float64", double=True)
CAREFUL = Recipe(
    "careful products", _careful_step, _careful_finish, (operator.add,) * 3, double=True
)


class _Norms(NamedTuple):
    """NaN where they are out of range. One long row of y must not widen the margin of all."""

    of_x: Array
    of_y: Array
    usual: float
    """The largest in y, but for those of the outliers."""
    longest: float


class InnerProduct(Sampled):
    def __init__(self, job: Job, use: Use) -> None:
        super().__init__(job, use, NEGATED)

    def row_plan(self) -> Plan:
        if self.use is Use.BLOCKS:
            return self.plan(NEGATED)
        return self.careful_plan()._replace(recipe=IN_FLOAT64)

    def careful_plan(self) -> Plan:
        return Plan(
            CAREFUL, *self.job.contiguous(self.word), trusted_from=clear_of_underflow(FLOAT64)
        )

    def small_call(self) -> SmallCall | None:
        return self.small_call_by(self.careful_plan())

    def pairs(self, i: Array, j: Array) -> Array:
        return self.first_plan.listed(i, j, then=self.careful_plan())

    def tile_plan(self) -> Plan:
        job = self.job
        if coarse.pays(self) and (found := self._coarse()):
            plan, self.score_error, _ = found
            return plan
        if self.use is Use.SCORES and job.dtype == FLOAT32 and self._has_uneven_norms():
            self.job, self.word = replace(job, dtype=FLOAT64), FLOAT64
        return self.trusting_zeros(
            self.plan(NEGATED), lambda: job.x.smallest_magnitude() * job.y.smallest_magnitude()
        )

    def _has_uneven_norms(self) -> bool:
        """The margin follows the longest row of y. In float32 it would then swamp the others."""
        lengths = np.sqrt(np.square(self.sample_of_y(), dtype=float).sum(1))
        return bool(self._norms().longest > 2**10 * np.median(lengths[lengths > 0].tolist() or 1))

    def _norms(self) -> _Norms:
        def lengths(rows: Array) -> Array:
            squares = rowwise.squared_norms(rows, self.job.dtype, self.job.workers)
            return np.sqrt(squares, dtype=float)

        ours, theirs = self.each("norms", lengths)
        reaches = self.of_y("longest", lambda rows: (coarse.without_outliers(theirs), theirs.max()))
        return _Norms(ours, theirs, *reaches)

    def largest_sizes(self) -> Array:
        if self.tiles is None:  # Its scores are then the very values that decide, but rounded.
            return np.zeros(self.job.shape[0])
        of_x, _, usual, longest = self._norms()
        if self.score_error:  # The pairs of an outlier are recomputed in float64.
            longest = max(usual, longest * self.job.terms * 2.0**-50 / self.score_error)
        sizes = of_x * longest
        return sizes if np.isfinite(sizes).all() else super().largest_sizes()

    def _coarse(self) -> coarse.CoarsePlan | None:
        """Each row of x has a scale of its own, and the rows of y share that of the longest."""
        job, origin = self.job, np.zeros(self.job.terms)
        lengths, of_y, usual, longest = self._norms()
        lengths = np.where(lengths == 0, 1, lengths)
        if (
            not 1e-12
            < np.minimum(lengths.min(), usual)
            <= np.maximum(lengths.max(), longest)
            < 1e12
        ):
            return None

        def operand(rows: Array, reach: Array) -> Operand:
            """The numbers undo the scaling, and those of x also give the sign."""
            words = coarse.compact(rows, coarse.LENGTH / np.abs(reach), origin, 1.0, job.workers)
            return Operand(words, (reach / coarse.LENGTH).astype(FLOAT32))

        x, y = job.contiguous(self.word)
        plan = Plan(coarse.PRODUCTS, x, y)
        # Rounding moves each row by at most √k / 2, beside a length of at most `LENGTH`.
        error = 1.01 * math.sqrt(job.terms) / coarse.LENGTH + coarse.rounding_of_sums(job.terms)
        sampled = rowwise.sample(lengths, 0)
        reaches = np.concatenate([sampled, np.full(len(sampled), usual)])
        scores = np.sort(self.trial(plan, lambda rows: operand(rows, reaches), FLOAT32), axis=1)
        spreads = scores[:, -len(sampled) // 6] - scores[:, len(sampled) // 6]  # But for outliers.
        if not np.median(spreads / sampled) >= 20 * error * usual:
            return None
        theirs = self.of_y(
            "compact", lambda rows: operand(rows, np.where(of_y > usual, np.nan, usual))
        )
        return coarse.CoarsePlan(plan.on(operand(x, -lengths), theirs), error)
