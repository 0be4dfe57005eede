"""Each metric as a direct NumPy formula that is right over the whole range of float64.

These are the numpy backend, and what the engine repairs every backend's suspect entries with.
A formula takes rows a and b that broadcast against each other: listed pairs, both (pairs, d), or
a block, (n, 1, d) and (1, m, d). On small integers, equal distances of listed pairs come out equal.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from pairspec import forms, warping
from pairspec.inputs import Array
from pairspec.job import Job
from pairspec.scaling import rescued
from pairspec_reference.model import Domain

CACHE_ELEMENTS = 2**16
"""How many elements a temporary may have and still stay in a core's cache."""

SMALL_COSINE = 1 / 64
"""Below this, 1 − cos has lost too many digits to rank near-duplicates."""


def _dot(a: Array, b: Array) -> Array:
    return cast(Array, np.einsum("...k,...k->...", a, b))


def _gaps(a: Array, b: Array) -> Array:
    gaps = forms.narrow(a - b)
    return np.abs(gaps, out=gaps)


def euclidean(a: Array, b: Array) -> Array:
    differences = forms.narrow(a - b)

    def at_scale(where: Any, scale: float) -> Array:
        scaled = differences if scale == 1 else differences[where] * scale
        return np.sqrt(_dot(scaled, scaled))

    return rescued(at_scale)


def sqeuclidean(a: Array, b: Array) -> Array:
    differences = forms.narrow(a - b)
    total = _dot(differences, differences)
    # Each subnormal square is rounded on its own, and those errors would add up.
    tiny = total < 2.0**-900
    if tiny.any():
        scaled = differences[tiny] * 2.0**500
        total[tiny] = _dot(scaled, scaled) * 2.0**-1000
    return total


def manhattan(a: Array, b: Array) -> Array:
    return cast(Array, np.einsum("...k->...", _gaps(a, b)))


def chebyshev(a: Array, b: Array) -> Array:
    return cast(Array, _gaps(a, b).max(-1))


def _root_of_powers(gaps: Array, p: float) -> tuple[Array, Array]:
    powers = gaps**p
    if gaps.ndim == 2:  # Listed pairs decide ties, so the order of their terms must not matter.
        powers.sort()
    total = powers.sum(-1)
    root = total ** (1 / p)
    if 1 / 64 <= p <= 1024:  # 1 / p was rounded, which one Newton step makes up for.
        again = root**p
        step = root * ((total - again) / again / p)
        root = np.where(np.isfinite(step), root + step, root)
    return total, root


def minkowski(a: Array, b: Array, p: float) -> Array:
    if p in NAMED_NORMS:
        return FORMULAS[NAMED_NORMS[p]](a, b)
    gaps = _gaps(a, b)
    total, root = _root_of_powers(gaps, p)
    if p < 1:  # No power leaves the range, but the root magnifies the rounding of a lone term.
        return np.where(np.count_nonzero(gaps, axis=-1) > 1, root, gaps.max(-1))
    outside = ~((total > 2.0**-900) & (total < 2.0**900))
    if outside.any():
        top = gaps[outside].max(-1)
        scaled = top * _root_of_powers(gaps[outside] / top[:, None], p)[1]
        root[outside] = np.where((top > 0) & (top < math.inf), scaled, top)
    return root


def unit_rows(rows: Array) -> Array:
    """Rows over their norms, in float64; NaN for a zero row. Parallel rows come out equal."""
    rows = np.asarray(rows, float, order="C")
    with np.errstate(invalid="ignore", under="ignore"):
        rows = rows / np.abs(rows).max(-1, keepdims=True)
        rows /= np.sqrt(_dot(rows, rows))[..., None]
    return cast(Array, rows)


def _are_small_integers(a: Array, b: Array) -> Array:
    return cast(
        Array, ((a == np.rint(a).clip(-4096, 4096)) & (b == np.rint(b).clip(-4096, 4096))).all(-1)
    )


def cosine(a: Array, b: Array) -> Array:
    """For listed pairs only."""
    aa, bb, ab = _dot(a, a), _dot(b, b), _dot(a, b)
    outside = ~((np.minimum(aa, bb) > 2.0**-400) & (np.maximum(aa, bb) < 2.0**400))
    if outside.any():
        u, v = (np.nan_to_num(unit_rows(rows[outside])) for rows in (a, b))
        aa[outside], bb[outside], ab[outside] = _dot(u, u), _dot(v, v), _dot(u, v)
    # Written with the ratios cos² and sin², whose two sides are exact on small integers.
    both, shared = aa.astype(np.longdouble) * bb, ab.astype(np.longdouble) ** 2
    cos = np.sqrt(np.minimum(shared / both, 1))
    result = np.where(ab > 0, (both - shared) / both / (1 + cos), 1 + cos).astype(float)
    small = np.flatnonzero(result < SMALL_COSINE)
    small = small[~(_are_small_integers(a[small], b[small]) & (both[small] < 2**53))]
    result[small] = sqeuclidean(unit_rows(a[small]), unit_rows(b[small])) / 2
    return np.where(both > 0, result, aa + bb > 0)


def hamming(a: Array, b: Array) -> Array:
    return cast(Array, (a != b).sum(-1, np.min_scalar_type(a.shape[-1])) / a.shape[-1])


def _mismatch(a: Array, b: Array, weight_of_shared: int) -> Array:
    shared = np.count_nonzero(a & b, axis=-1)
    apart = np.count_nonzero(a, axis=-1) + np.count_nonzero(b, axis=-1) - 2 * shared
    return cast(Array, apart / np.maximum(apart + weight_of_shared * shared, 1))


def haversine(a: Array, b: Array, degrees: bool, radius: float) -> Array:
    # From differences of angles, which keeps short distances accurate and ties on a grid exact.
    pi = np.arccos(a.dtype.type(-1))
    quarter, unit = (90, pi / 180) if degrees else (pi / 2, 1)
    (lat1, lon1), (lat2, lon2) = np.moveaxis(a, -1, 0), np.moveaxis(b, -1, 0)
    half = np.abs(lon1 - lon2) / 2
    half = np.abs(half - 2 * quarter * np.rint(half / (2 * quarter)))

    def sin(angle: Array) -> Any:
        return np.sin(angle * unit)

    rings = sin(quarter - np.abs(lat1)) * sin(quarter - np.abs(lat2))
    near = sin((lat1 - lat2) / 2) ** 2 + rings * sin(half) ** 2
    far = sin((lat1 + lat2) / 2) ** 2 + rings * sin(quarter - half) ** 2
    return arc(np.sqrt(np.maximum(near, 0)), np.sqrt(np.maximum(far, 0)), radius)


def arc(chord: Array, chord_to_antipode: Array, radius: float) -> Array:
    """The great-circle distance, by the formula that is well conditioned everywhere."""
    return cast(Array, 2 * np.arctan2(chord, chord_to_antipode) * radius)


ROUNDED_OFTEN = ("minkowski", "cosine", "haversine")
"""Even on small integers these round at many steps, so only their formulas here decide ties."""

NAMED_NORMS = {1: "manhattan", 2: "euclidean", math.inf: "chebyshev"}

FORMULAS: dict[str, Callable[..., Array]] = {
    "euclidean": euclidean,
    "sqeuclidean": sqeuclidean,
    "manhattan": manhattan,
    "chebyshev": chebyshev,
    "minkowski": minkowski,
    "cosine": cosine,
    "hamming": hamming,
    "jaccard": lambda a, b: _mismatch(a, b, 1),
    "dice": lambda a, b: _mismatch(a, b, 2),
    "haversine": haversine,
    "dtw": warping.dtw,
}


def operand(job: Job, rows: Array) -> Array:
    """Rows in the dtype that the job's formula computes in."""
    as_they_are = job.metric.domain in (Domain.LABELS, Domain.SETS) or job.wide
    return forms.dense(rows, rows.dtype if as_they_are else float)


def _extended(formula: Callable[..., Array], a: Array, b: Array, **params: Any) -> Array:
    """Small integers go through long doubles, whose roundings vanish in the last one to float64."""
    result = formula(a, b, **params)
    whole = _are_small_integers(a, b)
    if whole.any():
        result[whole] = formula(*(rows[whole].astype(np.longdouble) for rows in (a, b)), **params)
    return result


def listed(job: Job, i: Array, j: Array, deciding: bool = False) -> Array:
    """The distances between rows x[i] and y[j], in float64."""
    job.require_finite()
    formula = FORMULAS[job.metric.name]
    if job.metric.domain is Domain.SERIES:
        return formula(job.x, job.y, i, j, **job.params)
    if deciding and formula in (minkowski, haversine) and not job.wide:
        formula = functools.partial(_extended, formula)
    result = np.empty(len(i))
    step = max(1, CACHE_ELEMENTS // job.terms)
    for start in range(0, len(i), step):
        part = slice(start, start + step)
        a, b = (operand(job, rows[at[part]]) for rows, at in ((job.x, i), (job.y, j)))
        result[part] = formula(a, b, **job.params)
    return result
