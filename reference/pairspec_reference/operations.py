"""The operations on rows, each defined by the exact distance and rounded once to float64."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pairspec_reference.catalogue import find_metric
from pairspec_reference.declaration import Metric
from pairspec_reference.exact import Exact, rounded
from pairspec_reference.formats import Floats
from pairspec_reference.parameters import Params, column_values


def each_pair(
    function: Callable[..., Exact], x: Any, y: Any, metric: Metric, params: Params
) -> list[list[Exact]]:
    """A function with the arguments of the metric's definition, on every row of x and of y."""
    space, params = metric.space, metric.read_params(params)
    rows = [space.as_row(row) for row in (*x, *y)]
    widths = set(map(space.width, rows))
    if len(widths) > 1:
        raise ValueError(f"rows differ in their columns or channels: {sorted(widths)}")
    for width in widths:
        metric.require_width(params, width)
    rows, params = metric.without_ignored_columns(rows, params)
    values = [space.exact_values(row, params) for row in rows]
    params |= {name: array.tolist() for name, array in column_values(params).items()}
    return [[function(u, v, **params) for v in values[len(x) :]] for u in values[: len(x)]]


def exact_matrix(x: Any, y: Any, metric: Metric, params: Params) -> list[list[Exact]]:
    """Every row of x against every row of y, before rounding."""
    return each_pair(metric.definition, x, y, metric, params)


def with_estimates(x: Any, metric: Metric, params: Params) -> Params:
    """The parameters, with those that were left out estimated from the rows of x."""
    estimates = {p.name: p.estimate for p in metric.to_be_estimated(params) if p.estimate}
    if not estimates:
        return params
    rows, counted = (
        [metric.space.as_row(row) for row in x],
        metric.counted_columns(metric.read_params(params, may_estimate=True)),
    )
    if counted is not None:  # The others may hold anything.
        rows = [np.where(np.isin(np.arange(len(row)), counted), row, 0) for row in rows]
    columns = list(zip(*(metric.space.exact_values(row, params) for row in rows), strict=True))
    return {**params, **{name: e.definition(columns) for name, e in estimates.items()}}


def matrix(x: Any, y: Any = None, metric: str = "euclidean", **params: Any) -> Floats:
    """The distance from every row of x to every row of y (of x, if y is None)."""
    found = find_metric(metric)
    if y is None:
        y, params = x, dict(with_estimates(x, found, params))
    exact = exact_matrix(x, y, found, params)
    return np.array([[rounded(q) for q in row] for row in exact]).reshape(len(x), len(y))


def distance(u: Any, v: Any, metric: str = "euclidean", **params: Any) -> float:
    """The distance between two rows."""
    return float(matrix([u], [v], metric, **params)[0, 0])


def pdist(x: Any, metric: str = "euclidean", **params: Any) -> Floats:
    """The entries above the diagonal of x against itself, row by row."""
    return matrix(x, None, metric, **params)[np.triu_indices(len(x), 1)]


def paired(x: Any, y: Any, metric: str = "euclidean", **params: Any) -> Floats:
    """Row i of x against row i of y."""
    return np.array([distance(u, v, metric, **params) for u, v in zip(x, y, strict=True)])


def nearest(
    x: Any, y: Any = None, k: int = 1, metric: str = "euclidean", **params: Any
) -> tuple[Floats, NDArray[np.intp]]:
    """Distances and indices of the k nearest rows of y: nearest first, ties by index.

    If y is None, the rows are those of x, and a row is not its own neighbour.
    """
    full = matrix(x, y, metric, **params)
    if not 1 <= k <= full.shape[1] - (y is None):
        raise ValueError(f"k={k} is not between 1 and the number of rows available")
    ranked = [
        sorted((value, j) for j, value in enumerate(row) if y is not None or i != j)
        for i, row in enumerate(full)
    ]
    indices = np.array([[j for _, j in row[:k]] for row in ranked], np.intp).reshape(len(x), k)
    return np.take_along_axis(full, indices, axis=1), indices


def within(
    x: Any, y: Any, threshold: float, metric: str = "euclidean", **params: Any
) -> dict[tuple[int, int], float]:
    """Every pair (i, j) at a distance of at most the threshold, with that distance."""
    full = matrix(x, y, metric, **params)
    return {(i, j): float(value) for (i, j), value in np.ndenumerate(full) if value <= threshold}
