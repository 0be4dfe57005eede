"""A few queries against kept rows. That is bound by memory, so it reads a copy in 8-bit integers.

Each row has a scale of its own, and so has each query, in 16-bit integers. By Cauchy-Schwarz, a
product errs by at most the length of one times the length of what the rounding took off the other.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import types

from pairspec.arrays import CACHE_ELEMENTS, FLOAT32, Array
from pairspec.backends.numba import coarse
from pairspec.backends.numba.processor import array, compile_cached
from pairspec.backends.numba.simd import Memory, Variables, Vec, emitted, loop
from pairspec.engine import threads
from pairspec.engine.blocks import spans
from pairspec.engine.request import Request
from pairspec.engine.shortlist import Margin, Shortlist
from pairspec.engine.stand_ins import spread_over
from pairspec.metrics import angles
from pairspec.metrics.inner_product import NEGATIVE_INNER_PRODUCT
from pairspec.rows.inputs import Input
from pairspec.rows.prepared import Rows

_ROUNDING = 2.0**-20
"""Of scaling a sum in float32, as a share of the product of the lengths. The sum is exact."""
_STEP = 32
"""Rows are padded to a multiple of so many columns."""
_LONGEST, _SHORTEST = 1e15, 1e-15
"""Within these, products of lengths stay in the range of float32."""


@dataclass(frozen=True)
class _Geometry:
    """How a metric follows from inner products."""

    vectors: Callable[[Rows], Array]
    to_score: Callable[[Array], Array]
    is_distance: bool = True
    """If so, a score is the squared distance of two vectors. If not, their product, negated."""

    def of(self, part: Input) -> Array:
        rows = part.dense()
        rows.require_finite()
        return np.ascontiguousarray(self.vectors(rows), float)


def _geometry(request: Request) -> _Geometry | None:
    record, params = request.record, request.params
    if record is NEGATIVE_INNER_PRODUCT:
        return _Geometry(lambda rows: rows.values, np.positive, is_distance=False)
    if directions := record.directions:
        return _Geometry(lambda rows: directions(rows.values, params), lambda value: 2 * value)
    embedding = record.embedding(params)
    if embedding is None or embedding.p != 2:
        return None
    return _Geometry(embedding.points, np.square if record.square else np.positive)


@functools.cache
def _rounder() -> Any:
    def round_rows(rows: Array, words: Array, scales: Array) -> None:
        """It leaves in `rows` what the rounding took off."""
        for i in range(len(rows)):
            scale, inverse = np.float64(scales[i]), 1 / np.float64(scales[i])
            for k in range(rows.shape[1]):
                whole = np.rint(rows[i, k] * inverse)
                words[i, k] = np.int32(whole if abs(whole) <= 127 else 0.0)
                rows[i, k] -= whole * scale

    signature = array(float, 2, writable=True), array(np.int8, 2, writable=True), array(FLOAT32, 1)
    return compile_cached(round_rows, signature)


@emitted(types.int32)
def _product(_: None, x: Memory, i: Vec, words: Memory, j: Vec) -> Vec:
    sums = Variables([i.constant(0, np.int32, _STEP // 2)])
    with loop(0, words.shape[1], _STEP) as k:
        ours, theirs = (x.row(i) + k).load(_STEP), (words.row(j) + k).load(_STEP).astype(np.int16)
        sums.set([sums.get()[0] + ours.dot_of_halves(theirs)])
    total = sums.get()[0]
    while total.lanes > 1:
        half = total.lanes // 2
        total = total.pick(range(half)) + total.pick(range(half, 2 * half))
    return total.first()


@functools.cache
def _scanner() -> Any:
    def scan(
        x: Array, x_scales: Array, of_x: Array, words: Array, scales: Array, of_y: Array, out: Array
    ) -> None:
        for j in range(len(words)):
            for i in range(len(x)):
                product = np.float32(_product("", (x, i, words, j))) * x_scales[i]
                out[i, j] = of_x[i] + of_y[j] - product * scales[j]

    numbers = array(FLOAT32, 1), array(FLOAT32, 1)
    signature = array(np.int16, 2), *numbers, array(np.int8, 2), *numbers
    return compile_cached(scan, (*signature, array(FLOAT32, 2, writable=True)))


def _padded(width: int) -> int:
    return width + -width % _STEP


def _rounded_queries(vectors: Array) -> tuple[Array, Array, Array]:
    """In 16 bits, so scaled that no sum overflows 32; their scales; and the lengths taken off."""
    sizes = np.abs(vectors)
    scales = np.maximum(sizes.max(1) / 32_000, sizes.sum(1) / 2**23).astype(FLOAT32)
    whole = np.rint(vectors / scales[:, None])
    halves = np.zeros((len(vectors), _padded(vectors.shape[1])), np.int16)
    halves[:, : vectors.shape[1]] = whole
    return halves, scales, _lengths(vectors - whole * scales[:, None])


def _lengths(vectors: Array) -> Array:
    return np.asarray(np.sqrt(np.einsum("ik,ik->i", vectors, vectors)))


@dataclass(frozen=True)
class _Compact:
    centre: Array
    words: Array
    scales: Array
    """NaN for the few rows whose error is far above that of the others. They always pass."""
    squares: Array
    """Their squared lengths, or 0 for the inner product."""
    error: float
    longest: float

    @classmethod
    def of(cls, y: Input, geometry: _Geometry, workers: int) -> _Compact | None:
        """None if its scores would rule out too little."""
        sample = geometry.of(y.part(spread_over(len(y), min(512, 2**20 // y.width))))
        centre = np.zeros(y.width)
        if geometry.is_distance:
            centre = np.sort(np.nan_to_num(sample), axis=0)[len(sample) // 2]
        words, scales = np.zeros((len(y), _padded(y.width)), np.int8), np.empty(len(y), FLOAT32)
        lengths, errors = np.empty((2, len(y)))

        def work(at: slice) -> None:
            vectors = geometry.of(y.part(at)) - centre
            lengths[at] = _lengths(vectors)
            scales[at] = np.maximum(np.abs(vectors).max(1), _SHORTEST) / 127
            _rounder()(vectors, words[at], scales[at])
            errors[at] = _lengths(vectors) + _ROUNDING * lengths[at]

        threads.run(work, spans(0, len(y), max(1, CACHE_ELEMENTS // y.width)), workers, False)
        errors[~(lengths < _LONGEST)] = np.nan
        error = coarse.without_outliers(errors)
        if not error < np.inf:
            return None
        is_usual = errors <= error
        scales[~is_usual] = np.nan
        squares = np.square(lengths, dtype=FLOAT32) * geometry.is_distance
        compact = cls(centre, words, scales, squares, error, lengths[is_usual].max())
        return compact if compact._rules_out_most(sample - centre, geometry) else None

    def _rules_out_most(self, sample: Array, geometry: _Geometry) -> bool:
        """Judged by the second nearest within the sample, which is far beyond that within y."""
        queries = sample[:16]
        scores = -np.einsum("ik,jk->ij", queries, sample[16:])
        if geometry.is_distance:
            scores = 2 * scores + _lengths(sample[16:]) ** 2
        cutoffs = np.sort(scores, axis=1)[:, 1] + self.margins(_lengths(queries), geometry)
        return bool(np.mean(scores <= cutoffs[:, None]) < 0.15)

    def margins(self, lengths: Array, geometry: _Geometry) -> Array:
        """For queries of these lengths: the errors of two scores together."""
        error = (lengths + _SHORTEST) * (self.error + _SHORTEST)
        if not geometry.is_distance:
            return np.asarray(2 * error)
        # The vectors themselves were rounded, before the centre was taken off.
        size = lengths + self.longest
        rounding = size * (2.0**-21 * size + 2.0**-48 * np.abs(self.centre).sum())
        return np.asarray(2 * (2 * error + rounding))


def shortlist(request: Request, y_is_ready: bool) -> Shortlist | None:
    """`y_is_ready` says that a kernel could read y as it is, which suits all but a few queries."""
    x, y, (n, m) = request.x, request.y, request.shape
    pays = y.is_kept and n <= (4 if y_is_ready else 32) and m >= 1024 and y.table.size >= 2**20
    if not pays or not 16 <= y.width <= 2**14 or x.is_wide or y.is_wide or y.table.is_sparse:
        return None
    if (geometry := _geometry(request)) is None:
        return None
    with np.errstate(all="ignore"):
        compact = y.derived("bytes", lambda: _Compact.of(y, geometry, request.workers))
        if compact is None or x.dense().is_wide:
            return None
        vectors = geometry.of(x) - compact.centre
        lengths = _lengths(vectors)
        if not ((lengths > _SHORTEST) & (lengths < _LONGEST)).all():
            return None
        factor = 2 if geometry.is_distance else 1
        queries, scales, taken_off = _rounded_queries(factor * vectors)
        squares = (lengths**2 * geometry.is_distance).astype(FLOAT32)
        absolute = compact.margins(lengths, geometry)
        absolute += 2 * taken_off * (compact.longest + compact.error)
        if request.record.directions:  # The distances that decide have an error of their own.
            root = 2 * angles.root_error(request.metric, y.width, request.params)
            absolute += 4 * root * (lengths + compact.longest + root)

    def fill(rows: slice, columns: slice, out: Array) -> None:
        theirs = compact.words[columns], compact.scales[columns], compact.squares[columns]
        _scanner()(queries[rows], scales[rows], squares[rows], *theirs, out)

    margin = Margin(geometry.to_score, FLOAT32, 2.0**-20, absolute)
    return Shortlist(fill, margin, request.shape, 3 + y.width / 40, request.workers)
