"""Cosine, and correlation, which is the cosine distance of rows less their means."""

import functools
import math
from typing import cast

import numpy as np

from pairspec.arrays import CACHE_ELEMENTS, FLOAT64, Array
from pairspec.metrics import overlaps, ties
from pairspec.metrics.arithmetic import (
    Weights,
    are_moderate,
    dot,
    in_units_of_the_largest,
    normalised,
    of_pairs,
    times_power_of_two,
)
from pairspec.metrics.norms import sqeuclidean
from pairspec.metrics.overlaps import SMALL_COSINE, cosine_from_sums, sums_may_be_exact
from pairspec.metrics.record import OnSparseRows, Record
from pairspec.rows.forms import EXACT_NUMBERS, FLOATS
from pairspec.rows.numbers import is_wide, narrow
from pairspec.rows.prepared import Rows
from pairspec_reference.catalogue import METRICS
from pairspec_reference.declaration import Metric
from pairspec_reference.formats import unit_roundoff
from pairspec_reference.parameters import Params


def ceiling(x: Rows, y: Rows) -> float:
    """The end of the cosine distance's range on this input."""
    return 2.0 if x.has_negative_values() or y.has_negative_values() else 1.0


def unit_rows(rows: Array, w: Weights = None) -> Array:
    """√w times each row, at length 1; NaN for a zero row. Parallel rows come out equal."""
    rows = np.asarray(rows, float, order="C")
    with np.errstate(invalid="ignore", under="ignore"):
        if w is not None and not are_moderate(w):
            mantissas, exponents = np.frexp(rows)
            mantissas, carries = np.frexp(mantissas * np.sqrt(w))
            exponents, _ = in_units_of_the_largest(mantissas, exponents + carries)
            rows, w = times_power_of_two(mantissas, exponents), None
        rows = rows / np.abs(rows).max(-1, keepdims=True)
        if w is not None:
            rows *= np.sqrt(w)
        rows /= np.sqrt(dot(rows, rows))[..., None]
    return cast(Array, rows)


def cosine(a: Array, b: Array, w: Weights = None) -> Array:
    """For listed pairs only."""
    aa, bb, ab = dot(a, a, w), dot(b, b, w), dot(a, b, w)
    inside = (np.minimum(aa, bb) > 2.0**-400) & (np.maximum(aa, bb) < 2.0**400)
    outside = ~(inside & are_moderate(w))
    if outside.any():
        u, v = (np.nan_to_num(unit_rows(rows[outside], of_pairs(outside, w))) for rows in (a, b))
        aa[outside], bb[outside], ab[outside] = dot(u, u), dot(v, v), dot(u, v)
    result = cosine_from_sums(ab, aa, bb)
    small = np.flatnonzero((result < SMALL_COSINE) & (aa > 0))
    is_exact = sums_may_be_exact(aa[small], bb[small]) & ~outside[small]
    for rows in a[small], b[small]:
        is_exact &= (np.rint(rows) == rows).all(-1)
    if w is not None:
        is_exact &= (np.rint(of_pairs(small, w)) == of_pairs(small, w)).all(-1)
    if len(small := small[~is_exact]):
        u, v = (unit_rows(rows[small], of_pairs(small, w)) for rows in (a, b))
        result[small] = sqeuclidean(u, v) / 2
    return result


def _less(rows: Array, pivots: Array, has_moderate_weights: bool = True) -> Array:
    """A positive multiple of each row less one of its own values, in which squares can be summed.

    The difference is exact where the row lies far from 0, so the mean of what is left is as
    accurate as that of any row near 0.
    """
    shifted = narrow(rows - pivots)
    top = np.abs(shifted).max(-1)
    outside = ~((top > 2.0**-200) & (top < 2.0**200) & has_moderate_weights)
    if outside.any():  # Scaled up rather than to 1, which leaves room for the small values too.
        overflowed = np.isinf(top)
        shifted[overflowed] = narrow(rows[overflowed] / 2 - pivots[overflowed] / 2)
        exponents = np.frexp(np.abs(shifted[outside]).max(-1, keepdims=True))[1]
        shifted[outside] = times_power_of_two(shifted[outside], 500 - exponents)
    return shifted


def centred(rows: Array, w: Weights = None) -> Array:
    """A positive multiple of each row less its mean. Small integers stay integers."""
    rows = np.asarray(rows, complex if is_wide(rows) else float)
    if w is not None and w.ndim == 2:
        pivots = np.take_along_axis(rows, w.argmax(-1, keepdims=True), -1)
        rows = np.where(w > 0, rows, pivots)
    else:
        pivots = rows[..., 0 if w is None else w.argmax(), None]
    shifted = _less(rows, pivots, are_moderate(w))
    if w is None:
        w = np.ones(rows.shape[-1])
    elif not are_moderate(w):
        w = normalised(w)
    return cast(Array, w.sum(-1, keepdims=True) * shifted - dot(shifted, w)[..., None])


def centred_where(shared: Array, rows: Array) -> Array:
    """The same in the shared columns, of which each row has one at least, and 0 in the others."""
    pivots = np.take_along_axis(rows, shared.argmax(-1, keepdims=True), -1)
    shifted = _less(np.where(shared, rows, pivots), pivots)
    counts = np.count_nonzero(shared, axis=-1, keepdims=True)
    return cast(Array, (counts * shifted - shifted.sum(-1, keepdims=True)) * shared)


def directions(values: Array, w: Weights, less_their_means: bool) -> Array:
    """`unit_rows` of a whole input, in parts, so that no temporary grows with it."""
    result = np.empty(values.shape)
    step = max(1, CACHE_ELEMENTS // values.shape[1])
    for start in range(0, len(result), step):
        part = values[start : start + step]
        result[start : start + step] = unit_rows(centred(part, w) if less_their_means else part, w)
    return result


def correlation(a: Array, b: Array, w: Weights = None) -> Array:
    """For listed pairs only."""
    return cosine(centred(a, w), centred(b, w), w)


def root_error(metric: Metric, terms: int, params: Params) -> float:
    """How far the root of a deciding distance may be off, if it is that of two unit rows.

    Near 0 this says far more than the absolute bound, and so tells nearly parallel rows apart. The
    rounding of a mean moves every coordinate, which gives the root of their number.
    """
    roundoffs = metric.bound.roundoffs(terms, params)
    return float(4 * roundoffs * math.sqrt(terms + 4) * unit_roundoff(FLOAT64))


COSINE = Record(
    METRICS["cosine"],
    FLOATS,
    cosine,
    on_sparse_rows=OnSparseRows.by(overlaps.COSINE),
    tie_formula=cosine,
    next_nearer=functools.partial(ties.of_angle, False),
    directions=lambda values, params: directions(values, params["w"], False),
)
CORRELATION = Record(
    METRICS["correlation"],
    EXACT_NUMBERS,
    correlation,
    on_sparse_rows=OnSparseRows.by(overlaps.CORRELATION, counts_shared_zeros=True),
    tie_formula=correlation,
    next_nearer=functools.partial(ties.of_angle, True),
    directions=lambda values, params: directions(values, params["w"], True),
)
RECORDS = (COSINE, CORRELATION)
