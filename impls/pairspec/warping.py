"""Dynamic time warping in NumPy: many pairs at once, one antidiagonal of their grids at a time."""

import math
from collections.abc import Callable, Iterator
from typing import Any, cast

import numpy as np

from pairspec import forms
from pairspec.forms import Series
from pairspec.inputs import Array
from pairspec.scaling import rescue_scale, rescued
from pairspec.threads import checkpoint
from pairspec_reference.model import NoPathError

Costs = Callable[[int, int], float]
"""The least cost of reaching a cell of a grid, counted from 1."""

_BATCH_ELEMENTS = 2**17


def limits(longest: int, window: int | None, slope: float | None) -> tuple[int, Array, Array]:
    """The constraints as `band` takes them: the window, and two tables for the slope s.

    `reach[i]` is the last j with j ≤ s·i, and `start[i]` the first j with i ≤ s·j.
    """
    steps = np.arange(longest + 1)
    reach = np.minimum(steps * min(slope or longest, longest), longest).astype(np.int64)
    window = longest if window is None else min(window, longest)
    return window, reach, np.searchsorted(reach, steps).astype(np.int64)


def band(i: Any, n: Any, m: Any, window: int, reach: Array, start: Array) -> tuple[Any, Any]:
    """The first and last cell of row i of an n × m grid that a path may visit, counted from 1."""
    first = np.maximum(i - window - np.maximum(n - m, 0), start[i])
    last = np.minimum(i + window + np.maximum(m - n, 0), reach[i])
    return np.maximum(first, m + 1 - reach[n + 1 - i]), np.minimum(last, m + 1 - start[n + 1 - i])


def _padded(series: Series, chosen: Array) -> Array:
    """(time, pairs, channels), each series continued by its last step."""
    lengths = series.lengths[chosen]
    steps = np.minimum(np.arange(lengths.max())[:, None], lengths - 1)
    values = series.values[series.starts[chosen] + steps]
    return cast(Array, values if values.dtype.kind == "c" else values.astype(float, copy=False))


def _antidiagonals(
    x: Series, y: Series, i: Array, j: Array, scale: float, p: float, **constraints: Any
) -> Iterator[tuple[int, int, Array]]:
    """For t = 2, 3, …: t, a row r, and the least costs of the cells (r, t − r), (r + 1, …), …."""
    a, b, n, m = _padded(x, i), _padded(y, j), x.lengths[i], y.lengths[j]
    rows = np.arange(1, len(a) + 1)
    first, last = band(
        np.minimum(rows[:, None], n), n, m, *limits(max(len(a), len(b)), **constraints)
    )
    # Beyond these rows, antidiagonal t has no cell that any pair may visit.
    times = np.arange(2, len(a) + len(b) + 1)
    tops = np.searchsorted(rows + last.max(1), times) + 1
    ends = np.searchsorted(rows + first.min(1), times, side="right") + 1
    uniform = (first == first[:, :1]).all() and (last == last[:, :1]).all()
    before, previous, current = np.full((3, len(a) + 2, len(i)), np.inf)
    before[0] = 0
    for t, top, end in zip(times.tolist(), tops.tolist(), ends.tolist(), strict=True):
        checkpoint()
        end = max(top, end)
        here, above = slice(top, end), slice(top - 1, end - 1)
        differences = forms.narrow(a[above] - b[t - end : t - top][::-1])
        if scale != 1:
            differences = differences * scale if scale else np.zeros_like(differences)
        cost = np.einsum("tpc,tpc->tp", differences, differences)
        if p == 1:
            np.sqrt(cost, out=cost)
        if not uniform:
            columns = t - rows[above, None]
            cost[(columns < first[above]) | (columns > last[above])] = np.inf
        least = np.minimum(np.minimum(previous[above], previous[here]), before[above])
        np.add(cost, least, out=current[here])
        current[top - 1] = current[end] = np.inf
        yield t, top, current[here]
        before, previous, current = previous, current, before


def _distances(x: Series, y: Series, i: Array, j: Array, scale: float, **params: Any) -> Array:
    n, ends = x.lengths[i], x.lengths[i] + y.lengths[j]
    totals, finishes = np.full(len(i), np.inf), set(ends.tolist())
    for t, top, cells in _antidiagonals(x, y, i, j, scale, **params):
        if t in finishes:
            done = np.flatnonzero((ends == t) & (top <= n) & (n < top + len(cells)))
            totals[done] = cells[n[done] - top, done]
    return np.sqrt(totals) if params["p"] == 2 else totals


def _batch(x: Series, y: Series, i: Array, j: Array, **params: Any) -> Array:
    result = rescued(lambda where, scale: _distances(x, y, i[where], j[where], scale, **params))
    endless = np.isinf(result)
    if endless.any():  # Overflow, or no path at all: only then is a path that costs nothing inf.
        i, j = i[endless], j[endless]
        for at in np.flatnonzero(_distances(x, y, i, j, 0.0, **params))[:1]:
            raise NoPathError(
                f"no warping path joins series {i[at]} of x (length {x.lengths[i[at]]}) and series "
                f"{j[at]} of y (length {y.lengths[j[at]]}) with window={params['window']} and "
                f"slope={params['slope']}; allow a steeper slope"
            )
    return result


def dtw(x: Series, y: Series, i: Array, j: Array, **params: Any) -> Array:
    """The distances between series x[i] and y[j], over the whole range of float64."""
    result = np.empty(len(i))
    sizes = (x.lengths[i] + y.lengths[j]) * x.values.shape[1]
    order = np.argsort(-sizes, kind="stable")  # Like lengths together, so that little is padding.
    while len(order):
        part, order = np.split(order, [max(1, _BATCH_ELEMENTS // sizes[order[0]])])
        result[part] = _batch(x, y, i[part], j[part], **params)
    return result


def least_costs(x: Series, y: Series, **params: Any) -> Costs:
    """Between the first series of x and of y, scaled if that keeps them in range."""
    only = np.zeros(1, np.intp)

    def antidiagonals(scale: float) -> dict[int, tuple[int, Array]]:
        cells = _antidiagonals(x, y, only, only, scale, **params)
        return {t: (top, column[:, 0].copy()) for t, top, column in cells}

    grid = antidiagonals(1.0)
    scale = rescue_scale(grid[max(grid)][1] ** (1 / params["p"])).item()
    grid = grid if scale == 1 else antidiagonals(scale)

    def least(r: int, c: int) -> float:
        top, cells = grid[r + c]
        return float(cells[r - top]) if 0 <= r - top < len(cells) else math.inf

    return least


def trace_back(least: Costs, r: int, c: int) -> list[tuple[int, int]]:
    """An optimal path to a cell. It is counted from 0, and goes diagonally where there is a tie."""
    path = [(r - 1, c - 1)]
    while r > 1 and c > 1:
        both, up, left = least(r - 1, c - 1), least(r - 1, c), least(r, c - 1)
        r, c = (r - 1, c - 1) if up >= both <= left else (r - 1, c) if up <= left else (r, c - 1)
        path.append((r - 1, c - 1))
    edge = [(i, 0) for i in range(r - 1)] + [(0, j) for j in range(c - 1)]
    return edge + path[::-1]
