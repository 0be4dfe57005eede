"""Rows with missing values. However the caller marked one, it is held as NaN."""

from dataclasses import replace

import numpy as np

from pairspec.arrays import Array
from pairspec.rows import lossless, numbers
from pairspec.rows.forms import Form
from pairspec.rows.prepared import Rows
from pairspec.rows.table import Table
from pairspec_reference.parameters import Params


class RowsWithGaps(Rows):
    def require_finite(self) -> None:
        """Here NaN is a missing value, and infinity was refused when the rows were prepared."""


def filled(table: Table) -> Table:
    """With 0 in place of each missing entry that is no float, and those marked in `missing`."""
    values, missing = table.values, table.missing
    if values.dtype.kind not in "biuf":
        values = values.astype(object, copy=False)
        found = lossless.missing_objects(values)
        missing = found if missing is None else found | missing
    if missing is None:
        return table
    return replace(
        table, values=np.where(missing, np.zeros((), values.dtype), values), missing=missing
    )


def numbers_or_nan(table: Table) -> Array:
    """The numbers of a table that was `filled`."""
    values = numbers.real_numbers(table)
    if values.dtype.kind in "fc":
        table.refuse(np.isinf(values), "found {}, but a value must be finite or missing")
    return values if table.missing is None else np.where(table.missing, np.nan, values)


class GapsForm(Form):
    def prepare(self, table: Table, params: Params) -> Rows:
        return RowsWithGaps(table, numbers_or_nan(filled(table)))


WITH_GAPS = GapsForm()
