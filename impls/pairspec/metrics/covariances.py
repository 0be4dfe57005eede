"""The Euclidean distance in units of the data's spread: standardised, and Mahalanobis's."""

from typing import cast

import numpy as np

from pairspec.arrays import Array
from pairspec.metrics import estimates
from pairspec.metrics.arithmetic import are_moderate, dot
from pairspec.metrics.norms import EUCLIDEAN
from pairspec.metrics.record import OnSparseRows, Record
from pairspec.metrics.unbounded import Unbounded, is_well_inside, repaired
from pairspec.rows.forms import EXACT_NUMBERS
from pairspec.rows.numbers import narrow
from pairspec.rows.prepared import Rows
from pairspec_reference.catalogue import METRICS
from pairspec_reference.parameters import Params


def seuclidean(a: Array, b: Array, V: Array) -> Array:
    differences = Unbounded.difference(a, b)
    return (differences * differences / Unbounded.of(V)).sum().sqrt().rounded()


def _weighted_euclidean(params: Params) -> tuple[Record, Params] | None:
    """Unless a reciprocal would leave the range."""
    return (EUCLIDEAN, {"w": 1 / params["V"]}) if are_moderate(params["V"], 1021) else None


def mahalanobis(a: Array, b: Array, VI: Array) -> Array:
    def at_any_scale(a: Array, b: Array) -> Unbounded:
        z, doubled = Unbounded.difference(a, b), Unbounded.difference(VI, -VI.T)
        total = Unbounded.of(np.zeros(len(a)))
        for i in range(len(VI)):
            total += z[:, i] * (z * doubled[i]).sum()
        return (total * 0.5).sqrt()

    z = np.ascontiguousarray(narrow(a - b))
    if z.ndim == 2:  # Listed pairs decide ties, and BLAS may round a row by where it stands.
        total = dot(np.einsum("pk,lk->pl", z, np.add(VI, VI.T, order="C")), z) / 2
    else:
        total = dot((z.reshape(-1, len(VI)) @ (VI + VI.T)).reshape(z.shape), z) / 2
    return repaired(np.sqrt(np.abs(total)), is_well_inside(total), at_any_scale, a, b)


def _largest_sizes(x: Rows, y: Rows, params: Params) -> Array:
    """A weighted Euclidean norm, since 2 |δᵢ δⱼ| ≤ δᵢ² sᵢ / sⱼ + δⱼ² sⱼ / sᵢ for any units s."""
    sizes = np.abs(params["VI"])
    units = np.sqrt(np.where(sizes.diagonal() > 0, sizes.diagonal(), 1))
    weights = np.maximum(sizes, sizes.T) @ (1 / units) * units + 2.0**-1000
    if not np.isfinite(weights).all():
        return np.full(len(x), np.inf)

    def from_the_middle_row(rows: Rows) -> Array:
        middle = np.full(len(rows), len(y) // 2)
        return EUCLIDEAN.listed(rows, y, np.arange(len(rows)), middle, {"w": weights})

    reach = y.derived("largest size", lambda: from_the_middle_row(y).max())
    return cast(Array, from_the_middle_row(x) + reach)


RECORDS = (
    Record(
        METRICS["seuclidean"],
        EXACT_NUMBERS,
        seuclidean,
        simpler=_weighted_euclidean,
        estimate=estimates.variances,
        on_sparse_rows=OnSparseRows(),
    ),
    Record(
        METRICS["mahalanobis"],
        EXACT_NUMBERS,
        mahalanobis,
        estimate=estimates.inverse_covariance,
        largest_sizes=_largest_sizes,
    ),
)
