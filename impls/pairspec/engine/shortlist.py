"""Finding neighbours in two passes: quick scores rule pairs out, and direct distances decide.

    scores of a block  ──  above the row's cutoff?  ── yes ──▶  ruled out
                                     │ no
                                     ▼
                        the pair's distance in float64

A cutoff includes the error margin of the scores, so no true neighbour is ever ruled out.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from pairspec.arrays import Array
from pairspec.engine import blocks
from pairspec.engine.job import Job
from pairspec.engine.kernel import Kernel, KernelFactory, Use
from pairspec.interrupts import checkpoint
from pairspec_reference.formats import unit_roundoff


class Neighbours(NamedTuple):
    """One row of each for each row of x."""

    distances: Array
    indices: Array


def best(distances: Array, indices: Array, k: int) -> Neighbours:
    """The k nearest of each row. Among equal distances, indices must already be ascending."""
    order = np.argsort(distances, axis=1, kind="stable")[:, :k]
    order += np.arange(len(order))[:, None] * distances.shape[1]
    return Neighbours(distances.ravel()[order], indices.ravel()[order])


def decide(kernel: Kernel, i: Array, j: Array) -> Array:
    """The second pass: the distances that settle the order of the pairs (x[i], y[j])."""
    return blocks.compute_pairs(kernel, kernel.decide, i, j)


class Shortlist:
    """The first pass. A score is the distance, or its square where that saves a root."""

    def __init__(self, job: Job, kernel_for: KernelFactory) -> None:
        self.job, self._squared = job, job.record.square is not None
        record = job.record.square or job.record
        # Whole blocks are wanted, even of x against itself.
        self.kernel = kernel = kernel_for(replace(job, record=record, itself=False), Use.SCORES)

        # Once for each of two scores compared, and once for rounding the cutoff itself.
        bound = job.metric.bound
        margin = 3 * bound.roundoffs(job.terms, job.params) * unit_roundoff(job.dtype)
        self._relative_margin = margin if bound.relative else 0.0
        absolute = 2 * kernel.score_error + (0.0 if bound.relative else margin)
        if bound.on_the_square:
            absolute = math.sqrt(absolute)
        with np.errstate(all="ignore"):
            sizes = kernel.largest_sizes() if bound.size else np.ones(job.shape[0])
            self._absolute_margins = absolute * sizes + float(np.finfo(job.dtype).tiny)
        self._widened = np.hypot if bound.on_the_square else np.add

    def scores(self, rows: slice, columns: slice) -> Array:
        """A block of scores. NaN stands for one that could be anything."""
        checkpoint()
        block = blocks.scratch(self.kernel, rows, columns)
        if self.kernel.fill(rows, columns, block):
            self.job.require_finite()
        return block

    def cutoff_for_score(self, rows: slice, score: Any) -> Array:
        """For each row, the highest score of a pair that is no farther than one of this score."""
        if root_error := self.kernel.root_error:
            root = np.sqrt(np.maximum(score, 0) + self.kernel.score_error)
            score = np.square(root + 2 * root_error)
        if self._relative_margin:
            score = score + np.abs(score) * self._relative_margin
        return np.asarray(self._widened(score, self._absolute_margins[rows]), self.job.dtype)

    def cutoff_for_distance(self, rows: slice, distance: Any) -> Array:
        """For each row, the highest score of a pair at this distance."""
        return self.cutoff_for_score(rows, np.square(distance) if self._squared else distance)

    def candidates(self, scores: Array, cutoffs: Array) -> tuple[Array, Array]:
        """The rows and columns of the scores that are not ruled out, row by row."""
        return np.divmod(self.kernel.filter(scores, cutoffs), scores.shape[1])

    def tasks(self, tallest: int) -> tuple[list[blocks.Block], int, int]:
        """Strips of whole rows, split along y only if there are too few; threads; block size."""
        n, m = self.job.shape
        workers = blocks.useful_workers(self.kernel, n * m)
        entries = max(1, blocks.block_entries(self.kernel, workers) // 2)
        height = max(1, min(tallest, max(entries // m, min(512, math.isqrt(entries)))))
        split_rows = n >= min(m, 64 * workers)
        rows = blocks.spans(0, n, height, workers if split_rows else 1)
        columns = blocks.spans(0, m, m, 1 if split_rows else workers)
        return [(r, c) for r in rows for c in columns], workers, entries


def by_row(parts: Sequence[tuple[Array, ...]], height: int) -> list[Array]:
    """Lists of row numbers and what goes with them, joined and grouped by row."""
    joined = list(map(np.concatenate, zip(*parts, strict=True)))
    order = np.argsort(joined[0].astype(np.min_scalar_type(height)), kind="stable")
    return [values[order] for values in joined]
