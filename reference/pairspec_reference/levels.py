"""The levels of conformance, and which inputs and errors each one covers."""

import enum
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pairspec_reference.bounds import precision, shortcut_roundoffs, unit_roundoff
from pairspec_reference.model import Domain, Metric
from pairspec_reference.names import normalise, unknown
from pairspec_reference.parameters import Params

Floats = NDArray[np.float64]
Batch = NDArray[Any] | Sequence[NDArray[Any]]


class Level(enum.IntEnum):
    """Each level promises everything that the levels below it do."""

    BASIC = 1
    ACCURATE = 2
    ROBUST = 3

    def __str__(self) -> str:
        return self.name.lower()

    @classmethod
    def named(cls, name: "str | Level") -> "Level":
        """The level of this name."""
        levels = {str(level): level for level in cls}
        key = normalise(str(name), "level")
        if key not in levels:
            raise ValueError(unknown("level", key, levels))
        return levels[key]


PROMISES = {
    Level.BASIC: "The right formula, shape and laws on well-conditioned input, from one row and "
    "one column up, in any memory layout. Inputs are left unchanged; results are repeatable and "
    "not overwritten by a later call.",
    Level.ACCURATE: "The error bound on every input of ordinary magnitude: near-duplicates, large "
    "offsets, small scales and −0.0 included. No integer wrap. Equal rows at exactly 0 (cosine "
    "and haversine: within the bound). Ranges are never left.",
    Level.ROBUST: "The same over the whole range of each dtype, with no needless overflow or "
    "underflow, and for integers beyond 2⁵³. Zero vectors, empty sets and no rows. Equal rows "
    "always at exactly 0. NaN, infinity and bad shapes raise, or spoil only the entries that they "
    "touch and never look like a distance. No n×m×d temporary.",
}


def pole(dtype: DTypeLike, degrees: bool) -> float:
    """The largest latitude, rounded to the input's dtype."""
    if degrees:
        return 90.0
    return float(np.array(math.pi / 2, dtype)) if np.dtype(dtype).kind == "f" else math.pi / 2


def term_counts(metric: Metric, x: Batch, y: Batch) -> Any:
    """k for every pair of rows: the columns, or (n + m − 1) × channels for series."""
    if metric.domain is not Domain.SERIES:
        return np.shape(x)[1]
    channels = np.size(x[0][0]) if len(x) else 1
    return (np.add.outer([len(a) for a in x], [len(b) for b in y]) - 1) * channels


def _signed_power(values: Floats, power: float) -> Floats:
    return np.copysign(np.abs(values) ** power, values)


def enclose(
    metric: Metric, values: Floats, x: Batch, y: Batch, params: Params, dtype: str, level: Level
) -> tuple[Floats, Floats]:
    """The interval that the level's bound spans around each value of an x-by-y matrix."""
    bound, k, u = metric.bound, term_counts(metric, x, y), unit_roundoff(dtype)
    error = bound.roundoffs(k, params) * u
    with np.errstate(all="ignore"):
        if bound.relative:
            low, high = values * (1 - error), values * (1 + error)
        else:
            low, high = values - error, values + error
        if level is Level.BASIC and (power := bound.shortcut(params)):
            norms = [np.square(np.asarray(rows, float)).sum(1) for rows in (x, y)]
            slack = shortcut_roundoffs(k) * u * np.add.outer(*norms)
            low = _signed_power(_signed_power(low, power) - slack, 1 / power)
            high = _signed_power(_signed_power(high, power) + slack, 1 / power)
        subnormal = float(precision(dtype).smallest_subnormal)
        return low - subnormal, high + subnormal


def is_ordinary(metric: Metric, rows: Sequence[NDArray[Any]], params: Params) -> bool:
    """Whether `accurate` covers these rows (those of x and of y), or only `robust` does."""
    if not len(rows):
        return False
    values = np.concatenate([np.ravel(row) for row in rows])
    if values.dtype.kind == "U":
        return True
    if metric.domain in (Domain.DIRECTIONS, Domain.SETS) and not all(map(np.any, rows)):
        return False
    if values.dtype.kind in "iu" and max(int(values.max()), -int(values.min())) > 2**53:
        return False
    turn = 4 * pole(float, params.get("degrees", False))
    if metric.domain is Domain.PLACES and any(abs(float(row[1])) > turn for row in rows):
        return False
    # Within a column any two values may be subtracted; in series, any two at all.
    columns = values.reshape(-1, 1 if metric.domain is Domain.SERIES else np.size(rows[0]))
    return _is_clear_of_the_ends(columns, 2 * max(map(np.size, rows)), metric.degree(params))


def _is_clear_of_the_ends(values: NDArray[Any], terms: int, degree: float) -> bool:
    """Whether no term, sum or root can come within a factor of 1024 of overflow or underflow."""
    info = precision(values.dtype)
    values = values.astype(float)
    sizes = np.abs(values[values != 0])
    if not sizes.size:
        return True
    limit = 1e9 if info.bits == 32 else 1e30
    if not 1 / limit <= sizes.min() <= sizes.max() <= limit:
        return False
    gaps = np.diff(np.sort(values, axis=0), axis=0)
    least, most = (
        math.log2(gaps.min(where=gaps > 0, initial=sizes.min())),
        math.log2(2 * sizes.max()),
    )
    highest = max(degree * most + 2 * math.log2(terms), most + math.log2(terms) / degree)
    return info.minexp + 10 < degree * least and highest < info.maxexp - 10


def has_exact_zeros(metric: Metric, level: Level) -> bool:
    """Whether the level wants equal rows at exactly 0, and not just within the bound."""
    angular = metric.domain in (Domain.DIRECTIONS, Domain.PLACES)
    return level >= (Level.ROBUST if angular else Level.ACCURATE)
