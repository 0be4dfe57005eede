"""Dynamic time warping with one pair of series in each lane."""

import functools
import math
import threading
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numba import types
from numba.extending import register_jitable

from pairspec.arrays import FLOAT32, FLOAT64, Array
from pairspec.backends.numba import processor
from pairspec.backends.numba.simd import Memory, Variables, Vec, emitted, literal, loop, when
from pairspec.engine.job import Job
from pairspec.engine.kernel import Kernel, Use
from pairspec.interrupts import checkpoint
from pairspec.metrics import dtw
from pairspec.metrics.scaling import underflow_limit
from pairspec.rows.series import SeriesRows

_band = register_jitable(dtw.band)

_CELLS_A_CALL = 2**23
"""A longer grid is worked through in parts, between which Ctrl-C is noticed."""


@dataclass(frozen=True)
class _Variant:
    p: int
    one_channel: bool
    lanes: int
    masked: bool = False
    """Whether each lane has a first and a last cell of its own."""

    def __str__(self) -> str:
        return f"dtw {self.p} {self.one_channel} {self.lanes} {self.masked}"


@emitted(types.none)
def _advance(
    variant: _Variant,
    a: Memory,
    b: Memory,
    i: Vec,
    least: Memory,
    first: Vec,
    last: Vec,
    own: Memory,
) -> None:
    """Turn `least` from row i − 1 of the grids into row i, over the cells from first to last.

    If the variant is masked, `own` holds each lane's own first and last cell.
    """
    p, width = variant.p, variant.lanes
    endless = i.constant(math.inf, least.dtype, width)
    ours = a.row(i - 1).load(width)
    limits = [(own + side * width).load(width) for side in (0, 1)]
    running = Variables([endless, least.row(first - 1).load(width)])
    least.row(first - 1).store(endless)
    with loop(first, last + 1) as j:
        left, diagonal = running.get()
        up = least.row(j).load(width)
        before = up.minimum(diagonal).minimum(left)
        gap = ours - b.row(j - 1).load(width)
        if variant.one_channel:
            cell = gap.fma(gap, before) if p == 2 else abs(gap) + before
        else:
            square = Variables([gap * gap])
            with loop(width, a.shape[1], width) as c:
                gap = (a.row(i - 1) + c).load(width) - (b.row(j - 1) + c).load(width)
                square.set([gap.fma(gap, square.get()[0])])
            cell = (square.get()[0] if p == 2 else square.get()[0].sqrt()) + before
        if variant.masked:
            cell = ((limits[0] <= j) & (limits[1] >= j)).choose(cell, endless)
        least.row(j).store(cell)
        running.set([cell, up])
    # If no cell is allowed, no path goes on.
    with when(first > last), loop(0, least.shape[0]) as j:
        least.row(j).store(endless)


@register_jitable(_nrt=False)  # type: ignore[untyped-decorator]
def _pack(values: Array, starts: Array, series: int, lane: int, held: Array, packed: Array) -> int:
    """Put a series into a lane, unless it is there already. Returns its length."""
    start, length = starts[series], starts[series + 1] - starts[series]
    if held[lane] != series:
        held[lane] = series
        for c in range(values.shape[1]):
            column = np.uint64(c * len(held) + lane)
            for t in range(length):
                packed[np.uint64(t), column] = values[np.uint64(start + t), np.uint64(c)]
    return int(length)


@functools.cache
def _driver(variant: _Variant, dtype: np.dtype[Any]) -> Any:
    plain, masked, width = literal(variant), literal(replace(variant, masked=True)), variant.lanes

    def warp(
        series: tuple[Array, ...],
        limits: tuple[int, Array, Array],
        constrained: bool,
        room: tuple[Array, ...],
        top: int,
        stop: int,
        i: Array,
        j: Array,
        out: Array,
    ) -> None:
        """Rows `top` to `stop` of the grids of the pairs (i, j), a vector of pairs at a time."""
        xs, x_starts, ys, y_starts = series
        a, b, least, kept = room
        window, reach, start = limits
        held_x, held_y = np.empty(width, np.int64), np.empty(width, np.int64)
        n, m = np.empty(width, np.int64), np.empty(width, np.int64)
        own = np.empty(2 * width, a.dtype)
        for lane in range(width):
            held_x[lane] = held_y[lane] = -1
        for group in range(0, len(i), width):
            count, height, length, alike = min(width, len(i) - group), 0, 0, True
            for lane in range(count):
                n[lane] = _pack(xs, x_starts, i[group + lane], lane, held_x, a)
                m[lane] = _pack(ys, y_starts, j[group + lane], lane, held_y, b)
                height, length = max(height, n[lane]), max(length, m[lane])
                alike &= n[lane] == n[0] and m[lane] == m[0]
            if top == 1:
                for cell in range(length + 1):
                    for lane in range(width):
                        least[cell, lane] = np.inf if cell else 0
            for row in range(top, min(stop, height + 1)):
                first, last = _band(row, height, length, window, reach, start)
                if alike or not constrained:
                    _advance(plain, (a, b, row, least, first, last, own))
                else:
                    first, last = length + 1, 0
                    for lane in range(count):
                        low, high = _band(min(row, n[lane]), n[lane], m[lane], window, reach, start)
                        own[lane], own[width + lane] = low, high
                        first, last = min(first, low), max(last, high)
                    _advance(masked, (a, b, row, least, first, last, own))
                if len(kept):
                    for cell in range(first, last + 1):
                        kept[row, cell - first] = least[cell, 0]
                if row == height or not alike:
                    for lane in range(count):
                        if n[lane] == row:
                            out[group + lane] = least[m[lane], lane]

    values, indices = processor.array(dtype, 2), processor.array(np.int64, 1)
    signature = (
        types.Tuple([values, indices, values, indices]),
        types.Tuple([types.int64, indices, indices]),
        types.boolean,
        types.UniTuple(processor.array(dtype, 2, writable=True), 4),
        *(types.int64, types.int64, indices, indices, processor.array(float, 1, writable=True)),
    )
    return processor.compile_cached(warp, signature, plain, dtype)


def _room(rows: int, columns: int, dtype: np.dtype[Any]) -> Array:
    """Zeros, with whole vectors on whole cache lines."""
    room = np.zeros(rows * columns + 64, dtype)
    skip = -room.ctypes.data % 64 // dtype.itemsize if columns >= 8 else 0
    return room[skip : skip + rows * columns].reshape(rows, columns)


class Warp(Kernel):
    def __init__(self, job: Job, use: Use) -> None:
        super().__init__(job, use)
        x, y, window, slope = job.x, job.y, job.params["window"], job.params["slope"]
        assert isinstance(x, SeriesRows)
        assert isinstance(y, SeriesRows)
        self._converting = threading.Lock()
        self.x_lengths, self.y_lengths = x.lengths, y.lengths
        self.longest = int(max(x.lengths.max(), y.lengths.max()))
        # A path's cost is one long running sum, which float32 keeps accurate only so far.
        self.dtype = FLOAT32 if job.dtype == FLOAT32 and self.longest <= 1024 else FLOAT64
        xs, ys = job.contiguous(self.dtype)
        self.series = xs, x.starts, ys, y.starts
        self.limits = dtw.limits(self.longest, window, slope)
        self.constrained = window is not None or slope is not None
        n, m = len(xs) / len(x), len(ys) / len(y)
        self.cost = 30 + n * (min(m, 2 * self.limits[0] + 1 + abs(n - m)) + 8) * xs.shape[1] * 0.15

    def fill(self, rows: slice, columns: slice, out: Array) -> bool:
        if out.size == 1:
            return super().fill(rows, columns, out)
        # A vector of like lengths from y meets each series of x in turn, and is packed only once.
        by_length = np.argsort(self.y_lengths[columns], kind="stable")
        groups = np.arange(len(by_length)) // (4 * processor.lanes(self.dtype))
        order = np.argsort(np.tile(groups, len(out)), kind="stable")
        i, j = np.divmod(order, len(by_length))
        j = by_length[j]
        out[i, j] = self.pairs(i + rows.start, j + columns.start)
        return bool(np.isnan(out).any())

    def decide(self, i: Array, j: Array) -> Array:
        return self._in_float64().pairs(i, j)

    def _in_float64(self) -> Warp:
        if self.dtype == FLOAT64:
            return self
        with self._converting:  # Or each thread would make a copy of its own.
            return Warp(replace(self.job, dtype=FLOAT64), Use.PAIRS)

    def alignment(self) -> tuple[float, dtw.Costs]:
        if self.dtype != FLOAT64:
            return self._in_float64().alignment()
        n, m, only = len(self.series[0]), len(self.series[2]), np.zeros(1, np.intp)
        first, last = dtw.band(np.arange(1, n + 1), n, m, *self.limits)
        kept = np.full((n + 1, max(1, (last - first).max() + 1)), np.inf)
        total = self.pairs(only, only, kept).item()
        starts, width = [0, *first.tolist()], kept.shape[1]
        if math.isnan(total):
            return super().alignment()
        return (
            total,
            lambda r, c: kept.item(r, c - starts[r]) if 0 <= c - starts[r] < width else math.inf,
        )

    def pairs(self, i: Array, j: Array, kept: Array | None = None) -> Array:
        """For one pair, each row of its grid can be `kept`, from the row's first cell on."""
        job, totals = self.job, np.empty(len(i))
        if not len(i):
            return totals
        n, m = int(self.x_lengths[i].max()), int(self.y_lengths[j].max())
        p, channels = int(job.params["p"]), self.series[0].shape[1]
        width = 4 * processor.lanes(self.dtype)
        if len(i) == 1 or (n + m) * (channels + 1) * width * self.dtype.itemsize > 2**24:
            width = 1
        warp = _driver(_Variant(p, channels == 1, width), self.dtype)
        shapes = (n, channels * width), (m, channels * width), (m + 1, width)
        kept = np.empty((0, 0), self.dtype) if kept is None else kept
        room = (*(_room(rows, columns, self.dtype) for rows, columns in shapes), kept)
        rows = max(1, _CELLS_A_CALL // (m * channels))
        pairs = max(1, rows // n) * width
        i, j = np.ascontiguousarray(i), np.ascontiguousarray(j)
        for part in (slice(at, at + pairs) for at in range(0, len(i), pairs)):
            for top in range(1, n + 1, rows):
                checkpoint()
                problem = self.series, self.limits, self.constrained, room
                warp(*problem, top, top + rows, i[part], j[part], totals[part])
        distances = np.sqrt(totals) if p == 2 else totals
        # One cell that overflows may hide the best path, so the limits are those of a square.
        lowest = underflow_limit(self.dtype, 2) / np.finfo(self.dtype).eps
        if distances.min() < lowest and job.smallest_gap(self.dtype) < lowest:
            distances[distances < lowest] = np.nan
        distances[distances > math.sqrt(np.finfo(self.dtype).max) / 2] = np.nan
        return distances


def kernel(job: Job, use: Use) -> Kernel:
    return Kernel(job, use) if job.y.is_wide else Warp(job, use)
