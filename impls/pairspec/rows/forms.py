"""Forms: how rows are read, checked against each other, and held for a metric to compute on."""

from dataclasses import replace
from typing import Any

from pairspec.arrays import Array
from pairspec.rows import names, numbers, reader
from pairspec.rows.prepared import Rows
from pairspec.rows.table import Table
from pairspec_reference.parameters import Params


class Form:
    """Numbers whose differences are exact: integers beyond float64 take the wide form."""

    options: tuple[str, ...] = ()
    """Keywords that say how to read the input. They are not the metric's: no kernel sees them."""

    is_tabular = True
    """Whether each row is one line of a table, as scikit-learn's samples are."""

    has_fixed_columns = False
    """Whether each column has a fixed meaning, so that unrelated names may meet in any function."""

    takes_wide_form = True
    """Whether its rows may be in the wide form."""

    takes_bits = False
    """Whether the rows may be given as `Bits`."""

    copies_values = False
    """Whether preparing copies even an array that a kernel could read as it is."""

    def read(self, data: Any, argument: str, options: Params) -> Table:
        return reader.read_rows(data, argument)

    def read_one(self, data: Any, argument: str, options: Params) -> Table:
        """A single row, as a table of one."""
        return reader.read_one_row(data, argument)

    def settle(self, options: Params, *tables: Table) -> dict[str, Any]:
        """The options by which these tables were read. Raises if that was a mere guess."""
        return {}

    def require_matching(self, x: Table, y: Table, row_by_row: bool) -> None:
        """Row by row, names with nothing in common are fine: pickup against drop-off."""
        may_differ = row_by_row or self.has_fixed_columns
        if x.names and y.names and (not may_differ or names.share_a_name(x.names, y.names)):
            names.require_equal(x.argument, x.names, y.argument, y.names)
        if x.width != y.width:
            raise ValueError(
                f"{x.argument} and {y.argument} differ in their columns: "
                f"{x.argument} has {x.width} and {y.argument} has {y.width}"
            )

    def prepare(self, table: Table, params: Params) -> Rows:
        """The working form of one input, in the columns that count."""
        return Rows(table, numbers.real_numbers(table))

    def for_entries(self) -> Form:
        """The form of the stored entries of sparse rows, in which no column is special."""
        return self

    def require_members(self, table: Table, has_members: Array) -> None:
        """Raise if a row of zeros is not valid, and there is one."""

    def align(self, x: Rows, y: Rows) -> tuple[Rows, Rows]:
        """Both, so that a value of x can meet one of y."""
        if x.is_wide == y.is_wide:
            return x, y
        return widened(x), widened(y)

    def operand(self, values: Array) -> Array:
        """Some rows of the working form, as a formula takes them."""
        return numbers.contiguous(values, complex if numbers.is_wide(values) else float)


def widened(rows: Rows) -> Rows:
    if rows.is_wide:
        return rows
    return rows.derived("wide", lambda: replace(rows, values=numbers.widen(rows.values)))


class FloatsForm(Form):
    """Numbers that are never subtracted, so that rounding a large integer does no harm."""

    takes_wide_form = False

    def prepare(self, table: Table, params: Params) -> Rows:
        return Rows(table, numbers.real_numbers(table, exact=False))


class SetsForm(Form):
    """Booleans."""

    takes_wide_form = False
    takes_bits = True

    def prepare(self, table: Table, params: Params) -> Rows:
        values = table.values
        if values.dtype.kind not in "biuf":
            values = numbers.real_numbers(table, exact=False)
        table.require_finite(values)
        return Rows(table, values.astype(bool, copy=False))

    def operand(self, values: Array) -> Array:
        return numbers.contiguous(values, values.dtype)


EXACT_NUMBERS = Form()
FLOATS = FloatsForm()
SETS = SetsForm()
