"""What the library knows about a metric, beyond its declaration in the reference."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pairspec.arrays import CACHE_ELEMENTS, Array
from pairspec.metrics.overlaps import Overlap
from pairspec.rows.forms import Form
from pairspec.rows.inputs import Input
from pairspec.rows.prepared import Rows
from pairspec_reference.declaration import Metric
from pairspec_reference.parameters import Params

Formula = Callable[..., Array]
"""Takes rows a and b, then the metric's parameters by name. The rows broadcast against each other:
listed pairs, both (pairs, columns), or a block, (n, 1, columns) and (1, m, columns)."""

NextNearer = Callable[[Array, slice, Rows, Rows, Params], Array]
"""See `ties.py`. It takes the k-th distances, their rows, x, y and the parameters."""


@dataclass(frozen=True)
class Embedding:
    """Points whose p-norm distances rank pairs as a metric does, so that a k-d tree can prune."""

    p: float
    points: Callable[[Rows], Array]
    radius: Callable[[float], float] = lambda distance: distance
    """From a distance of the metric to that of the points."""
    error: float = 0.0
    """How far rounding the points may move their distance, as a share of the largest coordinate."""
    extra_cost: float = 0.0
    """Roughly the nanoseconds by which the metric takes longer than the Euclidean distance."""


@dataclass(frozen=True)
class OnSparseRows:
    """How a metric is computed from the stored entries alone.

    Its formula gets each pair on columns of the pair's own, and any parameter of the columns with
    one row for each pair.
    """

    overlap: Callable[[Params, float], tuple[Overlap, float] | None] = lambda params, weight: None
    """A quicker way, and its constant, given the parameters and the weight of all columns."""
    counts_shared_zeros: bool = False
    """If so, they reach the formula as a single column with all their weight, in `w`."""

    @classmethod
    def by(cls, overlap: Overlap, counts_shared_zeros: bool = False) -> OnSparseRows:
        return cls(lambda params, weight: (overlap, weight), counts_shared_zeros)


@dataclass(frozen=True, eq=False)
class Record:
    metric: Metric
    form: Form
    formula: Formula
    """Direct NumPy code that is right over the whole range of float64.

    It is the numpy backend, and what the engine repairs any backend's doubtful entries with.
    """
    simpler: Callable[[Params], tuple[Record, Params] | None] = lambda params: None
    """Another record and parameters that give the same values faster, where there are any."""

    estimate: Callable[[Input], Array] | None = None
    """For a parameter that may be left out: its value for one set of rows, which is not empty."""

    on_sparse_rows: OnSparseRows | None = None
    """Without this, sparse rows are made dense, a few at a time."""
    on_bits: Record | None = None
    """Another record that gives the same values on booleans."""

    # How to rank by it.
    square: Record | None = None
    """The metric that is this one's square. Scoring by that saves a root."""
    tie_formula: Formula | None = None
    """One that gives equal distances of small integers equal values, if kernels would not."""
    next_nearer: NextNearer = lambda kth, rows, x, y, params: kth
    embedding: Callable[[Params], Embedding | None] = lambda params: None
    directions: Callable[[Array, Params], Array] | None = None
    """If it is half the squared distance of unit vectors: those of some rows, or NaN."""
    largest_sizes: Callable[[Rows, Rows, Params], Array] | None = None
    """If the bound has a `size`: for each row of x, at least its largest size against any of y."""

    def __post_init__(self) -> None:
        if self.metric.bound.size and not self.largest_sizes:
            raise TypeError(f"the bound of {self.metric.name} has a size; give largest_sizes")

    def listed(
        self, x: Rows, y: Rows, i: Array, j: Array, params: Params, formula: Formula | None = None
    ) -> Array:
        """The distances between rows x[i] and y[j], in float64."""
        formula, operand = formula or self.formula, self.form.operand
        result = np.empty(len(i))
        step = max(1, CACHE_ELEMENTS // x.values.shape[1])
        for start in range(0, len(i), step):
            part = slice(start, start + step)
            result[part] = formula(operand(x.values[i[part]]), operand(y.values[j[part]]), **params)
        return result

    def require_distances(self, x: Rows, y: Rows, row_by_row: bool, params: Params) -> None:
        """Raise if two valid rows that will meet have no distance."""
