"""Scores from compact copies in 16-bit integers, which multiply faster than float32 does.

Rounding moves each coordinate by at most ½, so the error of a score is known, and the shortlist
adds it to its margin. A plan is given up where that would rule out too little.
"""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from pairspec.arrays import FLOAT32, Array
from pairspec.backends.numba import processor, rowwise
from pairspec.backends.numba.kernels import Sampled
from pairspec.backends.numba.plan import LONG_ROW, Operand, Plan
from pairspec.backends.numba.recipe import Recipe
from pairspec.engine.kernel import Use

LENGTH = 30_000
"""Rows are scaled to at most this length, so that no product of two overflows 32 bits."""

FEW = 1 / 256
"""The share of the rows that may be left out as outliers. Their pairs are computed one by one."""

PRODUCTS = Recipe(
    "coarse products",
    lambda s, a, b, g: (s[0] + a.dot_of_halves(b),),
    lambda s, g: s[0] * g.of_y * g.of_x,
    exposes_non_finite=True,  # A row whose norm is not finite is left out, and gives NaN.
)
SQUARES = replace(
    PRODUCTS,
    name="coarse squares",
    finish=lambda s, g: s[0].fma(-2, g.of_y + g.of_x) * g.constant,
)
_NORM = Recipe("coarse norm", lambda s, a, b, g: (s[0] + b.dot_of_halves(b),))


def pays(kernel: Sampled) -> bool:
    job = kernel.job
    many = len(job.y) >= 128 and (job.y_is_kept or len(job.x) >= 128) and kernel.worth_a_sample()
    fits = 8 <= job.terms <= 4 * LONG_ROW and processor.VECTOR_BYTES >= 32
    return kernel.use is Use.SCORES and many and fits


def without_outliers(sizes: Array) -> float:
    """The largest, or less if a few lie far above the others. NaN counts as the very largest."""
    place = len(sizes) - 1 - int(len(sizes) * FEW / 2)
    usual = np.partition(sizes, place)[place]
    return float(sizes.max(initial=0, where=sizes <= 1.5 * usual) if usual < np.inf else usual)


def are_few_left_out(scales: Array) -> bool:
    return bool(np.count_nonzero(np.isnan(scales)) <= FEW * len(scales))


def rounding_of_sums(terms: int) -> float:
    """As a share of `LENGTH` squared."""
    return (terms / 128 + 16) * 2.0**-23


def compact(rows: Array, row_scales: Any, centre: Array, column_scales: Any, workers: int) -> Array:
    """Two 16-bit integers to a word."""
    halves = np.zeros((len(rows), rows.shape[1] + rows.shape[1] % 2), np.int16)
    rowwise.moved_into(halves, rows, row_scales, centre, column_scales, workers)
    return halves.view(np.int32)


class CoarsePlan(NamedTuple):
    """With the errors that `Kernel` declares for its scores, which are float32."""

    plan: Plan
    score_error: float
    root_error: float = 0.0


def squared_distances(
    kernel: Sampled,
    row_scales: tuple[Array, Array],
    centre: Array,
    reach: float,
    factor: float,
    keep: bool = True,
) -> CoarsePlan | None:
    """`factor` times the weighted squared distances of the rows, each times its scale.

    So scaled, the rows of x and of y must lie within `reach` of the centre. One whose scale is NaN
    is left out, and one whose scale is 0 is taken to be at right angles to all. y keeps its compact
    copy, unless `keep` says that the reach was set by this x.
    """
    if not 1e-12 < reach < 1e12 or not all(map(are_few_left_out, row_scales)):
        return None
    job, zoom = kernel.job, LENGTH / reach
    column_scales = zoom if kernel.per_column is None else zoom * np.sqrt(kernel.per_column)

    def operand(rows: Array, scales: Any) -> Operand:
        words = compact(rows, scales, centre, column_scales, job.workers)
        norms = rowwise.norms(words, _NORM, FLOAT32, job.workers)
        norms[np.isnan(scales)] = np.nan
        norms[scales == 0] = LENGTH**2
        return Operand(words, norms)

    x, y = job.contiguous(kernel.word)
    of_x, of_y = row_scales
    plan = Plan(SQUARES, x, y, factor / zoom**2)
    # Each coordinate of both rows moves by at most ½; then come a few roundings of the norms.
    root_error = 1.01 * math.sqrt(job.terms * plan.constant)
    score_error = rounding_of_sums(job.terms) * LENGTH**2 * plan.constant

    sampled_scales = np.concatenate([rowwise.sample(of_x, 0), rowwise.sample(of_y, 1)])
    scores = kernel.trial(plan, lambda rows: operand(rows, sampled_scales), FLOAT32)
    i, j = np.nonzero(scores < 400 * (root_error**2 + score_error))
    if len(i) > scores.size / 100:  # Copies do not count, since no scores could tell them apart.
        differ = (rowwise.sample(x, 0)[i] != kernel.sample_of_y()[j]).any(1)
        if np.count_nonzero(differ) > scores.size / 100:
            return None
    theirs = kernel.of_y("compact", lambda rows: operand(rows, of_y)) if keep else operand(y, of_y)
    ours = theirs if job.x is job.y else operand(x, of_x)
    return CoarsePlan(plan.on(ours, theirs), score_error, root_error)
