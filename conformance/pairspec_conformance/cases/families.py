"""Families of rows, each aimed at one kind of fault. A family gives the rows of x, then of y."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np

from pairspec_reference.formats import Array, precision
from pairspec_reference.parameters import Params, log_uniform

TURNS_TO_NOISE = 5
"""On every multiple of so many turns, `plain` gives floats its variant "noise"."""
HIGH_POWER = 12
"""Beyond this, only small integers keep their powers in range."""
EDGES = tuple(
    sign * 2**bits + step
    for bits in (7, 8, 11, 15, 16, 24, 31, 32)
    for sign in (1, -1)
    for step in (0, -1, 1)
)
"""At and beside the last whole numbers of the narrow dtypes, which a fast path may convert to."""


@dataclass(frozen=True)
class Draw:
    """What a family fills in."""

    rng: np.random.RandomState
    turn: int
    """Counts a check's cases, so that a family can take its variants in turn."""
    shape: tuple[int, int]
    dtype: np.dtype[Any]
    params: Params
    degree: float
    """The highest power to which the metric raises a value."""
    variants: list[str] = field(default_factory=list)
    """Those that were taken, for the report."""

    def variant(self, *names: str, each: int = 1) -> str:
        """The names take turns, so many cases each. An empty one stands for nothing special."""
        name = names[self.turn // each % len(names)]
        if name:
            self.variants.append(name)
        return name

    def one_of[T](self, choices: Mapping[str, T]) -> T:
        """As `variant`, for variants that differ only in a value."""
        return choices[self.variant(*choices)]

    @property
    def whole(self) -> bool:
        return self.dtype.kind != "f"

    @property
    def ends(self) -> tuple[Any, Any]:
        """The least and the greatest value."""
        if self.dtype.kind == "b":
            return 0, 1
        if self.whole:
            return np.iinfo(self.dtype).min, np.iinfo(self.dtype).max
        return float(np.finfo(self.dtype).min), float(np.finfo(self.dtype).max)

    @property
    def decades(self) -> float:
        """Up to about this power of ten, magnitudes are ordinary."""
        return {2: 3.5, 4: 7.0, 8: 28.0}[self.dtype.itemsize]

    def noise(self) -> Array:
        return self.rng.normal(size=self.shape)

    def per_row(self, low: float, high: float) -> Array:
        """A power of ten for each row."""
        return log_uniform(self.rng, low, high, self.shape[0])[:, None]

    def integers(self, low: int, high: int) -> Array:
        """Both ends included, as far as the dtype reaches."""
        low, high = max(low, self.ends[0]), min(high, self.ends[1])
        kind = self.dtype if self.dtype.kind in "iu" else np.dtype(np.int64)
        return self.rng.randint(low, high + 1, self.shape, kind)

    def among(self, *values: Any) -> Array:
        return self.rng.choice(np.array(values, self.dtype), self.shape)

    def some(self, share: float) -> Array:
        return self.rng.random(self.shape) < share


Family = Callable[[Draw], Array]


def grid(d: Draw) -> Array:
    """Small integers, full of ties."""
    return d.integers(-3, 3)


def sixteenths(d: Draw) -> Array:
    """Values of few digits, which can be shifted and scaled without rounding."""
    return d.integers(-60, 60) if d.whole else d.integers(-200, 200) / 16


def one_column_apart(d: Draw) -> Array:
    """Copies of the first row, but for one column each: the last, the first, then any."""
    rows, (count, width) = sixteenths(d), d.shape
    rows[:] = rows[0]
    for row, column in zip(rows[1:], [-1, 0, *d.rng.randint(width, size=count)], strict=False):
        row[column] = row[column] == 0
    return rows


def ones_and_twos(d: Draw) -> Array:
    """Rows that differ by exactly 1 in several columns: ordinary at any power, and never zero."""
    return cast(Array, 1 + np.add.outer(np.arange(d.shape[0]), np.arange(d.shape[1])) % 2)


def plain(d: Draw) -> Array:
    if d.whole:
        return d.integers(*d.one_of({"digits": (-9, 9), "counts": (0, 5), "tens": (-60, 60)}))
    if d.degree > HIGH_POWER:
        return grid(d)
    kind = d.variant("noise", "noise", "small integers", "sparse and positive", "wide noise")
    if kind == "small integers":
        return grid(d)
    if kind == "sparse and positive":
        return d.rng.uniform(0.1, 1, d.shape) * d.some(0.7)
    return d.noise() * (30 if kind == "wide noise" else 1)


def _swept(d: Draw) -> float:
    """A share between 0 and 1 that successive cases spread evenly."""
    return d.turn * 0.618 % 1


def offset(d: Draw) -> Array:
    if d.whole:
        size = min(d.ends[1], 2**53)
        if d.variant("of any size", "as large as can be") == "of any size":
            size = int(size ** d.rng.uniform(0.45, 1))
        return d.integers(size - 9, size)
    digits = -math.log10(np.finfo(d.dtype).eps)
    size = 10 ** (digits * (0.15 + 0.8 * _swept(d)))
    where: Any = d.one_of(
        {
            "in every column": 1,
            "in one column": np.arange(d.shape[1]) == 0,
            "in clusters": d.rng.choice([-1, 1, 1, 0], (d.shape[0], 1)),  # Centring does not help.
        }
    )
    if d.variant("on integers", "on noise") == "on integers":
        return cast(Array, size * where + d.integers(-9, 9))
    return cast(Array, size * where + d.noise())


def near_duplicates(d: Draw) -> Array:
    if d.whole:
        return cast(Array, d.integers(1, 100)[0] - d.some(0.2).astype(np.uint8))
    row = (d.noise()[0] * 10 ** d.rng.uniform(0, 2)).astype(d.dtype)
    closeness = d.variant(
        "a few digits apart", "many digits apart", "a few digits apart", "an ulp apart"
    )
    if closeness == "an ulp apart":
        return cast(Array, np.where(d.some(0.3), np.nextafter(row, d.dtype.type(0)), row))
    closest = math.log10(np.finfo(d.dtype).eps) if closeness == "many digits apart" else -3
    gaps = d.per_row(closest, -1)
    rows: Array = row * (1 + gaps * d.noise())
    if d.variant("with a copy", "", ""):
        rows[-1] = rows[0]
    return rows


def aligned(d: Draw) -> Array:
    """Parallel, opposite and orthogonal rows, at which a range is most easily left."""
    rows = d.integers(1, 9) if d.whole else np.abs(d.noise()) + 0.1
    angle = d.variant("parallel", "opposite", "orthogonal")
    if angle == "orthogonal":
        own_columns = np.arange(d.shape[1]) % d.shape[0] == np.arange(d.shape[0])[:, None]
        return cast(Array, rows * own_columns)
    factors = [1, 3, 7, -1, -3] if angle == "opposite" and d.ends[0] < 0 else [1, 3, 7]
    return cast(Array, rows[0].astype(float) * d.rng.choice(factors, (d.shape[0], 1)))


def scales(d: Draw) -> Array:
    shares = {"farthest from 1": 1, "halfway": 0.5, "far from 1": 0.8, "near 1": 0.25}
    reach = d.decades * shares[d.variant(*shares, each=4)]
    size: Any = d.one_of(
        {
            "small": 10**-reach,
            "large": 10**reach,
            "a size for each row": d.per_row(-reach, reach),
            "one size, roughly": d.per_row(-reach, reach)[0] * d.per_row(-1, 0),
        }
    )
    rows: Array = d.rng.uniform(0.5, 4, d.shape) * d.rng.choice([-1, 1], d.shape) * size
    if d.variant(*[""] * 7, "uneven columns"):
        rows *= log_uniform(d.rng, -3, 0, d.shape[1])
    return rows


def signed_zeros(d: Draw) -> Array:
    return d.among(0.0, -0.0, 0.0, -0.0, 1.0)


def integer_wrap(d: Draw) -> Array:
    low, high = max(d.ends[0], -(2**53)), min(d.ends[1], 2**53)
    kind = d.variant("at the ends", "anywhere", "small", "equal in their low bytes or in float32")
    if kind.startswith("equal"):
        return d.among(*(v for v in (0, 1, 256, 257, 2**16, 2**24, 2**24 + 1, 2**32) if v <= high))
    at_the_ends, anywhere = d.among(low, high, low + 1, high - 1), d.integers(low, high)
    return {"at the ends": at_the_ends, "anywhere": anywhere, "small": plain(d)}[kind]


def overflow(d: Draw) -> Array:
    top = math.log10(d.ends[1])
    power = d.one_of(  # Of the largest float.
        {
            "squares overflow": 0.52,
            "sums overflow": 0.999,
            "squares overflow by far": 0.75,
            "differences overflow": 1,
            "cubes overflow": 0.36,
            "squares all but overflow": 0.5,
            "fourth powers overflow": 0.26,
            "sums all but overflow": 0.995,
        }
    )
    rows: Array = d.rng.uniform(-1, 1, d.shape) * 10 ** (top * power - 1e-9)
    if d.variant(
        "", "", "beside ordinary rows"
    ):  # One scale for the whole batch would crush those.
        rows[::2] = d.noise()[::2]
    elif power == 1:  # A huge column that all share, and so no scale for the differences.
        rows[:, 1:] = d.noise()[:, 1:] * 10 ** (-top / 2)
        rows[:, 0] = rows[0, 0]
    return rows


def underflow(d: Draw) -> Array:
    least = float(np.finfo(d.dtype).smallest_subnormal)
    power = d.one_of(  # Of the smallest float.
        {
            "squares underflow": 0.52,
            "squares are subnormal": 0.49,
            "squares underflow by far": 0.75,
            "subnormal": 0.97,
            "cubes underflow": 0.33,
            "the least subnormals": 1,
            "fourth powers underflow": 0.26,
        }
    )
    rows: Array = (d.integers(-9, 9) if power == 1 else d.noise()) * least**power
    if d.variant("", "", "beside ordinary rows"):
        rows[::3] = d.noise()[::3]
    elif d.shape[1] > 1 and d.variant("", "", "", "beside an ordinary column"):
        rows[:, 0] = 1
    return rows


def big_integers(d: Draw) -> Array:
    low, high = d.ends
    start = d.one_of(
        {
            "at the top": high - 9,
            "just past 2⁵³": 2**53,
            "where the sign bit turns": low or 2**63 - 4,
            "near 2⁶²": 2**62,
        }
    )
    ends = d.among(low, low + 1, high, high - 1)
    share = 0.3 if d.variant("", "", "with both ends") else 0
    return np.where(d.some(share), ends, d.integers(start, start + 9))


def degenerate_rows(d: Draw) -> list[int]:
    everywhere = list(range(d.shape[0]))
    return d.one_of({"in both": [0, -1], "in x": [0], "in y": [-1], "all of them": everywhere})


def degenerate(d: Draw) -> Array:
    rows = plain(d)
    rows[degenerate_rows(d)] = 0
    return rows


def arbitrary(d: Draw) -> Array:
    """A few values, each a signed mantissa at some place in the dtype's range of exponents."""
    few = d.rng.randint((-99, 0), 100, (d.rng.randint(2, 7), 2)).tolist()
    if d.whole:
        values = [m * int(d.ends[1] ** (place / 99)) // 99 for m, place in few]
        return d.among(*(min(max(value, d.ends[0]), d.ends[1]) for value in values))
    low, high = (math.log2(v) for v in (np.finfo(d.dtype).smallest_subnormal, d.ends[1]))
    if d.variant("of any size", "within the mantissa's reach") != "of any size":
        low, high = -precision(d.dtype).nmant, min(high, precision(d.dtype).nmant)
    return d.among(*(m / 100 * 2 ** (low + (high - low) * p / 100) for m, p in few))


def assorted(d: Draw) -> Array:
    """Values of one size, drawn evenly. They are for a search, which tries thousands."""
    kind = d.variant(
        "whole, to 300", "whole, to 5,000", "round", "to an edge", *["of one size"] * 2
    )
    if kind == "to an edge":
        edge = abs(int(d.rng.choice(EDGES)))
        low, high = max(d.ends[0], -edge * d.rng.randint(2)), min(d.ends[1], edge)
        return np.where(d.some(0.2), d.among(low, high), d.integers(int(low), int(high)))
    if kind.startswith("whole"):
        return d.integers(*((-300, 300) if kind.endswith("300") else (-5000, 5000)))
    decades = math.log10(min(d.ends[1], 2**53)) if d.whole else d.decades * d.rng.uniform() ** 2
    exponent = d.rng.uniform(0 if d.whole else -decades, decades)
    if kind == "round":
        base = (2, 10)[d.rng.randint(2)]
        unit = float(base) ** round(exponent / math.log10(base))
        return cast(Array, d.rng.randint(-9, 10, d.shape) * unit + d.integers(-1, 1) * d.some(0.3))
    return cast(Array, d.rng.uniform(-1, 1, d.shape) * 10**exponent)


def far_apart(d: Draw) -> Array:
    """Every term as large as it gets, so that a narrow counter or sum wraps on a long row."""
    low, high = (max(d.ends[0], -30000), min(d.ends[1], 30000)) if d.whole else (-1.1, 1.3)
    return np.array([[high], [low or 0]], d.dtype)[np.arange(d.shape[0]) // 2 % 2].repeat(
        d.shape[1], 1
    )


def spike(d: Draw) -> Array:
    return cast(
        Array, np.array([[1, 0]] * d.shape[0]) + np.eye(d.shape[0], 2, 1) * min(3, d.ends[1])
    )


def shifted(d: Draw) -> Array:
    """One series at several phases, where the best path lies far from the diagonal."""
    series = plain(d)[0]
    if d.variant("", "with flat stretches"):
        series = series * d.some(0.4)[0]
    return np.array([np.roll(series, d.rng.randint(d.shape[1])) for _ in range(d.shape[0])])


# Pairs that careless handling makes equal, by what tells them apart.
_LOOK_ALIKES = {
    "letter case": ("a", "A"),
    "order": ("ab", "ba"),
    "a trailing space": ("a", "a "),
    "an empty string": ("", " "),
    "a combining accent": ("é", "e\u0301"),
    "another accent": ("é", "è"),
    "equal as numbers": ("1", "1.0"),
    "spellings of NaN": ("nan", "NaN"),
    "a long common start": ("a" * 16 + "b", "a" * 16 + "c"),
    "a prefix": ("a", "ab"),
}


def words(d: Draw) -> Array:
    pair = d.one_of(_LOOK_ALIKES)
    rows = d.rng.choice((*pair, "z"), d.shape)
    rows[[0, -1], 0] = pair
    return rows
