"""In few dimensions, SciPy's k-d tree finds the candidates in place of scoring every pair."""

import math
from typing import Any, cast

import numpy as np

from pairspec.arrays import FLOAT64, Array
from pairspec.engine import blocks, threads
from pairspec.engine.kernel import Kernel
from pairspec.engine.shortlist import Neighbours, best, decide
from pairspec.interrupts import checkpoint
from pairspec.metrics.record import Embedding
from pairspec.metrics.scaling import underflow_limit
from pairspec.rows.prepared import Rows

ROWS_A_TASK = 4096

_RELATIVE_MARGIN = 1e-12
"""Far more than the tree's own rounding, and far less than the gap between most neighbours."""


def _pays(direct: Kernel, k: int) -> bool:
    """Whether building and walking a tree beats scoring every pair. Nanoseconds, as measured."""
    (n, m), d = direct.job.shape, direct.job.terms
    if d > 12 or n * m < 10**5:
        return False
    walk = 40 * (k + 6) * 1.85 ** max(d - 2, 0)
    return bool(n * (m * direct.score_cost + 300 * k) > 400 * m + n * walk + 2e5)


def _build(points: Array) -> Any:
    """None among many copies of a row, where a tree finds ties as slowly as it finds anything."""
    from scipy.spatial import KDTree

    sample = points[:: max(1, len(points) // 256)]
    if len(set(map(bytes, sample))) < 0.9 * len(sample):
        return None
    return KDTree(points, leafsize=16 if points.shape[1] < 5 else 32, balanced_tree=False)


class Tree:
    """A tree over the points of y, and the points of x to look up in it."""

    def __init__(
        self, direct: Kernel, embedding: Embedding, tree: Any, x: Array, largest: float
    ) -> None:
        self._direct, self._embedding, self._tree, self._x = direct, embedding, tree, x
        self._p = p = embedding.p
        underflow = underflow_limit(FLOAT64, 1 if p == math.inf else p)
        self._absolute_margin = underflow + embedding.error * largest

    @classmethod
    def for_nearest(cls, direct: Kernel, k: int) -> "Tree | None":
        """None where no tree can serve, or where it would be slower."""
        job = direct.job
        embedding = job.record.embedding(job.params)
        if embedding is None or job.y.is_wide or not _pays(direct, k):
            return None
        job.require_finite()

        def points(rows: Rows) -> tuple[Array, float]:
            with np.errstate(all="ignore"):
                values = embedding.points(rows)
            return values, max(values.max(), -values.min())

        (x, largest_in_x), (y, largest_in_y) = job.each("points", points)
        largest = max(largest_in_x, largest_in_y)
        if largest > 1e30:  # A power could overflow.
            return None
        tree = job.y.derived("tree", lambda: _build(y))
        return None if tree is None else cls(direct, embedding, tree, x, largest)

    @classmethod
    def for_within(cls, direct: Kernel, threshold: float) -> "Tree | None":
        tree = cls.for_nearest(direct, 0)
        if tree is None:
            return None
        sample = tree._x[:: max(1, len(tree._x) // 32)]
        radius = tree._radius(threshold)
        hits = tree._tree.query_ball_point(sample, radius, tree._p, return_length=True).mean()
        return tree if hits < len(direct.job.y) / 100 else None

    def _with_margin(self, distance: Any) -> Any:
        return distance * (1 + _RELATIVE_MARGIN) + self._absolute_margin

    def _radius(self, threshold: float) -> float:
        with np.errstate(under="ignore"):
            threshold += 2 * float(np.spacing(self._direct.job.dtype.type(min(threshold, 1e38))))
        return float(self._with_margin(min(self._embedding.radius(threshold), 1e33)))

    def within(self, rows: slice, threshold: float) -> tuple[Array, Array]:
        """The candidates of some rows, in order, the rows counted from the first of them."""
        ours = type(self._tree)(self._x[rows], balanced_tree=False)
        found = ours.sparse_distance_matrix(self._tree, self._radius(threshold), self._p, "ndarray")
        return np.divmod(np.sort(found["i"] * self._tree.n + found["j"]), self._tree.n)

    def nearest(self, k: int, result: Neighbours) -> None:
        job = self._direct.job
        wanted = k + 1 if job.itself else k
        # Rows that lie close together walk the same branches, which then stay in the cache.
        ours = self._tree if job.itself else type(self._tree)(self._x, 256, balanced_tree=False)

        def answer(rows: Array, asked: int) -> Array:
            """Answer the rows for which so many candidates hold every tie; return the others."""
            checkpoint()
            near, j = self._tree.query(self._x[rows], range(1, asked + 1), p=self._p)
            sure = (near[:, -1] > self._with_margin(near[:, wanted - 1])) | (asked == self._tree.n)
            i, j = rows[sure], np.sort(j[sure], axis=1)
            exact = decide(self._direct, np.repeat(i, asked), j.ravel()).reshape(j.shape)
            if job.itself:
                exact[j == i[:, None]] = np.nan
            result.distances[i], result.indices[i] = best(exact, j, k)
            return cast(Array, rows[~sure])

        def work(part: slice) -> None:
            rows, asked = ours.indices[part], min(wanted + 1, self._tree.n)
            while len(rows):
                batches = blocks.spans(0, len(rows), max(1, 2**16 // asked))
                rows = np.concatenate([answer(rows[batch], asked) for batch in batches])
                asked = min(4 * asked, self._tree.n)

        tasks = blocks.spans(0, len(self._x), ROWS_A_TASK, job.workers)
        threads.run(work, tasks, job.workers, job.progress)
