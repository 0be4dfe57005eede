"""The metrics that count: Hamming on labels, and those on sets."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np

from pairspec.arrays import Array
from pairspec.metrics import overlaps, ties
from pairspec.metrics.arithmetic import Weights, are_moderate, dot, normalised
from pairspec.metrics.record import OnSparseRows, Record
from pairspec.metrics.unbounded import Unbounded
from pairspec.rows import bits
from pairspec.rows.forms import SETS
from pairspec.rows.labels import LABELS
from pairspec.rows.prepared import Rows
from pairspec.rows.sparse import SparseRows
from pairspec_reference.catalogue import METRICS
from pairspec_reference.parameters import Params


def hamming(a: Array, b: Array, w: Weights = None) -> Array:
    if w is None:
        return cast(Array, (a != b).sum(-1, np.min_scalar_type(a.shape[-1])) / a.shape[-1])
    w = normalised(w)
    return cast(Array, np.minimum(dot(a != b, w) / w.sum(-1), 1))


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


def _next_share(kth: Array, rows: slice, x: Rows, y: Rows, params: Params) -> Array:
    return kth - 0.5 / x.most_terms(y) if params["w"] is None else kth


def _largest_set(rows: Rows) -> int:
    if isinstance(rows, SparseRows):
        return rows.most_members()
    return rows.derived("largest set", lambda: int(bits.sizes(rows).max()))


def _record_on_sets(name: str, ratio: Ratio) -> Record:
    def of_counts(*counts: Any) -> tuple[Any, Any]:
        return ratio(Counts(*counts))

    def next_nearer(kth: Array, rows: slice, x: Rows, y: Rows, params: Params) -> Array:
        if params["w"] is not None:
            return kth
        ours, theirs = _largest_set(x), _largest_set(y)
        return ties.of_ratio(of_counts(ours, ours, theirs, x.most_terms(y))[1] + 1.0, kth)

    plain, weighted = (overlaps.on_sets(name, of_counts, weighted) for weighted in (False, True))
    on_sparse_rows = OnSparseRows(
        lambda params, weight: (plain if params["w"] is None else weighted, weight),
        counts_shared_zeros=of_counts(1, 1, 1, 0) != of_counts(1, 1, 1, 1),
    )
    formula = functools.partial(_on_sets, ratio)
    return Record(
        METRICS[name], SETS, formula, on_sparse_rows=on_sparse_rows, next_nearer=next_nearer
    )


HAMMING = Record(
    METRICS["hamming"],
    LABELS,
    hamming,
    on_sparse_rows=OnSparseRows.by(overlaps.HAMMING, counts_shared_zeros=True),
    next_nearer=_next_share,
)
ON_SETS = {name: _record_on_sets(name, ratio) for name, ratio in RATIOS.items()}
RECORDS = (HAMMING, *ON_SETS.values())
