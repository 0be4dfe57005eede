"""Rows in which values may be missing. Two rows are compared in the columns that both have."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pairspec_reference.formats import Array, Batch, Floats
from pairspec_reference.levels import Level
from pairspec_reference.parameters import Parameter, Params
from pairspec_reference.spaces.directions import level_of_means
from pairspec_reference.spaces.points import POINTS
from pairspec_reference.spaces.space import Space

MIN_SHARED = Parameter(
    "min_shared",
    int,
    "the fewest shared columns from which a correlation is computed; None means half of the "
    "columns, rounded up, and at least 3, since two points always correlate",
    rule="an integer of at least 1, or None",
    allows=lambda count: count >= 1,
    samples=(None, 3, None, 2, 4, 1),
)


def fewest_to_correlate(columns: int, min_shared: int | None) -> int:
    return min_shared or max(3, math.ceil(columns / 2))


def count_shared(x: Batch, y: Batch) -> Floats:
    """For each pair of rows, the columns in which neither is missing."""
    in_x, in_y = (~np.isnan(np.asarray(rows, float)) for rows in (x, y))
    return np.asarray((in_x[:, None] & in_y).sum(-1), float)


def cancellation_in_pairs(x: Batch, y: Batch) -> Floats:
    """For each pair, the mean square of x over its variance, in the columns that y has too."""
    ours, theirs = np.asarray(x, float)[:, None], np.asarray(y, float)
    values, count = np.where(np.isnan(theirs), np.nan, ours), count_shared(x, y)
    with np.errstate(all="ignore"):
        shifted = values - np.fmax.reduce(values, -1, keepdims=True)
        deviations = shifted - (np.nansum(shifted, -1) / count)[..., None]
        return np.asarray(np.nansum(values**2, -1) / np.nansum(deviations**2, -1))


class WithGaps(Space):
    takes_missing = True


class PointsWithGaps(WithGaps):
    description = "points in real space, some of whose coordinates may be missing"

    def lowest_level(self, rows: Sequence[Array], params: Params) -> Level:
        present = (row[row == row] for row in rows)
        return POINTS.lowest_level([values for values in present if values.size], params)


class ProfilesWithGaps(WithGaps):
    description = "profiles, some of whose values may be missing"
    exact_zeros_from = Level.ROBUST

    def lowest_level(self, rows: Sequence[Array], params: Params) -> Level:
        fewest = fewest_to_correlate(len(rows[0]), params[MIN_SHARED.name])
        are_compared = count_shared(rows, rows) >= fewest
        return level_of_means(rows, np.where(are_compared, cancellation_in_pairs(rows, rows), 1))


class MixedRows(WithGaps):
    description = "lines of a table of numbers and categories, some of which may be missing"

    def require_valid(self, value: Any) -> None:
        if not isinstance(value, str):
            super().require_valid(value)


POINTS_WITH_GAPS = PointsWithGaps()
PROFILES_WITH_GAPS = ProfilesWithGaps()
MIXED_ROWS = MixedRows()
