"""The Jensen-Shannon distance."""

import functools
from typing import cast

import numpy as np

from pairspec.arrays import Array
from pairspec.metrics import overlaps
from pairspec.metrics.arithmetic import dot, in_long_doubles
from pairspec.metrics.record import OnSparseRows, Record
from pairspec.rows.abundances import DISTRIBUTIONS
from pairspec_reference.catalogue import METRICS

_METRIC = METRICS["jensenshannon"]


@functools.lru_cache(maxsize=64)
def ceiling(base: float | None) -> float:
    """The distance of disjoint rows. Any other is this times the root of the divergence in bits."""
    return _METRIC.range({"base": base})[1]


def shares(rows: Array) -> Array:
    """Each row over its sum. Rows in proportion come out equal."""
    rows = rows / rows.max(-1, keepdims=True)
    return cast(Array, rows / rows.sum(-1, keepdims=True))


def jensenshannon(a: Array, b: Array, base: float | None) -> Array:
    """From 1 ± |p − q| / (p + q). Those add up to 2 exactly, so near shares keep their digits."""
    p, q = shares(a), shares(b)
    sums = p + q
    more = 1 + np.fmin(np.abs(p - q) / sums, 1)  # At 0/0 any will do.
    less = np.maximum(2 - more, 2.0**-1000)
    divergence = np.maximum(dot(sums, more * np.log(more) + less * np.log(less)) / 4, 0)
    if base is not None:
        divergence /= np.log(divergence.dtype.type(base))
    return np.sqrt(divergence).astype(float).clip(max=ceiling(base))


RECORDS = (
    Record(
        _METRIC,
        DISTRIBUTIONS,
        jensenshannon,
        on_sparse_rows=OnSparseRows(
            lambda params, weight: (overlaps.JENSEN_SHANNON, ceiling(params["base"]))
        ),
        tie_formula=in_long_doubles(jensenshannon),
    ),
)
