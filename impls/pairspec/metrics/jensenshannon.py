"""The Jensen-Shannon distance."""

import functools
import math
from typing import cast

import numpy as np

from pairspec.arrays import Array
from pairspec.metrics.arithmetic import dot
from pairspec.metrics.record import Record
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
    """With t = |p − q| / (p + q), in which nearly equal shares keep their digits."""
    p, q = shares(a), shares(b)
    sums = p + q
    t = np.fmin(np.abs(p - q) / sums, 1)  # At 0/0 any will do.
    terms = (1 + t) * np.log1p(t) + (1 - t) * np.log1p(np.maximum(-t, 2.0**-53 - 1))
    bits = dot(sums, terms) / (4 * math.log(2))
    return cast(Array, np.sqrt(np.clip(bits, 0, 1)) * ceiling(base))


RECORDS = (Record(_METRIC, DISTRIBUTIONS, jensenshannon),)
