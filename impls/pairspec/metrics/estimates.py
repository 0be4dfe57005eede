"""The parameters that one set of rows can supply: variances, an inverse covariance, ranges."""

from typing import cast

import numpy as np

from pairspec import blas
from pairspec.arrays import Array
from pairspec.rows import missing, mixed, numbers
from pairspec.rows.table import Table


def _refuse(table: Table, bad: Array, complaint: str, parameter: str) -> None:
    """Raise for the first bad column, if there is one."""
    if bad.any():
        raise ValueError(
            f"{table.argument}, {table.title_of(int(bad.argmax()))} {complaint}, so {parameter} "
            f"cannot be estimated; drop the column, or pass {parameter}"
        )


def _deviations(table: Table, parameter: str) -> tuple[Array, Array]:
    """Each value less the mean of its column, and the variances."""
    values = numbers.real_numbers(table)
    table.require_finite(values)
    if len(values) < 2:
        raise ValueError(f"{parameter} cannot be estimated from 1 sample; pass {parameter}")
    # Taking off a row first is exact in a column that lies far from 0.
    values = numbers.contiguous(values, complex if numbers.is_wide(values) else float)
    deviations = numbers.narrow(values - values[0])
    _refuse(table, np.count_nonzero(deviations, axis=0) == 0, "is constant", parameter)
    deviations -= deviations.mean(0)
    variances = np.einsum("ik,ik->k", deviations, deviations) / (len(values) - 1)
    in_range = (variances > 2.0**-960) & (variances < 2.0**960)
    _refuse(table, ~in_range, "has a variance too large or too small for float64", parameter)
    return deviations, variances


def variances(table: Table) -> Array:
    return _deviations(table, "V")[1]


def inverse_covariance(table: Table) -> Array:
    """By way of the correlations, so that the columns' units do not matter."""
    deviations, variances = _deviations(table, "VI")
    (n, k), spreads = deviations.shape, np.sqrt(variances)
    if n <= k:
        raise ValueError(
            f"the covariance of {table.argument} is singular: {k} columns need at least {k + 1} "
            f"rows, and there are {n}. Drop columns, or pass VI"
        )
    deviations /= spreads
    with blas.on_one_thread(n * k * k):
        values, vectors = np.linalg.eigh(deviations.T @ deviations / (n - 1))
    # A column that was computed from others differs from them by its own rounding alone.
    noise = 4 * k * 2.0**-52 * values[-1]
    if table.values.dtype.kind == "f":
        ulps = np.spacing(np.abs(table.values).max(0)) / spreads
        noise += np.square(vectors[:, 0] * ulps).sum() / 4
    if values[0] <= noise:
        parts = np.abs(vectors[:, 0])
        involved = ", ".join(map(table.title_of, np.flatnonzero(parts > parts.max() / 100)[:8]))
        raise ValueError(
            f"the covariance of {table.argument} is singular: one of {involved} follows from the "
            "others. Drop it, or pass VI"
        )
    root = vectors / np.sqrt(values) / spreads[:, None]
    with blas.on_one_thread(k**3):
        return cast(Array, root @ root.T)


def ranges(table: Table) -> Array:
    """0 for a category, and for a column with no value."""
    table = missing.filled(table)
    is_category = np.array([mixed.holds_categories(table, k) for k in range(table.values.shape[1])])
    values = mixed.numbers_only(table, is_category)
    values = numbers.contiguous(values, complex if numbers.is_wide(values) else float)
    # The wide form sorts as its numbers do.
    spans = numbers.narrow(np.fmax.reduce(values) - np.fmin.reduce(values))
    spans[is_category | np.isnan(spans)] = 0
    _refuse(table, np.isinf(spans), "spans more than float64 holds", "ranges")
    return spans
