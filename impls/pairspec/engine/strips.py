"""The search for the k nearest in one strip of the matrix: some rows of x, block by block.

    a block of scores ──▶ those within their row's cutoff wait
                                │ now and then
                                ▼
                          the k-th least score lowers the cutoff, and thins them out
                                │ at the end, or when ties pile up
                                ▼
                          their distances decide

Where many pairs tie, the scores alone cannot lower the cutoff below them. Then the first few are
decided, and two things rule the others out: a later pair must be strictly nearer than the k-th
(`metrics/ties.py`), and of the copies of a row only the first k count (`copies.py`).
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pairspec.arrays import Array, Selected
from pairspec.engine import copies
from pairspec.engine.selection import NO_INDEX, Candidates, Neighbours, Selection, count_groups
from pairspec.engine.shortlist import Decide, Shortlist
from pairspec.rows.inputs import Input
from pairspec.rows.prepared import Rows


class Surplus:
    """The copies in y beyond the first k. They are looked for once ties have cost as much."""

    def __init__(self, y: Rows | Input, k: int) -> None:
        self._y, self._k, self._ties = y, k, 0
        self._lock = threading.Lock()
        self.flags: Array | None = None

    def note_ties(self, count: int) -> None:
        y = self._y
        with self._lock:
            self._ties += count
            if self.flags is None and (self._ties > len(y) / 2 or y.has_derived("copies")):
                self.flags = y.derived("copies", lambda: copies.find(y)).surplus(self._k)


@dataclass(frozen=True)
class Search:
    """What all strips of one search share."""

    k: int
    shortlist: Shortlist
    selection: Selection
    decide: Decide
    next_nearer: Callable[[Array, slice], Array]
    """For the k-th distances of some rows, the greatest that would still be an improvement."""
    surplus: Surplus

    def in_strip(self, rows: slice, columns: slice) -> Neighbours:
        strip = _Strip(self, rows)
        for r, c in self.shortlist.blocks_of(rows, columns, narrowest=4 * self.k):
            strip.take(self.shortlist.scores(r, c), r, c, is_first=c.start == columns.start)
        strip.thin_out()
        strip.decide_waiting()
        return strip.found


class _Strip:
    def __init__(self, search: Search, rows: slice) -> None:
        self._search, self._rows, self._margin = search, rows, search.shortlist.margin
        self._height = rows.stop - rows.start
        self._cutoffs = np.full(self._height, np.inf, self._margin.dtype)
        self._waiting: list[Candidates] = []
        self._count = 0
        self._is_thin = True
        """Whether the cutoffs are as low as the waiting scores can make them."""
        self.found = Neighbours.none_yet(self._height, search.k)

    def take(self, block: Array, rows: slice, columns: slice, is_first: bool) -> None:
        search, top = self._search, rows.start - self._rows.start
        cutoffs, starts = self._cutoffs[top : top + len(block)], np.zeros(len(block), np.intp)

        def collect(most: int) -> Array:
            """Returns the rows that have more candidates than that."""
            flags = search.surplus.flags
            unwanted = None if flags is None else flags[columns]
            i, j, scores = search.selection.filter(block, cutoffs, starts, most, unwanted)
            if len(i):
                self._waiting.append(Candidates(i + top, j + columns.start, scores))
                self._count += len(i)
                self._is_thin &= is_first
            return np.flatnonzero(starts < block.shape[1])

        most = 3 * search.k + 16
        crowded = np.arange(len(block)) if is_first else collect(most)
        if len(crowded):  # This block is better than those before it, as on data with a trend.
            minima = search.selection.group_minima(block, crowded, count_groups(search.k))
            self._lower_cutoffs(minima, top + crowded)
            crowded = collect(most)
        while len(crowded):
            self._rule_out_ties(len(crowded) * most)
            crowded, most = collect(most), 4 * most
        if self._count > self._height * (3 * search.k + 2):
            self.thin_out()
            if self._count > self._height * (2 * search.k + 1):
                self._rule_out_ties(self._count)

    def _lower_cutoffs(self, minima: Array, rows: Selected) -> None:
        """By the minima of groups of scores, for some rows of the strip."""
        k = self._search.k
        if k > 1:
            minima.partition(k - 1, axis=1)
        in_x = self._rows if isinstance(rows, slice) else self._rows.start + rows
        cutoffs = self._margin.cutoff_for_score(in_x, minima[:, k - 1])
        self._cutoffs[rows] = np.fmin(self._cutoffs[rows], cutoffs)

    def thin_out(self) -> None:
        if self._is_thin or not self._count:
            return
        waiting, selection = Candidates.joined(self._waiting), self._search.selection
        minima = selection.listed_minima(waiting, self._height, count_groups(self._search.k))
        self._lower_cutoffs(minima, slice(None))
        waiting = selection.within_cutoffs(waiting, self._cutoffs)
        self._waiting, self._count, self._is_thin = [waiting], len(waiting.i), True

    def decide_waiting(self) -> None:
        if self._count:
            i, j, _ = Candidates.joined(self._waiting)
            distances = self._search.decide(i + self._rows.start, j)
            self._search.selection.merge(self.found, i, j, distances)
        self._waiting, self._count = [], 0

    def _rule_out_ties(self, count: int) -> None:
        """All pairs that are yet to come have higher indices, and so lose any tie."""
        self.thin_out()
        self.decide_waiting()
        kth, is_full = self.found.distances[:, -1], self.found.indices[:, -1] != NO_INDEX
        nearer = np.fmin(kth, self._search.next_nearer(kth, self._rows))
        cutoffs = self._margin.cutoff_for_distance(self._rows, nearer)
        cutoffs[nearer == -np.inf] = -np.inf
        np.fmin(self._cutoffs, cutoffs, out=self._cutoffs, where=is_full)
        self._search.surplus.note_ties(count)
