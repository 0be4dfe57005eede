"""Ruling ties out without computing them.

Once a row has k neighbours, a later pair matters only if it is strictly nearer than the k-th. On
counts, one-hot rows and sets, distances come in steps, so a nearer pair is nearer by a known
amount, and all the pairs that tie can be dropped on their scores alone.

Each function takes the k-th distances of some rows of x. For each it returns the greatest distance
below it that any row of y could have, or anything between that and the k-th itself.
"""

import math

import numpy as np

from pairspec.arrays import Array
from pairspec.rows.prepared import Rows
from pairspec_reference.parameters import Params

_MOST_KINDS = 256
"""Of rows of y, by their sums, for which the next angle is worked out one by one."""


def _are_whole(x: Rows, y: Rows, params: Params) -> bool:
    w = params.get("w")
    if w is not None and (np.rint(w) != w).any():
        return False
    return not (x.is_wide or y.is_wide) and x.are_whole() and y.are_whole()


def _sums(rows: Rows) -> Array:
    return rows.derived("sums", lambda: rows.sum_by_row(np.positive))


def squared_lengths(rows: Rows) -> Array:
    return rows.derived("squared lengths", lambda: rows.sum_by_row(np.square))


def _are_empty(rows: Rows) -> Array:
    return rows.derived("empty", lambda: np.asarray(rows.sum_by_row(np.abs) == 0))


def _least_product(x: Rows, y: Rows) -> float:
    """No inner product lies between 0 and this."""
    if x.are_whole() and y.are_whole():
        return 1.0
    if x.has_negative_values() or y.has_negative_values():
        return 0.0
    return x.smallest_magnitude() * y.smallest_magnitude()


def of_norm(p: float, kth: Array, x: Rows, y: Rows, params: Params) -> Array:
    """On integers, the p-th power of the distance is an integer."""
    if p % 1 or not _are_whole(x, y, params):
        return kth
    return kth * (1 - 0.5 / kth**p) ** (1 / p)


def of_inner_product(kth: Array, rows: slice, x: Rows, y: Rows, params: Params) -> Array:
    step = _least_product(x, y) / 2
    below = kth - step if _are_whole(x, y, params) else np.where(kth == 0, -step, kth)
    return np.where(_are_empty(x)[rows], -np.inf, below)


def of_ratio(largest_denominator: float, kth: Array) -> Array:
    """Two fractions that differ do so by at least one over the product of their denominators."""
    own = np.where(np.rint(kth) == kth, 1, largest_denominator)
    return kth - 0.5 / (own * largest_denominator)


def of_abundances(kth: Array, rows: slice, x: Rows, y: Rows, params: Params) -> Array:
    if params.get("w") is not None or y.is_wide:
        return kth
    most = _sums(x)[rows] + _sums(y).max()
    if _are_whole(x, y, params):
        return of_ratio(most.max() + 1, kth)
    least_shared = min(x.smallest_magnitude(), y.smallest_magnitude())
    return np.where(kth == 1, 1 - least_shared / most / 2, kth)


def of_canberra(kth: Array, rows: slice, x: Rows, y: Rows, params: Params) -> Array:
    """On small counts, each term is a fraction with a small denominator."""
    if not _are_whole(x, y, params):
        return kth
    largest = sum(
        max(float(r.values.max(initial=0)), -float(r.values.min(initial=0))) for r in (x, y)
    )
    return kth - 0.5 / math.lcm(*range(1, int(largest) + 1)) if largest <= 24 else kth


def of_angle(centred: bool, kth: Array, rows: slice, x: Rows, y: Rows, params: Params) -> Array:
    below = kth
    if params["w"] is None and x.is_moderate() and y.is_moderate():
        if not centred:
            lengths = np.sqrt(squared_lengths(x)[rows] * squared_lengths(y).max())
            below = np.where(kth == 1, 1 - _least_product(x, y) / lengths / 2, kth)
        if _are_whole(x, y, params):
            below = np.fmin(below, 1 - _next_cosine(centred, 1 - kth, rows, x, y))
    return np.where(_are_empty(x)[rows], 0, below)  # Only another zero row is nearer than 1.


def _next_cosine(centred: bool, cosines: Array, rows: slice, x: Rows, y: Rows) -> Array:
    """Given the sums of two rows, only their inner product is left to vary, and it is an integer.

    NaN where the sums are too many or too large to tell.
    """
    count, sums = (x.most_terms(y), _sums) if centred else (1, lambda rows: np.zeros(len(rows)))
    kinds = y.derived("kinds by sums", lambda: np.unique(sums(y) + 1j * squared_lengths(y)))
    if len(kinds) > _MOST_KINDS or count * kinds.imag.max() > 2**26:
        return np.full(len(cosines), np.nan)
    of_y, result = count * kinds.imag - kinds.real**2, np.full(len(cosines), np.inf)
    ours, squares = sums(x)[rows], count * squared_lengths(x)[rows]
    of_x = squares - ours**2
    for total, spread in zip(kinds.real, of_y, strict=True):
        if not spread:  # A degenerate row, at right angles to all others.
            result = np.where(cosines < 0, np.minimum(result, 0), result)
            continue
        length, shift = np.sqrt(of_x * spread), ours * total
        # The addend is above the rounding, and below the gap to any integer that is not hit.
        numerator = np.floor(cosines * length + length * 2.0**-49)
        product = (numerator + shift) // count + 1
        result = np.minimum(result, (product * count - shift) / length)
    result[(squares > 2**26) | (of_x * of_y.max() ** 2 > 2**45)] = np.nan
    return np.where(squares == ours**2, 1, np.minimum(result, 1))
