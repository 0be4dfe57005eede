"""The exact values of a case, and the intervals that a level allows around them."""

import functools
import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Concatenate

import numpy as np

from pairspec_conformance.cases.case import Case
from pairspec_conformance.cases.samplers import sampler_of
from pairspec_reference import tolerances
from pairspec_reference.declaration import Metric
from pairspec_reference.formats import Array
from pairspec_reference.levels import Level
from pairspec_reference.operations import each_pair, exact_matrix
from pairspec_reference.parameters import Params, column_values

_MOST_REMEMBERED = 30_000


def _remembered[**P, T](
    function: Callable[Concatenate[Metric, Case, P], T],
) -> Callable[Concatenate[Metric, Case, P], T]:
    """Worked out once for each metric and content of a case, whichever target or check asks."""
    answers: dict[Hashable, T] = {}

    @functools.wraps(function)
    def remembering(metric: Metric, case: Case, /, *more: P.args, **named: P.kwargs) -> T:
        key = metric, case.digest, more, tuple(named.items())
        if key not in answers:
            if len(answers) >= _MOST_REMEMBERED:
                answers.clear()
            answers[key] = function(metric, case, *more, **named)
        return answers[key]

    return remembering


@dataclass(frozen=True)
class Expected:
    """For the distinct rows of a case."""

    exact: Array
    low: Array
    high: Array
    spoilt: Array
    """Where a row holds infinity, or NaN that is no missing value."""
    may_be_nan: Array
    """Where rows share too few columns. Below `robust`, NaN may stand for their infinity."""


def has_spoilt_row(metric: Metric, x: Any, y: Any) -> bool:
    return any(map(metric.space.is_spoilt, (*x, *y)))


def _without_ignored_columns(metric: Metric, x: Any, y: Any, case: Case) -> tuple[Any, Any, Params]:
    params = metric.read_params(case.full_params)
    (x, y), params = metric.without_ignored_columns([x, y], params)
    return x, y, params


def counted(metric: Metric, case: Case) -> tuple[Any, Any, Params]:
    """The distinct rows of x and of y, and the parameters, in the columns that count."""
    return _without_ignored_columns(metric, *case.distinct, case)


def is_well_formed(metric: Metric, case: Case) -> bool:
    """Whether both sides have rows, and all rows and parameters have the same columns."""
    widths = {metric.space.width(row) for rows in case.distinct for row in rows}
    widths |= set(map(len, column_values(case.full_params).values()))
    return bool(len(case.x) and len(case.other) and len(widths) == 1)


def has_degenerate_row(metric: Metric, case: Case) -> bool:
    """Whether a convention for such rows comes into play."""
    if not is_well_formed(metric, case):
        return False
    x, y, _ = counted(metric, case)
    return any(map(metric.space.is_degenerate, (*x, *y)))


@_remembered
def lowest_level(metric: Metric, case: Case) -> Level:
    """The lowest level that covers the case's values."""
    rows = [*case.distinct[0], *case.distinct[1]]
    if not is_well_formed(metric, case) or has_spoilt_row(metric, *case.distinct):
        return Level.ROBUST
    return tolerances.lowest_level(metric, rows, metric.read_params(case.full_params))


def _finite(metric: Metric, rows: Any) -> list[Array]:
    """With a stand-in for each row that has no distance."""
    return [np.ones_like(row) if metric.space.is_spoilt(row) else row for row in rows]


@_remembered
def _fractions(metric: Metric, case: Case) -> Array:
    rows = sampler_of(metric).rows_for_exact_values(case)
    x, y, params = _without_ignored_columns(metric, *rows, case)
    exact = exact_matrix(_finite(metric, x), _finite(metric, y), metric, params)
    return np.array(exact, object).reshape(len(x), len(y))


def require_distances(metric: Metric, case: Case) -> None:
    """Raise `ValueError` or `TypeError` if the metric is not defined on the case's finite rows."""
    x, y = (_finite(metric, rows) for rows in case.distinct)
    each_pair(lambda *_, **__: Fraction(0), x, y, metric, case.full_params)
    if sampler_of(metric).shrinking_can_invalidate:
        _fractions(metric, case)


@_remembered
def expect(metric: Metric, case: Case, dtype: str, level: Level, result: np.dtype[Any]) -> Expected:
    """What a result of the given dtype must lie within."""
    (x, y, params), fractions = counted(metric, case), _fractions(metric, case)
    exact, is_spoilt = tolerances.as_floats(fractions), metric.space.is_spoilt
    spoilt = np.logical_or.outer(*(np.array(list(map(is_spoilt, r)), bool) for r in (x, y)))
    if not exact.size:
        return Expected(exact, exact, exact, spoilt, spoilt)
    sound = _finite(metric, x), _finite(metric, y)
    low, high = tolerances.enclose(metric, fractions, *sound, params, dtype, level)
    if result.kind != "f" or result.itemsize > 8:
        result = np.dtype(float)
    with np.errstate(all="ignore"):
        # What is too large for the result's dtype rounds to infinity.
        low, high = (
            np.where(np.isinf(end.astype(result)), end * math.inf, end) for end in (low, high)
        )
    if level >= Level.ACCURATE:
        lowest, highest = metric.range(params, result)
        high = np.where(low == math.inf, low, np.minimum(high, highest))
        low = np.maximum(low, lowest)
    may_be_nan = np.isinf(exact) & (level < Level.ROBUST)
    may_be_nan[may_be_nan] = fractions[may_be_nan] == math.inf  # Or it has only overflowed.
    if tolerances.has_exact_zeros(metric, level):
        for i, j in np.argwhere(exact == 0):
            if np.array_equal(x[i], y[j], equal_nan=x[i].dtype.kind == "f"):
                low[i, j] = high[i, j] = 0
    return Expected(exact, low, high, spoilt, may_be_nan)


@_remembered
def error_scales(metric: Metric, case: Case, dtype: str) -> Array:
    """What an error is measured against, so that one fault has about one size on any input.

    That is the exact value, unless rounding noise or the unit of an absolute bound is larger.
    """
    want = expect(metric, case, dtype, Level.BASIC, np.dtype(float))
    x, y, params = counted(metric, case)
    units = tolerances.error_units(
        metric, want.exact, _finite(metric, x), _finite(metric, y), params
    )
    with np.errstate(all="ignore"):
        sizes = np.where(want.exact == 0, 1, np.abs(want.exact))
        return np.asarray(
            np.fmax.reduce([sizes, tolerances.as_floats(units), want.high - want.exact])
        )
