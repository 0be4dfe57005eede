"""The kernel of the Mahalanobis distance.

a block ──▶ Euclidean tiles on whitened rows
              │ NaN where the product cancels
              ▼
            the differences of those rows
              │ NaN where they are too close for the rounding of the whitening
              ▼
            δᵀ M δ, on the rows as they are
"""

import functools
import operator
from typing import Any, cast

import numpy as np
from numba import types

from pairspec.arrays import CACHE_ELEMENTS, FLOAT64, Array, Dtype
from pairspec.backends.numba import processor, rowwise
from pairspec.backends.numba.kernels import Compiled, has_enough_rows_for_tiles
from pairspec.backends.numba.norms import ROOT_BY_PRODUCT
from pairspec.backends.numba.plan import Operand, Plan, clear_of_underflow
from pairspec.backends.numba.recipe import Recipe, in_range, trust
from pairspec.backends.numba.simd import Memory, Variables, Vec, emitted, loop
from pairspec.backends.numba.whitening import Whitening
from pairspec.engine import threads
from pairspec.engine.blocks import spans
from pairspec.engine.job import Job
from pairspec.engine.kernel import Kernel, Use
from pairspec.engine.small import SmallCall
from pairspec.rows.prepared import Rows
from pairspec_reference.formats import unit_roundoff

_PAIRS_AT_ONCE = 4 * processor.lanes(FLOAT64)

_DIFFERENCES = Recipe(
    "differences of whitened rows",
    lambda s, a, b, g: ((a - b).fma(a - b, s[0]), a.fma(a, b.fma(b, s[1]))),
    lambda s, g: trust(in_range(s[0], g) & (s[0] >= s[1] * g.constant), s[0].sqrt()),
    (operator.add,) * 2,
)


@emitted(types.none)
def _roots_of_forms(_: None, lower: Memory, differences: Memory, out: Memory) -> None:
    """With one pair in each lane, and one column in each row of `differences`."""
    k = lower.shape[0]
    zeros = k.constant(0, FLOAT64, _PAIRS_AT_ONCE)
    sums = Variables([zeros, zeros])
    with loop(0, k) as i:
        line = Variables([zeros])
        with loop(0, i + 1) as j:
            theirs = differences.row(j).load(_PAIRS_AT_ONCE)
            line.set([theirs.fma((lower.row(i) + j).load(), line.get()[0])])
        ours, (total, apart) = differences.row(i).load(_PAIRS_AT_ONCE), sums.get()
        sums.set([ours.fma(line.get()[0], total), apart + abs(ours)])
    total, apart = sums.get()
    value = trust((total > 2.0**-900) & (total < np.inf), total.sqrt())
    out.store(apart.equals(0).choose(0, value))


@emitted(types.none)
def _differences(_: None, x: Memory, i: Vec, panel: Memory, out: Memory) -> None:
    with loop(0, x.shape[1]) as k:
        ours = (x.row(i) + k).load().astype(FLOAT64).spread(_PAIRS_AT_ONCE)
        out.row(k).store(ours - panel.row(k).load(_PAIRS_AT_ONCE))


@functools.cache
def _listed(dtype: Dtype) -> Any:
    width = _PAIRS_AT_ONCE

    def listed(lower: Array, x: Array, y: Array, i: Array, j: Array) -> Array:
        differences, out = np.zeros((len(lower), width)), np.empty(len(i) + width)
        for first in range(0, len(i), width):
            for lane in range(min(width, len(i) - first)):
                ours, theirs = np.uint64(i[first + lane]), np.uint64(j[first + lane])
                for k in range(len(lower)):
                    differences[k, lane] = np.float64(x[ours, k]) - y[theirs, k]
            _roots_of_forms("", (lower, differences, out[first:]))
        return out[: len(i)]

    rows, indices = processor.array(dtype, 2), processor.array(np.int64, 1, layout="A")
    signature = (processor.array(float, 2), rows, rows, indices, indices)
    return processor.compile_cached(listed, signature, dtype)


@functools.cache
def _every_pair(dtype: Dtype) -> Any:
    """For small calls. With y's rows across the lanes, no difference is gathered on its own."""
    width = _PAIRS_AT_ONCE

    def every_pair(lower: Array, x: Array, y: Array, out: Array) -> bool:
        room = np.zeros((2, len(lower), width))
        panel, differences, values, marked = room[0], room[1], np.empty(width), False
        for first in range(0, len(y), width):
            count = min(width, len(y) - first)
            for lane in range(count):
                for k in range(len(lower)):
                    panel[k, lane] = y[first + lane, k]
            for i in range(len(x)):
                _differences("", (x, i, panel, differences))
                _roots_of_forms("", (lower, differences, values))
                for lane in range(count):
                    out[i, np.uint64(first + lane)] = values[lane]
                    marked |= values[lane] != values[lane]
        return marked

    rows, result = processor.array(dtype, 2), processor.array(dtype, 2, writable=True)
    return processor.compile_cached(
        every_pair, (processor.array(float, 2), rows, rows, result), dtype
    )


class Mahalanobis(Compiled):
    exposes_non_finite = True

    def __init__(self, job: Job, use: Use) -> None:
        super().__init__(job, use)
        k = job.terms
        self.cost = 4 + k + k * k / processor.VECTOR_BYTES
        # Whitening has a fixed cost, and takes as long for a row as two pairs do.
        pays = has_enough_rows_for_tiles(job) and job.shape[0] * job.shape[1] * self.cost > 1e5
        self._tiles = self._on_whitened_rows() if pays and use is not Use.PAIRS else None
        if self._tiles:
            self.cost = 1 + 0.35 * k * job.dtype.itemsize / processor.VECTOR_BYTES

    def _folded(self) -> Array:
        """Up to its diagonal, each row holds the whole factor of δᵢ δⱼ."""

        def fold() -> Array:
            matrix = self.job.params["VI"]
            folded = np.add(matrix, matrix.T, order="C")
            np.fill_diagonal(folded, matrix.diagonal())
            return cast(Array, folded)

        with np.errstate(over="ignore"):
            return self.job.y.derived("folded matrix", fold)

    def _on_whitened_rows(self) -> Plan | None:
        job = self.job

        def find_whitening() -> Whitening | None:
            return Whitening.of(job.params["VI"], rowwise.sample(job.y.values, 1))

        whitening = job.y.derived("whitening", find_whitening)
        if whitening is None:
            return None

        def whitened(rows: Rows) -> Operand:
            values = rows.contiguous(job.dtype)
            words = np.empty_like(values)

            def work(part: slice) -> None:
                words[part] = whitening(values[part], job.dtype)

            parts = spans(0, len(words), max(128, CACHE_ELEMENTS // job.terms))
            threads.run(work, parts, job.workers, progress=False)
            return Operand(words, rowwise.squared_norms(words, job.dtype, job.workers))

        x, y = job.each(("whitened", job.dtype), whitened)
        closest = 1 / (4 * (job.terms + 4))  # Of a square, as a share of the squared lengths.
        plan = Plan(ROOT_BY_PRODUCT, x.words, y.words, closest, clear_of_underflow(job.dtype))
        return plan.on(x, y)

    def fill(self, rows: slice, columns: slice, out: Array) -> bool:
        if self._tiles is None:
            return super().fill(rows, columns, out)
        upper = self.job.mirrored and rows.start == columns.start
        if not self._tiles.fill_by_tiles(rows, columns, out, upper):
            return False
        if not self._tiles._replace(recipe=_DIFFERENCES).recompute(rows, columns, out, upper):
            return False
        i, j = np.divmod(np.flatnonzero(np.isnan(out)), out.shape[1])
        out[i, j] = values = self.pairs(i + rows.start, j + columns.start)
        return bool(np.isnan(values).any())

    def pairs(self, i: Array, j: Array) -> Array:
        job = self.job
        return cast(Array, _listed(job.dtype)(self._folded(), *job.contiguous(job.dtype), i, j))

    def largest_sizes(self) -> Array:
        """What cancels was computed in float64, so a float32 score errs as a Euclidean one does."""
        sizes, tiles = super().largest_sizes(), self._tiles
        if self.job.dtype == FLOAT64 or tiles is None or tiles.of_x is None or tiles.of_y is None:
            return sizes
        lengths = np.sqrt(tiles.of_x) + np.sqrt(tiles.of_y.max())
        finer = np.sqrt(unit_roundoff(FLOAT64) / unit_roundoff(self.job.dtype))
        return cast(Array, np.fmin(sizes, lengths + finer * sizes))

    def small_call(self) -> SmallCall | None:
        return functools.partial(_every_pair(self.job.dtype), self._folded())


def kernel(job: Job, use: Use) -> Kernel:
    return Kernel(job, use) if job.y.is_wide else Mahalanobis(job, use)
