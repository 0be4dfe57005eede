"""Each metric as a step and a finish. The loops that run them are in `sweeps.py`.

A step folds one coordinate into the running sums; zeros on both sides must change nothing. A
finish turns the sums into a distance, or into NaN where it cannot vouch for one.
"""

import functools
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from pairspec.backends.numba import elementary, target
from pairspec.backends.numba.vectors import Vec
from pairspec.formulas import SMALL_COSINE

Sums = tuple[Vec, ...]


@dataclass(frozen=True)
class Given:
    """What a step or a finish knows besides the sums."""

    param: Vec
    floor: Vec
    """A sum below this may have underflowed."""
    scouted: Sums = ()
    left: Vec | None = None
    right: Vec | None = None
    """In a tile: a number worked out beforehand for the row of x, and for each row of y."""

    @property
    def one(self) -> Vec:
        """1, which the compiler cannot know, and so cannot simplify away."""
        return self.floor.fma(0, 1)


@dataclass(frozen=True)
class Recipe:
    step: Callable[[Sums, Vec, Vec, Given], Sums]
    finish: Callable[[Sums, Given], Vec] = lambda s, g: s[0]
    merges: tuple[Callable[[Vec, Vec], Vec], ...] = (operator.add,)
    """For each sum, how two partial ones combine."""
    scout: "Recipe | None" = None
    """A first sweep over the whole rows, whose sums are given to this one."""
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

    def then(self, last: Callable[[Vec, Given], Vec]) -> "Recipe":
        return replace(self, finish=lambda s, g: last(self.finish(s, g), g))


def _trust(condition: Vec, value: Vec) -> Vec:
    return condition.choose(value, math.nan)


def _in_range(total: Vec, g: Given) -> Vec:
    return (total >= g.floor) & (total < math.inf)


def _add(total: Vec, x: Vec, g: Given) -> Vec:
    """By a multiplication with 1, which is exact, where the multipliers would stand idle."""
    return x.fma(g.one, total) if target.ADDS_ARE_FREE else total + x


def _subtract(a: Vec, b: Vec, g: Given) -> Vec:
    return b.fma(-g.one, a) if target.ADDS_ARE_FREE else a - b


def _add_square(total: Vec, x: Vec) -> Vec:
    return x.fma(x, total)


MANHATTAN = Recipe(
    lambda s, a, b, g: (_add(s[0], abs(a - b), g),),
    lambda s, g: _trust(s[0] < math.inf, s[0]),
    spare=3,
    exposes_non_finite=True,
)
CHEBYSHEV = Recipe(
    lambda s, a, b, g: (s[0].maximum(abs(_subtract(a, b, g))),), merges=(Vec.maximum,), spare=3
)
SQUARES = Recipe(
    lambda s, a, b, g: (_add_square(s[0], a - b),),
    lambda s, g: _trust(_in_range(s[0], g), s[0]),
    exposes_non_finite=True,
)
DOT = Recipe(lambda s, a, b, g: (a.fma(b, s[0]),), spare=0, exposes_non_finite=True)


def _guarded(s: Sums, g: Given) -> Vec:
    """‖x‖² + ‖y‖² − 2⟨x, y⟩, unless cancellation has cost it more than four bits."""
    norms = g.right + g.left  # type: ignore[operator]
    total = s[0].fma(-2, norms)
    return _trust(total > norms.fma(1 / 16, g.floor), total)


SQUARES_BY_PRODUCT = replace(DOT, finish=_guarded)


def _manhattan_from_minima(s: Sums, g: Given) -> Vec:
    """|a − b| = a + b − 2 min(a, b). Here the floor is that of cancellation."""
    total = s[0].fma(-2, g.right + g.left)  # type: ignore[operator]
    return _trust(total > g.floor, total)


MANHATTAN_BY_MINIMA = Recipe(
    lambda s, a, b, g: (_add(s[0], a.minimum(b), g),),
    _manhattan_from_minima,
    spare=2,
    exposes_non_finite=True,
)
COARSE_SQUARES = Recipe(
    lambda s, a, b, g: (s[0] + a.dot_of_halves(b),),
    lambda s, g: s[0].fma(-2, g.right + g.left) * g.param,  # type: ignore[operator]
    exposes_non_finite=True,  # It is only chosen for rows whose norms are finite.
)


def _sqrt(total: Vec, g: Given) -> Vec:
    return total.sqrt()


def _small_power(p: float) -> Recipe:
    """Minkowski by multiplications, for a whole or half p."""

    def raised(x: Vec, n: int) -> Vec:
        if n == 1:
            return x
        half = raised(x, n // 2)
        return half * half * x if n % 2 else half * half

    def step(s: Sums, a: Vec, b: Vec, g: Given) -> Sums:
        gap = a - b if p % 2 == 0 else abs(a - b)
        if p == 0.5:
            return (s[0] + gap.sqrt(),)
        if p % 1:
            return (raised(gap, int(p)).fma(gap.sqrt(), s[0]),)
        return (raised(gap, int(p) // 2).fma(raised(gap, (int(p) + 1) // 2), s[0]),)

    def finish(s: Sums, g: Given) -> Vec:
        value = s[0] * s[0] if p == 0.5 else elementary.root(s[0], p)
        return _trust(_in_range(s[0], g), (s[0] > 0).choose(value, 0))

    return Recipe(step, finish, spare=4, exposes_non_finite=True)


def _any_power_step(s: Sums, a: Vec, b: Vec, g: Given) -> Sums:
    return (elementary.add_power(s[0], abs(a - b) * (1 / g.scouted[0]), g.param),)


def _any_power_finish(s: Sums, g: Given) -> Vec:
    top = g.scouted[0]
    value = top * elementary.add_power(0, s[0], 1 / g.param)
    normal_inverse = (top >= g.floor) & (top * g.floor <= 1)
    return (top > 0).choose(_trust(normal_inverse & (value < math.inf), value), 0)


# With the largest difference factored out, no power can overflow, whatever p is.
ANY_POWER = Recipe(_any_power_step, _any_power_finish, scout=CHEBYSHEV)


def _cosine_from_inverse_norms(s: Sums, g: Given) -> Vec:
    value = (s[0] * g.right).fma(-g.left, 1)  # type: ignore[operator]
    return _trust(value >= SMALL_COSINE, value.minimum(2))


def _cosine_from_products(s: Sums, g: Given) -> Vec:
    ab, aa, bb = s
    value = (1 - ab / (aa.sqrt() * bb.sqrt())).minimum(2)
    return _trust(_in_range(aa, g) & _in_range(bb, g) & (value >= SMALL_COSINE), value)


PRODUCTS = Recipe(
    lambda s, a, b, g: (a.fma(b, s[0]), _add_square(s[1], a), _add_square(s[2], b)),
    _cosine_from_products,
    merges=(operator.add,) * 3,
)


def _unit_step(s: Sums, a: Vec, b: Vec, g: Given) -> Sums:
    _, aa, bb = g.scouted
    difference = a * (1 / aa.sqrt()) - b * (1 / bb.sqrt())
    return _add_square(s[0], difference), s[1] + abs(a), s[2] + abs(b)


def _unit_finish(s: Sums, g: Given) -> Vec:
    plain = _cosine_from_products(g.scouted, g)
    small = _trust(_in_range(g.scouted[1], g) & _in_range(g.scouted[2], g), s[0] * 0.5)
    with_zero_row = _trust(s[1] + s[2] < math.inf, (s[1] + s[2] > 0).choose(s[1].like(1), 0))
    return (s[1].equals(0) | s[2].equals(0)).choose(with_zero_row, (plain > 0).choose(plain, small))


# Small distances come from the difference of the unit rows, so that near-duplicates rank rightly.
CAREFUL_COSINE = Recipe(_unit_step, _unit_finish, PRODUCTS.merges, scout=PRODUCTS, double=True)


def _halved(total: Vec, g: Given) -> Vec:
    """The cosine distance from the squared distance of unit rows, kept to the range's end."""
    return total.like(g.param).minimum(total * 0.5)


def _rounded_unit_squares(s: Sums, g: Given) -> Vec:
    """Unless rounding the unit rows to their dtype may have cost it more than eight bits."""
    return _trust(s[0] >= (g.right + g.left) * g.floor, s[0])  # type: ignore[operator]


def _arc(s: Sums, g: Given) -> Vec:
    """From the shorter of the chords to a point and to its antipode, where the arcsine is tame."""
    near, far = s
    angle = 2 * elementary.arcsine_of_root(near.minimum(far) * 0.25)
    return (near < far).choose(angle, math.pi - angle) * g.param


def _count_differences(s: Sums, a: Vec, b: Vec, g: Given) -> Sums:
    return (s[0] + a.differs(b).choose(a.like(1), 0),)


def _sum_of_bytes(counters: Vec) -> Vec:
    for bits, mask in (8, 0x00FF00FF00FF00FF), (16, 0x0000FFFF0000FFFF), (32, 0xFFFFFFFF):
        counters = (counters & mask) + (counters >> bits & mask)
    return counters


LABELS = Recipe(_count_differences, lambda s, g: s[0] / g.param, spare=2)
BYTE_LABELS = replace(
    LABELS,
    step=lambda s, a, b, g: (
        _count_differences((s[0].view("int8"),), a.view("int8"), b.view("int8"), g)[0].view(
            a.dtype
        ),
    ),
    tally=_sum_of_bytes,
)


def _sets(ratio: Callable[[Vec, Vec, Given], Vec]) -> dict[str, Recipe]:
    """From the members of just one set and of both. A tile knows the sets' sizes beforehand."""
    tile = Recipe(
        lambda s, a, b, g: (s[0] + (a & b).popcount(),),
        lambda s, g: ratio(s[0].fma(-2, g.right + g.left), s[0], g),  # type: ignore[operator]
        spare=6,
    )
    row = Recipe(
        lambda s, a, b, g: (s[0] + (a ^ b).popcount(), s[1] + (a & b).popcount()),
        lambda s, g: ratio(s[0], s[1], g),
        (operator.add,) * 2,
    )
    # With no instruction to count bits, four to a byte are counted by one look-up in a table.
    nibbles = replace(
        tile,
        step=lambda s, a, b, g: (s[0] + (a & b).popcount_of_nibbles(),),
        tally=_sum_of_bytes,
        spare=3,
        depth=63,
    )

    def on_numbers(s: Sums, a: Vec, b: Vec, g: Given) -> Sums:
        masks = a.differs(0) ^ b.differs(0), a.differs(0) & b.differs(0)
        return tuple(
            total + mask.choose(a.like(1), 0) for total, mask in zip(s, masks, strict=True)
        )

    return {"tile": tile, "nibbles": nibbles, "row": row, "numbers": replace(row, step=on_numbers)}


RECIPES: dict[str, Recipe] = {
    "manhattan": MANHATTAN,
    "manhattan_by_minima": MANHATTAN_BY_MINIMA,
    "sum": Recipe(lambda s, a, b, g: (s[0] + b,)),
    "coarse": COARSE_SQUARES,
    "coarse_norm": Recipe(lambda s, a, b, g: (s[0] + b.dot_of_halves(b),)),
    "chebyshev": CHEBYSHEV,
    "sqeuclidean": SQUARES,
    "euclidean": SQUARES.then(_sqrt),
    "sqeuclidean_by_product": SQUARES_BY_PRODUCT,
    "euclidean_by_product": SQUARES_BY_PRODUCT.then(_sqrt),
    "minkowski": ANY_POWER,
    **{f"minkowski_{n / 2:g}": _small_power(n / 2) for n in (1, 3, *range(5, 17))},
    "cosine": PRODUCTS,
    "cosine_careful": CAREFUL_COSINE,
    "cosine_by_norms": replace(DOT, finish=_cosine_from_inverse_norms),
    "units": replace(SQUARES, finish=_rounded_unit_squares).then(_halved),
    "units_by_product": SQUARES_BY_PRODUCT.then(_halved),
    "haversine": Recipe(
        lambda s, a, b, g: (_add_square(s[0], a - b), _add_square(s[1], a + b)),
        _arc,
        (operator.add,) * 2,
    ),
    "labels": LABELS,
    "byte_labels": BYTE_LABELS,
    **{
        f"{name}_{kind}": recipe
        for name, ratio in {
            "hamming": lambda one, both, g: one / g.param,
            "jaccard": lambda one, both, g: one / (one + both).maximum(1),
            "dice": lambda one, both, g: one / both.fma(2, one).maximum(1),
        }.items()
        for kind, recipe in _sets(ratio).items()
    },
}


def _watched(recipe: Recipe) -> Recipe:
    """Also sum the absolute differences, which tell equal rows from underflow, and show NaN."""

    def finish(s: Sums, g: Given) -> Vec:
        return s[-1].equals(0).choose(0, _trust(s[-1] < math.inf, recipe.finish(s[:-1], g)))

    return replace(
        recipe,
        step=lambda s, a, b, g: (*recipe.step(s[:-1], a, b, g), s[-1] + abs(a - b)),
        finish=finish,
        merges=(*recipe.merges, operator.add),
    )


def _wide(recipe: Recipe) -> Recipe:
    """On integers in the wide form, whose two parts lie in neighbouring lanes."""

    def step(s: Sums, a: Vec, b: Vec, g: Given) -> Sums:
        parts, lanes = a - b, np.arange(a.lanes)
        whole = parts + parts.pick((lanes ^ 1).tolist())
        return recipe.step(s, a.constant(lanes % 2, bool, a.lanes).choose(0, whole), a.like(0), g)

    return replace(recipe, step=step, scout=recipe.scout and _wide(recipe.scout))


@functools.cache
def find(name: str) -> Recipe:
    """A recipe by its name, before which may stand `watched ` and `wide `."""
    wrapper, _, rest = name.partition(" ")
    return {"watched": _watched, "wide": _wide}[wrapper](find(rest)) if rest else RECIPES[name]
