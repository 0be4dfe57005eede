"""What the library knows about a metric, beyond its declaration in the reference."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pairspec.arrays import Array
from pairspec.rows.forms import Form
from pairspec.rows.prepared import Rows
from pairspec.rows.table import Table
from pairspec_reference.declaration import Metric
from pairspec_reference.parameters import Params

Formula = Callable[..., Array]
"""Takes rows a and b, then the metric's parameters by name. The rows broadcast against each other:
listed pairs, both (pairs, columns), or a block, (n, 1, columns) and (1, m, columns)."""

CACHE_ELEMENTS = 2**16
"""How many elements a temporary may have and still stay in a core's cache."""


@dataclass(frozen=True)
class Embedding:
    """Points whose p-norm distances rank pairs as a metric does, so that a k-d tree can prune."""

    p: float
    points: Callable[[Rows], Array]
    radius: Callable[[float], float] = lambda distance: distance
    """From a distance of the metric to that of the points."""
    error: float = 0.0
    """How far rounding the points may move their distance, as a share of the largest coordinate."""


@dataclass(frozen=True, eq=False)
class Record:
    metric: Metric
    form: Form
    formula: Formula
    """Direct NumPy code that is right over the whole range of float64.

    It is the numpy backend, and what the engine repairs any backend's doubtful entries with.
    """
    simpler: Callable[[Params], "tuple[Record, Params] | None"] = lambda params: None
    """Another record and parameters that give the same values faster, where there are any."""

    estimate: Callable[[Table], Array] | None = None
    """For a parameter that may be left out: its value for one set of rows, which is not empty."""

    # How to rank by it.
    square: "Record | None" = None
    """The metric that is this one's square. Scoring by that saves a root."""
    tie_formula: Formula | None = None
    """One that gives equal distances of small integers equal values, if kernels would not."""
    embedding: Callable[[Params], Embedding | None] = lambda params: None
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
