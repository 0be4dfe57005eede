"""The k nearest rows of y for each row of x, found block by block."""

import numbers

import numpy as np
from numpy.typing import DTypeLike

from pairspec.arrays import Array
from pairspec.engine import results, threads
from pairspec.engine.blocks import Block
from pairspec.engine.job import Job
from pairspec.engine.kernel import Kernel, KernelFactory, Use
from pairspec.engine.shortlist import Neighbours, Shortlist, best, by_row, decide
from pairspec.engine.trees import Tree

_NO_INDEX = np.iinfo(np.intp).max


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


def nearest(job: Job, kernel_for: KernelFactory, k: int, dtype: DTypeLike) -> Neighbours:
    """In float64, the distances are those that decided the order."""
    n = len(job.x)
    what = f"the result for {n} rows and k={k}"
    results.require_room(16 * n * k, what, "Lower it, or take x in parts.")
    result = Neighbours(np.empty((n, k), dtype), np.empty((n, k), np.intp))
    if not n:
        job.require_finite()
        return result
    direct = kernel_for(job, Use.PAIRS)
    if tree := Tree.for_nearest(direct, k):
        tree.nearest(k, result)
    else:
        _by_shortlist(Shortlist(job, kernel_for), direct, k, result)
    return result


def _by_shortlist(shortlist: Shortlist, direct: Kernel, k: int, result: Neighbours) -> None:
    job = shortlist.job
    tasks, workers, entries = shortlist.tasks(tallest=2**16 // k // job.workers)

    def search(block: Block) -> Neighbours:
        return _search(shortlist, direct, block, k, entries)

    def search_whole_rows(block: Block) -> None:
        result.distances[block[0]], result.indices[block[0]] = search(block)

    if tasks[0][1].stop == len(job.y):
        threads.run(search_whole_rows, tasks, workers, job.progress)
        return
    # There are so few rows of x that y was shared out, and each part has its own k nearest.
    parts = threads.run(search, tasks, workers, job.progress)
    for start, stop in {(rows.start, rows.stop) for rows, _ in tasks}:
        strip = [part for part, (rows, _) in zip(parts, tasks, strict=True) if rows.start == start]
        distances, indices = map(np.hstack, zip(*strip, strict=True))
        with np.errstate(all="ignore"):
            result.distances[start:stop], result.indices[start:stop] = best(distances, indices, k)


def _search(shortlist: Shortlist, direct: Kernel, block: Block, k: int, entries: int) -> Neighbours:
    """The k nearest within a range of columns. Where there are fewer, NaN fills up.

    Candidates wait, and are thinned out by their scores, until the end or until ties pile up.
    """
    job, (rows, columns) = shortlist.job, block
    height, lowest = rows.stop - rows.start, job.metric.least(job.params)
    found = Neighbours(np.full((height, k), np.nan), np.full((height, k), _NO_INDEX))
    waiting: list[tuple[Array, ...]] = []
    # A short first block sets a cutoff, beyond which most later scores fall at a glance.
    widest = max(1, entries // height)
    start, width, cutoff = columns.start, max(min(widest, 256 * k), 2 * k), None
    while start < columns.stop:
        part = slice(start, min(start + width, columns.stop))
        start, width = part.stop, min(widest, 4 * width)
        is_last = part.stop == columns.stop

        scores = shortlist.scores(rows, part)
        if cutoff is None:
            cutoff = shortlist.cutoff_for_score(
                rows, _kth_least(scores, k + 1 if job.itself else k)
            )
        i, j = shortlist.candidates(scores, cutoff)
        if job.itself:
            others = i + rows.start != j + part.start
            i, j = i[others], j[others]
        waiting.append((i, j + part.start, scores[i, j]))
        if not is_last and sum(len(i) for i, *_ in waiting) < 3 * height * k:
            continue

        i, j, their_scores = by_row(waiting, height)
        if len(waiting) > 1:
            kth = _kth_least(_as_table(i, their_scores, height), k)
            cutoff = np.fmin(cutoff, shortlist.cutoff_for_score(rows, kth))
            kept = ~(their_scores > cutoff[i])
            i, j, their_scores = i[kept], j[kept], their_scores[kept]
        waiting = [(i, j, their_scores)]

        if is_last or len(i) > 2 * height * k or np.bincount(i, minlength=1).max() > 8 * k:
            found, waiting = _merge(found, i, j, decide(direct, i + rows.start, j)), []
            worst = found.distances[:, -1]
            cutoff = np.fmin(cutoff, shortlist.cutoff_for_distance(rows, worst))
            # Nothing beats the end of the range, and ties go to the lower index.
            cutoff[worst == lowest] = -np.inf
    return found


def _slots(i: Array, height: int, reserved: int) -> tuple[Array, int]:
    """For entries grouped by row i: their columns in a table, after so many; and its width."""
    counts = np.bincount(i, minlength=height)
    return np.arange(len(i)) + (reserved + counts - np.cumsum(counts))[i], reserved + counts.max()


def _as_table(i: Array, values: Array, height: int) -> Array:
    slots, width = _slots(i, height, 0)
    table = np.full((height, width), np.nan, values.dtype)
    table[i, slots] = values
    return table


def _merge(found: Neighbours, i: Array, j: Array, values: Array) -> Neighbours:
    """Take in pairs that are grouped by row i, and whose j ascend and lie beyond those found."""
    height, k = found.distances.shape
    slots, width = _slots(i, height, k)
    distances = np.full((height, width), np.nan)  # NaN sorts after infinity.
    indices = np.full(distances.shape, _NO_INDEX)
    distances[:, :k], indices[:, :k] = found
    distances[i, slots], indices[i, slots] = values, j
    return best(distances, indices, k)


def _kth_least(scores: Array, k: int) -> Array:
    """Of each row; NaN, which rules nothing out, if it has fewer."""
    if scores.shape[1] < k:
        return np.full(len(scores), np.nan, scores.dtype)
    return np.partition(scores, k - 1, axis=1)[:, k - 1]
