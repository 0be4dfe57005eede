"""The operations on rows, each defined by the exact distance and rounded once to float64."""

import math
from fractions import Fraction
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from pairspec_reference.catalogue import find_metric
from pairspec_reference.exact import Vector, rounded
from pairspec_reference.levels import Floats, pole
from pairspec_reference.model import Domain, Metric
from pairspec_reference.parameters import Params


def _read(row: Any, metric: Metric, params: Params) -> Vector:
    """One row as plain Python values, which hold any dtype exactly."""
    values = np.array(list(row) if isinstance(row, str) else row, dtype=object)
    series = metric.domain is Domain.SERIES
    if values.ndim not in ((1, 2) if series else (1,)) or not values.size:
        raise ValueError(f"a row of shape {values.shape} is not one of {metric.domain.value}")
    flat = values.ravel().tolist()
    if not isinstance(row, np.ndarray) or row.dtype == object:
        flat = [a.item() if isinstance(a, np.generic) else a for a in flat]
    if any(a is None or (isinstance(a, float) and not math.isfinite(a)) for a in set(flat)):
        raise ValueError("distances are defined for finite values only")
    if metric.domain is not Domain.LABELS and any(isinstance(a, str) for a in set(flat)):
        raise TypeError(f"{metric.name} is defined for numbers only")
    if metric.domain is Domain.PLACES:
        limit = pole(np.asarray(row).dtype, params["degrees"])
        if len(flat) != 2 or abs(flat[0]) > limit:
            raise ValueError(f"{flat} is not a (latitude, longitude)")
    return cast(
        Vector, np.array(flat, object).reshape(len(values), -1).tolist() if series else flat
    )


def exact_matrix(x: Any, y: Any, metric: Metric, params: Params) -> list[list[Fraction]]:
    """Every row of x against every row of y, before rounding."""
    params = metric.read_params(params)
    xs, ys = ([_read(row, metric, params) for row in rows] for rows in (x, y))
    widths = {len(row[0] if metric.domain is Domain.SERIES else row) for row in xs + ys}
    if len(widths) > 1:
        raise ValueError(f"rows differ in their columns or channels: {sorted(widths)}")
    return [[metric.definition(u, v, **params) for v in ys] for u in xs]


def matrix(x: Any, y: Any = None, metric: str = "euclidean", **params: Any) -> Floats:
    """The distance from every row of x to every row of y (of x, if y is None)."""
    y = x if y is None else y
    exact = exact_matrix(x, y, find_metric(metric), params)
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
    x: Any, y: Any, k: int, metric: str = "euclidean", **params: Any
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
