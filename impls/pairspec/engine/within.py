"""Every pair within a threshold: by a tree, or by scores of every pair."""

import functools
import math
import numbers

import numpy as np
lazy from scipy.sparse import csr_array

from pairspec.arrays import Array, Dtype
from pairspec.engine import blocks, memory, threads, trees
from pairspec.engine.graphs import WAYS_OUT, Graph
from pairspec.engine.kernel import Use
from pairspec.engine.parts import Part, Parts
from pairspec.engine.selection import Candidates, by_row
from pairspec.engine.shortlist import Decide, Shortlist, decider


def require_threshold(threshold: object, lowest: float, name: str = "threshold") -> None:
    """`lowest` is the end of the metric's range."""
    if isinstance(threshold, bool) or not isinstance(threshold, numbers.Real):
        raise TypeError(f"{name} must be a number, not {threshold!r}")
    if not float(threshold) >= lowest:
        raise ValueError(f"{name} must be at least {lowest}, not {threshold}")


def within(parts: Parts, threshold: float) -> csr_array:
    request = parts.request
    graph = Graph(request.shape, request.dtype)
    if not all(request.shape):
        parts.require_valid()
        return graph.finish()
    with np.errstate(all="ignore"):
        _expect_room(parts, threshold, graph.bytes_a_pair)
    decide = functools.cache(parts.decider)

    def add(rows: slice, i: Array, j: Array) -> None:
        i, j, values = _those_within(threshold, request.dtype, decide(), i, j, rows.start)
        graph.add(rows.start, 0, np.bincount(i, minlength=rows.stop - rows.start), j, values)

    def in_part(part: Part) -> None:
        job, supplier = part.job, parts.supplier
        own = decider(supplier.kernel(job, Use.PAIRS))
        shortlist = Shortlist.of(job, supplier.kernel, supplier.takes_other_values)
        corner = part.rows.start, part.columns.start
        _by_scores(parts, shortlist, own, threshold, graph, corner, job.progress)

    if trees.within(parts, threshold, add):
        return graph.finish()
    graph = Graph(request.shape, request.dtype)
    if compact := parts.compact_shortlist():
        _by_scores(parts, compact, decide(), threshold, graph, (0, 0), request.progress)
    else:
        parts.each(in_part)
    return graph.finish()


def _those_within(
    threshold: float, dtype: Dtype, decide: Decide, i: Array, j: Array, top: int
) -> Candidates:
    """Of the pairs (x[top + i], y[j]), with their distances in the result's dtype."""
    exact = decide(i + top, j) if len(i) else np.empty(0)
    values = exact.astype(dtype, copy=False)
    # A threshold may have been taken from an exact distance or from a float32 result.
    return Candidates(i, j, values).take(np.minimum(exact, values) <= threshold)


def _by_scores(
    parts: Parts,
    shortlist: Shortlist,
    decide: Decide,
    threshold: float,
    graph: Graph,
    corner: tuple[int, int],
    progress: bool,
) -> None:
    """`corner` is where the shortlist's first pair lies in the graph."""
    most_pairs = max(2**12, shortlist.entries // 2)
    pairs_a_row = 0.0
    """As last seen by any thread. It sets the height of the next strip."""

    def in_block(rows: slice, columns: slice, top: int, cutoffs: Array) -> Candidates:
        scores, starts = shortlist.scores(rows, columns), np.zeros(rows.stop - rows.start, np.intp)
        own = cutoffs[rows.start - top : rows.stop - top]
        i, j, _ = parts.supplier.selection.filter(scores, own, starts, scores.shape[1])
        i += rows.start - top
        j += columns.start
        return _those_within(threshold, parts.request.dtype, decide, i, j, top)

    def add(rows: slice, left: int, kept: list[Candidates]) -> None:
        pairs, height = Candidates.joined(kept), rows.stop - rows.start
        kept.clear()
        order = by_row(pairs.i, height)
        columns, values = pairs.j[order] + corner[1], pairs.scores[order]
        counts = np.bincount(pairs.i, minlength=height)
        graph.add(corner[0] + rows.start, corner[1] + left, counts, columns, values)

    def in_strip(rows: slice, columns: slice) -> bool:
        """Gives up if several rows have too many pairs to hold."""
        nonlocal pairs_a_row
        cutoffs, height = (
            shortlist.margin.cutoff_for_distance(rows, threshold),
            rows.stop - rows.start,
        )
        kept, count = [], 0
        for r, c in shortlist.blocks_of(rows, columns):
            kept.append(in_block(r, c, rows.start, cutoffs))
            count += len(kept[-1].i)
            if height == 1:
                add(rows, c.start, kept)
            elif count > most_pairs and (r.stop, c.stop) != (rows.stop, columns.stop):
                pairs_a_row = (
                    count / height * (columns.stop - columns.start) / (c.stop - columns.start)
                )
                return False
        if kept:
            add(rows, columns.start, kept)
        pairs_a_row = count / height
        return True

    def work(task: blocks.Block) -> None:
        top, stop, tallest = task[0].start, task[0].stop, shortlist.shape[0]
        while top < stop:
            height = max(1, min(tallest, stop - top, int(0.7 * most_pairs / (pairs_a_row + 1e-9))))
            if in_strip(slice(top, top + height), task[1]):
                top, tallest = top + height, 2 * height
            else:
                tallest = height // 2

    threads.run(work, shortlist.tasks(tallest=2**15), shortlist.workers, progress)


def _expect_room(parts: Parts, threshold: float, bytes_a_pair: int) -> None:
    """Refuse at once if a sample shows that the result cannot fit. `Graph` catches the rest."""
    request, (n, m) = parts.request, parts.request.shape
    if bytes_a_pair * n * m < memory.SURELY_FITS:
        return
    # So many that a result which just fills the memory would have 32 pairs among them.
    size = math.ceil(32 * bytes_a_pair * n * m / max(memory.available(), 1))
    if size <= 32 or not request.record.form.is_tabular:
        return
    size, hits, rng = min(size + 256, n + m), 0, np.random.default_rng(0)
    decide = parts.decider()
    for at in blocks.spans(0, size, 2**16):
        i, j = rng.integers([[n], [m]], size=(2, at.stop - at.start))
        hits += int(np.count_nonzero(decide(i, j) <= threshold))
    at_least = n * m * (hits - 5 * math.sqrt(hits)) / size
    what = f"holding the {at_least:.1e} or more pairs within the threshold {threshold}"
    memory.require_room(bytes_a_pair * at_least, what, WAYS_OUT)
