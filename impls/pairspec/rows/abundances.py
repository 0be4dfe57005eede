"""Abundances, which are never negative, and distributions, which are not all 0 either."""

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


class DistributionsForm(Form):
    def prepare(self, table: Table, params: Params) -> Rows:
        rows = _without_negatives(Rows(table, numbers.real_numbers(table, exact=False)))
        has_members = rows.values.any(1)
        if not has_members.all():
            raise ValueError(
                f"{table.argument}, row {has_members.argmin()}: every value is 0, so the row is no "
                "distribution; drop such rows first"
            )
        return rows


ABUNDANCES = AbundancesForm()
DISTRIBUTIONS = DistributionsForm()
