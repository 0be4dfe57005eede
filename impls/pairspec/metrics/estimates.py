"""The parameters that one set of rows can supply: variances, an inverse covariance, ranges."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from pairspec import blas
from pairspec.arrays import Array
from pairspec.rows import missing, mixed, numbers
from pairspec.rows.inputs import Input
from pairspec.rows.table import Table

_VALUES_A_PART = 2**19


def _refuse(table: Table, bad: Array, complaint: str, parameter: str) -> None:
    """Raise for the first bad column, if there is one."""
    if bad.any():
        raise ValueError(
            f"{table.argument}, {table.title_of(int(bad.argmax()))} {complaint}, so {parameter} "
            f"cannot be estimated; drop the column, or pass {parameter}"
        )


def _parts(rows: Input) -> Iterator[Table]:
    """In the columns that count, and dense. Objects are taken whole, to tell a column's kind."""
    step = len(rows)
    if rows.table.dense_dtype.kind in "biuf":
        step = max(1, _VALUES_A_PART // rows.width)
    for first in range(0, len(rows), step):
        yield rows.counted(rows.part(slice(first, min(first + step, len(rows)))).table.dense())


def _in_float64(values: Array, is_wide: bool) -> Array:
    if is_wide or numbers.is_wide(values):
        return numbers.widen(values)
    return numbers.contiguous(values, float)


def _less_the_first_row(rows: Input) -> Iterator[Array]:
    """That is exact in a column that lies far from 0."""
    first = None
    for table in _parts(rows):
        values = numbers.real_numbers(table)
        table.require_finite(values)
        values = _in_float64(values, rows.is_wide)
        first = values[0] if first is None else first
        yield numbers.narrow(values - first)


def _moments(rows: Input, parameter: str) -> tuple[Array, Array]:
    """The means of `_less_the_first_row`, and the variances."""
    table, sums, varies = next(_parts(rows)), np.zeros(rows.width), np.zeros(rows.width, bool)
    for values in _less_the_first_row(rows):
        sums += values.sum(0)
        varies |= values.any(0)
    if len(rows) < 2:
        raise ValueError(f"{parameter} cannot be estimated from 1 sample; pass {parameter}")
    _refuse(table, ~varies, "is constant", parameter)
    means, squares = sums / len(rows), np.zeros(rows.width)
    for values in _less_the_first_row(rows):
        values -= means
        squares += np.einsum("ik,ik->k", values, values)
    variances = squares / (len(rows) - 1)
    in_range = (variances > 2.0**-960) & (variances < 2.0**960)
    _refuse(table, ~in_range, "has a variance too large or too small for float64", parameter)
    return means, variances


def variances(rows: Input) -> Array:
    return _moments(rows, "V")[1]


def inverse_covariance(rows: Input) -> Array:
    """By way of the correlations, so that the columns' units do not matter."""
    (means, variances), table = _moments(rows, "VI"), next(_parts(rows))
    n, k, spreads = len(rows), rows.width, np.sqrt(variances)
    if n <= k:
        raise ValueError(
            f"the covariance of {table.argument} is singular: {k} columns need at least {k + 1} "
            f"rows, and there are {n}. Drop columns, or pass VI"
        )
    products = np.zeros((k, k))
    for part in _less_the_first_row(rows):
        deviations = (part - means) / spreads
        with blas.on_one_thread(len(part) * k * k):
            products += deviations.T @ deviations
    with blas.on_one_thread(k**3):
        values, vectors = np.linalg.eigh(products / (n - 1))
    # A column that was computed from others differs from them by its own rounding alone.
    noise = 4 * k * 2.0**-52 * values[-1]
    if table.values.dtype.kind == "f":
        largest = np.max([np.abs(part.values).max(0) for part in _parts(rows)], 0)
        ulps = np.spacing(largest) / spreads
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


def ranges(rows: Input) -> Array:
    """0 for a category, and for a column with no value."""
    lows: list[Array] = []
    highs: list[Array] = []
    for part in _parts(rows):
        table = missing.filled(part)
        is_category = mixed.which_hold_categories(table)
        values = _in_float64(mixed.numbers_only(table, is_category), rows.is_wide)
        # The wide form sorts as its numbers do.
        lows = [np.fmin.reduce([*lows, np.fmin.reduce(values)])]
        highs = [np.fmax.reduce([*highs, np.fmax.reduce(values)])]
    spans = numbers.narrow(highs[0] - lows[0])
    spans[is_category | np.isnan(spans)] = 0
    _refuse(table, np.isinf(spans), "spans more than float64 holds", "ranges")
    return spans
