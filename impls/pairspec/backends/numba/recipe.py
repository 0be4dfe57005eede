"""A recipe: a metric as a step and a finish, written as arithmetic on vectors.

    sums = 0
    for each column:  sums = step(sums, a, b, given)
    distance = finish(sums, given)

A step on a column of zeros must change nothing, since rows are padded with them. A finish gives
NaN where it cannot vouch for a distance. The loops that run recipes are in `loops.py`.
"""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from pairspec.backends.numba import processor
from pairspec.backends.numba.simd import Vec

Sums = tuple[Vec, ...]


@dataclass(frozen=True)
class Given:
    """What a step or a finish knows besides the sums."""

    constant: Vec
    """One number for the whole call, such as Minkowski's p."""
    trusted_from: Vec
    """A sum below this may have lost its digits, mostly to underflow."""
    of_x: Vec
    of_y: Vec
    """In a tile's finish: a number worked out beforehand for each row, such as its norm."""
    columns: tuple[Vec, ...] = ()
    """In a step: this column's value of each per-column parameter, the weight first."""
    first_pass: Sums = ()

    @classmethod
    def at_first(cls, constant: Vec, trusted_from: Vec) -> Given:
        return cls(constant, trusted_from, constant.like(0), constant.like(0))

    @property
    def column(self) -> Vec | None:
        """The first of `columns`, which is mostly the only one."""
        return self.columns[0] if self.columns else None

    @property
    def one(self) -> Vec:
        """1, which the compiler cannot know, and so cannot simplify away."""
        return self.trusted_from.fma(0, 1)

    def weighted(self, x: Vec) -> Vec:
        return x if self.column is None else x * self.column


@dataclass(frozen=True, eq=False)
class Recipe:
    name: str
    """No other recipe may have it, since compiled code is cached by name."""
    step: Callable[[Sums, Vec, Vec, Given], Sums]
    finish: Callable[[Sums, Given], Vec] = lambda s, g: s[0]
    merges: tuple[Callable[[Vec, Vec], Vec], ...] = (operator.add,)
    """For each sum, how two partial ones combine."""
    first_pass: Recipe | None = None
    """An earlier pass over the whole rows, whose sums are given to this one."""
    column_parameters: int = 1
    """How many lie end to end in a plan's `per_column`, if it has one."""
    tally: Callable[[Vec], Vec] = lambda s: s
    """What a running sum stands for, if it is not a plain number."""
    spare: int = 1
    """How many registers a step needs for itself; the tile takes what is left."""
    depth: int = 255
    """How many steps a running sum takes before it is added to the total.

    That keeps float32 accurate on long rows and exact on 8-bit integers, and a byte can count them.
    """
    double: bool = False
    """Whether float32 rows are summed in float64."""
    exposes_non_finite: bool = False
    """Whether it is sure to finish with NaN if a row holds NaN or infinity."""
    skip_equal_rows: bool = False
    """Whether it is so slow that looking for equal rows first, which are at 0, saves time."""

    def __str__(self) -> str:
        return self.name

    def then(self, name: str, last: Callable[[Vec, Given], Vec]) -> Recipe:
        return replace(self, name=name, finish=lambda s, g: last(self.finish(s, g), g))


def trust(condition: Vec, value: Vec) -> Vec:
    return condition.choose(value, math.nan)


def in_range(total: Vec, g: Given) -> Vec:
    return (total >= g.trusted_from) & (total < math.inf)


def add_weighted(total: Vec, x: Vec, g: Given) -> Vec:
    if g.column is not None:
        return x.fma(g.column, total)
    # A multiplication by 1 is exact, and puts multipliers to work that would stand idle.
    return x.fma(g.one, total) if processor.ADDS_ARE_FREE else total + x


def _once_for_each(wrap: Callable[[Recipe], Recipe]) -> Callable[[Recipe], Recipe]:
    """Unlike `functools.cache`, this gives two threads that race the very same recipe."""
    made: dict[Recipe, Recipe] = {}
    return lambda recipe: made.get(recipe) or made.setdefault(recipe, wrap(recipe))


@_once_for_each
def showing_non_finite(recipe: Recipe) -> Recipe:
    """Also sum the gaps |a − b|, which are not finite if a row is not."""
    return replace(
        recipe,
        name=f"{recipe} showing non-finite",
        step=lambda s, a, b, g: (*recipe.step(s[:-1], a, b, g), s[-1] + abs(a - b)),
        finish=lambda s, g: trust(s[-1] < math.inf, recipe.finish(s[:-1], g)),
        merges=(*recipe.merges, operator.add),
        exposes_non_finite=True,
    )


@_once_for_each
def with_exact_zeros(recipe: Recipe) -> Recipe:
    """The same sum of gaps also tells the 0 of equal rows from that of an underflow."""
    showing = showing_non_finite(recipe)
    return replace(
        showing,
        name=f"{recipe} with exact zeros",
        finish=lambda s, g: s[-1].equals(0).choose(0, showing.finish(s, g)),
    )


@_once_for_each
def on_wide_integers(recipe: Recipe) -> Recipe:
    """For a recipe that looks only at a − b. The parts of a number lie in neighbouring lanes."""

    def step(s: Sums, a: Vec, b: Vec, g: Given) -> Sums:
        parts, lanes = a - b, np.arange(a.lanes)
        whole = parts + parts.pick((lanes ^ 1).tolist())
        return recipe.step(s, a.constant(lanes % 2, bool, a.lanes).choose(0, whole), a.like(0), g)

    first_pass = recipe.first_pass and on_wide_integers(recipe.first_pass)
    return replace(recipe, name=f"{recipe} on wide integers", step=step, first_pass=first_pass)


# The plainest recipes, from which others are made.

SUM_OF_GAPS = Recipe(
    "sum of gaps",
    lambda s, a, b, g: (add_weighted(s[0], abs(a - b), g),),
    lambda s, g: trust(s[0] < math.inf, s[0]),
    spare=3,
    exposes_non_finite=True,
)


def _larger_gap(s: Sums, a: Vec, b: Vec, g: Given) -> Sums:
    difference = b.fma(-g.one, a) if processor.ADDS_ARE_FREE else a - b
    return (s[0].maximum(abs(difference)),)


LARGEST_GAP = Recipe("largest gap", _larger_gap, merges=(Vec.maximum,), spare=3)
SUM_OF_SQUARES = Recipe(
    "sum of squares",
    lambda s, a, b, g: (g.weighted(a - b).fma(a - b, s[0]),),
    lambda s, g: trust(in_range(s[0], g), s[0]),
    exposes_non_finite=True,
)
ROW_SUM = Recipe("row sum", lambda s, a, b, g: (s[0] + g.weighted(b),))
SUM_OF_PRODUCTS = Recipe(
    "sum of products",
    lambda s, a, b, g: (a.fma(g.weighted(b), s[0]),),
    spare=0,
    exposes_non_finite=True,
)
