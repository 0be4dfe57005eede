"""From a request to jobs: one for the whole, or one for each pair of parts of the inputs.

A kernel reads floats, and may make a few copies of them. Of 8-bit or packed rows, that would be
many times the input. So an input that is large, and not yet as the kernel reads it, is prepared a
part at a time, and each part is let go before the next.
"""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pairspec.arrays import CACHE_ELEMENTS, Array
from pairspec.engine import blocks, threads
from pairspec.engine.job import Job
from pairspec.engine.kernel import Use
from pairspec.engine.request import Request
from pairspec.engine.shortlist import Decide, Shortlist, decider
from pairspec.engine.supplier import Storage, Supplier
from pairspec.rows.inputs import Input
from pairspec.rows.prepared import Rows

_COPIES = 4
"""Of a part, in the working dtype: the most that preparing it and a kernel hold at once."""
_BYTES_A_ROW = 40
"""For norms and the like."""
_SPARE_BYTES = 2**24


class Part(NamedTuple):
    """A job, and where it lies in the whole matrix."""

    rows: slice
    columns: slice
    job: Job


class Parts:
    def __init__(self, request: Request, supplier: Supplier) -> None:
        self.request, self.supplier = request, supplier
        self.storage = supplier.storage(request)
        self.x_rows = self._rows_a_part(request.x)
        self.y_rows = self.x_rows if request.itself else self._rows_a_part(request.y)
        self.is_whole = self.x_rows >= request.shape[0] and self.y_rows >= request.shape[1]

    def _rows_a_part(self, rows: Input) -> int:
        """So that the copies of a part take no more than the input itself, and a little."""
        table, count = rows.table, max(1, len(rows))
        if table.size < _SPARE_BYTES // (16 * _COPIES + _BYTES_A_ROW):
            return count
        dtype = self.supplier.working_dtype(self.request)
        if dtype is None or (self.storage is Storage.SPARSE and table.is_sparse):
            return count
        if self.storage is Storage.BITS:
            size, is_ready = 1 / 8, True
        elif self.storage is Storage.SPARSE or self.request.x.is_wide or self.request.y.is_wide:
            size, is_ready = 16, False
        else:
            size, is_ready = dtype.itemsize, _is_ready(rows) and table.values.dtype == dtype
        if is_ready and (rows.is_kept or table.nbytes >= 2 * _BYTES_A_ROW * count):
            return count
        if table.dense_dtype.kind not in "biuf":  # Labels are numbered once for all rows.
            return count
        row_bytes = _COPIES * size * table.size / count + _BYTES_A_ROW
        return max(1, int((_SPARE_BYTES + table.nbytes) / row_bytes))

    def prepared(self, rows: Input) -> Rows:
        if self.storage is Storage.DENSE:
            return rows.dense()
        return rows.sparse() if self.storage is Storage.SPARSE else rows.bits()

    def job(self, x: Input, y: Input, progress: bool = False) -> Job:
        """For the inputs, or any part of each."""
        request, itself = self.request, self.request.itself and x is y
        theirs = self.prepared(y)
        ours = theirs if itself else self.prepared(x)
        if self.storage is Storage.DENSE and not itself:
            ours, theirs = y.form.align(ours, theirs)
        given = request.record, request.params, ours, theirs, itself, request.dtype
        return Job(*given, request.workers, progress, y.is_kept)

    def whole(self) -> Job:
        return self.job(self.request.x, self.request.y, self.request.progress)

    def spans_of_y(self) -> list[slice]:
        return _spans(self.request.shape[1], self.y_rows)

    def each(
        self, work: Callable[[Part], None], upper: bool = False, most_rows: int | None = None
    ) -> None:
        """Row by row, for all parts of the matrix, or those on and above its diagonal."""
        n, m = self.request.shape
        if self.is_whole:
            work(Part(slice(0, n), slice(0, m), self.whole()))
            return
        cells = itertools.product(_spans(n, min(self.x_rows, most_rows or n)), self.spans_of_y())
        self._run(work, [(r, c) for r, c in cells if not upper or r.start <= c.start])

    def each_row_by_row(self, work: Callable[[Part], None]) -> None:
        if self.is_whole:
            self.each(work)
        else:
            spans = _spans(self.request.shape[0], min(self.x_rows, self.y_rows))
            self._run(work, [(rows, rows) for rows in spans])

    def _run(self, work: Callable[[Part], None], cells: list[blocks.Block]) -> None:
        request = self.request

        def on_cell(cell: blocks.Block) -> None:
            x = request.x.part(cell[0])
            y = x if request.itself and cell[0] == cell[1] else request.y.part(cell[1])
            work(Part(*cell, self.job(x, y)))

        threads.run(on_cell, cells, 1, request.progress)

    def require_valid(self) -> None:
        """Raise for any value that is not, before a kernel meets it."""
        request = self.request
        for rows, most in (request.x, self.x_rows), (request.y, self.y_rows):
            for span in _spans(len(rows), most):
                self.prepared(rows.part(span)).require_finite()
            if request.itself:
                break

    def compact_shortlist(self) -> Shortlist | None:
        return self.supplier.compact_shortlist(self.request, self.y_rows >= self.request.shape[1])

    def decider(self) -> Decide:
        """For any pairs of the request. Of inputs in parts, it prepares just the rows it needs."""
        request = self.request
        if self.is_whole:
            return decider(self.supplier.kernel(self.whole(), Use.PAIRS))
        values_a_row = max(rows.table.size // max(1, len(rows)) for rows in (request.x, request.y))

        def decide(i: Array, j: Array) -> Array:
            result = np.empty(len(i))
            for at in blocks.spans(0, len(i), max(1, 2 * CACHE_ELEMENTS // values_a_row)):
                job = self.job(request.x.part(i[at]), request.y.part(j[at]))
                in_order = np.arange(len(job.x))
                result[at] = decider(self.supplier.kernel(job, Use.PAIRS))(in_order, in_order)
            return result

        return decide


def _spans(count: int, most: int) -> list[slice]:
    return blocks.spans(0, count, most) if count > most else [slice(0, count)]


def _is_ready(rows: Input) -> bool:
    """Whether it becomes rows without a copy."""
    table = rows.table
    if table.is_sparse or table.dense_dtype != table.values.dtype or rows.form.copies_values:
        return False
    flags = table.values.flags
    is_plain = table.missing is None and rows.counted_columns is None
    return is_plain and flags.c_contiguous and flags.aligned
