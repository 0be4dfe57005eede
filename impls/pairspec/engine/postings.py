"""Blocks of sparse distances by an inverted index: for each column, the rows of y that have it.

For one row of x, each of its entries walks that column's list and adds a term to the sum of every
row there. The metric's `Overlap` then turns the sums into distances.
"""

import functools
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from pairspec.arrays import CACHE_ELEMENTS, FLOAT64, Array, Dtype
from pairspec.engine.job import Job
from pairspec.engine.kernel import Use
from pairspec.metrics.arithmetic import are_moderate
from pairspec.metrics.overlaps import Overlap, Setting
from pairspec.rows import sparse
from pairspec.rows.lossless import exceeds_float64
from pairspec.rows.sparse import SparseRows
from pairspec_reference.formats import unit_roundoff
from pairspec_reference.parameters import WEIGHTS

SCORE_ERROR = 2.0**-20
"""The relative error that a score may have, where the metric's bound is relative."""
_LEAST_KEPT = {Use.PAIRS: 2.0**-4, Use.BLOCKS: 2.0**-10, Use.SCORES: 0.0}
"""The share of its sums that a difference must keep, even where the bound of wide rows is lax."""


def _sums(rows: SparseRows) -> Array:
    return rows.derived("sums", lambda: rows.sum_by_row(np.positive))


def _as_shares(rows: SparseRows, at: slice) -> Array:
    """The entries of these rows, each over the sum of its row."""
    values = rows.data[rows.starts[at.start] : rows.starts[at.stop]]
    return np.asarray(values / np.repeat(_sums(rows)[at], rows.lengths[at]))


@dataclass(frozen=True)
class Postings:
    used_columns: Array | None
    """Those that have a list, where most have no entry. None if all have one."""
    starts: Array
    """List c is from `starts[c]` up to `starts[c + 1]`. The last list is empty."""
    rows: Array
    values: Array

    @classmethod
    def of(cls, y: SparseRows, shares_in: Dtype | None) -> Self:
        """Given a dtype, it holds each entry as a share of its row's sum."""
        width, count, used, lists = y.most_terms(y), len(y.data), None, y.columns
        if width > max(count // 2, min(16 * count, 2**22)):
            used = np.unique(y.columns)
            width, lists = len(used), np.empty(count, np.int32 if count < 2**31 else np.int64)
            for first in range(0, count, CACHE_ELEMENTS):
                at = slice(first, first + CACHE_ELEMENTS)
                lists[at] = np.searchsorted(used, y.columns[at])
        values = y.data
        if shares_in is not None:
            values = np.empty(count, shares_in)
            for rows in sparse.by_entries(y.starts, CACHE_ELEMENTS):
                values[y.starts[rows.start] : y.starts[rows.stop]] = _as_shares(y, rows)
        index = np.int32 if max(count, len(y), width + 1) < 2**31 else np.int64
        parts = values, lists.astype(index, copy=False), y.starts.astype(index)
        by_column = sparse.csr_array(parts, shape=(len(y), width + 1)).tocsc()
        return cls(used, by_column.indptr, by_column.indices, by_column.data)

    def lists_of(self, columns: Array) -> Array:
        if self.used_columns is None:
            return columns.astype(np.intp)
        if not len(self.used_columns):
            return np.zeros(len(columns), np.intp)
        lists = np.searchsorted(self.used_columns, columns)
        is_used = self.used_columns.take(lists, mode="clip") == columns
        return np.where(is_used, lists, len(self.used_columns))


class Entries(NamedTuple):
    """Those of some rows of x, each with the part of its list that lies in the block."""

    starts: Array
    values: Array
    weights: Array
    firsts: Array
    stops: Array
    lists: Array


class Matches(NamedTuple):
    """For each column that a listed pair shares: the pair, and the entries of x and of y."""

    pairs: Array
    ours: Array
    theirs: Array


class Overlaps:
    """One job's distances: in blocks, once those are prepared, or of listed pairs."""

    def __init__(self, job: Job, use: Use, overlap: Overlap, constant: float) -> None:
        x, y = job.x, job.y
        assert isinstance(x, SparseRows)
        assert isinstance(y, SparseRows)
        self.overlap, self.constant, self._x, self._m = overlap, constant, x, len(y)
        self._w = job.params.get(WEIGHTS.name)
        self.job, self._y = job, y
        self.least = -np.inf
        """No lower distance is trusted."""
        if use is Use.PAIRS:
            self.least = overlap.decides_from
        elif use is Use.BLOCKS:
            self.least = overlap.distinct_from
        allowed = job.metric.bound.roundoffs(job.terms, job.params) * unit_roundoff(job.dtype)
        if use is Use.SCORES and job.metric.bound.relative:
            allowed = max(allowed, SCORE_ERROR)

        def numbers(rows: SparseRows) -> Array:
            rounding = 4 * (rows.lengths + 4) * unit_roundoff(FLOAT64) / allowed
            rounding = np.maximum(rounding, _LEAST_KEPT[use])
            return np.stack(overlap.numbers(Setting(rows, self._w, constant, rounding)))

        name = "numbers", overlap.name, job.dtype, use
        self.of_x, self.of_y = (
            rows.derived(name, functools.partial(numbers, rows)) for rows in (x, y)
        )

    def prepare_blocks(self) -> float:
        """Returns roughly the nanoseconds that a pair in a block takes."""
        x, y, shares_in = self._x, self._y, self.job.dtype if self.overlap.on_shares else None
        self.postings = y.derived(("postings", str(shares_in)), lambda: Postings.of(y, shares_in))
        lists = self.postings.lists_of(x.columns[:: max(1, len(x.columns) // 1024)])
        walked = (self.postings.starts[lists + 1] - self.postings.starts[lists]).sum()
        return float(1 + walked / max(1, len(lists)) * len(x.columns) / max(1, len(x) * len(y)))

    @classmethod
    def of(cls, job: Job, use: Use) -> Self | None:
        """None if the metric has no such sum, or if float64 would not do for it."""
        assert job.record.on_sparse_rows
        w = job.params.get(WEIGHTS.name)
        if not are_moderate(w) or any(_is_too_long(rows.values) for rows in (job.x, job.y)):
            return None
        found = job.record.on_sparse_rows.overlap(job.params, job.terms if w is None else w.sum())
        return None if found is None else cls(job, use, found[0], float(found[1]))

    def listed(self, i: Array, j: Array, matches: Matches) -> Array:
        """The pairs (x[i], y[j]), with NaN where a value is not trusted."""
        x, y, overlap = self._x, self._y, self.overlap
        a, b = (np.asarray(r.data[at], float) for r, at in ((x, matches.ours), (y, matches.theirs)))
        if overlap.on_shares:
            a, b = a / _sums(x)[i[matches.pairs]], b / _sums(y)[j[matches.pairs]]
        terms = np.broadcast_to(overlap.term(a, b, self.constant), len(a))
        if self._w is not None:
            terms = terms * self._w[x.columns[matches.ours]]
        shared = np.bincount(matches.pairs, terms, len(i))
        of_x, of_y, finish = self.of_x[:, i], self.of_y[:, j], overlap.of_listed or overlap.finish
        values, trusted = finish(shared, (of_x[0], of_x[1]), (of_y[0], of_y[1]), self.constant)
        trusted = trusted & (values >= self.least)
        return np.where(trusted & (x.lengths[i] + y.lengths[j] > 0), values, np.nan)

    def entries(self, rows: slice, columns: slice) -> Entries:
        x, postings = self._x, self.postings
        at = slice(x.starts[rows.start], x.starts[rows.stop])
        values = _as_shares(x, rows) if self.overlap.on_shares else x.data[at].astype(float)
        weights = np.ones(len(values)) if self._w is None else self._w[x.columns[at]]
        lists = postings.lists_of(x.columns[at])
        firsts, stops = (postings.starts[lists + end].astype(np.intp) for end in (0, 1))
        if columns.start > 0:
            firsts = self.first_from(firsts, stops, columns.start)
        if columns.stop < self._m:
            stops = self.first_from(firsts, stops, columns.stop)
        return Entries(
            x.starts[rows.start : rows.stop + 1] - at.start, values, weights, firsts, stops, lists
        )

    def first_from(self, firsts: Array, stops: Array, row: int) -> Array:
        """In each of these parts of the lists, where the rows from this one on begin."""
        return sparse.first_not_below(self.postings.rows, firsts, stops, row)

    def fill(self, rows: slice, columns: slice, out: Array) -> bool:
        """With NaN where a value is not trusted. Returns whether there may be any."""
        is_marked = False
        starts = self._x.starts[rows.start : rows.stop + 1]
        for some in sparse.by_entries(starts, CACHE_ELEMENTS):
            in_x = slice(rows.start + some.start, rows.start + some.stop)
            is_marked |= self.fill_from(self.entries(in_x, columns), in_x, columns, out[some])
        return is_marked or bool((np.diff(starts) == 0).any())

    def fill_from(self, entries: Entries, rows: slice, columns: slice, out: Array) -> bool:
        postings, lengths = self.postings, entries.stops - entries.firsts
        origins = np.repeat(
            np.arange(len(out)) * out.shape[1] - columns.start, np.diff(entries.starts)
        )
        shared = np.zeros(out.size)
        for some in sparse.by_entries(np.concatenate([[0], np.cumsum(lengths)]), CACHE_ELEMENTS):
            owners, at = sparse.ranges(entries.firsts[some], lengths[some])
            owners += some.start
            terms = self.overlap.term(
                entries.values[owners], postings.values[at].astype(float), self.constant
            )
            np.add.at(shared, origins[owners] + postings.rows[at], terms * entries.weights[owners])
        of_x, of_y = self.of_x[:, rows, None], self.of_y[:, columns]
        values, trusted = self.overlap.finish(
            shared.reshape(out.shape), (of_x[0], of_x[1]), (of_y[0], of_y[1]), self.constant
        )
        out[...] = np.where(trusted & (values >= self.least), values, np.nan)
        return bool(np.isnan(out).any())


def _is_too_long(values: Array) -> bool:
    return values.itemsize > 8 or exceeds_float64(values)
