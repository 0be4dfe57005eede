"""The kernel of every metric on sparse rows. Its time and memory follow the stored entries.

A block comes from `postings.py`, by the metric's sum over the shared columns. Where that cancels,
and wherever a distance decides, each pair is laid out on just the columns that it uses:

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
from pairspec.engine.postings import Overlaps
from pairspec.interrupts import checkpoint
from pairspec.rows import forms
from pairspec.rows.prepared import Rows
from pairspec.rows.sparse import SparseRows, first_not_below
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
    overlaps_type = Overlaps
    values_at_once = CACHE_ELEMENTS

    def __init__(self, job: Job, use: Use, dense_kernel: KernelFactory) -> None:
        super().__init__(replace(job, dtype=FLOAT64) if use is Use.SCORES else job, use)
        assert isinstance(job.x, SparseRows)
        assert isinstance(job.y, SparseRows)
        assert job.record.on_sparse_rows
        self.x, self.y, self._use, self._dense_kernel = job.x, job.y, use, dense_kernel
        self._counts_shared_zeros = job.record.on_sparse_rows.counts_shared_zeros
        self._is_wide = job.x.is_wide or job.y.is_wide
        self.cost = 200 + 20 * sum(len(rows.data) / max(1, len(rows)) for rows in (job.x, job.y))
        self._overlaps = None if use is Use.PAIRS else self.overlaps_type.of(self.job)
        if self._overlaps:
            self.cost = self._overlaps.cost

    def fill(self, rows: slice, columns: slice, out: Array) -> bool:
        if self._overlaps is None:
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
        """A pair's width depends on that pair alone, and so does the rounding of its distance."""
        result = np.empty(len(i))
        sizes = (self.x.lengths[i] + self.y.lengths[j]) | 31
        powers_of_four = (np.frexp(sizes)[1] + 1) // 2
        for power in np.flatnonzero(np.bincount(powers_of_four)).tolist():
            chosen, width = np.flatnonzero(powers_of_four == power), 4**power
            for at in blocks.spans(0, len(chosen), max(1, self.values_at_once // width)):
                checkpoint()
                result[chosen[at]] = self._of_one_width(i[chosen[at]], j[chosen[at]], width)
        return result

    def decide(self, i: Array, j: Array) -> Array:
        return self.pairs(i, j)

    def lay_out(self, i: Array, j: Array, width: int) -> LaidOut:
        """The entries of x come first. One of y joins that of its column, or else comes after."""
        x, y, shape = self.x, self.y, (len(i), width)
        pairs = LaidOut(
            np.zeros(shape, x.data.dtype), np.zeros(shape, y.data.dtype), np.full(shape, -1)
        )
        owners, at = x.entries_of(i)
        places = at - x.starts[i][owners]
        pairs.a[owners, places], pairs.columns[owners, places] = x.data[at], x.columns[at]
        owners, at = y.entries_of(j)
        firsts, stops = x.starts[i][owners], x.starts[i + 1][owners]
        places = first_not_below(x.columns, firsts, stops, y.columns[at]) - firsts
        is_shared = pairs.columns[owners, places] == y.columns[at]
        places = np.where(is_shared, places, stops - firsts + at - y.starts[j][owners])
        pairs.b[owners, places], pairs.columns[owners, places] = y.data[at], y.columns[at]
        return pairs

    def values_laid_out(self, i: Array, j: Array, width: int) -> tuple[Array, Array]:
        """The same, where the columns are of no interest."""
        return self.lay_out(i, j, width)[:2]

    def _as_rows(self, a: Array, b: Array) -> tuple[Rows, Rows]:
        form = self.job.record.form.for_entries()
        x, y = (form.prepare(Table("", values), self.job.params) for values in (a, b))
        return (forms.widened(x), forms.widened(y)) if self._is_wide else form.align(x, y)

    def _of_one_width(self, i: Array, j: Array, width: int) -> Array:
        job, record, in_order = self.job, self.job.record, np.arange(len(i))
        if not self._counts_shared_zeros and not column_values(job.params):
            x, y = self._as_rows(*self.values_laid_out(i, j, width))
            dtype = result_dtype(x.table, y.table)
            kernel = self._dense_kernel(Job(record, job.params, x, y, False, dtype), Use.PAIRS)
            return blocks.compute_pairs(kernel, kernel.decide, in_order, in_order)
        pairs = self.lay_out(i, j, width)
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
