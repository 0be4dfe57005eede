"""Pieces that several formulas share."""

from typing import Any, cast

import numpy as np

from pairspec.arrays import Array
from pairspec.metrics.record import Formula
from pairspec.rows.numbers import is_wide, narrow
from pairspec_reference.formats import EXACT_INTEGERS

Weights = Array | None
"""None stands for 1 on every column. They are positive, since columns of weight 0 are gone by now.

Only pairs of sparse rows have a row of weights each, with 0 on any column that is mere padding.
"""

_RUN = 4096
"""So many columns einsum always sums in one go."""


def dot(a: Array, b: Array, w: Weights = None) -> Array:
    """Σ w a b, along the last axis."""
    return _in_runs("...k,...k->...", a if w is None else a * w, b)


def row_sums(terms: Array) -> Array:
    """As `sum(-1)`, which is far slower on short rows."""
    return _in_runs("...k->...", terms)


def _in_runs(subscripts: str, *operands: Array) -> Array:
    """Einsum splits a long row in one way if it is alone, and in another if not. Copies would then
    get different distances."""
    if operands[0].shape[-1] <= _RUN:
        return cast(Array, np.einsum(subscripts, *operands))
    total = np.einsum(subscripts, *(rows[..., :_RUN] for rows in operands))
    for at in range(_RUN, operands[0].shape[-1], _RUN):
        total = total + np.einsum(subscripts, *(rows[..., at : at + _RUN] for rows in operands))
    return cast(Array, total)


def gaps(a: Array, b: Array) -> Array:
    """|a − b|, rounded once."""
    differences = narrow(a - b)
    return np.abs(differences, out=differences)


def where_rows(chosen: Array, a: Array, b: Array) -> tuple[Array, Array]:
    """The rows of the chosen entries of a formula's result, as listed pairs."""
    a, b = np.broadcast_arrays(a, b)
    return a[chosen], b[chosen]


def of_pairs(chosen: Any, values: Any) -> Any:
    """A parameter for some of the pairs. It changes only if each pair has its own."""
    return values[chosen] if np.ndim(values) == 2 else values


def are_moderate(w: Weights, exponent: int = 200) -> bool:
    """Whether the weights lie within so many powers of two of 1."""
    if w is None:
        return True
    lightest = w.min(initial=1, where=w > 0) if w.ndim == 2 else w.min()
    return bool(2.0**-exponent <= lightest and w.max() <= 2.0**exponent)


def normalised(w: Array) -> Array:
    """The weights times the power of two that brings the largest to between 1 and 2."""
    with np.errstate(under="ignore"):
        return cast(Array, np.ldexp(w, 1 - np.frexp(w.max(-1, keepdims=True))[1]))


def in_units_of_the_largest(mantissas: Array, exponents: Array) -> tuple[Array, Array]:
    """For rows of mantissa · 2^exponent: each exponent less its row's largest, and that largest.

    Held apart like this, values can be multiplied and scaled with no overflow or underflow.
    """
    exponents = np.where(mantissas != 0, exponents, exponents.min())
    largest = exponents.max(-1, keepdims=True)
    return exponents - largest, largest[..., 0]


def times_power_of_two(values: Array, exponents: Any) -> Array:
    """For whole exponents of any size."""
    return cast(Array, np.ldexp(values, np.clip(exponents, -5000, 5000).astype(np.intc)))


def are_integers(a: Array, b: Array) -> Array:
    """For each pair, whether all its values are missing, or integers that float64 counts up to."""

    def has_others(rows: Array) -> Any:
        rows = narrow(rows)
        return np.abs(rows - np.rint(rows).clip(1 - EXACT_INTEGERS, EXACT_INTEGERS - 1)) > 0

    return cast(Array, ~(has_others(a) | has_others(b)).any(-1))


def in_long_doubles(formula: Formula) -> Formula:
    """The formula, with integers in long doubles, whose roundings vanish in the last one."""

    def extended(a: Array, b: Array, **params: Any) -> Array:
        result = formula(a, b, **params)
        if not is_wide(a) and (whole := are_integers(a, b)).any():
            long_a, long_b = a[whole].astype(np.longdouble), b[whole].astype(np.longdouble)
            theirs = {name: of_pairs(whole, value) for name, value in params.items()}
            result[whole] = formula(long_a, long_b, **theirs)
        return result

    return extended
