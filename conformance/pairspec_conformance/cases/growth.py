"""How a few rows become a large input in which every exact distance is known cheaply."""

import functools
import math
from dataclasses import dataclass, replace

import numpy as np

from pairspec_reference.declaration import Metric
from pairspec_reference.formats import Array

SPREADS = ("repeat", "cycle", "tail", "stagger", "spikes", "grid", "blocks")
MOVING_SPREADS = ("spikes", "grid", "blocks")
"""Under these the rows of a side all differ, but only by the order of their columns."""


@dataclass(frozen=True)
class Growth:
    """A large input made of a few rows, so that every exact distance in it is known cheaply.

    It has n rows of x and m of y. If `columns` is given, the rows are spread to that length, and
    a parameter of the columns, such as the weights, grows with them.

    - `repeat` picks rows at random and repeats their columns; `cycle` takes the rows in turn.
    - `tail` puts zeros before the columns; `stagger` puts them first in x and last in y.
    - `spikes` gives each row of x its last value in another column.
    - `grid` gives row i of x its first value in the i-th run of columns, and row j of y in every
      m-th column from j on. All else is their last value. Each column is where some pair meets.
    - `blocks` keeps the first column. On the side with more rows, row i has its last value in the
      i-th run of the other columns. All else is 0.
    """

    n: int
    m: int
    columns: int | None = None
    spread: str = "repeat"


def most_columns(metric: Metric) -> int:
    """A matrix over the columns grows with their square, and so does the work for each pair."""
    return 67 if any(parameter.axes > 1 for parameter in metric.column_parameters) else 2**31


def narrowed(metric: Metric, growth: Growth) -> Growth:
    """With no more columns than the metric is tried on."""
    most = most_columns(metric)
    if growth.columns is None or growth.columns <= most:
        return growth
    return replace(growth, n=most - 1 if growth.spread == "spikes" else growth.n, columns=most)


def _padded(rows: Array, before: int, after: int) -> Array:
    shape = (len(rows), before + rows.shape[1] + after, *rows.shape[2:])
    padded = np.zeros(shape, rows.dtype)
    padded[:, before : before + rows.shape[1]] = rows
    return padded


def _runs(rows: Array, length: int, width: int) -> Array:
    """For each of these rows, which columns are its run. The last runs may overlap."""
    starts, columns = np.clip(rows * length, 0, max(width - length, 0))[:, None], np.arange(width)
    return np.asarray((starts <= columns) & (columns < starts + length))


def _grid(
    x: Array, y: Array, growth: Growth, width: int, i: Array, j: Array
) -> tuple[Array, Array]:
    # A run of a multiple of m columns meets every row of y equally often.
    runs = _runs(i, growth.m * math.ceil(width / (growth.n * growth.m)), width)
    combs = np.arange(width) % growth.m == j[:, None]
    return np.where(runs, x[0, 0], x[0, -1]), np.where(combs, y[0, 0], y[0, -1])


def _blocks(row: Array, picks: Array, count: int, width: int, has_runs: bool) -> Array:
    rows = np.zeros((len(picks), width), row.dtype)
    rows[:, 0] = row[0]
    if has_runs:
        rows[:, 1:][_runs(picks, math.ceil((width - 1) / count), width - 1)] = row[-1]
    return rows


def moved(x: Array, y: Array, growth: Growth, i: Array, j: Array) -> tuple[Array, Array]:
    """The rows i of x and j of y, under one of the moving spreads."""
    width, n, m = growth.columns, growth.n, growth.m
    assert width
    if growth.spread == "grid":
        return _grid(x, y, growth, width, i, j)
    if growth.spread == "blocks":
        return _blocks(x[0], i, n, width, n >= m), _blocks(y[0], j, m, width, n < m)
    first, others = distinct_rows(x, y, growth)
    spikes = first[np.zeros_like(i)]
    for row, shift in zip(spikes, i, strict=True):
        row[1:] = np.roll(row[1:], shift)
    return spikes, others[_random_picks(2, len(others), m)[j]]


def distinct_rows(x: Array, y: Array, growth: Growth) -> tuple[Array, Array]:
    """A few rows at their full length, whose distances are all that the large input has."""
    width, first = growth.columns, np.zeros(1, int)
    if width is None:
        return x, y
    spare = [max(width - rows.shape[1], 2) for rows in (x, y)]
    match growth.spread:
        case "repeat" | "cycle":
            return x[:, np.arange(width) % x.shape[1]], y[:, np.arange(width) % y.shape[1]]
        case "tail":
            return _padded(x, spare[0], 0), _padded(y, spare[1], 0)
        case "stagger":
            return _padded(x, spare[0] - 1, 1), _padded(y, 1, spare[1] - 1)
        case "grid":  # The first rows of y may have their first value once more than the last.
            kinds = np.array([0, growth.m - 1]) if width % growth.m else first
            return moved(x, y, growth, first, kinds)
        case "blocks":
            return moved(x, y, growth, first, first)
    return _padded(x[:1], 0, spare[0]), _padded(y[:, :1], 0, spare[0] + x.shape[1] - 1)


def source_columns(growth: Growth, few: int, width: int) -> Array:
    """For each column of the large input, the one of the few whose parameters it takes."""
    columns = np.arange(width)
    if growth.spread in ("repeat", "cycle"):
        return columns % few
    if growth.spread == "grid":  # What moves must count the same wherever it is.
        return np.zeros_like(columns)
    if growth.spread in MOVING_SPREADS:
        return np.where(columns == 0, 0, few - 1)
    return (columns - width) % few


@functools.lru_cache(maxsize=256)
def _random_picks(seed: int, few: int, count: int) -> Array:
    """Stored cases depend on this very stream."""
    picks = np.random.RandomState(seed).randint(few, size=count)
    picks[:few] = np.arange(few)[:count]
    picks.flags.writeable = False
    return picks


def picks(growth: Growth, few_x: int, few_y: int) -> tuple[Array, Array]:
    """Which of the distinct rows each row of x and of y is, or is as far away as."""
    i, j = np.arange(growth.n), np.arange(growth.m)
    if growth.spread == "cycle":
        return i % few_x, j % few_y
    if growth.spread == "grid" and growth.columns:
        return np.zeros_like(i), np.where(j < growth.columns % growth.m, 0, few_y - 1)
    return _random_picks(1, few_x, growth.n), _random_picks(2, few_y, growth.m)
