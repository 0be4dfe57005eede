"""One input of a call: its table, and the working forms that can be made of it or of a part."""

from dataclasses import dataclass, replace

import numpy as np

from pairspec.arrays import Array, Selected
from pairspec.rows import forms
from pairspec.rows.bits import BitRows
from pairspec.rows.derived import Deriving
from pairspec.rows.forms import Form
from pairspec.rows.lossless import exceeds_float64
from pairspec.rows.prepared import Rows
from pairspec.rows.sparse import SparseRows, SparseTable
from pairspec.rows.table import Table
from pairspec_reference.parameters import Params


@dataclass(frozen=True, eq=False)
class Input(Deriving):
    """No value is looked at until a working form is asked for. That form is then kept."""

    table: Table
    form: Form
    params: Params
    """For the columns that count."""
    counted_columns: Array | None
    takes_missing: bool
    is_kept: bool = False
    """Whether it will serve many calls, so that preparing more pays."""
    whole_is_wide: bool | None = None
    """For a part of an input. It takes the same form, so that copies get equal distances."""

    def __len__(self) -> int:
        return len(self.table)

    @property
    def width(self) -> int:
        """The number of columns that count."""
        return self.table.width if self.counted_columns is None else len(self.counted_columns)

    @property
    def is_wide(self) -> bool:
        """Whether its array has integers for which it needs the wide form."""
        if self.whole_is_wide is not None:
            return self.whole_is_wide
        if not self.form.takes_wide_form or self.table.dense_dtype.kind not in "iu":
            return False
        return self.derived("is wide", lambda: exceeds_float64(self.table.memory))

    def part(self, rows: Selected) -> Input:
        if isinstance(rows, slice) and rows.stop - rows.start == len(self):
            return self
        table = self.table.take_rows(rows)
        return replace(self, table=table, is_kept=False, whole_is_wide=self.is_wide)

    def counted(self, table: Table) -> Table:
        """One of this input's tables, cut down to the columns that count."""
        if self.counted_columns is not None:
            table = table.take_columns(self.counted_columns)
        if not self.takes_missing:
            table.require_complete()
        return table

    def dense(self) -> Rows:
        """NaN and infinity may be found later, by `Rows.require_finite`."""

        def prepare() -> Rows:
            rows = self.form.prepare(self.counted(self.table.dense()), self.params)
            return forms.widened(rows) if self.whole_is_wide else rows

        return self.derived("dense", prepare)

    def sparse(self) -> SparseRows:
        def prepare() -> SparseRows:
            stored = self.table if self.table.is_sparse else self.table.dense()
            table = SparseTable.of(self.counted(stored))
            entries = self.form.for_entries().prepare(table.entries(), self.params)
            entries.require_finite()
            self.form.require_members(table, np.diff(table.values.indptr) > 0)
            return SparseRows.of(table, self.is_wide)

        return self.derived("sparse", prepare)

    def bits(self) -> BitRows:
        """For bits or booleans, all of whose columns count."""
        return self.derived("bits", lambda: BitRows.of(self.table))

    def hashes(self, rows: Array) -> Array:
        """As `Rows.hashes`, with no more than these rows prepared."""
        return self.part(rows).dense().hashes(np.arange(len(rows)))

    def are_copies(self, i: Array, j: Array) -> Array:
        both = self.part(np.concatenate([i, j])).dense()
        return both.are_copies(np.arange(len(i)), np.arange(len(i), len(both)))
