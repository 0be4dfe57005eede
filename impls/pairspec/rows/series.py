"""Series of any lengths, end to end in one table whose rows are steps and columns are channels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from pairspec.arrays import Array, Selected
from pairspec.rows import lossless, names, numbers, reader, sparse
from pairspec.rows.forms import Form
from pairspec.rows.prepared import Rows
from pairspec.rows.table import Names, Table
from pairspec_reference.parameters import Params

CHANNELS_FIRST = "channels_first"


@dataclass(frozen=True, eq=False, kw_only=True)
class SeriesTable(Table):
    lengths: Array
    starts: Array
    """Series i is `values[starts[i]:starts[i + 1]]`."""
    step_names: Names | None = None
    """The column names of a frame that has time along its columns."""

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def size(self) -> int:
        return self.values.size

    def take_rows(self, rows: Selected) -> Self:
        lengths = self.lengths[rows]
        starts = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)
        if isinstance(rows, slice):
            steps: Selected = slice(self.starts[rows.start], self.starts[rows.stop])
        else:
            steps = sparse.ranges(self.starts[rows], lengths)[1]
        return replace(
            self,
            values=self.values[steps],
            missing=None if self.missing is None else self.missing[steps],
            row_numbers=self._numbers_of(rows),
            lengths=lengths,
            starts=starts,
        )

    def plain(self) -> Any:
        """A (series, time, channels) array, or a list of (time, channels) arrays."""
        steps = np.asanyarray(super().plain())
        longest = self.lengths.max(initial=1)
        if len(steps) == longest * len(self):
            return steps.reshape(len(self), longest, self.width)
        return np.split(steps, self.starts[1:-1])

    def all_names(self) -> dict[str, Names | None]:
        return {**super().all_names(), "step_names": self.step_names}

    def where(self, row: int, column: int) -> str:
        i = int(np.searchsorted(self.starts, row, side="right")) - 1
        step = row - self.starts[i]
        return f"{self.argument}, series {self.number_of_row(i)}, step {step}, channel {column}"


@dataclass(frozen=True, eq=False)
class SeriesRows(Rows):
    lengths: Array
    starts: Array

    def most_terms(self, other: Rows) -> int:
        assert isinstance(other, SeriesRows)
        steps = self.lengths.max(initial=0) + other.lengths.max(initial=0)
        return int(steps * self.values.shape[1])

    def hashes(self, rows: Array) -> Array:
        """Copies are not looked for, since ties cost series no more than other pairs do."""
        return numbers.mixed_bits(rows)

    def are_copies(self, i: Array, j: Array) -> Array:
        return np.asarray(i == j)


def _channels_first(options: Params) -> bool:
    given = options.get(CHANNELS_FIRST)
    if given is not None and not isinstance(given, bool | np.bool_):
        raise TypeError(f"{CHANNELS_FIRST} must be True or False, not {given!r}")
    return bool(given)


def _time_first(table: Table, batch_axes: int, channels_first: bool) -> tuple[Table, Names | None]:
    """The table with the axes (…, time, channels), and any names that its steps had."""
    has_channels = table.values.ndim == batch_axes + 2
    if has_channels and not channels_first:
        return table if table.width > 1 else replace(table, names=None), None

    def arranged(array: Array) -> Array:
        return array.swapaxes(-1, -2) if has_channels else array[..., None]

    missing = None if table.missing is None else arranged(table.missing)
    is_frame = table.values.ndim == 2  # The index of a pandas Series says nothing about time steps.
    values = arranged(table.values)
    # One channel cannot be mixed up, whatever it is called.
    channel_names = names.of_index(table.index) if values.shape[-1] > 1 else None
    arranged_table = Table(table.argument, values, channel_names, missing)
    return arranged_table, table.names if is_frame else None


def _end_to_end(steps: Table, lengths: Array, step_names: Names | None) -> SeriesTable:
    width = steps.width
    return SeriesTable(
        steps.argument,
        steps.values.reshape(-1, width),
        steps.names,
        None if steps.missing is None else steps.missing.reshape(-1, width),
        lengths=lengths,
        starts=np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64),
        step_names=step_names,
    )


def _from_array(table: Table, channels_first: bool) -> SeriesTable:
    argument, shape = table.argument, table.values.shape
    if not shape:
        raise ValueError(f"{argument} must be a batch of series, not a single value")
    if len(shape) == 1:
        raise _no_batch(argument)
    if len(shape) > 3 or not all(shape[1:]):
        raise _no_series(0, argument, shape[1:])
    table, step_names = _time_first(table, 1, channels_first)
    return _end_to_end(table, np.full(len(table), table.values.shape[1], np.int64), step_names)


def _no_batch(argument: str) -> ValueError:
    return ValueError(f"{argument} is 1-D, where a batch of series is wanted; pass [{argument}]")


def _no_series(i: int, argument: str, shape: tuple[int, ...]) -> ValueError:
    return ValueError(
        f"series {i} of {argument} has shape {shape}; it must be (time,) or (time, channels), "
        "and not empty"
    )


def _from_tables(tables: Sequence[Table], argument: str, channels_first: bool) -> SeriesTable:
    if not tables:
        return _from_array(Table(argument, np.empty((0, 1))), channels_first)
    for i, table in enumerate(tables):
        if not table.values.ndim:
            if lossless.is_missing(table.values[()]):
                raise ValueError(f"series {i} of {argument} is missing")
            raise _no_batch(argument)
        if table.values.ndim > 2 or not table.values.size:
            raise _no_series(i, argument, table.values.shape)
    series, step_names = zip(*(_time_first(t, 0, channels_first) for t in tables), strict=True)
    for i, table in enumerate(series):
        if table.width != series[0].width:
            raise ValueError(
                f"the series of {argument} differ in their channels: series 0 has "
                f"{series[0].width} and series {i} has {table.width}. {_AXES}"
            )
        names.require_one_order(series[0].argument, step_names[0], table.argument, step_names[i])
    parts = [table.values for table in series]
    values = parts[0] if len(parts) == 1 else lossless.joined(parts, np.concatenate)
    missing = lossless.joined_masks(parts, [table.missing for table in series], np.concatenate)
    steps = Table(argument, values, reader.shared_names(series), missing)
    return _end_to_end(steps, np.array(list(map(len, parts)), np.int64), step_names[0])


_AXES = f"A series is (time, channels), or with {CHANNELS_FIRST}=True, (channels, time)"


def _are_alike_and_of_one_channel(items: Sequence[Any]) -> bool:
    if set(map(type, items)) != {np.ndarray}:
        return False
    dtype = items[0].dtype
    return dtype.kind in "biuf" and all(s.ndim == 1 and s.size and s.dtype == dtype for s in items)


class SeriesForm(Form):
    options = (CHANNELS_FIRST,)
    is_tabular = False

    def read(self, data: Any, argument: str, options: Params) -> Table:
        unpacked, channels_first = reader.unpack(data, argument), _channels_first(options)
        if isinstance(unpacked, Table):
            return _from_array(unpacked, channels_first)
        if _are_alike_and_of_one_channel(unpacked):  # The common case, in one step.
            steps, _ = _time_first(reader.read(np.concatenate(unpacked), argument), 0, False)
            return _end_to_end(steps, np.array(list(map(len, unpacked)), np.int64), None)
        tables = [reader.read(item, f"{argument}[{i}]") for i, item in enumerate(unpacked)]
        return _from_tables(tables, argument, channels_first)

    def read_one(self, data: Any, argument: str, options: Params) -> Table:
        table = reader.read(data, argument)
        if table.values.ndim not in (1, 2):
            raise ValueError(
                f"{argument} must be one series, (time,) or (time, channels), but has shape "
                f"{table.values.shape}"
            )
        return _from_tables([table], argument, _channels_first(options))

    def settle(self, options: Params, *tables: Table) -> dict[str, Any]:
        batches = [table for table in tables if isinstance(table, SeriesTable) and len(table)]
        mostly_channels = all(batch.lengths.max() < batch.width for batch in batches)
        if options.get(CHANNELS_FIRST) is None and batches and mostly_channels:
            raise ValueError(
                f"every series has fewer steps than channels ({batches[0].lengths[0]} and "
                f"{batches[0].width} in the first), so the axes may be swapped. Pass "
                f"{CHANNELS_FIRST}=True for (series, channels, time), as in aeon and sktime, or "
                f"{CHANNELS_FIRST}=False for (series, time, channels)"
            )
        return {CHANNELS_FIRST: _channels_first(options)}

    def require_matching(self, x: Table, y: Table, row_by_row: bool) -> None:
        assert isinstance(x, SeriesTable)
        assert isinstance(y, SeriesTable)
        if not len(x) or not len(y):
            return
        if x.width != y.width:
            raise ValueError(
                f"{x.argument} and {y.argument} differ in their channels: {x.width} and "
                f"{y.width}. {_AXES}"
            )
        super().require_matching(x, y, row_by_row)
        names.require_one_order(x.argument, x.step_names, y.argument, y.step_names)

    def prepare(self, table: Table, params: Params) -> Rows:
        assert isinstance(table, SeriesTable)
        series = SeriesRows(table, numbers.real_numbers(table), table.lengths, table.starts)
        series.require_finite()
        return series


SERIES = SeriesForm()
