"""Cheap scores that rule pairs out, and direct distances that decide on the rest."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from pairspec.engine import blocks
from pairspec.inputs import Array
from pairspec.job import Job
from pairspec.kernel import Kernel, Use
from pairspec.threads import checkpoint
from pairspec_reference.bounds import unit_roundoff
from pairspec_reference.catalogue import find_metric

Found = tuple[Array, Array]
"""Distances and the indices that they belong to, one row for each row of x."""


class Shortlist:
    """A score is the distance, or its square where that saves a root, within the error bound."""

    def __init__(self, job: Job, kernel_for: Callable[[Job, Use], Kernel]) -> None:
        self.job, self._kernel_for = job, kernel_for
        self._squared = job.metric.name == "euclidean"
        bound = job.metric.bound
        # Once for each of two scores compared, and once for rounding the cutoff itself.
        margin = 3 * bound.roundoffs(job.terms, job.params) * unit_roundoff(job.dtype)
        self._factor = 1 + margin if bound.relative else 1
        self._slack = float(np.finfo(job.dtype).tiny) + (0 if bound.relative else margin)

    @functools.cached_property
    def scorer(self) -> Kernel:
        metric = find_metric("sqeuclidean") if self._squared else self.job.metric
        x, y = self.job.given  # Whole blocks are wanted, even of x against itself.
        job = replace(self.job, metric=metric, given=(x, x if y is None else y))
        return self._kernel_for(job, Use.SCORES)

    @functools.cached_property
    def judge(self) -> Kernel:
        return self._kernel_for(self.job, Use.PAIRS)

    def scores(self, rows: slice, columns: slice) -> Array:
        """A block of scores. NaN stands for one that could be anything."""
        checkpoint()
        block = blocks.scratch(self.scorer, rows, columns)
        if self.scorer.fill(rows, columns, block):
            self.job.require_finite()
        return block

    def widened(self, score: Any) -> Any:
        """The highest score that may belong to a pair no farther than one of this score."""
        if blur := self.scorer.blur:
            score = np.square(np.sqrt(np.maximum(score, 0) + self.scorer.slack) + 2 * blur)
        slack = self._slack + self.scorer.slack
        return (score * self._factor + slack).astype(self.job.dtype, copy=False)

    def cutoff(self, distance: Any) -> Any:
        """The highest score that may belong to a pair at this distance."""
        return self.widened(np.square(distance) if self._squared else distance)

    def decide(self, i: Array, j: Array) -> Array:
        return blocks.compute_pairs(self.judge, self.judge.decide, i, j)

    def candidates(self, scores: Array, cutoffs: Array) -> tuple[Array, Array]:
        """The rows and columns of the scores that are not ruled out, row by row."""
        return np.divmod(self.scorer.sift(scores, cutoffs), scores.shape[1])


def best(distances: Array, indices: Array, k: int) -> Found:
    """The k nearest of each row. Among equal distances, indices must already be ascending."""
    order = np.argsort(distances, axis=1, kind="stable")[:, :k]
    order += np.arange(len(order))[:, None] * distances.shape[1]
    return distances.ravel()[order], indices.ravel()[order]
