"""The kernels of the metrics that take missing values. In their rows, NaN is one."""

import functools
import math
import operator
from dataclasses import replace

import numpy as np

from pairspec.arrays import FLOAT32, FLOAT64, Array
from pairspec.backends.numba.kernels import Direct, Planned
from pairspec.backends.numba.plan import Operand, Plan, clear_of_underflow
from pairspec.backends.numba.recipe import Given, Recipe, Sums, in_range, trust
from pairspec.backends.numba.simd import Vec
from pairspec.engine.job import Job
from pairspec.engine.kernel import Kernel, Use
from pairspec.engine.small import SmallCall
from pairspec.metrics.missing import factors_of_moments, from_moments, less_their_means
from pairspec.rows.prepared import Rows
from pairspec_reference.spaces.gaps import fewest_to_correlate


def _checked(recipe: Recipe) -> Recipe:
    """With exact zeros for rows that are equal where they meet, and NaN if one holds infinity."""

    def step(s: Sums, a: Vec, b: Vec, g: Given) -> Sums:
        apart, largest = abs(a - b).maximum(s[-2]), abs(a).maximum(abs(b).maximum(s[-1]))
        return *recipe.step(s[:-2], a, b, g), apart, largest

    def finish(s: Sums, g: Given) -> Vec:
        value = recipe.finish(s[:-2], g)
        return trust(s[-1] < math.inf, (s[-2].equals(0) & value.differs(math.inf)).choose(0, value))

    merges = (*recipe.merges, Vec.maximum, Vec.maximum)
    return replace(recipe, name=f"{recipe} checked", step=step, finish=finish, merges=merges)


# Euclidean


def _euclidean_step(s: Sums, a: Vec, b: Vec, g: Given) -> Sums:
    """It counts the columns that are not shared, since the zeros that pad a row would be."""
    difference = a - b
    is_shared = difference.equals(difference)
    squares = is_shared.choose(difference.fma(difference, s[0]), s[0])
    return squares, is_shared.choose(s[1], s[1] + 1)


def _euclidean_finish(s: Sums, g: Given) -> Vec:
    shared = g.constant - s[1]
    square = s[0] * g.constant / shared
    value = trust(in_range(s[0], g) & (square < math.inf), square.sqrt())
    return (shared > 0).choose(value, math.inf)


EUCLIDEAN = Recipe(
    "euclidean with gaps", _euclidean_step, _euclidean_finish, (operator.add,) * 2, spare=2
)


# Gower


def _gower_step(s: Sums, a: Vec, b: Vec, g: Given) -> Sums:
    """Over a range of 0, any difference becomes infinity, and none becomes NaN."""
    (weight, span), size = g.columns, abs(a - b)
    term = (size * (1 / span)).maximum(0).minimum(1)
    return term.fma(weight, s[0]), size.equals(size).choose(s[1] + weight, s[1])


def _gower_finish(s: Sums, g: Given) -> Vec:
    value = trust(in_range(s[0], g) & (s[1] < math.inf), (s[0] / s[1]).minimum(1))
    return (s[1] > 0).choose(value, math.inf)


GOWER = Recipe(
    "gower", _gower_step, _gower_finish, (operator.add,) * 2, column_parameters=2, spare=3
)

_CHECKED = {recipe: _checked(recipe) for recipe in (EUCLIDEAN, GOWER)}


class _WithGaps(Direct):
    def row_plan(self) -> Plan:
        return self.plan(_CHECKED[self.recipe])


class Euclidean(_WithGaps):
    step_cost = 0.5

    @classmethod
    def given(cls, job: Job) -> tuple[float, Array | None]:
        return job.terms, None


class Gower(_WithGaps):
    step_cost = 1.0

    @classmethod
    def given(cls, job: Job) -> tuple[float, Array | None]:
        ranges, w = job.params["ranges"], job.params["w"]
        return 0.0, np.concatenate([np.ones(job.terms) if w is None else w, ranges])


# Correlation


def _moments(s: Sums, a: Vec, b: Vec, g: Given) -> Sums:
    """Each column has a weight of 1, by which the zeros that pad a row are left out."""
    in_x, in_y = a.equals(a).choose(a.like(1), 0), b.equals(b).choose(g.weighted(b.like(1)), 0)
    a, b = a.equals(a).choose(a, 0), (in_y > 0).choose(b, 0)
    factors = factors_of_moments(a, b, in_x, in_y)
    return tuple(ours.fma(theirs, total) for (ours, theirs), total in zip(factors, s, strict=True))


def _from_moments(least: float, s: Sums, g: Given) -> Vec:
    value, is_sound = from_moments(s, Vec.sqrt, g.trusted_from, least)
    return (s[0] >= g.constant).choose(trust(is_sound, value.minimum(2)), math.inf)


def _less_the_means(s: Sums, a: Vec, b: Vec, g: Given) -> Sums:
    """A mean that overflowed to NaN must not make its row look missing."""
    count, *sums = g.first_pass[:3]
    of_a, of_b = (total.equals(total).choose(total / count, 0) for total in sums)
    return _moments(s, a - of_a, b - of_b, g)


_MOMENTS = Recipe("moments", _moments, merges=(operator.add,) * 6, spare=4)
# Below these distances, rounding would take more than a few of their digits.
_IN_ONE_PASS = {
    dtype: replace(
        _MOMENTS,
        name=f"correlation with gaps {dtype}",
        finish=functools.partial(_from_moments, least),
    )
    for dtype, least in ((FLOAT32, 2.0**-8), (FLOAT64, 2.0**-26))
}
_IN_TWO_PASSES = _checked(
    replace(
        _IN_ONE_PASS[FLOAT64],
        name="correlation with gaps in two passes",
        step=_less_the_means,
        first_pass=_MOMENTS,
        double=True,
    )
)


class Correlation(Planned):
    step_cost = 1.2

    def row_plan(self) -> Plan:
        job = self.job
        fewest = fewest_to_correlate(job.terms, job.params["min_shared"])
        x, y = job.contiguous(job.dtype)
        return Plan(_IN_TWO_PASSES, x, y, fewest, clear_of_underflow(FLOAT64), np.ones(job.terms))

    def tile_plan(self) -> Plan:
        dtype = self.job.dtype

        def centred(rows: Rows) -> Operand:
            return Operand(less_their_means(rows.contiguous(dtype)), np.zeros(len(rows), dtype))

        plan = self.row_plan()._replace(
            recipe=_IN_ONE_PASS[dtype], trusted_from=clear_of_underflow(dtype)
        )
        return plan.on(*self.job.each(("centred", dtype), centred))

    def pairs(self, i: Array, j: Array) -> Array:
        return self.row_plan().listed(i, j)

    def small_call(self) -> SmallCall | None:
        return self.small_call_by(self.first_plan)


def correlation(job: Job, use: Use) -> Kernel:
    return Kernel(job, use) if job.y.is_wide else Correlation(job, use)
