"""Every pair within a threshold, found block by block and returned as a sparse array."""

import numbers
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from pairspec.arrays import Array
from pairspec.engine import blocks, results, threads
from pairspec.engine.blocks import Block
from pairspec.engine.job import Job
from pairspec.engine.kernel import Kernel, KernelFactory, Use
from pairspec.engine.shortlist import Shortlist, by_row, decide
from pairspec.engine.trees import ROWS_A_TASK, Tree

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def require_threshold(threshold: object, lowest: float, name: str = "threshold") -> None:
    """`lowest` is the end of the metric's range."""
    if isinstance(threshold, bool) or not isinstance(threshold, numbers.Real):
        raise TypeError(f"{name} must be a number, not {threshold!r}")
    if not float(threshold) >= lowest:
        raise ValueError(f"{name} must be at least {lowest}, not {threshold}")


def within(job: Job, kernel_for: KernelFactory, threshold: float) -> "csr_array":
    from scipy.sparse import csr_array

    n, m = job.shape
    if not n or not m:
        job.require_finite()
        return csr_array((n, m), dtype=job.dtype)
    direct = kernel_for(job, Use.PAIRS)
    with np.errstate(all="ignore"):
        _expect_room(direct, threshold)
    if tree := Tree.for_within(direct, threshold):
        workers = job.workers
        tasks = [(rows, slice(0, m)) for rows in blocks.spans(0, n, ROWS_A_TASK, workers)]
    else:
        shortlist = Shortlist(job, kernel_for)
        tasks, workers, entries = shortlist.tasks(tallest=2**15)
    index_dtype = np.int32 if m < 2**31 else np.int64

    def candidates(rows: slice, columns: slice) -> Iterator[tuple[Array, Array]]:
        if tree:
            yield tree.within(rows, threshold)
            return
        cutoff = shortlist.cutoff_for_distance(rows, threshold)
        for part in blocks.spans(columns.start, columns.stop, max(1, entries // len(cutoff))):
            i, j = shortlist.candidates(shortlist.scores(rows, part), cutoff)
            yield i, j + part.start

    def work(block: Block) -> list[Array]:
        rows, kept = block[0], []
        height = rows.stop - rows.start
        for i, j in candidates(*block):
            exact = decide(direct, i + rows.start, j) if len(i) else np.empty(0)
            values = exact.astype(job.dtype, copy=False)
            # A threshold may have been taken from an exact distance or from a float32 result.
            keep = np.minimum(exact, values) <= threshold
            kept.append((i[keep].astype(np.uint16), j[keep].astype(index_dtype), values[keep]))
        i, j, values = by_row(kept, height)
        return [np.bincount(i, minlength=height), j, values]

    counts, columns, values = _concatenate(threads.run(work, tasks, workers, job.progress))
    if len(counts) > n:  # The rows were split along y, so their pieces must be brought together.
        owners = np.concatenate([np.arange(rows.start, rows.stop) for rows, _ in tasks])
        i = np.repeat(owners, counts)
        order = np.argsort(i, kind="stable")
        counts, columns, values = np.bincount(i, minlength=n), columns[order], values[order]
    starts = np.concatenate([[0], np.cumsum(counts)])
    starts = starts.astype(index_dtype if len(values) < 2**31 else np.int64)
    return csr_array((values, columns, starts), shape=(n, m))


def _expect_room(direct: Kernel, threshold: float) -> None:
    """Judge from a sample whether the pairs within the threshold can fit in memory."""
    n, m = direct.job.shape
    if 24 * n * m >= results.SURELY_FITS and direct.cost < 1e5:
        i, j = np.random.default_rng(0).integers([[n], [m]], size=(2, 1024))
        hits = np.count_nonzero(decide(direct, i, j) <= threshold)
        if hits >= 16:
            pairs = n * m * hits / len(i)
            what = f"holding the about {pairs:.1e} pairs within the threshold {threshold}"
            results.require_room(12 * pairs, what, "Lower it, or take x in parts.")


def _concatenate(parts: list[list[Array]]) -> list[Array]:
    """Each kind of array, grown in place as the parts are let go, so as not to hold both."""
    parts.reverse()
    wholes = [np.empty(0, array.dtype) for array in parts[0]]
    while parts:
        for whole, array in zip(wholes, parts.pop(), strict=True):
            whole.resize(len(whole) + len(array), refcheck=False)
            whole[len(whole) - len(array) :] = array
    return wholes
