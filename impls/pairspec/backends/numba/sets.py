"""The one kernel of all metrics on sets: four counts, and then the metric's ratio of them."""

import itertools
import operator
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from pairspec.backends.numba import processor
from pairspec.backends.numba.kernels import Planned
from pairspec.backends.numba.plan import Operand, Plan
from pairspec.backends.numba.recipe import Given, Recipe, Sums, showing_non_finite
from pairspec.backends.numba.simd import Vec
from pairspec.engine.job import Job
from pairspec.engine.kernel import Kernel, Use
from pairspec.engine.small import SmallCall
from pairspec.metrics.arithmetic import are_moderate
from pairspec.metrics.counts import RATIOS, Counts, Ratio
from pairspec.rows import bits
from pairspec.rows.prepared import Rows

_LOW_NIBBLES = 0x0F0F0F0F0F0F0F0F


def sum_of_bytes(counters: Vec) -> Vec:
    for shift, mask in (8, 0x00FF00FF00FF00FF), (16, 0x0000FFFF0000FFFF), (32, 0xFFFFFFFF):
        counters = (counters & mask) + (counters >> shift & mask)
    return counters


class SetRecipes(NamedTuple):
    """One metric on sets, for each way in which they may be held."""

    tile: Recipe
    nibbles: Recipe
    row: Recipe
    numbers: Recipe
    weighted: Recipe
    weighted_numbers: Recipe


def _count_on_members(s: Sums, a: Vec, b: Vec, g: Given) -> Sums:
    """On 0 and 1: as many of the `Counts` as there are sums.

    With weights none may be a difference of others, in which the light columns would be lost.
    """
    factors = itertools.product((a, 1 - a), (g.weighted(b), g.weighted(1 - b)))
    return tuple(ours.fma(theirs, total) for (ours, theirs), total in zip(factors, s, strict=False))


def _count_on_numbers(s: Sums, a: Vec, b: Vec, g: Given) -> Sums:
    in_x, in_y = (values.differs(0).choose(values.like(1), 0) for values in (a, b))
    return _count_on_members(s, in_x, in_y, g)


def on_sets(name: str, ratio: Ratio) -> SetRecipes:
    """Without weights, the constant is the number of columns."""

    def value(counts: Counts) -> Vec:
        above, below = ratio(counts)
        return cast(Vec, (above / below).maximum(0))  # That turns 0/0 into 0.

    def from_three(both: Vec, only_x: Vec, only_y: Vec, g: Given) -> Vec:
        return value(Counts(both, only_x, only_y, g.constant - (only_x + only_y) - both))

    # A tile knows the sizes of the sets beforehand.
    tile = Recipe(
        f"{name} tile",
        lambda s, a, b, g: (s[0] + (a & b).popcount(),),
        lambda s, g: from_three(s[0], g.of_x - s[0], g.of_y - s[0], g),
        spare=6,
    )
    # With no instruction to count bits, four to a byte are counted by one look-up in a table.
    nibbles = replace(
        tile,
        name=f"{name} nibbles",
        step=lambda s, a, b, g: (s[0] + (a & b).popcount_of_nibbles(),),
        tally=sum_of_bytes,
        spare=3,
        depth=63,
    )
    row = Recipe(
        f"{name} row",
        lambda s, a, b, g: (s[0] + (a & b).popcount(), s[1] + a.popcount(), s[2] + b.popcount()),
        lambda s, g: from_three(s[0], s[1] - s[0], s[2] - s[0], g),
        (operator.add,) * 3,
    )
    weighted = Recipe(
        f"{name} weighted",
        _count_on_members,
        lambda s, g: value(Counts(*s)),
        (operator.add,) * 4,
        spare=4,
    )
    numbers = replace(
        weighted,
        name=f"{name} numbers",
        step=_count_on_numbers,
        finish=lambda s, g: from_three(s[0], s[1], s[2], g),
        merges=row.merges,
    )
    weighted_numbers = replace(
        weighted, name=f"{name} weighted numbers", step=_count_on_numbers, double=True
    )
    return SetRecipes(tile, nibbles, row, numbers, weighted, weighted_numbers)


class Counting(Planned):
    on_numbers: Recipe
    """What a small call runs, on the rows as they came."""

    def small_call(self) -> SmallCall | None:
        job = self.job
        plan = Plan(showing_non_finite(self.on_numbers), *job.contiguous(job.dtype), job.terms)
        return self.small_call_by(plan._replace(per_column=job.params["w"]))

    def careful_plan(self) -> None:
        """A count is never in doubt."""


class OnSets(Counting):
    """Boolean rows, packed."""

    step_cost = 1.0

    def __init__(self, job: Job, use: Use, recipes: SetRecipes) -> None:
        self.recipes, self.on_numbers = recipes, recipes.numbers
        super().__init__(job, use)

    def row_plan(self) -> Plan:
        x, y = self.job.each("words", bits.words)
        return Plan(self.recipes.row, x, y, self.job.terms)

    def tile_plan(self) -> Plan:
        def operand(rows: Rows) -> Operand:
            words = bits.words(rows)
            counts = np.bitwise_count(words.view(np.uint64))
            if processor.COUNTS_BY_TABLE:
                words = np.hstack([words, words >> 4]) & _LOW_NIBBLES
            return Operand(words, np.einsum("ik,k", counts, np.ones(counts.shape[1])))

        x, y = self.job.each("bits and sizes", operand)
        recipe = self.recipes.nibbles if processor.COUNTS_BY_TABLE else self.recipes.tile
        return Plan(recipe, x.words, y.words, self.job.terms).on(x, y)


class OnWeightedSets(Counting):
    """As floats, which can be multiplied by their weights."""

    step_cost = 1.0

    def __init__(self, job: Job, use: Use, recipes: SetRecipes) -> None:
        self.recipes, self.on_numbers = recipes, recipes.weighted_numbers
        super().__init__(job, use)

    def row_plan(self) -> Plan:
        return Plan(
            self.recipes.weighted, *self.job.contiguous(float), per_column=self.job.params["w"]
        )


_RECIPES = {name: on_sets(name, ratio) for name, ratio in RATIOS.items()}


def kernel(job: Job, use: Use) -> Kernel:
    recipes, w = _RECIPES[job.metric.name], job.params["w"]
    if w is None:
        return OnSets(job, use, recipes)
    return OnWeightedSets(job, use, recipes) if are_moderate(w) else Kernel(job, use)
