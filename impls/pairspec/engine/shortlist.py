"""Finding neighbours in two passes: quick scores rule pairs out, and direct distances decide.

    scores of a block  ──  above the row's cutoff?  ── yes ──▶  ruled out
                                     │ no
                                     ▼
                        the pair's distance in float64

A cutoff includes the error margin of the scores, so no true neighbour is ever ruled out.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pairspec.arrays import Array, Dtype, Selected
from pairspec.engine import blocks, stand_ins
from pairspec.engine.job import Job
from pairspec.engine.kernel import Kernel, KernelFactory, Use
from pairspec.interrupts import checkpoint
from pairspec.metrics import angles
from pairspec_reference.formats import unit_roundoff

Decide = Callable[[Array, Array], Array]
"""The second pass: the distances that settle the order of the pairs (x[i], y[j])."""


def decider(kernel: Kernel) -> Decide:
    return functools.partial(blocks.compute_pairs, kernel, kernel.decide)


@dataclass(frozen=True)
class Margin:
    """How far apart the scores of two equal distances may be. Arrays are for the rows of x."""

    to_score: Callable[[Any], Any]
    """From a distance to its exact score."""
    dtype: Dtype
    relative: float
    absolute: Array
    absolute_is_on_the_square: bool = False
    of_root: Array | None = None
    """For scores that are squares: how far the root of each may be off besides."""
    below_root: float = 0.0
    """How far such a square may be too low before its root is taken."""
    other: Margin | None = None
    """One that holds too, and is narrower for some scores."""

    def cutoff_for_score(self, rows: Selected, score: Any) -> Array:
        """For each row, the highest score of a pair that is no farther than one of this score."""
        cutoffs = self._own_cutoffs(rows, np.asarray(score, float))
        return np.fmin(cutoffs, self.other.cutoff_for_score(rows, score)) if self.other else cutoffs

    def _own_cutoffs(self, rows: Selected, score: Array) -> Array:
        if self.of_root is not None:
            root = np.sqrt(np.maximum(score, 0) + self.below_root)
            score = np.square(root + 2 * self.of_root[rows])
        score = score + np.abs(score) * self.relative
        widened = np.hypot if self.absolute_is_on_the_square else np.add
        return np.asarray(widened(score, self.absolute[rows]), self.dtype)

    def cutoff_for_distance(self, rows: Selected, distance: Any) -> Array:
        """For each row, the highest score of a pair at this distance."""
        return self.cutoff_for_score(rows, self.to_score(np.asarray(distance, float)))


@dataclass(frozen=True)
class Shortlist:
    """The first pass. A score is the distance, or its square where that saves a root."""

    fill: Callable[[slice, slice, Array], Any]
    """Writes a block of scores. NaN stands for one that could be anything."""
    margin: Margin
    shape: tuple[int, int]
    cost: float
    most_workers: int
    likes_whole_rows: bool = False

    @classmethod
    def of(cls, job: Job, kernel_for: KernelFactory, takes_other_values: bool) -> Shortlist:
        with np.errstate(all="ignore"):
            stand_in = stand_ins.for_scores(job) if takes_other_values else stand_ins.StandIn(job)
            # Whole blocks are wanted, even of x against itself.
            record = stand_in.job.record
            scored = replace(stand_in.job, record=record.square or record, itself=False)
            kernel = kernel_for(scored, Use.SCORES)
            margin = _margin(kernel, job, stand_in)

        def fill(rows: slice, columns: slice, out: Array) -> None:
            if kernel.fill(rows, columns, out):
                job.require_finite()

        return cls(fill, margin, job.shape, kernel.cost, job.workers, kernel.likes_whole_rows)

    @property
    def workers(self) -> int:
        return blocks.useful_workers(self.cost, self.most_workers, math.prod(self.shape))

    @property
    def entries(self) -> int:
        """The most in one block."""
        return max(1, blocks.block_entries(self.cost, self.workers) // 2)

    def scores(self, rows: slice, columns: slice) -> Array:
        checkpoint()
        block = blocks.scratch(rows, columns, self.margin.dtype)
        self.fill(rows, columns, block)
        return block

    def tasks(self, tallest: int) -> list[blocks.Block]:
        """Strips of whole rows, split along y only if there are too few."""
        (n, m), workers, entries = self.shape, self.workers, self.entries
        height = max(1, min(tallest, max(entries // m, min(512, math.isqrt(entries)))))
        split_rows = n >= min(m, 64 * workers)
        rows = blocks.spans(0, n, height, workers if split_rows else 1)
        columns = blocks.spans(0, m, m, 1 if split_rows else workers)
        return [(r, c) for r in rows for c in columns]

    def blocks_of(self, rows: slice, columns: slice, narrowest: int = 1) -> list[blocks.Block]:
        """They cover a task, and each row meets its columns in order."""
        if self.likes_whole_rows:
            width = min(columns.stop - columns.start, max(self.entries // 8, narrowest))
            strips = blocks.spans(rows.start, rows.stop, max(1, self.entries // width))
        else:
            width, strips = max(self.entries // (rows.stop - rows.start), narrowest), [rows]
        return [(r, c) for c in blocks.spans(columns.start, columns.stop, width) for r in strips]


def _margin(kernel: Kernel, job: Job, stand_in: stand_ins.StandIn) -> Margin:
    bound, dtype = stand_in.job.metric.bound, kernel.score_dtype
    is_squared = job.record.square is not None
    # Once for each of two scores compared, and once for rounding the cutoff itself.
    error = 3 * bound.roundoffs(kernel.summed_terms, stand_in.job.params)
    error *= unit_roundoff(kernel.job.dtype)
    relative = error + 3 * kernel.relative_score_error if bound.relative else 0.0
    # Scores and cutoffs are rounded to their dtype, and so is the distance that meets a threshold.
    relative += 4 * max(unit_roundoff(dtype), unit_roundoff(job.dtype))
    of_size = 2 * kernel.score_error + (0.0 if bound.relative else error)
    if bound.on_the_square:
        of_size = math.sqrt(of_size)
    sizes = kernel.largest_sizes() if bound.size else np.ones(job.shape[0])
    absolute = of_size * sizes + float(np.finfo(dtype).tiny)
    of_root = np.full(job.shape[0], kernel.root_error) if kernel.root_error else None
    if stand_in.errors is not None and stand_in.has_square_scores:
        of_root = stand_in.errors + kernel.root_error
    elif stand_in.errors is not None:
        absolute += 2 * stand_in.errors
    rounded_away = 2 * float(np.finfo(job.dtype).smallest_subnormal)

    def to_score(distance: Array) -> Array:
        distance = np.ldexp(distance + rounded_away, stand_in.exponent)
        return np.asarray(np.square(distance) if is_squared else distance)

    given = relative, absolute, bound.on_the_square, of_root, kernel.score_error
    margin = Margin(to_score, dtype, *given)
    if kernel.errors_near_zero is None:
        return margin
    share, root = kernel.errors_near_zero
    roots = np.full(len(absolute), root + angles.root_error(job.metric, job.terms, job.params))
    tiny = np.full(len(absolute), float(np.finfo(dtype).tiny))
    return replace(margin, other=replace(margin, relative=3 * share, absolute=tiny, of_root=roots))
