"""The exact values of a case, and the intervals that a level allows around them."""

import math
import weakref
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pairspec_conformance.inputs.cases import Case
from pairspec_conformance.targets.calls import Array
from pairspec_reference.exact import rounded
from pairspec_reference.levels import Level, enclose, has_exact_zeros, is_ordinary
from pairspec_reference.model import Domain, Metric
from pairspec_reference.operations import exact_matrix

_BEYOND = 16
"""Exact values too large for float64 are divided by this until their interval is known."""


@dataclass(frozen=True)
class Expected:
    """For the distinct rows of a case."""

    exact: Array
    low: Array
    high: Array
    spoilt: Array
    """Where a row holds NaN or infinity."""

    def take(self, i: Array, j: Array) -> "Expected":
        return Expected(*(a[i][:, j] for a in (self.exact, self.low, self.high, self.spoilt)))


def is_finite(row: Array) -> bool:
    return row.dtype.kind != "f" or bool(np.isfinite(row).all())


def has_zero_row(metric: Metric, case: Case) -> bool:
    """Whether a convention for degenerate rows comes into play."""
    special = metric.domain in (Domain.DIRECTIONS, Domain.SETS)
    return special and not all(row.any() for row in (*case.x, *case.other))


def lowest_level(metric: Metric, case: Case) -> Level:
    """The lowest level that covers the case's values."""
    rows = [*case.distinct[0], *case.distinct[1]]
    widths = {row.shape[1:] if metric.domain is Domain.SERIES else row.shape for row in rows}
    sound = len(case.x) and len(case.other) and len(widths) == 1 and all(map(is_finite, rows))
    ordinary = sound and is_ordinary(metric, rows, metric.read_params(case.params))
    if not ordinary:
        return Level.ROBUST
    # The shortcut's allowance vanishes with the norms, so a zero row would demand an exact 0.
    at_origin = metric.domain is Domain.POINTS and not all(row.any() for row in rows)
    return Level.ACCURATE if at_origin else Level.BASIC


_EXACT: weakref.WeakKeyDictionary[Case, tuple[Array, Array]] = weakref.WeakKeyDictionary()


def _exact(metric: Metric, case: Case) -> tuple[Array, Array]:
    """The values, and the same with those that overflow divided by `_BEYOND`."""
    if case not in _EXACT:
        x, y = case.distinct
        if metric.domain is Domain.SERIES and case.growth and case.growth.columns:
            # A short run of zeros stands for a long one.
            x, y = Case(case.x, case.y, growth=replace(case.growth, columns=1)).distinct
        x, y = ([row if is_finite(row) else np.ones_like(row) for row in rows] for rows in (x, y))
        fractions = exact_matrix(x, y, metric, case.params)
        exact = np.array([[rounded(q) for q in row] for row in fractions]).reshape(len(x), len(y))
        reduced = exact.copy()
        for i, j in np.argwhere(np.isinf(exact)):
            reduced[i, j] = min(rounded(fractions[i][j] / _BEYOND), np.finfo(float).max)
        _EXACT[case] = exact, reduced
    return _EXACT[case]


def expect(metric: Metric, case: Case, dtype: str, level: Level, result: np.dtype[Any]) -> Expected:
    """What a result of the given dtype must lie within."""
    params, (x, y) = metric.read_params(case.params), case.distinct
    exact, reduced = _exact(metric, case)
    low, high = enclose(metric, reduced, x, y, params, dtype, level)
    result = result if result.kind == "f" and result.itemsize <= 8 else np.dtype(float)
    with np.errstate(all="ignore"):
        low, high = (np.where(np.isinf(exact), end * _BEYOND, end) for end in (low, high))
        # What is too large for the result's dtype rounds to infinity.
        low, high = (
            np.where(np.isinf(end.astype(result)), end * math.inf, end) for end in (low, high)
        )
        if level >= Level.ACCURATE:
            limits = (law.limit(params, result) for law in metric.laws if law.limit)
            low, high = np.maximum(low, 0), np.minimum(high, min(limits, default=math.inf))
    if has_exact_zeros(metric, level):
        for i, j in np.argwhere(exact == 0):
            high[i, j] = 0 if np.array_equal(x[i], y[j]) else high[i, j]
    sound = [np.array([is_finite(row) for row in rows], bool) for rows in (x, y)]
    return Expected(exact, low, high, ~np.logical_and.outer(*sound))
