"""The k nearest rows of y for each row of x: by a tree, or by scores of every pair."""

import numbers
from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from pairspec.arrays import Array, Selected
from pairspec.engine import memory, threads, trees
from pairspec.engine.blocks import Block
from pairspec.engine.job import Job
from pairspec.engine.kernel import Use
from pairspec.engine.parts import Part, Parts
from pairspec.engine.request import Request
from pairspec.engine.selection import NO_INDEX, Neighbours, Selection
from pairspec.engine.shortlist import Shortlist, decider
from pairspec.engine.strips import Search, Surplus

Deliver = Callable[[Selected, Neighbours], None]
"""Takes the neighbours of some rows of x. Several threads call it, for different rows."""

_NEIGHBOURS_AT_ONCE = 2**16
"""That all threads together are looking for."""


def require_k(k: object, n: int, m: int, itself: bool, name: str = "k") -> None:
    if isinstance(k, bool) or not isinstance(k, numbers.Integral):
        raise TypeError(f"{name} must be an integer, not {k!r}")
    if k < 1:
        raise ValueError(f"{name} must be at least 1, not {k}")
    if n and itself and int(k) > m - 1:
        raise ValueError(
            f"{name}={k} neighbours were asked for, but each row of x has only {m - 1} others"
        )
    if n and int(k) > m:
        raise ValueError(f"{name}={k} neighbours were asked for, but y has only {m} rows")


def nearest(parts: Parts, k: int, dtype: DTypeLike) -> Neighbours:
    """In float64, the distances are those that decided the order."""
    request, n = parts.request, parts.request.shape[0]
    what = f"the result for {n} rows and k={k}"
    memory.require_room(16 * n * k, what, "Lower it, or take x in parts.")
    result = Neighbours(np.empty((n, k), dtype), np.empty((n, k), np.intp))
    if not n:
        parts.require_valid()
        return result

    def deliver(rows: Selected, found: Neighbours) -> None:
        if request.itself:
            found = _without_themselves(found, np.r_[rows])
        result.distances[rows], result.indices[rows] = found

    wanted = k + 1 if request.itself else k
    if trees.nearest(parts, wanted, deliver):
        return result
    if shortlist := parts.compact_shortlist():
        given = shortlist, parts.supplier.selection, parts.decider(), _within_range(request)
        _by_strips(Search(wanted, *given, Surplus(request.y, wanted)), deliver, request.progress)
    else:
        _part_by_part(parts, wanted, deliver)
    return result


def _without_themselves(found: Neighbours, rows: Array) -> Neighbours:
    """One fewer for each row: itself, or the last if so many others come before it."""
    kept = found.indices != rows[:, None]
    kept[kept.all(1), -1] = False
    return Neighbours(*(values[kept].reshape(len(rows), -1) for values in found))


def _within_range(request: Request | Job) -> Callable[[Array, slice], Array]:
    """Nothing beats the low end of the range, and only rows with gaps lie beyond the high end."""

    def next_nearer(kth: Array, rows: slice) -> Array:
        low, high = request.metric.range(request.params)
        return np.where(kth == low, -np.inf, np.where(kth == np.inf, high, kth))

    return next_nearer


def _search_of(job: Job, parts: Parts, k: int) -> Search:
    def next_nearer(kth: Array, rows: slice) -> Array:
        by_steps = job.record.next_nearer(kth, rows, job.x, job.y, job.params)
        return np.asarray(np.fmin(by_steps, _within_range(job)(kth, rows)))

    supplier = parts.supplier
    decide = decider(supplier.kernel(job, Use.PAIRS))
    shortlist = Shortlist.of(job, supplier.kernel, supplier.takes_other_values)
    return Search(k, shortlist, supplier.selection, decide, next_nearer, Surplus(job.y, k))


def _part_by_part(parts: Parts, k: int, deliver: Deliver) -> None:
    m, selection = parts.request.shape[1], parts.supplier.selection
    so_far: dict[int, Neighbours] = {}
    """For the rows of the present part of x."""

    def work(part: Part) -> None:
        top, left, job = part.rows.start, part.columns.start, part.job

        def deliver_at_once(rows: Selected, found: Neighbours) -> None:
            assert isinstance(rows, slice)
            deliver(slice(top + rows.start, top + rows.stop), found)

        def keep(rows: Selected, found: Neighbours) -> None:
            _take_in(selection, Neighbours(*(whole[rows] for whole in so_far[top])), found, left)

        if len(job.y) == m:
            _by_strips(_search_of(job, parts, k), deliver_at_once, job.progress)
            return
        if left == 0:
            so_far[top] = Neighbours.none_yet(len(job.x), k)
        _by_strips(_search_of(job, parts, k), keep, job.progress)
        if part.columns.stop == m:
            deliver(part.rows, so_far.pop(top))

    parts.each(work, most_rows=None if parts.y_rows >= m else max(1, 8 * _NEIGHBOURS_AT_ONCE // k))


def _take_in(selection: Selection, found: Neighbours, more: Neighbours, left: int = 0) -> None:
    i, places = np.nonzero(more.indices != NO_INDEX)
    selection.merge(found, i, more.indices[i, places] + left, more.distances[i, places])


def _by_strips(search: Search, deliver: Deliver, progress: bool) -> None:
    shortlist = search.shortlist
    tasks = shortlist.tasks(tallest=2 * _NEIGHBOURS_AT_ONCE // (search.k + 4) // shortlist.workers)

    def on_whole_rows(task: Block) -> None:
        deliver(task[0], search.in_strip(*task))

    if tasks[0][1].stop == shortlist.shape[1]:
        threads.run(on_whole_rows, tasks, shortlist.workers, progress)
        return
    # There are so few rows of x that y was shared out, and each share has its own k nearest.
    shares = threads.run(lambda task: search.in_strip(*task), tasks, shortlist.workers, progress)
    for (rows, columns), share in zip(tasks, shares, strict=True):
        if columns.start == 0:
            found = share
        else:
            _take_in(search.selection, found, share)
        if columns.stop == shortlist.shape[1]:
            with np.errstate(all="ignore"):
                deliver(rows, found)
