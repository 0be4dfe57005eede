"""Correlation and the weighted cosine, as the plain cosine distance of standardised rows.

    row ──▶ less its mean (correlation only) ──▶ times √w ──▶ scaled to about 1 ──▶ cosine

The bound is absolute, so it has room for the one more rounding of each coordinate.
"""

import functools
from dataclasses import replace
from typing import Any

import numpy as np

from pairspec.arrays import CACHE_ELEMENTS, FLOAT64, Array, Dtype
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

    def standardise(weights: Array, roots: Array, x: Array, out: Array) -> None:
        pivot, total = np.argmax(weights), weights.sum() if centred else 1.0
        origin = np.zeros((1, x.shape[1]), x.dtype)
        for i in range(len(x)):
            shift = offset = 0.0
            if centred:
                shift = np.float64(x[i, pivot])
                for k in range(x.shape[1]):
                    origin[0, k] = x[i, pivot]
                offset = pair(summed, (x, i, origin, 0, 0.0, 0.0, weights, out))
            top = pair(largest, (x, i, origin, 0, 0.0, 0.0, None, out))
            if top == 0:
                top = 1.0
            elif not 2.0**-800 < top < 2.0**800:
                top = np.nan
            for k in range(x.shape[1]):
                # A division, so that rows in proportion come out equal.
                out[i, k] = (total * (x[i, k] - shift) - offset) / top * roots[k]

    signature = (array(float, 1), array(float, 1), array(word, 2), array(goal, 2, writable=True))
    return compile_cached(standardise, signature, centred, word, goal)


class Standardised(Compiled):
    exposes_non_finite = True

    def __init__(self, job: Job, use: Use, centred: bool) -> None:
        super().__init__(job, use)
        w = job.params["w"]
        self._weights = np.ones(job.terms) if w is None else normalised(w)
        self._roots, self._centred = np.sqrt(self._weights), centred
        self._rows_in_cache = max(1, CACHE_ELEMENTS // job.terms)
        self.cost = 20 + job.terms * job.dtype.itemsize / processor.VECTOR_BYTES * 6

        # The compiled pass holds neither wide integers nor weights that are too uneven.
        self._by_formula = job.y.is_wide or (w is not None and self._weights.min() < 2.0**-60)
        if self._by_formula:
            job.require_finite()

        self.errors_near_zero = cosine.errors_near_zero(job)
        self.inner: Kernel | None = None
        """The cosine kernel on whole copies, where each row is used often enough to be worth it."""
        if use is not Use.PAIRS and has_enough_rows_for_tiles(job):
            x, y = job.each(("standardised", job.dtype), self._whole_copy)
            plain = replace(job, record=angles.COSINE, params={"w": None}, x=x, y=y)
            self.inner = cosine.Cosine(plain, use)
            self.cost = self.inner.cost
            self.score_error, self.root_error = self.inner.score_error, self.inner.root_error
            self.errors_near_zero = self.inner.errors_near_zero

    @property
    def score_dtype(self) -> Dtype:
        return self.inner.score_dtype if self.inner else self.job.dtype

    def _standardise_into(self, out: Array, values: Array) -> Array:
        if self._by_formula:
            out[...] = np.nan_to_num(angles.directions(values, self.job.params["w"], self._centred))
        else:
            words = contiguous(values, self.job.dtype)
            function = _standardiser(self._centred, words.dtype, out.dtype)
            function(self._weights, self._roots, words, out)
        return out

    def _standardised(self, values: Array, dtype: Dtype) -> Array:
        return self._standardise_into(np.empty(values.shape, dtype), values)

    def _whole_copy(self, rows: Rows) -> Rows:
        values, out = rows.values, np.empty(rows.values.shape, self.job.dtype)
        rowwise.in_parts(
            lambda at: self._standardise_into(out[at], values[at]), out, self.job.workers
        )
        return Rows(rows.table, out)

    def fill(self, rows: slice, columns: slice, out: Array) -> bool:
        if self.inner:
            return self.inner.fill(rows, columns, out)
        x, y = self.job.x.values[rows], self.job.y.values[columns]
        marked, whole = False, slice(None)
        for r in spans(0, len(x), self._rows_in_cache):
            ours = self._standardised(x[r], out.dtype)
            for c in spans(0, len(y), self._rows_in_cache):
                theirs = self._standardised(y[c], out.dtype)
                if _cosine_plan(ours, theirs).fill_by_rows(whole, whole, out[r, c]):
                    careful = cosine.careful(ours, theirs)
                    marked |= careful.recompute(whole, whole, out[r, c], upper=False)
        return marked

    def pairs(self, i: Array, j: Array) -> Array:
        result = np.empty(len(i))
        for part in spans(0, len(i), self._rows_in_cache):
            rows, row_of = np.unique(i[part], return_inverse=True)
            ours = self._standardised(self.job.x.values[rows], FLOAT64)
            theirs = self._standardised(self.job.y.values[j[part]], FLOAT64)
            plan, careful = _cosine_plan(ours, theirs), cosine.careful(ours, theirs)
            result[part] = plan.listed(row_of, np.arange(len(theirs)), then=careful)
        return result

    def small_call(self) -> SmallCall | None:
        if self._by_formula:
            return None
        dtype, weights, roots = self.job.dtype, self._weights, self._roots
        standardise, no_rows = _standardiser(self._centred, dtype, dtype), np.empty((0, 1), dtype)
        finish = cosine.careful(no_rows, no_rows).row_function(dtype)

        def call(x: Array, y: Array, out: Array) -> Any:
            ours, theirs = np.empty_like(x), np.empty_like(y)
            standardise(weights, roots, x, ours)
            standardise(weights, roots, y, theirs)
            return finish(ours, theirs, out)

        return call


def _cosine_plan(x: Array, y: Array) -> Plan:
    return Plan(cosine.THREE_PRODUCTS, x, y, trusted_from=clear_of_underflow(x.dtype))


def correlation(job: Job, use: Use) -> Kernel:
    return Standardised(job, use, centred=True)


def any_cosine(job: Job, use: Use) -> Kernel:
    if job.params["w"] is None:
        return cosine.Cosine(job, use)
    return Standardised(job, use, centred=False)
