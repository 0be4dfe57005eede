"""The nearest rows and the rows within a threshold, found block by block."""

import math
import numbers
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from pairspec import threads
from pairspec.engine import blocks, results
from pairspec.engine.blocks import Block
from pairspec.engine.shortlist import Found, Shortlist, best
from pairspec.engine.trees import Tree
from pairspec.inputs import Array

_NOBODY = np.iinfo(np.intp).max
_WAYS_OUT = "Lower it, or take x in parts."


def require_k(k: Any, n: int, m: int, symmetric: bool, name: str = "k") -> None:
    if isinstance(k, bool) or not isinstance(k, numbers.Integral):
        raise TypeError(f"{name} must be an integer, not {k!r}")
    if k < 1:
        raise ValueError(f"{name} must be at least 1, not {k}")
    if n and int(k) > m - symmetric:
        rows = f"each row of x has only {m - 1} others" if symmetric else f"y has only {m} rows"
        raise ValueError(f"{name}={k} neighbours were asked for, but {rows}")


def require_threshold(threshold: Any, name: str = "threshold") -> None:
    if isinstance(threshold, bool) or not isinstance(threshold, numbers.Real):
        raise TypeError(f"{name} must be a number, not {threshold!r}")
    if not float(threshold) >= 0:
        raise ValueError(f"{name} must be at least 0, not {threshold}")


def _laid_out(i: Array, height: int, lead: int) -> tuple[Array, int]:
    """For entries grouped by row i: their columns after `lead` in a table, and its width."""
    counts = np.bincount(i, minlength=height)
    return np.arange(len(i)) + (lead + counts - np.cumsum(counts))[i], lead + counts.max()


def _admit(found: Found, i: Array, j: Array, values: Array) -> Found:
    """Merge in pairs that are grouped by row i, and whose j ascend and lie beyond those found."""
    height, k = found[0].shape
    slots, width = _laid_out(i, height, k)
    distances = np.full((height, width), np.nan)  # NaN sorts after infinity.
    indices = np.full(distances.shape, _NOBODY)
    distances[:, :k], indices[:, :k] = found
    distances[i, slots], indices[i, slots] = values, j
    return best(distances, indices, k)


def _by_row(parts: Sequence[tuple[Array, ...]], height: int) -> list[Array]:
    """Lists of rows and what goes with them, joined and grouped by row."""
    joined = list(map(np.concatenate, zip(*parts, strict=True)))
    order = np.argsort(joined[0].astype(np.min_scalar_type(height)), kind="stable")
    return [values[order] for values in joined]


def _kth_least(scores: Array, k: int) -> Array:
    """Of each row; NaN, which rules nothing out, if it has fewer."""
    if scores.shape[1] < k:
        return np.full(len(scores), np.nan, scores.dtype)
    return np.partition(scores, k - 1, axis=1)[:, k - 1]


def _search(shortlist: Shortlist, block: Block, k: int, entries: int) -> Found:
    """The k nearest within a range of columns. Where there are fewer, NaN fills up.

    Candidates wait, and are thinned out by their scores, until the end or until ties pile up.
    """
    rows, columns = block
    height, symmetric = rows.stop - rows.start, shortlist.job.symmetric
    found = np.full((height, k), np.nan), np.full((height, k), _NOBODY)
    waiting: list[tuple[Array, ...]] = []
    # A short first block sets a cutoff, beyond which most later scores fall at a glance.
    widest = max(1, entries // height)
    start, width, cutoff = columns.start, max(min(widest, 256 * k), 2 * k), None
    while start < columns.stop:
        part = slice(start, min(start + width, columns.stop))
        scores = shortlist.scores(rows, part)
        if cutoff is None:
            cutoff = shortlist.widened(_kth_least(scores, k + symmetric))
        i, j = shortlist.candidates(scores, cutoff)
        if symmetric:
            others = i + rows.start != j + start
            i, j = i[others], j[others]
        waiting.append((i, j + start, scores[i, j]))
        start, width = part.stop, min(widest, 4 * width)
        if start < columns.stop and sum(len(i) for i, *_ in waiting) < 3 * height * k:
            continue
        i, j, theirs = _by_row(waiting, height)
        if len(waiting) > 1:
            slots, most = _laid_out(i, height, 0)
            table = np.full((height, most), np.nan, theirs.dtype)
            table[i, slots] = theirs
            cutoff = np.fmin(cutoff, shortlist.widened(_kth_least(table, k)))
            kept = ~(theirs > cutoff[i])
            i, j, theirs = i[kept], j[kept], theirs[kept]
        waiting = [(i, j, theirs)]
        if (
            start == columns.stop
            or len(i) > 2 * height * k
            or np.bincount(i, minlength=1).max() > 8 * k
        ):
            found, waiting = _admit(found, i, j, shortlist.decide(i + rows.start, j)), []
            worst = found[0][:, -1]
            # Nothing beats 0, and ties go to the lower index.
            cutoff = np.where(worst == 0, -np.inf, np.fmin(cutoff, shortlist.cutoff(worst)))
    return found


def _strips(shortlist: Shortlist, tallest: int) -> tuple[list[Block], int, int]:
    """Tasks of whole rows, split along y only if there are too few; their threads; block size."""
    kernel, (n, m) = shortlist.scorer, shortlist.job.shape
    workers = blocks.useful_workers(kernel, n * m)
    entries = max(1, blocks.block_entries(kernel, workers) // 2)
    height = max(1, min(tallest, max(entries // m, min(512, math.isqrt(entries)))))
    split_rows = n >= min(m, 64 * workers)
    rows = blocks.spans(0, n, height, workers if split_rows else 1)
    columns = blocks.spans(0, m, m, 1 if split_rows else workers)
    return [(r, c) for r in rows for c in columns], workers, entries


def nearest(shortlist: Shortlist, k: int, dtype: DTypeLike) -> Found:
    job = shortlist.job
    n = len(job.x)
    results.require_room(16 * n * k, f"the result for {n} rows and k={k}", _WAYS_OUT)
    distances, indices = np.empty((n, k), dtype), np.empty((n, k), np.intp)
    if not n:
        job.require_finite()
    elif tree := Tree.for_nearest(shortlist, k):
        tree.nearest(distances, indices)
    else:
        tasks, workers, entries = _strips(shortlist, tallest=2**16 // k // job.workers)
        whole_rows = tasks[0][1].stop == len(job.y)

        def work(block: Block) -> Found | None:
            found = _search(shortlist, block, k, entries)
            if whole_rows:
                distances[block[0]], indices[block[0]] = found
            return None if whole_rows else found

        parts = threads.run(work, tasks, workers, job.progress)
        for start in () if whole_rows else {rows.start for rows, _ in tasks}:
            strip = [p for p, (rows, _) in zip(parts, tasks, strict=True) if rows.start == start]
            rows = slice(start, start + len(strip[0][0]))
            near, which = map(np.hstack, zip(*strip, strict=True))
            with np.errstate(all="ignore"):
                distances[rows], indices[rows] = best(near, which, k)
    return distances, indices


def _expect_room(shortlist: Shortlist, threshold: float) -> None:
    """Judge from a sample whether the pairs within the threshold can fit in memory."""
    n, m = shortlist.job.shape
    if 24 * n * m >= results.SURELY_FITS and shortlist.judge.cost < 1e5:
        i, j = np.random.default_rng(0).integers([[n], [m]], size=(2, 1024))
        hits = np.count_nonzero(shortlist.decide(i, j) <= threshold)
        if hits >= 16:
            pairs = n * m * hits / len(i)
            what = f"holding the about {pairs:.1e} pairs within the threshold {threshold}"
            results.require_room(12 * pairs, what, _WAYS_OUT)


def _drained(parts: list[list[Array]]) -> list[Array]:
    """Their concatenations, grown in place as the parts are let go, so as not to hold both."""
    parts.reverse()
    wholes = [np.empty(0, array.dtype) for array in parts[0]]
    while parts:
        for whole, array in zip(wholes, parts.pop(), strict=True):
            whole.resize(len(whole) + len(array), refcheck=False)
            whole[len(whole) - len(array) :] = array
    return wholes


def within(shortlist: Shortlist, threshold: float) -> Any:
    from scipy.sparse import csr_array

    job = shortlist.job
    n, m = job.shape
    if not n or not m:
        job.require_finite()
        return csr_array((n, m), dtype=job.dtype)
    with np.errstate(all="ignore"):
        _expect_room(shortlist, threshold)
        tree = Tree.for_within(shortlist, threshold)
    if tree:
        workers = job.workers
        tasks = [(rows, slice(0, m)) for rows in blocks.spans(0, n, tree.rows_a_task, workers)]
    else:
        tasks, workers, entries = _strips(shortlist, tallest=2**15)
    index = np.int32 if m < 2**31 else np.int64

    def shortlisted(rows: slice, columns: slice) -> Iterator[tuple[Array, Array]]:
        if tree:
            yield tree.within(rows, threshold)
            return
        cutoff = shortlist.cutoff(np.full(rows.stop - rows.start, threshold))
        for part in blocks.spans(columns.start, columns.stop, max(1, entries // len(cutoff))):
            i, j = shortlist.candidates(shortlist.scores(rows, part), cutoff)
            yield i, j + part.start

    def work(block: Block) -> list[Array]:
        rows, kept = block[0], []
        height = rows.stop - rows.start
        for i, j in shortlisted(*block):
            exact = shortlist.decide(i + rows.start, j) if len(i) else np.empty(0)
            values = exact.astype(job.dtype, copy=False)
            # A threshold may have been taken from an exact distance or from a float32 result.
            keep = np.minimum(exact, values) <= threshold
            kept.append((i[keep].astype(np.uint16), j[keep].astype(index), values[keep]))
        i, j, values = _by_row(kept, height)
        return [np.bincount(i, minlength=height), j, values]

    counts, columns, values = _drained(threads.run(work, tasks, workers, job.progress))
    if len(counts) > n:  # The rows were split along y, so their pieces must be brought together.
        owners = np.concatenate([np.arange(rows.start, rows.stop) for rows, _ in tasks])
        i = np.repeat(owners, counts)
        order = np.argsort(i, kind="stable")
        counts, columns, values = np.bincount(i, minlength=n), columns[order], values[order]
    starts = np.concatenate([[0], np.cumsum(counts)])
    starts = starts.astype(index if len(values) < 2**31 else np.int64)
    return csr_array((values, columns, starts), shape=(n, m))
