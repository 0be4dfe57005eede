"""The kernels of the metrics that divide differences by sums: Canberra, Bray-Curtis, Tanimoto."""

import math
import operator
from collections.abc import Callable
from dataclasses import replace

from pairspec.arrays import FLOAT64, Array, Dtype
from pairspec.backends.numba import elementary, rowwise
from pairspec.backends.numba.kernels import Sampled
from pairspec.backends.numba.plan import Operand, Plan
from pairspec.backends.numba.recipe import (
    ROW_SUM,
    SUM_OF_GAPS,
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
from pairspec.metrics.arithmetic import are_moderate


class OnValues(Sampled):
    """For a recipe that looks at a and b themselves, and not just at their difference."""

    step_cost = 1.5

    @classmethod
    def suits(cls, job: Job) -> bool:
        return super().suits(job) and not job.y.is_wide

    def plan(self, recipe: Recipe) -> Plan:
        """Only a weight can make a term underflow."""
        plan = super().plan(recipe)
        return plan._replace(trusted_from=0.0) if self.per_column is None else plan


def _canberra_step(s: Sums, a: Vec, b: Vec, g: Given) -> Sums:
    """The sizes are summed too, only to show that none of them overflowed."""
    size = abs(a) + abs(b)
    return add_weighted(s[0], (abs(a - b) / size).maximum(0), g), s[1] + size


CANBERRA = Recipe(
    "canberra",
    _canberra_step,
    lambda s, g: trust(in_range(s[0], g) & (s[1] < math.inf), s[0]),
    (operator.add,) * 2,
    spare=3,
    exposes_non_finite=True,
)


def _sharing_divisions(s: Sums, a: Vec, b: Vec, g: Given) -> Sums:
    """What is added to a size keeps it from being 0, and vanishes in any other."""
    size = (abs(a) + 2.0**-250) + abs(b)
    return (g.weighted(abs(a - b)).fma(elementary.reciprocals(size), s[0]),)


_MODERATE_CANBERRA = replace(
    SUM_OF_SQUARES, name="canberra on moderate values", step=_sharing_divisions, spare=4
)


class Canberra(OnValues):
    def tile_plan(self) -> Plan | None:
        """In float64 a division takes longer than all the rest, so that sharing one pays."""
        pays = self.word == FLOAT64 and self.worth_a_sample() and are_moderate(self.per_column)
        if pays and self.job.x.is_moderate() and self.job.y.is_moderate():
            return self.plan(_MODERATE_CANBERRA)
        return super().tile_plan()

    def choose_word(self) -> Dtype:
        """A quotient of 8-bit integers is not exact in float32."""
        return self.job.dtype if self.per_column is None else super().choose_word()


def _on_abundances(name: str, ratio: Callable[[Vec, Vec], Vec]) -> tuple[Recipe, Recipe]:
    """From Σ |a − b| and Σ (a + b): for rows, and for a tile, which knows the second beforehand."""

    def value(apart: Vec, whole: Vec, g: Given) -> Vec:
        trusted = (apart >= g.trusted_from) & (whole * 4 < math.inf)
        return trust(trusted, ratio(apart, whole).maximum(0).minimum(1))

    def step(s: Sums, a: Vec, b: Vec, g: Given) -> Sums:
        least = s[2].minimum(a.minimum(b))
        return add_weighted(s[0], abs(a - b), g), add_weighted(s[1], a + b, g), least

    row = Recipe(
        name,
        step,
        lambda s, g: trust(s[2] >= 0, value(s[0], s[1], g)),
        (operator.add, operator.add, Vec.minimum),
        exposes_non_finite=True,
    )
    tile = replace(
        SUM_OF_GAPS, name=f"{name} tile", finish=lambda s, g: value(s[0], g.of_y + g.of_x, g)
    )
    return row, tile


BRAY_CURTIS, _BRAY_CURTIS_TILE = _on_abundances("bray-curtis", lambda apart, whole: apart / whole)
TANIMOTO, _TANIMOTO_TILE = _on_abundances(
    "tanimoto", lambda apart, whole: apart * 2 / (apart + whole)
)
_TILES = {BRAY_CURTIS: _BRAY_CURTIS_TILE, TANIMOTO: _TANIMOTO_TILE}


class Abundances(OnValues):
    step_cost = 0.35

    def row_plan(self) -> Plan:
        return self.plan(self.recipe)

    def careful_plan(self) -> Plan | None:
        return self.plan(with_exact_zeros(self.recipe))

    def tile_plan(self) -> Plan | None:
        job = self.job

        def with_sums(rows: Array) -> Operand:
            sums = rowwise.norms(rows, ROW_SUM, job.dtype, job.workers, self.per_column)
            return Operand(rows, sums)

        return self.prepared(self.plan(_TILES[self.recipe]), "sums", with_sums)
