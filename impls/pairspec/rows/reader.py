"""Reading whatever the caller passed into a table, with no value changed on the way.

Containers nest: a deque of tensors, a column of lists, a list of masked rows. Each level is opened
by `unpack`, so that what holds for an argument also holds for each of its rows.
"""

import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

from pairspec.arrays import Array
from pairspec.forks import IMPORTING, imported
from pairspec.rows import bfloats, lossless, sparse
from pairspec.rows.bits import BitsTable
from pairspec.rows.names import require_equal
from pairspec.rows.table import Names, Table
from pairspec_reference.bits import Bits

_NUMBERS = frozenset(map(np.dtype, "?bBhHiIqQefd"))
_PLAIN = {list, tuple, range, int, float, bool, str, type(None)}
_NOT_HERE = (
    "{} is a {}, but Bits and SciPy's sparse matrices are taken only as a whole x or y, and not as "
    "series, parameters or the items of a list; join them into one, or make them dense"
)


def is_dask_array(data: object) -> bool:
    dask = sys.modules.get("dask.array")  # If it was never imported, nothing can be one.
    return dask is not None and isinstance(data, dask.Array)


def read(data: Any, argument: str, open_cells: bool = True) -> Table:
    """A table with any number of axes. Its names are those of the last."""
    unpacked = unpack(data, argument, open_cells)
    return unpacked if isinstance(unpacked, Table) else _from_items(unpacked, argument)


def unpack(data: Any, argument: str, open_cells: bool = True) -> Table | Sequence[Any]:
    """The table of an array or a frame, or the items of a container, which may differ in shape.

    A column whose cells are vectors counts as a container, if its cells are to be opened.
    """
    if type(data) is np.ndarray:
        found: Table | Sequence[Any] = Table(argument, data)
        if data.dtype in _NUMBERS:
            return found
    elif isinstance(data, Sequence) and not isinstance(data, str | bytes | memoryview):
        return data
    else:
        found = _from_library(data, argument)
    if not isinstance(found, Table):
        return found
    if open_cells and _is_column_of_vectors(found.values) and found.missing is None:
        return found.values.ravel().tolist()
    return _with_a_real_dtype(found)


def _from_library(data: Any, argument: str) -> Table | Sequence[Any]:
    dask = sys.modules.get("dask")
    if dask is not None and dask.is_dask_collection(data):
        return unpack(data.compute(), argument, open_cells=False)
    if isinstance(data, np.ndarray):
        missing = np.ma.getmaskarray(data) if np.ma.is_masked(data) else None
        return Table(argument, np.asarray(data), missing=missing)
    if isinstance(data, Bits) or hasattr(type(data), "nnz"):
        raise TypeError(_NOT_HERE.format(argument, type(data).__name__))
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(data, torch.Tensor):
        data = data.detach()
        if data.is_floating_point() and data.element_size() < 4 and data.dtype != torch.float16:
            data = data.float()  # NumPy has no bfloat16, and float32 holds all of its values.
    elif not np.isscalar(data):
        with IMPORTING:  # Narwhals imports its parts as it needs them.
            found = imported("pairspec.rows.frames").read(data, argument)
        if found is not None:
            return cast(Table | Sequence[Any], found)
    try:
        return unpack(np.asanyarray(data), argument, open_cells=False)
    except (TypeError, RuntimeError) as error:
        raise TypeError(f"{argument} cannot be read as an array: {error}") from None


def _is_column_of_vectors(values: Array) -> bool:
    if values.dtype != object or values.shape[1:] not in ((), (1,)) or not values.ndim:
        return False
    # In a table of one column a tuple may be a label, so there it stays one value.
    single = (str, bytes, np.generic, *([tuple] if values.ndim == 2 else []))
    vectors = 0
    for cell in values.flat:
        if hasattr(cell, "__len__") and not isinstance(cell, single) and _is_ordered(cell):
            vectors += 1
        elif not lossless.is_missing(cell):
            return False
    return vectors > 0


def _is_ordered(cell: object) -> bool:
    return isinstance(cell, Sequence) or hasattr(cell, "__array__")


def _with_a_real_dtype(table: Table) -> Table:
    dtype = table.values.dtype
    if dtype.isbuiltin == 2 and np.can_cast(dtype, np.float32):  # Such as ml_dtypes.bfloat16.
        return replace(table, values=table.values.astype(np.float32))
    if dtype.kind == "c":
        raise TypeError(
            f"{table.argument} holds complex numbers; distances are defined for real ones"
        )
    if dtype.kind in "mMV":
        raise TypeError(f"{table.argument} has dtype {dtype}; convert it to plain numbers first")
    return table


def _from_items(items: Sequence[Any], argument: str) -> Table:
    names = getattr(items, "_fields", None)  # Of a named tuple.
    if names and any(name.startswith("_") for name in names):  # Stand-ins for unusable names.
        names = None
    kinds = set(map(type, items))
    alike = kinds == {np.ndarray} and len({item.dtype for item in items}) == 1
    if alike or all(kind in _PLAIN or issubclass(kind, np.generic) for kind in kinds):
        try:
            values = np.asarray(items) if alike else lossless.from_scalars(items)
        except ValueError, TypeError, RuntimeError, np.ma.MaskError:
            pass  # Item by item, it either works or gets a better message.
        else:
            return _with_a_real_dtype(Table(argument, values, names if values.ndim == 1 else None))
    tables = [read(item, f"{argument}[{i}]") for i, item in enumerate(items)]
    _require_one_shape(tables, argument)
    parts = [table.values for table in tables]
    missing = lossless.joined_masks(parts, [table.missing for table in tables], np.stack)
    names = shared_names(tables) if parts[0].ndim else names
    return Table(argument, lossless.joined(parts, np.stack), names, missing)


def _require_one_shape(tables: list[Table], argument: str) -> None:
    first = tables[0]
    for table in tables:
        if table.values.shape != first.values.shape:
            for item in first, table:
                if not item.values.ndim and lossless.is_missing(item.values[()]):
                    raise ValueError(f"{item.argument}: the whole row is missing")
            raise ValueError(
                f"the rows of {argument} differ in length: {first.argument} has shape "
                f"{first.values.shape} and {table.argument} has shape {table.values.shape}"
            )


def shared_names(tables: Sequence[Table]) -> Names | None:
    """The column names of the items of one argument, on which those that have any must agree."""
    named = [table for table in tables if table.names is not None]
    for table in named:
        require_equal(named[0].argument, named[0].names, table.argument, table.names)
    return named[0].names if named else None


def plain_if_unnamed(data: Any, argument: str) -> Any:
    """The data as a plain array, if that says all that there is to say about it; else as it is."""
    table = read(data, argument)
    return table.values if table.names is None and table.missing is None else data


def _described(data: object, table: Table) -> str:
    return (
        f"has shape {table.values.shape}" if table.values.ndim else f"is one {type(data).__name__}"
    )


def _as_stored(data: Any, argument: str) -> Table:
    if isinstance(data, Bits):
        return BitsTable.of(data, argument)
    if not data.shape[-1]:
        raise ValueError(f"{argument} has no columns")
    return sparse.read(data.reshape(1, -1) if len(data.shape) == 1 else data, argument)


def read_rows(data: Any, argument: str) -> Table:
    """A 2-D table with at least one column."""
    if type(data) is np.ndarray and data.dtype in _NUMBERS:
        table = Table(argument, data)
    elif isinstance(data, Bits) or sparse.is_sparse(data):
        if len(data.shape) != 2:
            raise ValueError(
                f"{argument} must be 2-D, rows by columns, but has shape {data.shape}; for one "
                "row, select it by a slice, as in rows[:1]"
            )
        table = _as_stored(data, argument)
    else:
        halves = bfloats.read(data, argument)
        table = read(data, argument) if halves is None else halves
    shape = table.values.shape
    if shape == (0,):
        raise ValueError(
            f"{argument} is empty, and does not tell its number of columns; for no rows, pass an "
            "array of shape (0, columns)"
        )
    if len(shape) == 1:
        raise ValueError(
            f"{argument} is 1-D, with shape {shape}, where rows are wanted; use "
            f"[{argument}] for one row or np.reshape({argument}, (-1, 1)) for one column"
        )
    if len(shape) != 2:
        raise ValueError(f"{argument} must be 2-D, rows by columns, but {_described(data, table)}")
    if not shape[1]:
        raise ValueError(f"{argument} has no columns")
    return table


def read_one_row(data: Any, argument: str) -> Table:
    """One vector, or the characters of a string, as a table of one row."""
    if isinstance(data, Bits) or sparse.is_sparse(data):
        if data.shape[:-1] not in ((), (1,)):
            raise ValueError(f"{argument} must be one row, but has shape {data.shape}")
        return _as_stored(data, argument)
    table = read(list(data) if isinstance(data, str | bytes) else data, argument, open_cells=False)
    if table.values.ndim != 1:
        raise ValueError(f"{argument} must be one 1-D vector, but {_described(data, table)}")
    if not table.width:
        raise ValueError(f"{argument} has no columns")
    missing = None if table.missing is None else table.missing[None]
    return Table(argument, table.values[None], table.names, missing)
