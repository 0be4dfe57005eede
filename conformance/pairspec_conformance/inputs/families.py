"""Families of rows, each aimed at one kind of fault. A family gives the rows of x, then of y."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from pairspec_conformance.inputs.strategies import Sketch
from pairspec_conformance.targets.calls import Array
from pairspec_reference.bounds import precision
from pairspec_reference.parameters import Params


@dataclass(frozen=True)
class Draw:
    """What a family fills in."""

    rng: np.random.Generator
    sketch: Sketch
    turn: int
    """Counts a check's cases, so that a family can take its variants in turn."""
    shape: tuple[int, int]
    dtype: np.dtype[Any]
    params: Params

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
        return 10.0 ** self.rng.uniform(low, high, (self.shape[0], 1))

    def integers(self, low: int, high: int) -> Array:
        """Both ends included, as far as the dtype reaches."""
        low, high = max(low, self.ends[0]), min(high, self.ends[1])
        kind = self.dtype if self.dtype.kind in "iu" else np.dtype(int)
        return self.rng.integers(low, high, self.shape, kind, endpoint=True)

    def among(self, *values: Any) -> Array:
        return self.rng.choice(np.array(values, self.dtype), self.shape)

    def some(self, share: float) -> Array:
        return self.rng.random(self.shape) < share


Family = Callable[[Draw], Array]


def grid(d: Draw) -> Array:
    """Small integers, full of ties."""
    return d.integers(-3, 3)


def plain(d: Draw) -> Array:
    if d.whole:
        return d.integers(*((-9, 9), (0, 5), (-60, 60))[d.turn % 3])
    if d.turn % 5 == 2 or 12 < d.params.get("p", 1) < math.inf:
        return grid(d)
    if d.turn % 5 == 3:
        return d.rng.uniform(0.1, 1, d.shape) * d.some(0.7)
    return d.noise() * (30 if d.turn % 5 == 4 else 1)


def offset(d: Draw) -> Array:
    if d.whole:
        top = min(d.ends[1], 2**53)
        size = top if d.turn % 2 else int(top ** d.rng.uniform(0.45, 1))
        return d.integers(size - 9, size)
    digits = -math.log10(np.finfo(d.dtype).eps)
    size = 10 ** (digits * (0.15 + 0.8 * (d.turn * 0.618 % 1)))
    # One offset; one in a single column; and clusters, which centring does not help.
    where = (1, np.arange(d.shape[1]) == 0, d.rng.choice([-1, 1, 1, 0], (d.shape[0], 1)))
    return size * where[d.turn % 3] + (d.noise() if d.turn % 2 else d.integers(-9, 9))


def near_duplicates(d: Draw) -> Array:
    if d.whole:
        return cast(Array, d.integers(1, 100)[0] - d.some(0.2).astype(np.uint8))
    row = (d.noise()[0] * 10 ** d.rng.uniform(0, 2)).astype(d.dtype)
    if d.turn % 4 == 3:
        return cast(Array, np.where(d.some(0.3), np.nextafter(row, d.dtype.type(0)), row))
    gaps = d.per_row(math.log10(np.finfo(d.dtype).eps) if d.turn % 2 else -3, -1)
    rows: Array = row * (1 + gaps * d.noise())
    rows[-1] = rows[0] if d.turn % 3 == 0 else rows[-1]
    return rows


def aligned(d: Draw) -> Array:
    """Parallel, opposite and orthogonal rows, at which a range is most easily left."""
    rows = d.integers(1, 9) if d.whole else np.abs(d.noise()) + 0.1
    if d.turn % 3 == 2:
        return cast(
            Array, rows * (np.arange(d.shape[1]) % d.shape[0] == np.arange(d.shape[0])[:, None])
        )
    factors = [1, 3, 7, -1, -3] if d.ends[0] < 0 and d.turn % 3 else [1, 3, 7]
    return cast(Array, rows[0].astype(float) * d.rng.choice(factors, (d.shape[0], 1)))


def scales(d: Draw) -> Array:
    reach = d.decades * (1, 0.5, 0.8, 0.25)[d.turn // 4 % 4]
    sizes = (
        10**-reach,
        10**reach,
        d.per_row(-reach, reach),
        d.per_row(-reach, reach)[0] * d.per_row(-1, 0),
    )
    rows: Array = (
        d.rng.uniform(0.5, 4, d.shape) * d.rng.choice([-1, 1], d.shape) * sizes[d.turn % 4]
    )
    if d.turn % 8 == 7:
        rows *= 10 ** d.rng.uniform(-3, 0, d.shape[1])
    return rows


def signed_zeros(d: Draw) -> Array:
    return d.among(0.0, -0.0, 0.0, -0.0, 1.0)


def integer_wrap(d: Draw) -> Array:
    low, high = max(d.ends[0], -(2**53)), min(d.ends[1], 2**53)
    if d.turn % 4 == 3:  # Equal in their low bytes, or once they are rounded to float32.
        return d.among(*(v for v in (0, 1, 256, 257, 2**16, 2**24, 2**24 + 1, 2**32) if v <= high))
    return (d.among(low, high, low + 1, high - 1), d.integers(low, high), plain(d))[d.turn % 4]


def overflow(d: Draw) -> Array:
    top = math.log10(d.ends[1])
    power = (0.52, 0.999, 0.75, 1, 0.36, 0.5, 0.26, 0.995)[d.turn % 8]
    rows: Array = d.rng.uniform(-1, 1, d.shape) * 10 ** (top * power - 1e-9)
    if d.turn % 3 == 2:  # Beside ordinary rows, which one scale for the whole batch would crush.
        rows[::2] = d.noise()[::2]
    elif d.turn % 8 == 3:  # A huge column that all share, and so no scale for the differences.
        rows[:, 1:] = d.noise()[:, 1:] * 10 ** (-top / 2)
        rows[:, 0] = rows[0, 0]
    return rows


def underflow(d: Draw) -> Array:
    least = float(np.finfo(d.dtype).smallest_subnormal)
    power = (0.52, 0.49, 0.75, 0.97, 0.33, 1, 0.26)[d.turn % 7]
    rows: Array = (d.integers(-9, 9) if power == 1 else d.noise()) * least**power
    if d.turn % 3 == 2:
        rows[::3] = d.noise()[::3]
    elif d.turn % 4 == 3 and d.shape[1] > 1:
        rows[:, 0] = 1
    return rows


def big_integers(d: Draw) -> Array:
    low, high = d.ends
    start = (high - 9, 2**53, low or 2**63 - 4, 2**62)[d.turn % 4]
    ends = d.among(low, low + 1, high, high - 1)
    return np.where(d.some(0.3 * (d.turn % 3 == 2)), ends, d.integers(start, start + 9))


def degenerate(d: Draw) -> Array:
    rows = plain(d)
    rows[[[0, -1], [0], [-1], list(range(len(rows)))][d.turn % 4]] = 0
    return rows


def arbitrary(d: Draw) -> Array:
    """The sketch's own values, from all over the dtype's range."""
    if d.whole:
        values = [m * int(d.ends[1] ** (place / 99)) // 99 for m, place in d.sketch.free]
        return d.among(*(min(max(value, d.ends[0]), d.ends[1]) for value in values))
    low, high = (math.log2(v) for v in (np.finfo(d.dtype).smallest_subnormal, d.ends[1]))
    if d.turn % 2:
        low, high = -precision(d.dtype).nmant, min(high, precision(d.dtype).nmant)
    return d.among(*(m / 100 * 2 ** (low + (high - low) * p / 100) for m, p in d.sketch.free))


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
    series = plain(d)[0] * (d.some(0.4)[0] if d.turn % 2 else 1)
    return np.array([np.roll(series, d.rng.integers(d.shape[1])) for _ in range(d.shape[0])])


# Pairs that careless handling makes equal: by case, length, spaces, accents or numeric value.
_LOOK_ALIKES = (
    *(("a", "A"), ("ab", "ba"), ("a", "a "), ("", " "), ("é", "e\u0301"), ("é", "è")),
    *(("1", "1.0"), ("nan", "NaN"), ("a" * 16 + "b", "a" * 16 + "c"), ("a", "ab")),
)


def words(d: Draw) -> Array:
    rows = d.rng.choice((*_LOOK_ALIKES[d.turn % len(_LOOK_ALIKES)], "z"), d.shape)
    rows[[0, -1], 0] = _LOOK_ALIKES[d.turn % len(_LOOK_ALIKES)]
    return rows
