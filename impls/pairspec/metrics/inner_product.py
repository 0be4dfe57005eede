"""The inner product, negated."""

from typing import cast

import numpy as np

from pairspec.arrays import Array
from pairspec.metrics import overlaps, ties
from pairspec.metrics.arithmetic import dot, in_units_of_the_largest, times_power_of_two, where_rows
from pairspec.metrics.record import OnSparseRows, Record
from pairspec.rows.forms import FLOATS
from pairspec.rows.prepared import Rows
from pairspec_reference.catalogue import METRICS
from pairspec_reference.parameters import Params


def negative_inner_product(a: Array, b: Array) -> Array:
    total = dot(a, b)
    outside = ~((np.abs(total) > 2.0**-900) & np.isfinite(total))
    if outside.any():  # A product may have overflowed, or several underflowed.
        (left, left_exponents), (right, right_exponents) = map(np.frexp, where_rows(outside, a, b))
        exponents, largest = in_units_of_the_largest(left * right, left_exponents + right_exponents)
        terms = times_power_of_two(left * right, exponents + 500)
        total[outside] = times_power_of_two(terms.sum(-1), largest - 500)
    return cast(Array, 0.0 - total)  # Unlike `-total`, this never gives −0.0.


def _norms(rows: Rows) -> Array:
    """At least each row's length, even if its squares underflow."""
    return np.sqrt(ties.squared_lengths(rows) + rows.most_members() * 2.0**-1022)


def _largest_sizes(x: Rows, y: Rows, params: Params) -> Array:
    """Σ |xᵢ yᵢ| is at most ‖x‖ ‖y‖."""
    return cast(Array, _norms(x) * y.derived("largest norm", lambda: _norms(y).max()))


NEGATIVE_INNER_PRODUCT = Record(
    METRICS["negative_inner_product"],
    FLOATS,
    negative_inner_product,
    on_sparse_rows=OnSparseRows.by(overlaps.PRODUCTS),
    next_nearer=ties.of_inner_product,
    largest_sizes=_largest_sizes,
)
RECORDS = (NEGATIVE_INNER_PRODUCT,)
