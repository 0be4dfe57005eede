"""The metrics that take missing values. A difference is NaN in a column that is not shared."""

import math
from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np

from pairspec.arrays import Array
from pairspec.metrics import angles, estimates
from pairspec.metrics.arithmetic import Weights, dot, gaps, where_rows
from pairspec.metrics.record import OnSparseRows, Record
from pairspec.metrics.scaling import with_rescaling
from pairspec.metrics.unbounded import Unbounded, is_well_inside, repaired
from pairspec.rows.missing import WITH_GAPS
from pairspec.rows.mixed import MIXED
from pairspec_reference.catalogue import METRICS
from pairspec_reference.spaces.gaps import fewest_to_correlate


def _count(shared: Array) -> Array:
    return shared.sum(-1, np.min_scalar_type(shared.shape[-1]))


def nan_euclidean(a: Array, b: Array, w: Weights = None) -> Array:
    """`w` is for sparse rows: how many columns each stands for, which is 1 but for zeros."""
    sizes = gaps(a, b)
    counts = _count(sizes == sizes) if w is None else dot(sizes == sizes, w)
    columns = sizes.shape[-1] if w is None else w[0].sum()
    np.fmax(sizes, 0, out=sizes)

    def at_scale(where: Any, scale: float) -> Array:
        scaled = sizes if scale == 1 else sizes[where] * scale
        return cast(Array, np.sqrt(dot(scaled, scaled) * columns / np.maximum(counts[where], 1)))

    return np.where(counts > 0, with_rescaling(at_scale), np.inf)


def nan_correlation(a: Array, b: Array, min_shared: int | None, w: Weights = None) -> Array:
    """`w` is as for `nan_euclidean`."""
    shared = (a == a) & (b == b)
    if w is not None:
        enough = dot(shared, w) >= fewest_to_correlate(int(w[0].sum()), min_shared)
        values = angles.correlation(np.where(shared, a, 0), np.where(shared, b, 0), w * shared)
        return np.where(enough, values, np.inf)
    enough = np.count_nonzero(shared, axis=-1) >= fewest_to_correlate(a.shape[-1], min_shared)
    result = np.full(enough.shape, np.inf)
    if enough.any():
        centred = (angles.centred_where(shared[enough], rows) for rows in where_rows(enough, a, b))
        result[enough] = angles.cosine(*centred)
    return result


def less_their_means(rows: Array) -> Array:
    """The mean of a whole row is mostly near that of the columns which it shares with another."""
    present = rows == rows
    means = (rows.sum(1, float, where=present) / present.sum(1)).astype(rows.dtype)
    # A mean that overflowed must not make its row look missing.
    return rows - np.where(np.isfinite(means), means, 0)[:, None]


def factors_of_moments(a: Any, b: Any, in_x: Any, in_y: Any) -> list[tuple[Any, Any]]:
    """Their summed products are the shared columns' number, Σ a, Σ b, Σ a², Σ b² and Σ a b.

    The arguments are arrays or vectors, all 0 where a value is missing, and the last two else 1.
    """
    return [(in_x, in_y), (a, in_y), (in_x, b), (a * a, in_y), (in_x, b * b), (a, b)]


def from_moments(
    moments: Sequence[Any], root: Callable[[Any], Any], clear_of_underflow: Any, least: float
) -> tuple[Any, Any]:
    """One minus the correlation, and whether it is sound: from `least` up, if little cancelled."""
    count, a, b, aa, bb, ab = moments
    of_a, of_b = aa * count - a * a, bb * count - b * b
    value = 1 - (ab * count - a * b) / root(of_a * of_b)
    # The bound has more to spare on few columns, where the means also stray further.
    kept = count * (7 / 8) - 1
    is_sound = (value >= least) & (of_a >= aa * kept) & (of_b >= bb * kept)
    for total in aa, bb, of_a * of_b:
        is_sound &= (total >= clear_of_underflow) & (total < math.inf)
    return value, is_sound


def gower(a: Array, b: Array, ranges: Array, w: Weights = None) -> Array:
    weights = np.ones(ranges.shape) if w is None else w

    def at_any_scale(a: Array, b: Array, ranges: Array, weights: Array) -> Unbounded:
        sizes = gaps(a, b)
        terms = Unbounded.of(np.fmax(sizes, 0)) / Unbounded.of(ranges)
        terms = terms.where(~(sizes > ranges), 1)
        return (terms * weights).sum() / Unbounded.of((sizes == sizes) * weights).sum()

    sizes = gaps(a, b)
    present = dot(sizes == sizes, weights)
    # Over a range of 0, any difference becomes infinity, and none becomes NaN.
    terms = np.divide(sizes, ranges, out=sizes)
    apart = dot(np.minimum(np.fmax(terms, 0, out=terms), 1, out=terms), weights)
    trusted = is_well_inside(apart, w) & (present < np.inf)
    result = repaired(apart / present, trusted, at_any_scale, a, b, ranges, weights)
    return np.where(present > 0, np.minimum(result, 1), np.inf)


_SPARSE = OnSparseRows(counts_shared_zeros=True)
RECORDS = (
    Record(METRICS["nan_euclidean"], WITH_GAPS, nan_euclidean, on_sparse_rows=_SPARSE),
    Record(
        METRICS["nan_correlation"],
        WITH_GAPS,
        nan_correlation,
        on_sparse_rows=_SPARSE,
        tie_formula=nan_correlation,
    ),
    Record(METRICS["gower"], MIXED, gower, estimate=estimates.ranges, on_sparse_rows=_SPARSE),
)
