"""Data frames and their columns, from any library that narwhals knows."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import is_pandas_like_index  # Not in the stable API of 2.0.1.

from pairspec.arrays import Array
from pairspec.rows import lossless
from pairspec.rows.names import of_index
from pairspec.rows.table import Table

_SIDE_BY_SIDE = functools.partial(np.stack, axis=1)


def read(data: Any, argument: str) -> Table | Sequence[Any] | None:
    """The table of a frame or a column; the cells of a column of vectors; or None for all else."""
    if is_pandas_like_index(data) and data.nlevels > 1 and any(data.names):
        data = data.to_frame(index=False, allow_duplicates=True)
    if nw.dependencies.is_pandas_like_dataframe(data):
        table = _from_pandas(data, argument)
        return replace(table, index=data.index) if isinstance(table, Table) else table
    if arrow := nw.dependencies.get_pyarrow():  # Narwhals knows only Arrow's chunked kinds.
        if isinstance(data, arrow.Array):
            data = arrow.chunked_array([data])
        elif isinstance(data, arrow.RecordBatch):
            data = arrow.table(data)
        if isinstance(data, arrow.Table):  # It may hold the index of the pandas frame that it was.
            index = (data.schema.pandas_metadata or {}).get("index_columns", ())
            data = data.drop_columns([name for name in data.column_names if name in index])
    found = nw.from_native(data, pass_through=True, allow_series=True)
    if isinstance(found, nw.LazyFrame):
        found = found.collect()
    if isinstance(found, nw.DataFrame):
        return _from_columns(found, found.columns, argument)
    if isinstance(found, nw.Series):
        return _from_series(found, argument)
    return None


def _from_pandas(frame: Any, argument: str) -> Table | Sequence[Any]:
    names, dtypes = frame.columns.tolist(), set(frame.dtypes)
    # Columns that NumPy holds already are taken all at once, which wide frames need.
    if dtypes and all(isinstance(dtype, np.dtype) for dtype in dtypes):
        if len(dtypes) == 1:
            return Table(argument, frame.to_numpy(), tuple(names))
        if all(dtype.kind in "biuf" for dtype in dtypes):
            values = frame.to_numpy(np.result_type(*dtypes))
            if not lossless.may_be_rounded(values):
                return Table(argument, values, tuple(names))
    # Narwhals refuses a name that is repeated.
    numbered = frame.set_axis(range(len(names)), axis=1)
    return _from_columns(nw.from_native(numbered, eager_only=True), names, argument)


def _from_columns(frame: Any, names: list[Any], argument: str) -> Table | Sequence[Any]:
    """Column by column, so that a float column cannot round the identifiers beside it."""
    columns = list(frame.iter_columns())
    if not columns:
        return Table(argument, np.empty((len(frame), 0)))
    if len(columns) == 1 and _holds_vectors(columns[0]):
        return _vectors(columns[0], argument)
    parts, masks = zip(*map(_read_column, columns), strict=True)
    values = lossless.joined(list(parts), _SIDE_BY_SIDE)
    missing = lossless.joined_masks(list(parts), masks, _SIDE_BY_SIDE)
    categorical = (k for k, c in enumerate(columns) if c.dtype in (nw.Categorical, nw.Enum))
    return Table(argument, values, tuple(names), missing, categorical=tuple(categorical))


def _from_series(series: Any, argument: str) -> Table | Sequence[Any]:
    if _holds_vectors(series):
        return _vectors(series, argument)
    values, missing = _read_column(series)
    index = nw.maybe_get_index(series)
    return Table(argument, values, of_index(index), missing, index)


def _fits_numpy(dtype: Any) -> bool:
    return bool(dtype.is_float() or (dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128)))


def _read_column(column: Any) -> tuple[Array, Array | None]:
    """Its values, and which of them are null."""
    dtype = column.dtype
    if _fits_numpy(dtype):
        if not column.null_count():
            return column.to_numpy(), None
        return column.fill_null(0).to_numpy(), column.is_null().to_numpy()
    if dtype in (nw.Boolean, nw.Date, nw.Datetime, nw.Duration):
        return column.to_numpy(), None  # A null becomes None or NaT.
    if dtype == nw.Categorical and not column.null_count():
        return column.to_numpy(), None
    # Not by `to_numpy`, which turns a null among Arrow's categories into one of them.
    cells = column.to_list()
    if all(issubclass(kind, int | float | np.number) for kind in set(map(type, cells))):
        return lossless.from_scalars(cells), None
    return np.fromiter(cells, object, len(cells)), None


def _holds_vectors(column: Any) -> bool:
    return column.dtype in (nw.List, nw.Array)


def _vectors(column: Any, argument: str) -> Table | Sequence[Any]:
    inner = column.dtype.inner
    if not len(column) and column.dtype == nw.Array:
        dtype = np.float32 if inner == nw.Float32 else np.float64
        return Table(argument, np.empty((0, *column.dtype.shape), dtype))
    # NumPy is much the quicker way, but beside a null it would turn integers into floats.
    if _fits_numpy(inner) and len(column) and not column.null_count():
        cells = list(column.to_numpy())
        if inner.is_float() or all(cell.dtype.kind in "iu" for cell in cells):
            return cells
    return list(column.to_list())
