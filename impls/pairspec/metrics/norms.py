"""The Minkowski family: norms of the difference of two rows."""

import math
from typing import Any

import numpy as np

from pairspec.arrays import Array
from pairspec.metrics import overlaps, ties
from pairspec.metrics.arithmetic import (
    Weights,
    dot,
    gaps,
    in_long_doubles,
    in_units_of_the_largest,
    of_pairs,
    row_sums,
    times_power_of_two,
    where_rows,
)
from pairspec.metrics.record import Embedding, NextNearer, OnSparseRows, Record
from pairspec.metrics.scaling import with_rescaling
from pairspec.rows.forms import EXACT_NUMBERS
from pairspec.rows.numbers import narrow
from pairspec_reference.catalogue import METRICS
from pairspec_reference.parameters import Params


def euclidean(a: Array, b: Array, w: Weights = None) -> Array:
    differences = narrow(a - b)
    if w is not None:
        total = dot(differences * differences, w)
        return _rescaled_where_needed(np.sqrt(total), total, a, b, 2, w)

    def at_scale(where: Any, scale: float) -> Array:
        scaled = differences if scale == 1 else differences[where] * scale
        return np.sqrt(dot(scaled, scaled))

    return with_rescaling(at_scale)


def sqeuclidean(a: Array, b: Array, w: Weights = None) -> Array:
    differences = narrow(a - b)
    if w is not None:
        total = dot(differences * differences, w)
        return _rescaled_where_needed(total, total, a, b, 2, w, power=2)
    total = dot(differences, differences)
    # Each subnormal square is rounded on its own, and those errors would add up.
    tiny = total < 2.0**-900
    if tiny.any():
        scaled = differences[tiny] * 2.0**500
        total[tiny] = dot(scaled, scaled) * 2.0**-1000
    return total


def manhattan(a: Array, b: Array, w: Weights = None) -> Array:
    if w is not None:
        total = dot(gaps(a, b), w)
        return _rescaled_where_needed(total, total, a, b, 1, w)
    return row_sums(gaps(a, b))


def chebyshev(a: Array, b: Array, w: Weights = None) -> Array:
    return gaps(a, b).max(-1)


def minkowski(a: Array, b: Array, p: float, w: Weights = None) -> Array:
    if p in _NAMED_NORMS:
        return _NAMED_NORMS[p].formula(a, b, w)
    sizes = gaps(a, b)
    total, root = _root_of_powers(sizes, p, w)
    if w is not None:
        return _rescaled_where_needed(root, total, a, b, p, w)
    if p < 1:  # No power leaves the range, but the root magnifies the rounding of a lone term.
        return np.where(np.count_nonzero(sizes, axis=-1) > 1, root, sizes.max(-1))
    outside = ~((total > 2.0**-900) & (total < 2.0**900))
    if outside.any():
        top = sizes[outside].max(-1)
        scaled = top * _root_of_powers(sizes[outside] / top[:, None], p, None)[1]
        root[outside] = np.where((top > 0) & (top < math.inf), scaled, top)
    return root


def _root_of_powers(sizes: Array, p: float, w: Weights) -> tuple[Array, Array]:
    """Σ w · sizeᵖ, and its p-th root."""
    powers = sizes**p
    if w is not None:
        powers *= w
    if sizes.ndim == 2:  # Listed pairs decide ties, so the order of their terms must not matter.
        powers.sort()
    total = powers.sum(-1)
    root = total ** (1 / p)
    if 1 / 64 <= p <= 1024:  # 1 / p was rounded, which one Newton step makes up for.
        again = root**p
        step = root * ((total - again) / again / p)
        root = np.where(np.isfinite(step), root + step, root)
    return total, root


def _rescaled_where_needed(
    result: Array, total: Array, a: Array, b: Array, p: float, w: Array, power: int = 1
) -> Array:
    """A weighted norm or its square, recomputed where the plain total may have left the range."""
    outside = ~((total > 2.0**-900 * max(1.0, w.max())) & (total < 2.0**900))
    if outside.any():
        mantissa, exponent = _norm_at_any_scale(*where_rows(outside, a, b), p, of_pairs(outside, w))
        result[outside] = times_power_of_two(mantissa**power, exponent * power)
    return result


def _norm_at_any_scale(a: Array, b: Array, p: float, w: Array) -> tuple[Array, Array]:
    """The p-norm of w^(1/p) · |a − b|, as a mantissa and an exponent of 2."""
    sizes = gaps(a, b)
    overflowed = np.isinf(sizes)
    mantissas, exponents = np.frexp(np.where(overflowed, gaps(a / 2, b / 2), sizes))

    # log₂ w / p is split into a whole number and a rest, with no rounding of anything large.
    w_mantissas, w_exponents = np.frexp(w)
    wholes, rests = np.divmod(w_exponents - 1, p)
    more, fractions = np.divmod((rests + np.log2(2 * w_mantissas)) / p, 1)
    mantissas, carries = np.frexp(mantissas * np.exp2(fractions))
    exponents, largest = in_units_of_the_largest(
        mantissas, exponents + overflowed + carries + wholes + more
    )

    # Below p = 1, a ratio too small for a float still has a power that counts.
    ratios = times_power_of_two(mantissas, np.maximum(exponents, -1000))
    top = ratios.max(-1)
    powers = (ratios / top[:, None]) ** p * np.exp2(p * np.minimum(exponents + 1000, 0))
    grown, fraction = np.divmod(np.log2(powers.sum(-1)) / p, 1)
    equal_rows = top == 0
    mantissa = np.where(equal_rows, 0, top * np.exp2(fraction))
    return mantissa, np.where(equal_rows, 0, largest + grown)


def _embedding(p: float, w: Weights, squared: bool = False) -> Embedding | None:
    """A tree cannot prune below p = 1, and its powers could overflow far above."""
    if not (1 <= p <= 8 or p == math.inf):
        return None
    radius, cost = math.sqrt if squared else float, 0 if p in (1, 2, math.inf) else 2
    if w is None:
        return Embedding(p, lambda rows: rows.contiguous(float), radius, 0, cost)
    # Each coordinate of both points is rounded once.
    return Embedding(p, lambda rows: rows.values * w ** (1 / p), radius, len(w) * 2.0**-51, cost)


def _in_whole_powers(p: float | None = None) -> NextNearer:
    """For a distance whose p-th power is an integer on integers. By default p is the parameter."""
    return lambda kth, rows, x, y, params: ties.of_norm(p or params["p"], kth, x, y, params)


def _without_weights(params: Params) -> tuple[Record, Params] | None:
    return None if params["w"] is None else (CHEBYSHEV, {"w": None})


def _named_norm(params: Params) -> tuple[Record, Params] | None:
    named = _NAMED_NORMS.get(params["p"])
    return None if named is None else (named, {"w": params["w"]})


SQEUCLIDEAN = Record(
    METRICS["sqeuclidean"],
    EXACT_NUMBERS,
    sqeuclidean,
    on_sparse_rows=OnSparseRows.by(overlaps.SQUARES),
    next_nearer=_in_whole_powers(1),
    embedding=lambda params: _embedding(2, params["w"], squared=True),
)
EUCLIDEAN = Record(
    METRICS["euclidean"],
    EXACT_NUMBERS,
    euclidean,
    on_sparse_rows=OnSparseRows.by(overlaps.ROOT_OF_SQUARES),
    square=SQEUCLIDEAN,
    next_nearer=_in_whole_powers(2),
    embedding=lambda params: _embedding(2, params["w"]),
)
MANHATTAN = Record(
    METRICS["manhattan"],
    EXACT_NUMBERS,
    manhattan,
    on_sparse_rows=OnSparseRows.by(overlaps.GAPS),
    next_nearer=_in_whole_powers(1),
    embedding=lambda params: _embedding(1, params["w"]),
)
CHEBYSHEV = Record(
    METRICS["chebyshev"],
    EXACT_NUMBERS,
    chebyshev,
    simpler=_without_weights,
    on_sparse_rows=OnSparseRows(),
    next_nearer=_in_whole_powers(1),
    embedding=lambda params: _embedding(math.inf, None),
)
MINKOWSKI = Record(
    METRICS["minkowski"],
    EXACT_NUMBERS,
    minkowski,
    simpler=_named_norm,
    on_sparse_rows=OnSparseRows(lambda params, weight: (overlaps.POWERS, params["p"])),
    tie_formula=in_long_doubles(minkowski),
    next_nearer=_in_whole_powers(),
    embedding=lambda params: _embedding(params["p"], params["w"]),
)

_NAMED_NORMS = {1: MANHATTAN, 2: EUCLIDEAN, math.inf: CHEBYSHEV}
RECORDS = (EUCLIDEAN, SQEUCLIDEAN, MANHATTAN, CHEBYSHEV, MINKOWSKI)
