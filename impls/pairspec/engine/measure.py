"""A metric with its parameters: what reads and pairs up the inputs of a call.

measure = Measure.named("cosine", params)
y = measure.input(measure.read(y, "y"))      # depends on y alone, and can be kept
request = measure.request(measure.read(x, "x"), y)
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pairspec import blas
from pairspec.arrays import Array
from pairspec.engine.request import Request
from pairspec.engine.threads import count_workers
from pairspec.metrics.catalogue import RECORDS
from pairspec.metrics.record import Record
from pairspec.rows import names, reader
from pairspec.rows.bits import BitsTable
from pairspec.rows.inputs import Input
from pairspec.rows.table import Table
from pairspec_reference.catalogue import find_metric
from pairspec_reference.parameters import ColumnParameter, Params, for_columns


def _read_parameter(parameter: ColumnParameter, value: Any) -> Table:
    name = parameter.name
    if parameter.axes == 1 and isinstance(value, list | tuple):
        for i, entry in enumerate(value):
            if isinstance(entry, list | tuple):
                raise ValueError(
                    f"{name} must be {parameter.rule}, but {name}[{i}] is {entry!r:.80}"
                )
    table = reader.read(value, name)
    if parameter.axes == 1 and table.names and table.values.shape[:-1] == (1,):
        missing = None if table.missing is None else table.missing[0]
        table = Table(name, table.values[0], table.names, missing)  # As in polars' statistics.
    elif parameter.axes == 2 and table.index is not None:
        names.require_equal(name, table.names, "its rows", names.of_index(table.index))
        names.require_one_order(name, table.names, "its rows", tuple(table.index))
    if table.missing is None:
        return table
    if not parameter.none_means_zero:
        raise ValueError(f"{name} has a missing or masked entry")
    return replace(table, values=np.where(table.missing, 0, table.values))


@dataclass(frozen=True)
class Measure:
    record: Record
    params: Params
    """Validated, with the defaults filled in. One that is yet to be estimated is None."""
    options: Params
    """How to read the input; see `Form.options`."""
    labelled: tuple[Table, ...]
    """The parameters that came with labels for the columns, as a Series of weights does."""
    counted_columns: Array | None

    @classmethod
    def named(cls, name: str, keywords: Params) -> Measure:
        metric = find_metric(name)
        record, params, labelled = RECORDS[metric.name], dict(keywords), []
        options = {option: params.pop(option, None) for option in record.form.options}
        factorising = 0  # A matrix is validated by that.
        for parameter in metric.column_parameters:
            if params.get(parameter.name) is not None:
                table = _read_parameter(parameter, params[parameter.name])
                params[parameter.name] = table.values
                if table.names is not None or table.index is not None:
                    labelled.append(table)
                if table.values.ndim == 2:
                    factorising += len(table) ** 3
        with blas.on_one_thread(factorising):
            params = metric.read_params(params, may_estimate=True)
        return cls(record, params, options, tuple(labelled), metric.counted_columns(params))

    @staticmethod
    def keywords(name: str) -> list[str]:
        """All that a metric takes: its parameters, and the options of its form."""
        record = RECORDS[name]
        return [*(parameter.name for parameter in record.metric.parameters), *record.form.options]

    @property
    def counted_params(self) -> Params:
        """The parameters for the columns that count, which are all that a kernel sees."""
        if self.counted_columns is None:
            return self.params
        return for_columns(self.params, self.counted_columns)

    def read(self, data: Any, argument: str) -> Table:
        if isinstance(data, Table):  # It was read before.
            return data
        return self.record.form.read(data, argument, self.options)

    def read_one(self, data: Any, argument: str) -> Table:
        return self.record.form.read_one(data, argument, self.options)

    def settled(self, *tables: Table) -> Measure:
        """With its options as they applied to these tables, for reading more input alike."""
        return replace(self, options=self.record.form.settle(self.options, *tables))

    def for_plain_rows(self) -> Measure:
        """For reading what `Table.plain` gave, which is in the default layout."""
        return replace(self, options=dict.fromkeys(self.options, False))

    @property
    def to_be_estimated(self) -> list[ColumnParameter]:
        return self.record.metric.to_be_estimated(self.params) if self.record.estimate else []

    def fitted_to(self, table: Table) -> Measure:
        """With any parameter that was left out estimated from this one set of rows."""
        if not self.to_be_estimated:
            return self
        assert self.record.estimate
        (parameter,), rows = self.to_be_estimated, self._input(table)
        values = np.ones((table.width,) * parameter.axes)  # What meets no row can be anything.
        columns = np.arange(table.width) if self.counted_columns is None else self.counted_columns
        if len(table):
            with np.errstate(all="ignore"):
                values[np.ix_(*[columns] * parameter.axes)] = self.record.estimate(rows)
        return replace(self, params={**self.params, parameter.name: values})

    def _input(self, table: Table) -> Input:
        metric, form = self.record.metric, self.record.form
        metric.require_width(self.params, table.width)
        if isinstance(table, BitsTable) and not form.takes_bits:
            raise TypeError(
                f"{table.argument} is Bits, which {metric.name} does not take; choose one of "
                f"{', '.join(name for name, record in RECORDS.items() if record.form.takes_bits)}"
            )
        given = self.counted_params, self.counted_columns, metric.space.takes_missing
        return Input(table, form, *given)

    def input(self, table: Table) -> Input:
        if self.to_be_estimated:
            self.record.metric.read_params(self.params)  # It says why they are required.
        return self._input(table)

    def request(
        self,
        x: Table | None,
        y: Input,
        *,
        row_by_row: bool = False,
        workers: int | None = None,
        progress: bool = False,
    ) -> Request:
        """x against y, or with no x, y against itself."""
        form, tables = self.record.form, (y.table,) if x is None else (x, y.table)
        form.settle(self.options, *tables)
        if x is not None:
            form.require_matching(x, y.table, row_by_row)
        if self.labelled:
            self._require_labels(tables)
        ours = y if x is None else self.input(x)
        return Request(self.record, y.params, ours, y, x is None, count_workers(workers), progress)

    def _require_labels(self, tables: tuple[Table, ...]) -> None:
        """Two inputs whose names differ are matched by position, so either one's names will do."""
        named = [table for table in tables if table.names is not None]
        if not named:
            return
        for parameter in self.labelled:
            theirs = named[0].argument, named[0].names
            if parameter.names is None:  # Numbers, which may be mere positions.
                names.require_one_order(parameter.argument, tuple(parameter.index), *theirs)
            elif not names.are_equal(parameter.names, named[-1].names or ()):
                names.require_equal(parameter.argument, parameter.names, *theirs)
