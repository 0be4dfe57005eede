"""Directions, whose length means nothing, and profiles, whose mean means nothing either."""

from collections.abc import Sequence

import numpy as np

from pairspec_reference.formats import Array, Batch, Floats, unit_roundoff
from pairspec_reference.levels import Level
from pairspec_reference.parameters import WEIGHTS, Params
from pairspec_reference.spaces.space import Space


class Directions(Space):
    description = "directions in real space"
    exact_zeros_from = Level.ROBUST

    def is_degenerate(self, row: Array) -> bool:
        return not row.any()


class Profiles(Directions):
    description = "profiles: directions in real space, once each row's mean is taken off"

    def is_degenerate(self, row: Array) -> bool:
        return bool((row == row[0]).all())

    def lowest_level(self, rows: Sequence[Array], params: Params) -> Level:
        if super().lowest_level(rows, params) is Level.ROBUST:
            return Level.ROBUST
        return level_of_means(rows, cancellation(rows, params))


def level_of_means(rows: Sequence[Array], cancellations: Floats) -> Level:
    """`robust`, unless a mean that is summed plainly will do.

    That is off by up to k u of itself. A distance feels twice the square of that, in units of the
    spread, which must stay below k u.
    """
    k, u = len(rows[0]), unit_roundoff(np.result_type(*rows))
    return Level.BASIC if 2 * k * u * cancellations.max() <= 1 else Level.ROBUST


def cancellation(rows: Batch, params: Params) -> Floats:
    """For each row, its mean square over its variance: 1 at a mean of 0, and else more."""
    values, weights = np.asarray(rows, float), params.get(WEIGHTS.name)
    shifted = values - values[:, :1]
    deviations = shifted - np.average(shifted, 1, weights, keepdims=True)
    with np.errstate(all="ignore"):
        ratios = np.average(values**2, 1, weights) / np.average(deviations**2, 1, weights)
    return np.asarray(ratios)


DIRECTIONS = Directions()
PROFILES = Profiles()
