"""The kernel of every metric on sparse rows. Its time and memory follow the stored entries.

Distances come from `postings.py`, by the metric's sum over the shared columns. Where it has none,
or where that cancels or could split a tie, each pair is laid out on just the columns that it uses:

    x:  {2: a, 7: b}           ──▶   [a, b, 0, 0, 0]     and then goes to the kernel or the
    y:  {7: c, 9: d}                 [0, c, 0, d, 0]     formula for dense rows
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from pairspec.arrays import CACHE_ELEMENTS, FLOAT64, Array
from pairspec.engine import blocks
from pairspec.engine.job import Job
from pairspec.engine.kernel import Kernel, KernelFactory, Use
from pairspec.engine.postings import SCORE_ERROR, Matches, Overlaps
from pairspec.interrupts import checkpoint
from pairspec.rows import forms
from pairspec.rows.prepared import Rows
from pairspec.rows.sparse import SparseRows, by_entries, first_not_below
from pairspec.rows.table import Table, result_dtype
from pairspec_reference.parameters import WEIGHTS, column_values


class LaidOut(NamedTuple):
    """Pairs of rows, padded with zeros."""

    a: Array
    b: Array
    columns: Array
    """The column of each value, or −1 for padding. The last is always padding."""


class SparseKernel(Kernel):
    likes_whole_rows = True
    exposes_non_finite = True  # Sparse rows were checked when they were prepared.
    relative_score_error = SCORE_ERROR
    overlaps_type = Overlaps

    def __init__(self, job: Job, use: Use, dense_kernel: KernelFactory) -> None:
        super().__init__(replace(job, dtype=FLOAT64) if use is Use.SCORES else job, use)
        assert isinstance(job.x, SparseRows)
        assert isinstance(job.y, SparseRows)
        assert job.record.on_sparse_rows
        self.x, self.y, self._use, self._dense_kernel = job.x, job.y, use, dense_kernel
        self._counts_shared_zeros = job.record.on_sparse_rows.counts_shared_zeros
        self._is_wide = job.x.is_wide or job.y.is_wide
        self.cost = 200 + 20 * sum(len(rows.data) / max(1, len(rows)) for rows in (job.x, job.y))
        # A distance that decides has the accuracy of float64, and the guards must know that.
        self._overlaps = self.overlaps_type.of(
            replace(job, dtype=FLOAT64) if use is Use.PAIRS else self.job, use
        )
        if self._overlaps and use is not Use.PAIRS:
            self.cost = self._overlaps.prepare_blocks()

    @property
    def summed_terms(self) -> int:
        """Only entries are summed. The factor covers what correlation may lose to its means."""
        return min(self.job.terms, 8 * (self.x.most_members() + self.y.most_members() + 8))

    def fill(self, rows: slice, columns: slice, out: Array) -> bool:
        if self._overlaps is None or self._use is Use.PAIRS:
            return super().fill(rows, columns, out)
        if not self._overlaps.fill(rows, columns, out):
            return False
        empty = [
            np.flatnonzero(r.lengths[at] == 0) for r, at in ((self.x, rows), (self.y, columns))
        ]
        if all(map(len, empty)):
            out[np.ix_(*empty)] = self.pairs(
                empty[0][:1] + rows.start, empty[1][:1] + columns.start
            )
        if self._use is not Use.SCORES:
            i, j = np.divmod(np.flatnonzero(np.isnan(out)), out.shape[1])
            out[i, j] = self.pairs(i + rows.start, j + columns.start)
        return False

    def pairs(self, i: Array, j: Array) -> Array:
        result, entries = np.full(len(i), np.nan), self.x.lengths[i] + self.y.lengths[j]
        if self._overlaps and self._use is Use.PAIRS:
            for at in by_entries(np.concatenate([[0], np.cumsum(entries)]), 4 * CACHE_ELEMENTS):
                checkpoint()
                result[at] = self._overlaps.listed(i[at], j[at], self.matches(i[at], j[at]))
            if self.job.record.tie_formula and not self._overlaps.overlap.of_listed:
                result[self.x.whole_rows()[i] & self.y.whole_rows()[j]] = np.nan
        left = np.flatnonzero(np.isnan(result))
        # A pair's width depends on that pair alone, and so does the rounding of its distance.
        powers_of_four = (np.frexp(entries[left] | 31)[1] + 1) // 2
        for power in np.flatnonzero(np.bincount(powers_of_four)).tolist():
            chosen, width = left[powers_of_four == power], 4**power
            for at in blocks.spans(0, len(chosen), max(1, 2 * CACHE_ELEMENTS // width)):
                checkpoint()
                result[chosen[at]] = self._of_one_width(i[chosen[at]], j[chosen[at]], width)
        return result

    def decide(self, i: Array, j: Array) -> Array:
        return self.pairs(i, j)

    def matches(self, i: Array, j: Array) -> Matches:
        x, (pairs, theirs) = self.x, self.y.entries_of(j)
        stops, columns = x.starts[i + 1][pairs], self.y.columns[theirs]
        ours = first_not_below(x.columns, x.starts[i][pairs], stops, columns)
        inside = np.flatnonzero(ours < stops)
        shared = inside[x.columns[ours[inside]] == columns[inside]]
        return Matches(pairs[shared], ours[shared], theirs[shared])

    def _lay_out(self, i: Array, j: Array, width: int, with_columns: bool) -> LaidOut:
        """The entries of x come first. One of y joins that of its column, or else comes after."""
        x, y, size = self.x, self.y, len(i) * width
        a, b = np.zeros(size, x.data.dtype), np.zeros(size, y.data.dtype)
        columns = np.full(size if with_columns else 0, -1)
        # For each pair, what takes the position of an entry to its place here.
        of_x = np.arange(0, size, width) - x.starts[i]
        of_y = of_x + x.starts[i + 1] - y.starts[j]
        for rows, chosen, shifts, values in (x, i, of_x, a), (y, j, of_y, b):
            pairs, at = rows.entries_of(chosen)
            places = at + shifts[pairs]
            values[places] = rows.data[at]
            if with_columns:
                columns[places] = rows.columns[at]
        pairs, ours, theirs = self.matches(i, j)
        b[ours + of_x[pairs]], b[theirs + of_y[pairs]] = y.data[theirs], 0
        if with_columns:
            columns[theirs + of_y[pairs]] = -1
        return LaidOut(*(values.reshape(-1, width) for values in (a, b, columns)))

    def _as_rows(self, a: Array, b: Array) -> tuple[Rows, Rows]:
        form = self.job.record.form.for_entries()
        x, y = (form.prepare(Table("", values), self.job.params) for values in (a, b))
        return (forms.widened(x), forms.widened(y)) if self._is_wide else form.align(x, y)

    def _of_one_width(self, i: Array, j: Array, width: int) -> Array:
        job, record, in_order = self.job, self.job.record, np.arange(len(i))
        if not self._counts_shared_zeros and not column_values(job.params):
            x, y = self._as_rows(*self._lay_out(i, j, width, with_columns=False)[:2])
            dtype = result_dtype(x.table, y.table)
            kernel = self._dense_kernel(Job(record, job.params, x, y, False, dtype), Use.PAIRS)
            return blocks.compute_pairs(kernel, kernel.decide, in_order, in_order)
        pairs = self._lay_out(i, j, width, with_columns=True)
        a, b = (record.form.operand(rows.values) for rows in self._as_rows(pairs.a, pairs.b))
        params: dict[str, Any] = dict(job.params)
        for name, values in column_values(params).items():
            params[name] = values[pairs.columns]
        if self._counts_shared_zeros:
            params[WEIGHTS.name] = self._weights_with_shared_zeros(pairs.columns)
        return (record.tie_formula or record.formula)(a, b, **params)

    def _weights_with_shared_zeros(self, columns: Array) -> Array:
        """The last column stands for all in which neither row has an entry."""
        w, is_used = self.job.params.get(WEIGHTS.name), columns >= 0
        if w is None:
            weights = is_used.astype(float)
            weights[:, -1] = self.job.terms - weights.sum(1)
            return weights
        if w.max() > 2.0**960:  # Only ratios of weights matter here.
            w = w * 2.0**-64
        weights, whole = w[columns] * is_used, self.y.derived("whole weight", w.sum)
        rest = whole - weights.sum(1)
        for pair in np.flatnonzero(rest < whole / 2):  # The subtraction has cancelled.
            rest[pair] = np.delete(w, columns[pair][is_used[pair]]).sum()
        weights[:, -1] = rest
        return np.asarray(weights)
