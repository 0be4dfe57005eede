"""The kernels of the Minkowski family."""

import math
from dataclasses import replace

import numpy as np

from pairspec.arrays import FLOAT32, FLOAT64, Array, Dtype
from pairspec.backends.numba import coarse, elementary, processor, rowwise
from pairspec.backends.numba.kernels import Direct, Sampled
from pairspec.backends.numba.plan import Operand, Plan
from pairspec.backends.numba.recipe import (
    LARGEST_GAP,
    ROW_SUM,
    SUM_OF_GAPS,
    SUM_OF_PRODUCTS,
    SUM_OF_SQUARES,
    Given,
    Recipe,
    Sums,
    add_weighted,
    in_range,
    trust,
    with_exact_zeros,
)
from pairspec.backends.numba.simd import Vec
from pairspec.engine.job import Job
from pairspec.engine.kernel import Kernel, Use

# Manhattan


def _from_minima(s: Sums, g: Given) -> Vec:
    """|a − b| = a + b − 2 min(a, b). Here a small sum is distrusted for its cancellation."""
    total = s[0].fma(-2, g.of_y + g.of_x)
    return trust(total > g.trusted_from, total)


BY_MINIMA = Recipe(
    "manhattan by minima",
    lambda s, a, b, g: (add_weighted(s[0], a.minimum(b), g),),
    _from_minima,
    spare=2,
    exposes_non_finite=True,
)
# A gap alone is exact however small, but its product with a weight can underflow.
_WEIGHTED_GAPS = replace(SUM_OF_GAPS, name="weighted gaps", finish=SUM_OF_SQUARES.finish)


class Manhattan(Sampled):
    def row_plan(self) -> Plan:
        weighted = self.per_column is not None
        return self.plan(with_exact_zeros(_WEIGHTED_GAPS) if weighted else SUM_OF_GAPS)

    def tile_plan(self) -> Plan | None:
        job = self.job
        if job.y.is_wide:
            return None
        if self.shortcut_pays(24) and min(job.shape) >= 256 and (plan := self._by_minima()):
            return plan
        if self.per_column is None:
            return self.plan(SUM_OF_GAPS)
        return self.trusting_zeros(self.plan(_WEIGHTED_GAPS), lambda: job.smallest_gap(self.word))

    def _by_minima(self) -> Plan | None:
        """Two operations a term in place of three. Its error is up to 3 k u (‖x‖₁ + ‖y‖₁)."""
        job, plan = self.job, self.plan(BY_MINIMA)

        def each_row(rows: Array, recipe: Recipe) -> Array:
            return rowwise.norms(rows, recipe, job.dtype, job.workers, self.per_column)

        largest = self.each("largest norm", lambda rows: float(each_row(rows, SUM_OF_GAPS).max()))
        plan = plan._replace(trusted_from=plan.trusted_from + sum(largest) / 8)
        return self.if_few_marks(plan, "sums", lambda rows: Operand(rows, each_row(rows, ROW_SUM)))


# Euclidean


def _from_product(s: Sums, g: Given) -> Vec:
    """‖x‖² + ‖y‖² − 2⟨x, y⟩, unless cancellation has cost it more than four bits."""
    norms = g.of_y + g.of_x
    total = s[0].fma(-2, norms)
    return trust(total > norms.fma(1 / 16, g.trusted_from), total)


SQUARES_BY_PRODUCT = replace(SUM_OF_PRODUCTS, name="squares by product", finish=_from_product)
ROOT_OF_SQUARES = SUM_OF_SQUARES.then("root of squares", lambda total, g: total.sqrt())
ROOT_BY_PRODUCT = SQUARES_BY_PRODUCT.then("root by product", lambda total, g: total.sqrt())
_BY_PRODUCT = {SUM_OF_SQUARES: SQUARES_BY_PRODUCT, ROOT_OF_SQUARES: ROOT_BY_PRODUCT}


class Euclidean(Sampled):
    """With or without the root, as its recipe has it."""

    def tile_plan(self) -> Plan | None:
        job = self.job
        if job.y.is_wide:
            return None
        if coarse.pays(self) and (found := self._coarse()):
            plan, self.score_error, self.root_error = found
            return plan
        if self.shortcut_pays(32 if processor.ADDS_ARE_FREE else 16) and (by := self._by_product()):
            return by
        return self.trusting_zeros(self.plan(self.recipe), lambda: job.smallest_gap(self.word) ** 2)

    def _centre(self) -> Array:
        return self.of_y("centre", lambda rows: rowwise.median(self.sample_of_y()))

    def _squared_norms(self, rows: Array, centre: Array | None = None) -> Array:
        job = self.job
        return rowwise.squared_norms(rows, job.dtype, job.workers, self.per_column, centre)

    def _coarse(self) -> coarse.CoarsePlan | None:
        centre = self._centre()
        ours, theirs = self.each("lengths", lambda rows: np.sqrt(self._squared_norms(rows, centre)))

        def scales(lengths: Array, reach: float) -> Array:
            return np.where(lengths <= reach, np.float32(1), np.float32(np.nan))

        # With some room to spare, the compact copy of y serves any x that resembles it.
        reach = 1.1 * self.of_y("reach", lambda rows: coarse.without_outliers(theirs))
        if suits_y := coarse.are_few_left_out(scales(ours, reach)):
            of_y = self.of_y("scales", lambda rows: scales(theirs, reach))
        else:
            reach = max(coarse.without_outliers(ours), reach)
            of_y = scales(theirs, reach)
        both = scales(ours, reach), of_y
        return coarse.squared_distances(self, both, centre, reach, factor=1, keep=suits_y)

    def _by_product(self) -> Plan | None:
        def plain(rows: Array) -> Operand:
            return Operand(rows, self._squared_norms(rows))

        def centred(rows: Array) -> Operand:
            return plain(rowwise.moved(rows, 1, self._centre(), self.job.workers))

        plan = self.plan(_BY_PRODUCT[self.recipe])
        return self.if_few_marks(plan, "norms", plain) or self.if_few_marks(
            plan, "centred", centred
        )


# Minkowski


def _by_multiplying(p: float) -> Recipe:
    """For a whole or half p."""

    def raised(x: Vec, n: int) -> Vec:
        if n == 1:
            return x
        half = raised(x, n // 2)
        return half * half * x if n % 2 else half * half

    def step(s: Sums, a: Vec, b: Vec, g: Given) -> Sums:
        gap = a - b if p % 2 == 0 else abs(a - b)
        if p == 0.5:
            return (s[0] + g.weighted(gap.sqrt()),)
        if p % 1:
            factors = raised(gap, int(p)), gap.sqrt()
        else:
            factors = raised(gap, int(p) // 2), raised(gap, (int(p) + 1) // 2)
        if g.column is None:
            return (factors[0].fma(factors[1], s[0]),)
        return ((factors[0] * factors[1]).fma(g.column, s[0]),)

    def finish(s: Sums, g: Given) -> Vec:
        value = s[0] * s[0] if p == 0.5 else elementary.root(s[0], p)
        return trust(in_range(s[0], g), (s[0] > 0).choose(value, 0))

    return Recipe(f"power {p:g}", step, finish, spare=4, exposes_non_finite=True)


def _any_power_step(s: Sums, a: Vec, b: Vec, g: Given) -> Sums:
    ratio = abs(a - b) * (1 / g.first_pass[0])
    if g.column is None:
        return (elementary.add_power(s[0], ratio, g.constant),)
    return (elementary.add_power(0, ratio, g.constant).fma(g.column, s[0]),)


def _any_power_finish(s: Sums, g: Given) -> Vec:
    top = g.first_pass[0]
    value = top * elementary.add_power(0, s[0], 1 / g.constant)
    normal_inverse = (top >= g.trusted_from) & (top * g.trusted_from <= 1)
    return (top > 0).choose(trust(normal_inverse & (value < math.inf), value), 0)


_BY_MULTIPLYING = {n / 2: _by_multiplying(n / 2) for n in (1, 3, *range(5, 17))}
# With the largest gap factored out, no power can overflow, whatever p is.
ANY_POWER = Recipe(
    "any power", _any_power_step, _any_power_finish, first_pass=LARGEST_GAP, skip_equal_rows=True
)


def _vector_power_suits(job: Job, word: Dtype) -> bool:
    """Whether `ANY_POWER` is accurate in this dtype, for the job's exponent and weights."""
    p, w, info = job.params["p"], job.params["w"], np.finfo(word)
    if not (1 / 4 if word == FLOAT32 else 1 / 16) <= p <= 1e6:
        return False
    if w is None:
        return True
    lightest, heaviest = math.log2(w.min()), math.log2(w.max())
    size = max(-lightest, heaviest)
    return (
        size <= 40  # The error of a power grows with its logarithm.
        # A ratio that underflows must have a weighted power too small to matter.
        and heaviest - lightest + info.nmant + 4 < min(p, 1) * -info.minexp
        and (size + math.log2(job.terms)) / p < info.maxexp - 4  # The root stays in range.
    )


class Minkowski(Direct):
    def __init__(self, job: Job, use: Use) -> None:
        recipe = _BY_MULTIPLYING.get(job.params["p"], ANY_POWER)
        self.step_cost = 6.0 if recipe is ANY_POWER else 1.5
        super().__init__(job, use, recipe)

    def choose_word(self) -> Dtype:
        return self.job.dtype if _vector_power_suits(self.job, self.job.dtype) else FLOAT64

    def tile_plan(self) -> Plan | None:
        # A first pass must see whole rows; on long ones the powers are all the cost anyway.
        too_long = self.recipe.first_pass and self.job.terms > self.recipe.depth
        return None if too_long else super().tile_plan()

    def careful_plan(self) -> Plan | None:
        return self.plan(with_exact_zeros(ANY_POWER))


def minkowski(job: Job, use: Use) -> Kernel:
    return Minkowski(job, use) if _vector_power_suits(job, FLOAT64) else Kernel(job, use)
