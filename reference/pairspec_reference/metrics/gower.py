"""Gower's distance."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np

from pairspec_reference import bounds, laws, spaces
from pairspec_reference.declaration import Metric
from pairspec_reference.exact import Exact, Vector, Weights, shared, total
from pairspec_reference.formats import Batch
from pairspec_reference.parameters import (
    WEIGHTS,
    ColumnParameter,
    Estimate,
    Params,
    between_powers,
    of_every_magnitude,
)


def gower(u: Vector, v: Vector, ranges: Vector, w: Weights) -> Exact:
    u, v, ranges, w = shared(u, v, ranges, w or [1] * len(u))
    if not u:
        return math.inf
    # A category is compared for equality, which is a difference of 1 or 0 in a range of 1.
    u, v, ranges = zip(
        *((a, b, r) if r else (a != b, 0, 1) for a, b, r in zip(u, v, ranges, strict=True)),
        strict=True,
    )
    apart = total(lambda a, b, r: min(1, abs(a - b) / r), u, v, ranges, weights=w)
    return apart / total(lambda weight: weight, w)


def _range(column: Vector) -> Fraction | None:
    present = [value for value in column if value is not None]
    if all(isinstance(value, str | bool) for value in present):
        return None
    if any(isinstance(value, str) for value in present):
        raise TypeError("a column that mixes numbers with text has no range")
    return Fraction(max(present)) - Fraction(min(present))


def _divided_first(x: Batch, y: Batch, params: Params) -> bounds.Shortcut:
    """Each value is divided by its column's range before any is subtracted."""
    ranges = np.where(params["ranges"] > 0, params["ranges"], math.inf)
    sizes = (np.nan_to_num(np.abs(np.asarray(rows, float)) / ranges).max(1) for rows in (x, y))
    return bounds.Shortcut(1, np.add.outer(*sizes))


METRIC = Metric(
    name="gower",
    summary="The mean difference over numbers and categories, each on a scale of 0 to 1.",
    formula=r"\begin{aligned} d(x, y) &= \frac{\sum_{i \in S} w_i t_i}{\sum_{i \in S} w_i},"
    r" \quad S = \text{the shared columns} \\"
    r" t_i &= \begin{cases} \min(1, \lvert x_i - y_i \rvert / r_i) & r_i > 0 \\"
    r" [x_i \ne y_i] & \text{otherwise} \end{cases} \end{aligned}",
    definition=gower,
    space=spaces.MIXED_ROWS,
    parameters=(
        ColumnParameter(
            "ranges",
            "the range r of each column of numbers, and None or 0 for a category",
            rule="one entry for each column: None, or a finite number that is not negative",
            allows=lambda ranges: ranges.size and ranges.min() >= 0,
            samples={
                "wide ranges": lambda rng, width: rng.uniform(5, 150, width),
                "numbers and categories": lambda rng, width: rng.choice([0, 0, 2, 6, 7.5], width),
                "ranges that are exceeded": lambda rng, width: rng.uniform(0.3, 4, width),
                "uneven ranges": between_powers(-4, 4),
                "categories alone": lambda rng, width: np.zeros(width),
            },
            extremes=of_every_magnitude("ranges"),
            required=True,
            divides=True,
            none_means_zero=True,
            estimate=Estimate(
                "the largest less the smallest value of each column of numbers in x",
                lambda columns: list(map(_range, columns)),
            ),
        ),
        WEIGHTS,
    ),
    laws=(
        *laws.WITH_GAPS,
        laws.AT_MOST_ONE.unless_infinite(),
        laws.IDENTITY.broken_by([[1, 2]], [[1, None]], ranges=[1, 1]),
        laws.TRIANGLE.broken_by([[0, 0], [0, None]], [[0, 5]], ranges=[5, 5]),
        laws.TRANSLATION,
    ),
    bound=replace(bounds.RATIO_OF_SUMS, shortcut=_divided_first),
    degenerate="A column of range 0 is compared for equality, as a category is. A difference "
    "beyond the range counts as 1. Rows that share no column are at infinity.",
    choose_when="Rows are lines of a table that mixes numbers, categories and booleans, perhaps "
    "with missing entries: patients, customers, surveys.",
    example=([30, "red", None], [45, "blue", True], {"ranges": [60, None, None]}),
)
