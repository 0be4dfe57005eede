"""Scores from compact copies in 16-bit integers, which multiply faster than float32 does.

Rounding moves each coordinate by at most ½, so the error of a score is known, and the shortlist
adds it to its margin. A plan is given up where that would rule out too little.
"""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from pairspec.arrays import Array
from pairspec.backends.numba import processor, rowwise
from pairspec.backends.numba.kernels import Sampled
from pairspec.backends.numba.plan import Operand, Plan
from pairspec.backends.numba.recipe import Recipe
from pairspec.engine.kernel import Use

LENGTH = 30_000
"""Rows are scaled to at most this length, so that no product of two overflows 32 bits."""

PRODUCTS = Recipe(
    "coarse products",
    lambda s, a, b, g: (s[0] + a.dot_of_halves(b),),
    lambda s, g: s[0] * g.of_y * g.of_x,
    exposes_non_finite=True,  # It is only chosen for rows whose norms are finite.
)
SQUARES = replace(
    PRODUCTS,
    name="coarse squares",
    finish=lambda s, g: s[0].fma(-2, g.of_y + g.of_x) * g.constant,
)
_NORM = Recipe("coarse norm", lambda s, a, b, g: (s[0] + b.dot_of_halves(b),))


def pays(kernel: Sampled) -> bool:
    many = min(kernel.job.shape) >= 128 and kernel.shortcut_pays(8)
    return kernel.use is Use.SCORES and many and processor.VECTOR_BYTES >= 32


def rounding_of_sums(terms: int) -> float:
    """As a share of `LENGTH` squared."""
    return (terms / 128 + 16) * 2.0**-23


def compact(rows: Array, row_scales: Any, centre: Array, column_scales: Any, workers: int) -> Array:
    """Two 16-bit integers to a word."""
    halves = np.zeros((len(rows), rows.shape[1] + rows.shape[1] % 2), np.int16)
    rowwise.moved_into(halves, rows, row_scales, centre, column_scales, workers)
    return halves.view(np.int32)


class CoarsePlan(NamedTuple):
    """With the errors that `Kernel` declares for its scores."""

    plan: Plan
    score_error: float
    root_error: float = 0.0


def squared_distances(
    kernel: Sampled,
    row_scales: tuple[Any, Any],
    centre: Array,
    reach: float,
    factor: float,
    keep: bool = True,
) -> CoarsePlan | None:
    """`factor` times the weighted squared distances of the rows, each times its scale.

    So scaled, the rows of x and of y must lie within `reach` of the centre. y keeps its compact
    copy, unless `keep` says that the reach was set by this x.
    """
    if not 1e-12 < reach < 1e12:
        return None
    job, zoom = kernel.job, LENGTH / reach
    column_scales = zoom if kernel.per_column is None else zoom * np.sqrt(kernel.per_column)

    def operand(rows: Array, scales: Any) -> Operand:
        words = compact(rows, scales, centre, column_scales, job.workers)
        return Operand(words, rowwise.norms(words, _NORM, job.dtype, job.workers))

    x, y = job.contiguous(kernel.word)
    of_x, of_y = (np.broadcast_to(s, len(rows)) for s, rows in zip(row_scales, (x, y), strict=True))
    plan = Plan(SQUARES, x, y, factor / zoom**2)
    # Each coordinate of both rows moves by at most ½; then come a few roundings of the norms.
    root_error = 1.01 * math.sqrt(job.terms * plan.constant)
    score_error = rounding_of_sums(job.terms) * LENGTH**2 * plan.constant

    sampled_scales = np.concatenate([rowwise.sample(of_x, 0), rowwise.sample(of_y, 1)])
    scores = kernel.trial(plan, lambda rows: operand(rows, sampled_scales))
    unclear = (scores != 0) & (scores < 400 * (root_error**2 + score_error))
    if np.count_nonzero(unclear) > scores.size / 100:
        return None
    theirs = kernel.of_y("compact", lambda rows: operand(rows, of_y)) if keep else operand(y, of_y)
    ours = theirs if job.x is job.y else operand(x, of_x)
    return CoarsePlan(plan.on(ours, theirs), score_error, root_error)
