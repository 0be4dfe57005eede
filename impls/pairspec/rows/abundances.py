"""Abundances, which are never negative, and distributions, which are not all 0 either."""

import numpy as np

from pairspec.arrays import Array
from pairspec.rows import numbers
from pairspec.rows.forms import Form
from pairspec.rows.prepared import Rows
from pairspec.rows.table import Table
from pairspec_reference.parameters import Params


def _without_negatives(rows: Rows) -> Rows:
    if rows.has_negative_values():
        values = numbers.narrow(rows.values)
        rows.table.refuse(values < 0, "found {}, but an abundance cannot be negative")
    return rows


class AbundancesForm(Form):
    def prepare(self, table: Table, params: Params) -> Rows:
        return _without_negatives(super().prepare(table, params))


class CountsOrBitsForm(AbundancesForm):
    takes_bits = True


class DistributionsForm(Form):
    takes_wide_form = False

    def prepare(self, table: Table, params: Params) -> Rows:
        rows = _without_negatives(Rows(table, numbers.real_numbers(table, exact=False)))
        self.require_members(table, np.asarray(rows.values.any(1)))
        return rows

    def require_members(self, table: Table, has_members: Array) -> None:
        if not has_members.all():
            raise ValueError(
                f"{table.argument}, row {table.number_of_row(int(has_members.argmin()))}: every "
                "value is 0, so the row is no distribution; drop such rows first"
            )


ABUNDANCES = AbundancesForm()
COUNTS_OR_BITS = CountsOrBitsForm()
DISTRIBUTIONS = DistributionsForm()
