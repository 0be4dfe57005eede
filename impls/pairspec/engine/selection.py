"""The few steps of a search that touch every score or candidate. A backend may compile them."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pairspec.arrays import Array, Selected

NO_INDEX = 2**53
"""Marks a place for a neighbour that is still empty. A float holds it, as it does any index."""


class Neighbours(NamedTuple):
    """One row of each for each row of x: nearest first, ties by index."""

    distances: Array
    indices: Array

    @classmethod
    def none_yet(cls, rows: int, k: int) -> Neighbours:
        return cls(np.full((rows, k), np.inf), np.full((rows, k), NO_INDEX))


class Candidates(NamedTuple):
    """Pairs (x[i], y[j]) with their scores."""

    i: Array
    j: Array
    scores: Array

    @classmethod
    def joined(cls, parts: Sequence[Candidates]) -> Candidates:
        return parts[0] if len(parts) == 1 else cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, chosen: Selected) -> Candidates:
        return Candidates(self.i[chosen], self.j[chosen], self.scores[chosen])


@functools.cache
def count_groups(k: int) -> int:
    """The k-th least of so many groups' minima is little above the k-th least of all their scores.

    It is a prime, so that data with a period does not put all near rows into a few groups.
    """
    count = max(3 * k, 31)
    while any(count % factor == 0 for factor in range(2, math.isqrt(count) + 1)):
        count += 1
    return 1 if k == 1 else count


class Selection:
    def group_minima(self, block: Array, rows: Array, groups: int) -> Array:
        """For these rows, the least score in every so many columns. NaN counts as infinity."""
        chosen, whole = block[rows], block.shape[1] - block.shape[1] % groups
        minima = np.fmin.reduce(chosen[:, :whole].reshape(len(rows), -1, groups), 1, initial=np.inf)
        start = minima[:, : block.shape[1] - whole]
        np.fmin(start, chosen[:, whole:], out=start)
        return np.asarray(minima)

    def listed_minima(self, pairs: Candidates, height: int, groups: int) -> Array:
        """The same for candidates, which go to the groups of their rows in turn."""
        minima = np.full(height * groups, np.inf, pairs.scores.dtype)
        np.fmin.at(minima, pairs.i * groups + np.arange(len(pairs.i)) % groups, pairs.scores)
        return minima.reshape(height, groups)

    def within_cutoffs(self, pairs: Candidates, cutoffs: Array) -> Candidates:
        """It may reuse the arrays."""
        return pairs.take(~(pairs.scores > cutoffs[pairs.i]))

    def filter(
        self, block: Array, cutoffs: Array, starts: Array, most: int, unwanted: Array | None = None
    ) -> Candidates:
        """The entries that are not above their row's cutoff, NaN included, row by row.

        Each row is read from its start, and left once it has given `most`. `starts` is moved on
        to where each was left. Columns that have a 1 in `unwanted` are passed over.
        """
        kept = ~(block > cutoffs[:, None])
        if unwanted is not None:
            kept &= unwanted == 0
        if starts.any():
            kept &= np.arange(block.shape[1]) >= starts[:, None]
        i, j = np.divmod(np.flatnonzero(kept), block.shape[1])
        starts[:] = block.shape[1]
        if len(i) > most:
            places = places_in_rows(i, len(block))
            starts[i[places == most]] = j[places == most]
            i, j = i[places < most], j[places < most]
        return Candidates(i, j, block[i, j])

    def merge(self, found: Neighbours, i: Array, j: Array, distances: Array) -> None:
        """Take pairs into the neighbours that were found so far."""
        height, k = found.distances.shape
        order = by_row(i, height)
        i, places = i[order], k + places_in_rows(i[order], height)
        # Complex numbers sort by their real part, and then by the other.
        table = np.full((height, places.max(initial=k - 1) + 1), complex(np.inf, NO_INDEX))
        table.real[:, :k], table.imag[:, :k] = found
        table.real[i, places], table.imag[i, places] = distances[order], j[order]
        table.sort(axis=1)
        found.distances[...], found.indices[...] = table.real[:, :k], table.imag[:, :k]


def by_row(i: Array, height: int) -> Array:
    """The order that groups entries by their rows, and otherwise keeps them as they are."""
    return np.argsort(i.astype(np.min_scalar_type(height)), kind="stable")


def places_in_rows(i: Array, height: int) -> Array:
    """For entries that are grouped by row: how many of the same row come before each."""
    counts = np.bincount(i, minlength=height)
    return np.asarray(np.arange(len(i)) - (np.cumsum(counts) - counts)[i])
