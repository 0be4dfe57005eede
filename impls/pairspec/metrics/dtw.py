"""Dynamic time warping in NumPy: many pairs at once, one antidiagonal of their grids at a time."""

import math
from collections.abc import Callable, Iterator
from typing import Any, cast

import numpy as np

from pairspec.arrays import Array
from pairspec.interrupts import checkpoint
from pairspec.metrics.record import Formula, Record
from pairspec.metrics.scaling import safe_scale, with_rescaling
from pairspec.rows.numbers import is_wide, narrow
from pairspec.rows.prepared import Rows
from pairspec.rows.series import SERIES, SeriesRows
from pairspec_reference.catalogue import METRICS
from pairspec_reference.parameters import Params
from pairspec_reference.spaces.series import NoPathError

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


def _padded(series: SeriesRows, chosen: Array) -> Array:
    """(time, pairs, channels), each series continued by its last step."""
    lengths = series.lengths[chosen]
    steps = np.minimum(np.arange(lengths.max())[:, None], lengths - 1)
    values = series.values[series.starts[chosen] + steps]
    return cast(Array, values if is_wide(values) else values.astype(float, copy=False))


def _antidiagonals(
    x: SeriesRows, y: SeriesRows, i: Array, j: Array, scale: float, p: float, **constraints: Any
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
        differences = narrow(a[above] - b[t - end : t - top][::-1])
        if scale != 1:
            differences = differences * scale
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


def _distances(
    x: SeriesRows, y: SeriesRows, i: Array, j: Array, scale: float, **params: Any
) -> Array:
    n, ends = x.lengths[i], x.lengths[i] + y.lengths[j]
    totals, finishes = np.full(len(i), np.inf), set(ends.tolist())
    for t, top, cells in _antidiagonals(x, y, i, j, scale, **params):
        if t in finishes:
            done = np.flatnonzero((ends == t) & (top <= n) & (n < top + len(cells)))
            totals[done] = cells[n[done] - top, done]
    return np.sqrt(totals) if params["p"] == 2 else totals


def _have_paths(n: int, lengths: Array, window: int | None, slope: float | None) -> Array:
    """Whether a series of n steps can be aligned with one of each of these lengths."""
    constraints = limits(max(n, int(lengths.max())), window, slope)
    first, last = band(np.arange(1, n + 1)[:, None], n, lengths, *constraints)
    # Both edges of the band only ever move right, so it is enough that each row meets the next.
    unbroken = (first <= last).all(0) & (first[1:] <= last[:-1] + 1).all(0)
    return cast(Array, unbroken & (first[0] == 1) & (last[-1] == lengths))


def _require_paths(x: SeriesRows, y: SeriesRows, i: Array, j: Array, params: Params) -> None:
    """The lengths alone decide whether the slope leaves a path between series x[i] and y[j]."""
    window, slope = params["window"], params["slope"]
    for n in np.unique(x.lengths[i]).tolist():
        pairs = np.flatnonzero(x.lengths[i] == n)
        lengths, firsts = np.unique(y.lengths[j[pairs]], return_index=True)
        cut_off = pairs[firsts[~_have_paths(n, lengths, window, slope)]]
        if len(cut_off):
            a, b = i[cut_off.min()], j[cut_off.min()]
            raise NoPathError(
                f"no warping path joins series {x.table.number_of_row(a)} of {x.table.argument} "
                f"(length {n}) and series {y.table.number_of_row(b)} of {y.table.argument} "
                f"(length {y.lengths[b]}) with {window=} and {slope=}; allow a steeper slope"
            )


def _batch(x: SeriesRows, y: SeriesRows, i: Array, j: Array, **params: Any) -> Array:
    if params["slope"] is not None:
        _require_paths(x, y, i, j, params)
    return with_rescaling(lambda at, scale: _distances(x, y, i[at], j[at], scale, **params))


def dtw(x: SeriesRows, y: SeriesRows, i: Array, j: Array, **params: Any) -> Array:
    """The distances between series x[i] and y[j], over the whole range of float64."""
    result = np.empty(len(i))
    sizes = (x.lengths[i] + y.lengths[j]) * x.values.shape[1]
    order = np.argsort(-sizes, kind="stable")  # Like lengths together, so that little is padding.
    while len(order):
        part, order = np.split(order, [max(1, _BATCH_ELEMENTS // sizes[order[0]])])
        result[part] = _batch(x, y, i[part], j[part], **params)
    return result


def least_costs(x: SeriesRows, y: SeriesRows, **params: Any) -> Costs:
    """Between the first series of x and of y, scaled if that keeps them in range."""
    only = np.zeros(1, np.intp)

    def antidiagonals(scale: float) -> dict[int, tuple[int, Array]]:
        cells = _antidiagonals(x, y, only, only, scale, **params)
        return {t: (top, column[:, 0].copy()) for t, top, column in cells}

    grid = antidiagonals(1.0)
    scale = safe_scale(grid[max(grid)][1] ** (1 / params["p"])).item()
    if scale != 1:
        grid = antidiagonals(scale)

    def least(r: int, c: int) -> float:
        top, cells = grid[r + c]
        return float(cells[r - top]) if 0 <= r - top < len(cells) else math.inf

    return least


def trace_back(least: Costs, r: int, c: int) -> list[tuple[int, int]]:
    """An optimal path to a cell. It is counted from 0, and goes diagonally where there is a tie."""
    path = [(r - 1, c - 1)]
    while r > 1 and c > 1:
        both, up, left = least(r - 1, c - 1), least(r - 1, c), least(r, c - 1)
        if both <= min(up, left):
            r, c = r - 1, c - 1
        elif up <= left:
            r -= 1
        else:
            c -= 1
        path.append((r - 1, c - 1))
    edge = [(i, 0) for i in range(r - 1)] + [(0, j) for j in range(c - 1)]
    return edge + path[::-1]


def grid_bytes(n: int, m: int, params: Params) -> int:
    """The memory that the allowed cells of an n × m grid take."""
    window = params["window"]
    return 8 * n * (m if window is None else min(m, 2 * window + 1 + abs(n - m)))


class _Warping(Record):
    """Its formula takes whole batches and the numbers of the pairs, since lengths differ."""

    def listed(
        self, x: Rows, y: Rows, i: Array, j: Array, params: Params, formula: Formula | None = None
    ) -> Array:
        return self.formula(x, y, i, j, **params)

    def require_distances(self, x: Rows, y: Rows, row_by_row: bool, params: Params) -> None:
        assert isinstance(x, SeriesRows)
        assert isinstance(y, SeriesRows)
        if params["slope"] is None:
            return
        if row_by_row:
            i = j = np.arange(len(x))
        else:
            one_of_each_length = (np.unique(s.lengths, return_index=True)[1] for s in (x, y))
            i, j = (grid.ravel() for grid in np.meshgrid(*one_of_each_length))
        _require_paths(x, y, i, j, params)


DTW = _Warping(METRICS["dtw"], SERIES, dtw)
RECORDS = (DTW,)
