"""The metrics that count: Hamming on labels, and those on sets."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np

from pairspec.arrays import Array
from pairspec.metrics.arithmetic import Weights, are_moderate, dot, normalised
from pairspec.metrics.record import Record
from pairspec.metrics.unbounded import Unbounded
from pairspec.rows.forms import SETS
from pairspec.rows.labels import LABELS
from pairspec_reference.catalogue import METRICS


def hamming(a: Array, b: Array, w: Weights = None) -> Array:
    if w is None:
        return cast(Array, (a != b).sum(-1, np.min_scalar_type(a.shape[-1])) / a.shape[-1])
    w = normalised(w)
    return cast(Array, np.minimum(dot(a != b, w) / w.sum(), 1))


class Counts(NamedTuple):
    """The columns that are members of both sets, of one only, and of neither; or their weight.

    They are arrays or vectors of any kind that can be added and multiplied.
    """

    both: Any
    only_x: Any
    only_y: Any
    neither: Any

    @property
    def apart(self) -> Any:
        return self.only_x + self.only_y


Ratio = Callable[[Counts], tuple[Any, Any]]
"""A distance between sets, as its numerator and its denominator. 0/0 is 0."""

RATIOS: dict[str, Ratio] = {
    "jaccard": lambda c: (c.apart, c.apart + c.both),
    "dice": lambda c: (c.apart, c.apart + c.both * 2),
    "rogerstanimoto": lambda c: (c.apart * 2, c.apart * 2 + c.both + c.neither),
    "russellrao": lambda c: (c.apart + c.neither, c.apart + c.neither + c.both),
    "sokalsneath": lambda c: (c.apart * 2, c.apart * 2 + c.both),
    "yule": lambda c: (c.only_x * c.only_y * 2, c.only_x * c.only_y + c.both * c.neither),
}


def _on_sets(ratio: Ratio, a: Array, b: Array, w: Weights = None) -> Array:
    if w is None:
        both = (a & b).sum(-1, np.min_scalar_type(a.shape[-1])).astype(float)
        only_x, only_y = a.sum(-1) - both, b.sum(-1) - both
        counts = Counts(both, only_x, only_y, a.shape[-1] - both - only_x - only_y)
    else:  # Each is a sum of its own, since a difference would lose the light columns.
        kinds = a & b, a & ~b, ~a & b, ~a & ~b
        if not are_moderate(w):
            above, below = ratio(Counts(*(Unbounded.of(kind * w).sum() for kind in kinds)))
            return cast(Array, (above / below).rounded())
        counts = Counts(*(dot(kind, w) for kind in kinds))
    above, below = ratio(counts)
    return cast(Array, np.fmax(above / below, 0))


RECORDS = (
    Record(METRICS["hamming"], LABELS, hamming),
    *(Record(METRICS[name], SETS, functools.partial(_on_sets, r)) for name, r in RATIOS.items()),
)
