"""Shortlisting with SciPy's k-d tree, in few dimensions."""

import math
from typing import Any, cast

import numpy as np

from pairspec import forms, threads
from pairspec.engine import blocks
from pairspec.engine.shortlist import Shortlist, best
from pairspec.inputs import Array
from pairspec.job import Job
from pairspec.scaling import underflow_limit
from pairspec_reference.model import Domain

_NORMS = {"euclidean": 2, "sqeuclidean": 2, "manhattan": 1, "chebyshev": math.inf, "haversine": 2}
_RELATIVE_MARGIN = 1e-12
"""Far more than the tree's own rounding, and far less than the gap between most neighbours."""


def _norm(job: Job) -> float | None:
    """The p-norm that ranks neighbours as the metric does. A tree cannot prune below p = 1."""
    p = job.params["p"] if job.metric.name == "minkowski" else _NORMS.get(job.metric.name)
    return p if p is not None and (1 <= p <= 8 or p == math.inf) and not job.wide else None


def _pays(shortlist: Shortlist, k: int) -> bool:
    """Whether building and walking a tree beats scoring every pair. Nanoseconds, as measured."""
    (n, m), d = shortlist.job.shape, shortlist.job.terms
    if d > 12 or n * m < 10**5:
        return False
    walk = 40 * (k + 6) * 1.85 ** max(d - 2, 0)
    return bool(n * (m * shortlist.judge.score_cost + 300 * k) > 400 * m + n * walk + 2e5)


class Tree:
    """A tree over y, in a space whose distances grow with the metric's."""

    rows_a_task = 4096

    def __init__(self, shortlist: Shortlist, x: Array, y: Array, p: float, k: int) -> None:
        from scipy.spatial import KDTree

        self._shortlist, self._x, self._p, self._k = shortlist, x, p, k
        self._tree = KDTree(y, leafsize=16 if y.shape[1] < 5 else 32, balanced_tree=False)
        places = shortlist.job.metric.domain is Domain.PLACES
        self._slack = 1e-14 if places else underflow_limit(float, 1 if p == math.inf else p)

    @classmethod
    def for_nearest(cls, shortlist: Shortlist, k: int) -> "Tree | None":
        job = shortlist.job
        if (p := _norm(job)) is None or not _pays(shortlist, k):
            return None
        job.require_finite()
        if job.metric.domain is Domain.PLACES:
            x, y = job.each(lambda rows: forms.unit_vectors(rows, job.params["degrees"]))
        else:
            x, y = job.dense(float)
        if max(x.max(), y.max(), -x.min(), -y.min()) > 1e30:  # A power could overflow.
            return None
        # Among many copies of a row, a tree finds ties as slowly as it finds anything.
        sample = y[:: max(1, len(y) // 256)]
        if len(set(map(bytes, sample))) < 0.9 * len(sample):
            return None
        return cls(shortlist, x, y, p, k)

    @classmethod
    def for_within(cls, shortlist: Shortlist, threshold: float) -> "Tree | None":
        tree = cls.for_nearest(shortlist, 0)
        if tree is None:
            return None
        sample = tree._x[:: max(1, len(tree._x) // 32)]
        radius = tree._radius(threshold)
        hits = tree._tree.query_ball_point(sample, radius, tree._p, return_length=True).mean()
        return tree if hits < len(shortlist.job.y) / 100 else None

    def _widened(self, distance: Any) -> Any:
        return distance * (1 + _RELATIVE_MARGIN) + self._slack

    def _radius(self, threshold: float) -> float:
        job = self._shortlist.job
        threshold += 2 * float(np.spacing(job.dtype.type(min(threshold, 1e38))))
        if job.metric.domain is Domain.PLACES:
            threshold = 2 * math.sin(min(threshold / job.params["radius"], math.pi) / 2)
        elif job.metric.name == "sqeuclidean":
            threshold = math.sqrt(threshold)
        return float(self._widened(min(threshold, 1e33)))

    def within(self, rows: slice, threshold: float) -> tuple[Array, Array]:
        """The candidates of some rows, in order, the rows counted from the first of them."""
        ours = type(self._tree)(self._x[rows], balanced_tree=False)
        found = ours.sparse_distance_matrix(self._tree, self._radius(threshold), self._p, "ndarray")
        return np.divmod(np.sort(found["i"] * self._tree.n + found["j"]), self._tree.n)

    def nearest(self, distances: Array, indices: Array) -> None:
        from scipy.spatial import KDTree

        job, k = self._shortlist.job, self._k
        wanted = k + job.symmetric
        # Rows that lie close together walk the same branches, which then stay in the cache.
        ours = self._tree if job.symmetric else KDTree(self._x, 256, balanced_tree=False)

        def settle(rows: Array, asked: int) -> Array:
            """Answer the rows for which so many candidates hold every tie; return the others."""
            threads.checkpoint()
            near, j = self._tree.query(self._x[rows], range(1, asked + 1), p=self._p)
            sure = (near[:, -1] > self._widened(near[:, wanted - 1])) | (asked == self._tree.n)
            i, j = rows[sure], np.sort(j[sure], axis=1)
            exact = self._shortlist.decide(np.repeat(i, asked), j.ravel()).reshape(j.shape)
            if job.symmetric:
                exact[j == i[:, None]] = np.nan
            distances[i], indices[i] = best(exact, j, k)
            return cast(Array, rows[~sure])

        def work(part: slice) -> None:
            rows, asked = ours.indices[part], min(wanted + 1, self._tree.n)
            while len(rows):
                batches = blocks.spans(0, len(rows), max(1, 2**16 // asked))
                rows = np.concatenate([settle(rows[batch], asked) for batch in batches])
                asked = min(4 * asked, self._tree.n)

        tasks = blocks.spans(0, len(self._x), self.rows_a_task, job.workers)
        threads.run(work, tasks, job.workers, job.progress)
