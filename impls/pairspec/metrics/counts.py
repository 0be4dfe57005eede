"""The metrics that count: Hamming on labels, and Jaccard and Dice on sets."""

from typing import cast

import numpy as np

from pairspec.arrays import Array
from pairspec.metrics.arithmetic import Weights, dot, normalised
from pairspec.metrics.record import Record
from pairspec.rows.forms import SETS
from pairspec.rows.labels import LABELS
from pairspec_reference.catalogue import METRICS


def hamming(a: Array, b: Array, w: Weights = None) -> Array:
    if w is None:
        return cast(Array, (a != b).sum(-1, np.min_scalar_type(a.shape[-1])) / a.shape[-1])
    w = normalised(w)
    return cast(Array, np.minimum(dot(a != b, w) / w.sum(), 1))


def _share_apart(a: Array, b: Array, weight_of_shared: int) -> Array:
    shared = np.count_nonzero(a & b, axis=-1)
    apart = np.count_nonzero(a, axis=-1) + np.count_nonzero(b, axis=-1) - 2 * shared
    return cast(Array, apart / np.maximum(apart + weight_of_shared * shared, 1))


RECORDS = (
    Record(METRICS["hamming"], LABELS, hamming),
    Record(METRICS["jaccard"], SETS, lambda a, b: _share_apart(a, b, 1)),
    Record(METRICS["dice"], SETS, lambda a, b: _share_apart(a, b, 2)),
)
