"""Mixed tables: columns of numbers beside columns of categories, any of which may have gaps.

In a table of plain numbers, a category is compared as the number that it is. In any other, the
categories are numbered first, those of x by the numbers that they have in y.
"""

import datetime
from dataclasses import dataclass, replace

import numpy as np

from pairspec.arrays import Array
from pairspec.rows import missing, numbers
from pairspec.rows.forms import Form
from pairspec.rows.labels import LABELS
from pairspec.rows.prepared import Rows
from pairspec.rows.table import Table
from pairspec_reference.parameters import Params

_TIMES = (datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64)


def _holds_objects(table: Table) -> bool:
    return table.values.dtype.kind not in "biuf"


def find_categories(table: Table) -> Array:
    """For each column of a `filled` table, whether it holds categories rather than numbers."""

    def is_category(column: int) -> bool:
        if table.number_of(column) in table.categorical or not _holds_objects(table):
            return table.number_of(column) in table.categorical or table.values.dtype == bool
        kinds = set(map(type, table.values[:, column]))
        if any(issubclass(kind, _TIMES) for kind in kinds):
            raise TypeError(
                f"{table.argument}, {table.title_of(column)} holds times; convert them to numbers, "
                "or to strings if they are categories"
            )
        return not all(map(numbers.is_number, kinds)) or not kinds.isdisjoint({bool, np.bool_})

    return np.array(list(map(is_category, range(table.values.shape[1]))))


def numbers_only(table: Table, is_category: Array) -> Array:
    """The numbers of a `filled` table. Categories that are objects become 0, unless missing."""
    if _holds_objects(table):
        table = replace(table, values=np.where(is_category, 0, table.values))
    return missing.numbers_or_nan(table)


@dataclass(frozen=True, eq=False)
class _Mixed(missing.RowsWithGaps):
    categories: Table
    """Those columns alone, as they were `filled`."""
    columns: Array
    """Where they are."""

    def labels(self) -> Rows:
        def prepare() -> Rows:
            values = self.categories.values
            if values.dtype.kind == "f":
                values = np.nan_to_num(values)
            return LABELS.prepare(replace(self.categories, values=values), {})

        return self.derived("labels", prepare)

    def numbered_as(self, labels: Rows) -> "_Mixed":
        values = self.values.astype(complex if self.is_wide else float)
        values[:, self.columns] = np.where(np.isnan(values[:, self.columns]), np.nan, labels.values)
        return replace(self, values=values)


class MixedForm(Form):
    def prepare(self, table: Table, params: Params) -> Rows:
        is_category, whole = params["ranges"] == 0, missing.filled(table)
        columns = np.flatnonzero(is_category)
        rows = _Mixed(table, numbers_only(whole, is_category), whole.take_columns(columns), columns)
        return rows.numbered_as(rows.labels()) if _holds_objects(table) and len(columns) else rows

    def align(self, x: Rows, y: Rows) -> tuple[Rows, Rows]:
        assert isinstance(x, _Mixed)
        assert isinstance(y, _Mixed)
        if not len(y.columns) or not (_holds_objects(x.table) or _holds_objects(y.table)):
            return super().align(x, y)
        ours, theirs = LABELS.align(x.labels(), y.labels())
        numbered_y = y.derived("numbered", lambda: y.numbered_as(theirs))
        return super().align(x.numbered_as(ours), numbered_y)


MIXED = MixedForm()
