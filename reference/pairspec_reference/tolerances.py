"""Which inputs a level covers, and the interval that it allows around an exact value."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import DTypeLike

from pairspec_reference.declaration import Metric
from pairspec_reference.exact import rounded, sqrt
from pairspec_reference.formats import (
    EXACT_INTEGERS,
    Array,
    Batch,
    Floats,
    precision,
    unit_roundoff,
)
from pairspec_reference.levels import Level
from pairspec_reference.operations import each_pair
from pairspec_reference.parameters import Params


def enclose(
    metric: Metric,
    values: Array,
    x: Batch,
    y: Batch,
    params: Params,
    dtype: DTypeLike,
    level: Level,
) -> tuple[Floats, Floats]:
    """The interval that the level's bound spans around each value of an x-by-y matrix.

    The values are floats or fractions. The rows and parameters hold only columns that count.
    """
    bound, k, u = metric.bound, metric.space.terms(x, y), unit_roundoff(dtype)
    with np.errstate(all="ignore"):
        error = np.broadcast_to(bound.roundoffs(k, params) * u, values.shape)
        around = _around_the_square if bound.on_the_square else _around
        low, high = around(values, error, error_units(metric, values, x, y, params))
        if level is Level.BASIC and (shortcut := bound.shortcut(x, y, params)):
            slack, power = 4 * (k + 4) * u * shortcut.size, shortcut.power
            slack = np.where(np.isinf(low), 0, slack)  # Rows with too little in common.
            low = _signed_power(_signed_power(low, power) - slack, 1 / power)
            high = _signed_power(_signed_power(high, power) + slack, 1 / power)
        subnormal = float(precision(dtype).smallest_subnormal)
        return low - subnormal, high + subnormal


def error_units(metric: Metric, values: Array, x: Batch, y: Batch, params: Params) -> Array:
    """For each value, what the bound's roundoffs are relative to."""
    if metric.bound.size:
        return np.array(each_pair(metric.bound.size, x, y, metric, params)).reshape(values.shape)
    return np.abs(values) if metric.bound.relative else np.ones(values.shape)


def as_floats(values: Array) -> Floats:
    """Fractions or floats, rounded to float64."""
    if values.dtype != object:
        return values
    return np.array(list(map(rounded, values.flat)), float).reshape(values.shape)


def _around(values: Array, error: Floats, sizes: Array) -> tuple[Floats, Floats]:
    """values ± error · sizes. Beyond float64 it is worked out in fractions, if it has them."""
    centre, reach = as_floats(values), error * as_floats(sizes)
    low, high = centre - reach, centre + reach
    for at in map(tuple, np.argwhere(np.isinf(centre) | np.isinf(reach))):
        if isinstance(values[at], Fraction) and np.isfinite(error[at]):
            exact_reach = Fraction(error[at]) * Fraction(sizes[at])
            low[at], high[at] = rounded(values[at] - exact_reach), rounded(values[at] + exact_reach)
        elif np.isinf(centre[at]):
            low[at] = high[at] = centre[at]
    return low, high


def _around_the_square(values: Array, error: Floats, sizes: Array) -> tuple[Floats, Floats]:
    """The roots of values² ± error · sizes². No square is formed in floats."""
    centre, reach = as_floats(values), np.sqrt(error) * as_floats(sizes)
    low = np.sqrt(np.maximum(centre - reach, 0)) * np.sqrt(np.abs(centre) + reach)
    high = np.hypot(centre, reach)
    # Near the ends of float64, the sum or the reach has left the range.
    for at in map(tuple, np.argwhere(np.isinf(centre + reach) | (reach < 2.0**-1000))):
        if isinstance(values[at], Fraction):
            square, exact_reach = values[at] ** 2, Fraction(error[at]) * Fraction(sizes[at]) ** 2
            low[at] = rounded(sqrt(max(square - exact_reach, Fraction(0))))
            high[at] = rounded(sqrt(square + exact_reach))
    return np.minimum(low, centre), high


def _signed_power(values: Floats, power: float) -> Floats:
    return np.copysign(np.abs(values) ** power, values)


def has_exact_zeros(metric: Metric, level: Level) -> bool:
    """Whether the level wants equal rows at exactly 0, and not just within the bound."""
    return metric.equal_rows_are_at_zero and level >= metric.space.exact_zeros_from


def lowest_level(metric: Metric, rows: Sequence[Array], params: Params) -> Level:
    """The lowest level that covers these valid rows: those of x and of y."""
    values = np.concatenate([np.ravel(row) for row in rows])
    if values.dtype.kind in "iu" and max(int(values.max()), -int(values.min())) > EXACT_INTEGERS:
        return Level.ROBUST
    numbers = np.zeros((1, 1)) if values.dtype.kind == "U" else metric.space.as_columns(rows)
    factors = np.concatenate(
        [[1.0], *(p.factors(params[p.name]) for p in metric.column_parameters)]
    )
    terms = 2 * max(map(np.size, rows))
    if not _is_clear_of_the_ends(numbers, factors, terms, metric.degree(params)):
        return Level.ROBUST
    return metric.space.lowest_level(*metric.without_ignored_columns(rows, params))


def _is_clear_of_the_ends(values: Array, factors: Floats, terms: int, degree: float) -> bool:
    """Whether no term, sum or root can come within a factor of 1024 of overflow or underflow.

    Two values of a column may be subtracted, raised to the degree, and multiplied by a factor.
    A missing value counts for nothing.
    """
    info = precision(values.dtype)
    values = values.astype(float)
    sizes, factors = np.abs(values[np.abs(values) > 0]), np.abs(factors[factors != 0])
    limit = 1e9 if info.bits == 32 else 1e30
    if any(((part < 1 / limit) | (part > limit)).any() for part in (sizes, factors)):
        return False
    if not sizes.size:
        return True
    # From here on, each number is an exponent of 2.
    gaps = np.diff(np.sort(values, axis=0), axis=0)
    least = math.log2(gaps.min(where=gaps > 0, initial=sizes.min()))
    most = math.log2(2 * sizes.max())
    shrunk, grown = math.log2(factors.min()), math.log2(terms * factors.max())
    # The first of each two is a product of two sums, and the second the root of one.
    lowest = min(degree * least + 2 * shrunk, least + shrunk / degree)
    highest = max(degree * most + 2 * grown, most + grown / degree)
    return info.minexp + 10 < lowest and highest < info.maxexp - 10
