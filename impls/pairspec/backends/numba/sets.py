"""The one kernel of all metrics on sets: four counts, and then the metric's ratio of them."""

import functools
import itertools
import operator
from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np
from numba import types

from pairspec.arrays import CACHE_ELEMENTS, FLOAT32, FLOAT64, Array, Dtype
from pairspec.backends.numba import processor
from pairspec.backends.numba.kernels import Planned
from pairspec.backends.numba.plan import Operand, Plan
from pairspec.backends.numba.processor import array, compile_cached
from pairspec.backends.numba.recipe import Given, Recipe, Sums, showing_non_finite
from pairspec.backends.numba.simd import Memory, Vec, emitted, literal, loop
from pairspec.engine.blocks import spans
from pairspec.engine.job import Job
from pairspec.engine.kernel import Kernel, Use
from pairspec.engine.small import SmallCall
from pairspec.metrics.arithmetic import are_moderate
from pairspec.metrics.counts import RATIOS, Counts, Ratio
from pairspec.rows import bits

_LOW_NIBBLES = 0x0F0F0F0F0F0F0F0F
_FEW_ROWS = 8


def sum_of_bytes(counters: Vec) -> Vec:
    if processor.COUNTS_BY_TABLE:
        return counters.sum_of_bytes()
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


@emitted(types.int64)
def _count_bits(_: None, word: Vec) -> Vec:
    return word.popcount()


@emitted(types.none)
def _finish_row(
    recipe: Recipe, constant: Vec, of_x: Vec, of_y: Memory, out: Memory, i: Vec
) -> None:
    """Row i of `out` holds the numbers of shared members."""
    lanes, width = processor.lanes(out.dtype), out.shape[1]
    with loop(0, width, lanes) as j:
        both, theirs = ((row + j).load(lanes, width - j) for row in (out.row(i), of_y))
        given = Given(constant, constant, of_x, theirs)
        (out.row(i) + j).store(recipe.finish((both,), given), width - j)


@functools.cache
def _row_by_row(recipe: Recipe, known_words: int, dtype: Dtype) -> Any:
    """For few queries, with no lanes to add up. A loop over a known few words is unrolled."""
    name = literal(recipe)

    def row_by_row(
        constant: float, x: Array, y: Array, of_x: Array, of_y: Array, out: Array
    ) -> None:
        for i in range(len(x)):
            for j in range(len(y)):
                both = 0
                for k in range(known_words or x.shape[1]):
                    both += _count_bits("", (x[i, k] & y[j, k],))
                out[i, j] = np.int32(both)
            _finish_row(name, (constant, of_x[i], of_y, out, i))

    words, sizes = array(np.int64, 2), array(dtype, 1)
    signature = types.float64, words, words, sizes, sizes, array(dtype, 2, writable=True)
    return compile_cached(row_by_row, signature, name, known_words, dtype)


class OnSets(Counting):
    """Boolean rows, packed."""

    step_cost = 1.0

    def __init__(self, job: Job, use: Use, recipes: SetRecipes) -> None:
        self.recipes, self.on_numbers = recipes, recipes.numbers
        self._real: Dtype = FLOAT64
        if use is Use.SCORES and job.terms < 2**24:  # Counts are exact, and a ratio rounds little.
            self._real, self.score_error = FLOAT32, 2.0**-20
        # Sizes that are kept save two counts of three.
        self._goes_by_rows = use is Use.SCORES and job.y_is_kept and len(job.x) < _FEW_ROWS
        super().__init__(job, use)

    @property
    def score_dtype(self) -> Dtype:
        return self._real

    def row_plan(self) -> Plan:
        x, y = self.job.each("words", bits.words)
        return Plan(self.recipes.row, x, y, self.job.terms)

    def _sizes(self) -> tuple[Array, Array]:
        name = "sizes", self._real
        return self.job.each(name, lambda rows: bits.sizes(rows).astype(self._real))

    def tile_plan(self) -> Plan | None:
        if self._goes_by_rows:
            return None
        plan, (of_x, of_y) = self.row_plan(), self._sizes()
        recipe = self.recipes.nibbles if processor.COUNTS_BY_TABLE else self.recipes.tile
        return plan._replace(recipe=recipe, of_x=of_x, of_y=of_y)

    def fill(self, rows: slice, columns: slice, out: Array) -> bool:
        plan = self.first_plan
        x, y, whole = plan.x[rows], plan.y[columns], slice(None)
        if self._goes_by_rows:
            of_x, of_y = self._sizes()
            fill = _row_by_row(self.recipes.tile, x.shape[1] if x.shape[1] <= 8 else 0, out.dtype)
            return bool(fill(plan.constant, x, y, of_x[rows], of_y[columns], out))
        if plan.recipe is not self.recipes.nibbles:
            return super().fill(rows, columns, out)
        assert plan.of_x is not None
        assert plan.of_y is not None
        ours, upper = (
            Operand(_nibbles(x), plan.of_x[rows]),
            self.job.mirrored and rows.start == columns.start,
        )
        for some in spans(0, len(y), max(len(x), CACHE_ELEMENTS // y.shape[1])):
            theirs = Operand(_nibbles(y[some]), plan.of_y[columns][some])
            plan.on(ours, theirs).fill_by_tiles(
                whole, whole, out[:, some], upper and not some.start
            )
        return False


def _nibbles(words: Array) -> Array:
    halves = np.empty((words.size, 2), words.dtype)
    halves[:, 0], halves[:, 1] = words.ravel(), words.ravel() >> 4
    halves &= _LOW_NIBBLES
    return halves.reshape(len(words), -1)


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
