"""Correlation and the weighted cosine, as the plain cosine distance of standardised rows.

    row ──▶ less its mean (correlation only) ──▶ times √w ──▶ scaled to about 1 ──▶ cosine

The bound is absolute, so it has room for the one more rounding of each coordinate.
"""

import functools
from dataclasses import replace
from typing import Any

import numpy as np

from pairspec.arrays import FLOAT64, Array, Dtype
from pairspec.backends.numba import cosine, processor, rowwise
from pairspec.backends.numba.kernels import Compiled, has_enough_rows_for_tiles
from pairspec.backends.numba.loops import pair
from pairspec.backends.numba.plan import Plan, clear_of_underflow
from pairspec.backends.numba.processor import array, compile_cached
from pairspec.backends.numba.recipe import LARGEST_GAP, Recipe
from pairspec.backends.numba.simd import literal
from pairspec.engine.blocks import spans
from pairspec.engine.job import Job
from pairspec.engine.kernel import Kernel, Use
from pairspec.engine.small import SmallCall
from pairspec.metrics import angles
from pairspec.metrics.arithmetic import normalised
from pairspec.metrics.record import CACHE_ELEMENTS
from pairspec.rows.numbers import contiguous
from pairspec.rows.prepared import Rows

_SUM_OF_DIFFERENCES = Recipe(
    "sum of differences", lambda s, a, b, g: (s[0] + g.weighted(a - b),), double=True
)
_LARGEST_GAP = replace(LARGEST_GAP, name="largest gap in float64", double=True)


@functools.cache
def _standardiser(centred: bool, word: Dtype, goal: Dtype) -> Any:
    """The compiled form of `angles.centred`. A row that it cannot vouch for becomes NaN."""
    summed, largest = literal(_SUM_OF_DIFFERENCES), literal(_LARGEST_GAP)

    def standardise(weights: Array, roots: Array, x: Array, chosen: Array, out: Array) -> None:
        pivot, total = np.argmax(weights), weights.sum() if centred else 1.0
        origin = np.zeros((1, x.shape[1]), x.dtype)
        for at, i in enumerate(chosen):
            shift = offset = 0.0
            if centred:
                shift = np.float64(x[i, pivot])
                origin[0] = x[i, pivot]
                offset = pair(summed, (x, i, origin, 0, 0.0, 0.0, weights, out))
            top = pair(largest, (x, i, origin, 0, 0.0, 0.0, None, out))
            if top == 0:
                top = 1.0
            elif not 2.0**-800 < top < 2.0**800:
                top = np.nan
            for k in range(x.shape[1]):
                # A division, so that rows in proportion come out equal.
                out[at, k] = (total * (x[i, k] - shift) - offset) / top * roots[k]

    numbers, indices = array(float, 1), array(np.int64, 1, layout="A")
    signature = (numbers, numbers, array(word, 2), indices, array(goal, 2, writable=True))
    return compile_cached(standardise, signature, centred, word, goal)


class Standardised(Compiled):
    exposes_non_finite = True

    def __init__(self, job: Job, use: Use, centred: bool) -> None:
        super().__init__(job, use)
        w = job.params["w"]
        self._weights = np.ones(job.terms) if w is None else normalised(w)
        self._roots, self._centred = np.sqrt(self._weights), centred
        self.cost = 20 + job.terms * job.dtype.itemsize / processor.VECTOR_BYTES * 6
        self.inner: Kernel | None = None
        """The cosine kernel on whole copies, where each row is used often enough to be worth it."""
        if use is not Use.PAIRS and has_enough_rows_for_tiles(job):
            x, y = job.each(("standardised", job.dtype), self._whole_copy)
            self.inner = cosine.Cosine(_plain_cosine(job, x, y), use)
            self.cost = self.inner.cost
            self.score_error, self.root_error = self.inner.score_error, self.inner.root_error

    def _standardise(self, words: Array, chosen: Array, dtype: Dtype) -> Array:
        out = np.empty((len(chosen), words.shape[1]), dtype)
        function = _standardiser(self._centred, words.dtype, dtype)
        function(self._weights, self._roots, words, chosen, out)
        return out

    def _whole_copy(self, rows: Rows) -> Rows:
        dtype = self.job.dtype
        # Any converted copy is let go at once, which the memory rule needs.
        words, every = contiguous(rows.values, dtype), np.arange(len(rows))
        out, function = np.empty_like(words), _standardiser(self._centred, dtype, dtype)
        rowwise.in_parts(
            lambda at: function(self._weights, self._roots, words, every[at], out[at]),
            words,
            self.job.workers,
        )
        return Rows(rows.table, out)

    def fill(self, rows: slice, columns: slice, out: Array) -> bool:
        if self.inner:
            return self.inner.fill(rows, columns, out)
        (x, y), marked = self.job.contiguous(self.job.dtype), False
        most = max(1, CACHE_ELEMENTS // self.job.terms)
        for r in spans(0, out.shape[0], most):
            ours = self._standardise(x, np.arange(r.start, r.stop) + rows.start, x.dtype)
            for c in spans(0, out.shape[1], most):
                theirs = self._standardise(y, np.arange(c.start, c.stop) + columns.start, y.dtype)
                plan, whole = _cosine_plan(ours, theirs), slice(None)
                if plan.fill_by_rows(whole, whole, out[r, c]):
                    marked |= cosine.careful(ours, theirs).recompute(
                        whole, whole, out[r, c], upper=False
                    )
        return marked

    def pairs(self, i: Array, j: Array) -> Array:
        (x, y), result = self.job.contiguous(self.job.dtype), np.empty(len(i))
        for part in spans(0, len(i), max(1, CACHE_ELEMENTS // self.job.terms)):
            rows, row_of = np.unique(i[part], return_inverse=True)
            ours, theirs = (
                self._standardise(x, rows, FLOAT64),
                self._standardise(y, j[part], FLOAT64),
            )
            plan, careful = _cosine_plan(ours, theirs), cosine.careful(ours, theirs)
            result[part] = plan.listed(row_of, np.arange(len(theirs)), then=careful)
        return result

    def small_call(self) -> SmallCall:
        dtype, weights, roots = self.job.dtype, self._weights, self._roots
        standardise = _standardiser(self._centred, dtype, dtype)
        example = np.empty((0, 1), dtype)
        finish = cosine.careful(example, example).row_function(dtype)

        def call(x: Array, y: Array, out: Array) -> Any:
            ours, theirs = np.empty_like(x), np.empty_like(y)
            standardise(weights, roots, x, np.arange(len(x)), ours)
            standardise(weights, roots, y, np.arange(len(y)), theirs)
            return finish(ours, theirs, out)

        return call


def _cosine_plan(x: Array, y: Array) -> Plan:
    return Plan(cosine.THREE_PRODUCTS, x, y, trusted_from=clear_of_underflow(x.dtype))


def _plain_cosine(job: Job, x: Rows, y: Rows) -> Job:
    return replace(job, record=angles.COSINE, params={"w": None}, x=x, y=y)


class _StandardisedByFormula(Compiled):
    """For what the compiled pass cannot hold: wide integers, and very uneven weights."""

    def __init__(self, job: Job, use: Use, centred: bool) -> None:
        super().__init__(job, use)
        job.require_finite()
        w = job.params["w"]

        def unit_rows(rows: Rows) -> Rows:
            values = angles.centred(rows.values, w) if centred else rows.values
            return Rows(rows.table, np.nan_to_num(angles.unit_rows(values, w), copy=False))

        plain = _plain_cosine(job, *job.each("standardised", unit_rows))
        self.inner = cosine.Cosine(
            replace(plain, dtype=FLOAT64) if use is Use.PAIRS else plain, use
        )
        self.cost = self.inner.cost
        self.score_error, self.root_error = self.inner.score_error, self.inner.root_error

    def fill(self, rows: slice, columns: slice, out: Array) -> bool:
        return self.inner.fill(rows, columns, out)

    def pairs(self, i: Array, j: Array) -> Array:
        return self.inner.pairs(i, j)


def _kernel(job: Job, use: Use, centred: bool) -> Kernel:
    w = job.params["w"]
    if job.y.is_wide or (w is not None and normalised(w).min() < 2.0**-60):
        return _StandardisedByFormula(job, use, centred)
    return Standardised(job, use, centred)


def correlation(job: Job, use: Use) -> Kernel:
    return _kernel(job, use, centred=True)


def any_cosine(job: Job, use: Use) -> Kernel:
    return cosine.Cosine(job, use) if job.params["w"] is None else _kernel(job, use, centred=False)
