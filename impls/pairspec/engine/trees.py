"""In few dimensions, SciPy's k-d tree finds the candidates in place of scoring every pair."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pairspec.arrays import FLOAT64, Array, Selected
from pairspec.engine import blocks, copies, stand_ins, threads
from pairspec.engine.copies import Copies
from pairspec.engine.parts import Parts
from pairspec.engine.selection import Neighbours
from pairspec.forks import imported
from pairspec.interrupts import checkpoint
from pairspec.metrics.record import Embedding
from pairspec.metrics.scaling import underflow_limit
from pairspec.rows.inputs import Input

_RELATIVE_MARGIN = 1e-12
"""Far more than the tree's own rounding, and far less than the gap between most neighbours."""
_ROWS_A_PART = 2**15
_CANDIDATE_COST = 100
"""Of one candidate from the tree, in pairs that could be scored meanwhile."""
_SAMPLED = 64
"""One point of y in so many is in the sample by which the pairs within a radius are counted."""


class _Unsuited(Exception):
    """A power of some coordinate could overflow, or the tree cannot tell the points apart."""


def _kd_tree(points: Array, leafsize: int = 16, tight: bool = True) -> Any:
    kind = imported("scipy.spatial").cKDTree
    return kind(points, leafsize, compact_nodes=tight, balanced_tree=False)


@dataclass(frozen=True)
class _Frame:
    """How the rows of x and of y become points."""

    embedding: Embedding
    origin: Array | None
    """Taken off wide integers before they are rounded."""
    scale: float

    @classmethod
    def for_y(cls, y: Input, embedding: Embedding) -> _Frame:
        sample = y.part(stand_ins.spread_over(len(y), 15)).dense()
        origin = stand_ins.middle_row(sample.values) if sample.is_wide else None
        if origin is not None:
            sample = stand_ins.less_origin(sample, origin)
        exponent = stand_ins.typical_exponent(embedding.points(sample))
        is_extreme = 40 < abs(exponent) < 480
        return cls(embedding, origin, 2.0**-exponent if is_extreme else 1.0)

    @property
    def limit(self) -> float:
        return math.exp2(900 / (1 if self.embedding.p == math.inf else self.embedding.p))

    def points(self, part: Input) -> Array:
        rows = part.dense()
        rows.require_finite()
        if self.origin is not None or rows.is_wide:
            origin = np.zeros(1) if self.origin is None else self.origin
            rows = stand_ins.less_origin(rows, origin)
        points = self.embedding.points(rows)
        points = points if self.scale == 1 else points * self.scale
        if not max(points.max(), -points.min()) < self.limit:
            raise _Unsuited
        return points

    def margins(self, points: Array) -> Array:
        """For each of these, how far rounding may have moved its distance from a point near it."""
        p, error = self.embedding.p, self.embedding.error + 2.0**-47
        underflow = underflow_limit(FLOAT64, 1 if p == math.inf else p) * max(1, self.scale)
        return np.asarray(underflow + 2 * error * np.einsum("ik->i", np.abs(points)))

    def radius(self, threshold: float, points: Array) -> float:
        radius = min(self.embedding.radius(threshold) * self.scale, 32 * self.limit)
        return float(radius * (1 + _RELATIVE_MARGIN) + self.margins(points).max())


@dataclass(frozen=True)
class _Tree:
    """Over the rows of y. Among many copies a tree finds nothing quickly, so it holds just one."""

    frame: _Frame
    points: Array
    tree: Any
    copies: Copies | None
    """If there are any, point g stands for group g."""
    most_copies: int
    sample: Any

    @classmethod
    def over(cls, y: Input, embedding: Embedding) -> _Tree | None:
        frame = _Frame.for_y(y, embedding)
        found = copies.find(y) if copies.are_common(y) else None
        chosen = None if found is None else found.firsts(slice(None))
        count = len(y) if chosen is None else len(chosen)
        try:
            points = _gathered(frame, y, count, chosen)
            sampled = np.random.default_rng(0).integers(len(y), size=len(y) // _SAMPLED + 1)
            sample = _kd_tree(_gathered(frame, y, len(sampled), sampled))
        except _Unsuited:
            return None
        tree = threads.interruptibly(_kd_tree, points, 16 if points.shape[1] < 5 else 32)
        most_copies = 1 if found is None else int(np.diff(found.starts).max())
        return cls(frame, points, tree, found, most_copies, sample)

    def nearest(self, points: Array, k: int, asked: int) -> tuple[Array, Array, Array]:
        """For which points so many candidates hold every tie; and their pairs of points."""
        near, j = self.tree.query(points, asked, p=self.frame.embedding.p)
        near, j = near.reshape(-1, asked), j.reshape(-1, asked)
        if self.copies is None:
            kth = near[:, k - 1]
        else:
            places = np.count_nonzero(np.cumsum(self.copies.sizes(j), 1) < k, axis=1)
            kth = near[np.arange(len(near)), places]
        reach = kth * (1 + _RELATIVE_MARGIN) + self.frame.margins(points)
        is_sure = (near[:, -1] > reach) | (asked == len(self.points))
        if not is_sure.all():
            near, j, reach = near[is_sure], j[is_sure], reach[is_sure]
        at = np.flatnonzero(near <= reach[:, None])
        return is_sure, at // asked, j.ravel()[at]

    def count_within(self, ours: Any, radius: float) -> int:
        """Roughly, the pairs between another tree and the rows of y."""
        return _SAMPLED * int(ours.count_neighbors(self.sample, radius, self.frame.embedding.p))


def _gathered(frame: _Frame, y: Input, count: int, chosen: Array | None) -> Array:
    """The points of the chosen rows, or of all."""
    values = y.table.values
    is_plain = values.dtype == float and y.table.holds_plain_numbers and not y.form.copies_values
    if count <= _ROWS_A_PART or (chosen is None and is_plain and not y.table.is_sparse):
        return frame.points(y if chosen is None else y.part(chosen))
    points = None
    for at in blocks.spans(0, count, _ROWS_A_PART):
        some = frame.points(y.part(at if chosen is None else chosen[at]))
        points = np.empty((count, some.shape[1])) if points is None else points
        points[at] = some
    assert points is not None
    return points


def _pays(parts: Parts, embedding: Embedding, k: int) -> bool:
    """Whether building and walking a tree beats scoring every pair. Nanoseconds, as measured."""
    request, y = parts.request, parts.request.y
    (n, m), d = request.shape, y.width
    if (
        d > 12
        or n * m < 10**5 / (4 if y.is_kept else 1)
        or request.x.table.is_sparse
        or y.table.is_sparse
    ):
        return False
    if (8 * d + 24 - 64) * m > y.table.nbytes + 2**24:  # It would take too much memory.
        return False
    a_pair = 0.1 * request.dtype.itemsize * (1 + d / 16) + 1 / n
    a_pair += parts.supplier.extra_cost + embedding.extra_cost
    walk, build = 40 * (k + 6) * 1.85 ** max(d - 2, 0), 0 if y.is_kept else 400 * m
    return bool(n * (m * a_pair + 100 * k) > build + n * walk + (0 if y.is_kept else 2e5))


def _tree_for(parts: Parts, k: int) -> _Tree | None:
    """None where no tree can serve, or where it would be slower."""
    request = parts.request
    embedding = request.record.embedding(request.params)
    if embedding is None or not _pays(parts, embedding, k):
        return None
    with np.errstate(all="ignore"):
        return request.y.derived("tree", lambda: _Tree.over(request.y, embedding))


def _share_out(parts: Parts, work: Callable[[slice], None], most_rows: int) -> bool:
    """Returns whether the tree served all rows."""
    request, n = parts.request, parts.request.shape[0]
    workers = request.workers if n >= 256 else 1
    try:
        threads.run(work, blocks.spans(0, n, most_rows, workers), workers, request.progress)
    except _Unsuited:
        return False
    return True


def nearest(parts: Parts, k: int, deliver: Callable[[Selected, Neighbours], None]) -> bool:
    """Returns False if it is left to the scores."""
    tree = _tree_for(parts, k)
    if tree is None:
        return False
    decide, found_copies, count = parts.decider(), tree.copies, len(tree.points)
    pairs = math.prod(parts.request.shape)
    most_pairs = 2**17 // parts.request.workers // min(k, tree.most_copies)

    def answer(rows: Array, points: Array, asked: int) -> Array:
        """Returns which rows need more candidates."""
        checkpoint()
        is_sure, i, j = tree.nearest(points, k, asked)
        if len(rows := rows[is_sure]):
            distances = decide(rows[i], j if found_copies is None else found_copies.firsts(j))
            if found_copies is not None:
                owners, j = found_copies.first_members(j, k)
                i, distances = i[owners], distances[owners]
            found = Neighbours.none_yet(len(rows), k)
            parts.supplier.selection.merge(found, i, j, distances)
            deliver(rows, found)
        return np.asarray(~is_sure)

    def work(span: slice) -> None:
        points = tree.frame.points(parts.request.x.part(span))
        # Points that lie close together walk the same branches, which then stay in the cache.
        order = (
            _kd_tree(points, 128, False).indices if len(points) > 128 else np.arange(len(points))
        )
        waiting, asked, batch = order, min(k + 1, count), 128
        while len(waiting):
            if asked > 8 * k and _CANDIDATE_COST * asked * len(waiting) > pairs:
                raise _Unsuited
            again = []
            while len(waiting):
                size = max(1, min(batch, most_pairs // asked))
                some, waiting, began = waiting[:size], waiting[size:], time.perf_counter()
                again.append(some[answer(span.start + some, points[some], asked)])
                # Ctrl-C cannot end a query, so each is kept short.
                batch = min(8 * size, int(size * 0.05 / (time.perf_counter() - began + 1e-6)))
                if 2 * len(again[-1]) > size and asked < 4 * k:  # Ties are the rule, as on a grid.
                    break
            waiting, asked = np.concatenate([*again, waiting]), min(2 * asked, count)

    return _share_out(parts, work, _ROWS_A_PART)


def within(parts: Parts, threshold: float, add: Callable[[slice, Array, Array], None]) -> bool:
    """`add` takes the candidates of some rows, in order, the rows counted from the first of them.

    Returns False if it is left to the scores, whatever was added before.
    """
    tree, request = _tree_for(parts, 0), parts.request
    if tree is None:
        return False
    (n, m), frame = request.shape, tree.frame
    with np.errstate(all="ignore"):
        threshold += 2 * float(
            np.spacing(request.dtype.type(min(threshold, np.finfo(request.dtype).max / 2)))
        )
        try:
            sample = frame.points(request.x.part(stand_ins.spread_over(n, 32)))
        except _Unsuited:
            return False
        if (
            tree.count_within(_kd_tree(sample), frame.radius(threshold, sample))
            > len(sample) * m / 25
        ):
            return False

    def work(rows: slice) -> None:
        checkpoint()
        points = frame.points(request.x.part(rows))
        ours, radius = _kd_tree(points), frame.radius(threshold, points)
        shares = tree.count_within(ours, radius) * request.workers // 2**18
        if shares and len(points) > 1:
            for some in blocks.spans(rows.start, rows.stop, max(1, len(points) // (shares + 1))):
                work(some)
            return
        pairs = ours.sparse_distance_matrix(tree.tree, radius, frame.embedding.p, "ndarray")
        i, j = pairs["i"], pairs["j"]
        if tree.copies is not None:
            owners, j = tree.copies.first_members(j, m)
            i = i[owners]
        add(rows, *np.divmod(np.sort(i * m + j), m))

    return _share_out(parts, work, max(16, 4096 >> max(0, request.y.width - 4)))
