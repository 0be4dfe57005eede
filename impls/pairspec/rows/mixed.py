"""Mixed tables: columns of numbers beside columns of categories, any of which may have gaps.

In a table of plain numbers, a category is compared as the number that it is. In any other, the
categories are numbered first, those of x by the numbers that they have in y.
"""

from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np

from pairspec.arrays import Array
from pairspec.rows import missing, numbers
from pairspec.rows.forms import Form
from pairspec.rows.labels import LABELS
from pairspec.rows.prepared import Rows
from pairspec.rows.table import Table
from pairspec_reference.parameters import Params


def _holds_objects(table: Table) -> bool:
    return table.values.dtype.kind not in "biuf"


def _kinds(table: Table, column: int) -> set[type]:
    """The types of the values that a column of a `filled` table has."""
    values = table.values[:, column]
    if table.missing is not None:
        values = values[~table.missing[:, column]]
    return set(map(type, values if _holds_objects(table) else values[values == values][:1]))


def _is_time(kind: type) -> bool:
    return hasattr(kind, "strftime") or issubclass(kind, timedelta | np.datetime64 | np.timedelta64)


def _is_quantity(kind: type) -> bool:
    return numbers.is_number(kind) and kind not in (bool, np.bool_)


def which_hold_categories(table: Table) -> Array:
    """For each column of a `filled` table, whether it holds categories rather than numbers."""
    columns = np.arange(table.values.shape[1])
    if _holds_objects(table):
        return np.array([_holds_categories(table, column) for column in columns.tolist()])
    numbers = columns if table.taken is None else table.taken[0]
    return np.isin(numbers, table.categorical) | (table.values.dtype == bool)


def _holds_categories(table: Table, column: int) -> bool:
    if table.number_of(column) in table.categorical:
        return True
    kinds, place = _kinds(table, column), f"{table.argument}, {table.title_of(column)}"
    if any(map(_is_time, kinds)):
        raise TypeError(
            f"{place} holds times; convert them to numbers, or to strings if they are categories"
        )
    if any(map(_is_quantity, kinds)) and not all(map(numbers.is_number, kinds)):
        raise TypeError(
            f"{place} mixes numbers with other values; replace those by None if they mean "
            "missing, or convert all to strings if they are categories"
        )
    return not any(map(_is_quantity, kinds))


def _require_one_kind(x: Table, y: Table) -> None:
    """Codes that are numbers in one input and text in the other would never match."""
    for column in range(x.values.shape[1]):
        for words, codes in (x, y), (y, x):
            of_words, of_codes = _kinds(words, column), _kinds(codes, column)
            if of_words == {str} and of_codes and all(map(numbers.is_number, of_codes)):
                raise TypeError(
                    f"{words.title_of(column)} holds text in {words.argument} and none in "
                    f"{codes.argument}, so no value would match; give both the same type"
                )


def numbers_only(table: Table, is_category: Array) -> Array:
    """The numbers of a `filled` table. Categories that are objects become 0, unless missing."""
    if _holds_objects(table):
        table = replace(table, values=np.where(is_category, 0, table.values))
    try:
        return missing.numbers_or_nan(table)
    except TypeError as error:
        raise TypeError(f"{error}; a column of categories has None in ranges") from None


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

    def numbered_as(self, labels: Rows) -> _Mixed:
        values = self.values.astype(complex if self.is_wide else float)
        values[:, self.columns] = np.where(np.isnan(values[:, self.columns]), np.nan, labels.values)
        return replace(self, values=values)


class MixedForm(Form):
    copies_values = True

    def for_entries(self) -> Form:
        return missing.WITH_GAPS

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
        _require_one_kind(x.categories, y.categories)
        ours, theirs = LABELS.align(x.labels(), y.labels())
        numbered_y = y.derived("numbered", lambda: y.numbered_as(theirs))
        return super().align(x.numbered_as(ours), numbered_y)


MIXED = MixedForm()
