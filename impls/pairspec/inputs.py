"""Reading what the caller passed into plain arrays, with no value changed on the way."""

import numbers
import re
import sys
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Where = Callable[[int, int], str]
"""Names the entry at a row and column, for a message."""

EXACT_INTEGERS = 2**53
"""Float64 holds every integer up to this size."""


def place(name: str) -> Where:
    return lambda row, column: f"{name}, row {row}, column {column}"


def refuse_where(bad: Array, values: Array, where: Where, complaint: str) -> None:
    """Raise for the first bad entry of a 2-D array, if there is one."""
    if bad.any():
        row, column = map(int, np.unravel_index(bad.argmax(), bad.shape))
        value = values[row, column]
        shown = "NaN" if isinstance(value, float | np.floating) and value != value else value
        raise ValueError(f"{where(row, column)}: {complaint.format(shown)}")


def require_finite(values: Array, where: Where) -> None:
    if values.dtype.kind in "fc" and not np.isfinite(values).all():
        complaint = "found {}, but distances need finite values: no NaN, infinity or missing entry"
        refuse_where(~np.isfinite(values), values.real, where, complaint)


def exceeds_float64(values: Array) -> bool:
    """Whether these are integers that float64 might round."""
    if values.dtype.kind not in "iu" or values.itemsize < 8 or not values.size:
        return False
    return max(int(values.max()), -int(values.min())) > EXACT_INTEGERS


def column_names(data: Any) -> list[Any] | None:
    """The column names of a data frame; None for anything else."""
    # Asked of the type, since pandas would answer with a column or an entry of that name.
    found = [name for name in ("column_names", "columns") if hasattr(type(data), name)]
    return list(getattr(data, found[0])) if found else None


def require_same_columns(x: Any, y: Any) -> None:
    ours, theirs = column_names(x), column_names(y)
    if ours is not None and theirs is not None and ours != theirs:
        raise ValueError(f"the column names of x and y differ: {ours} and {theirs}")


def require_latitude_first(data: Any, name: str) -> None:
    names = column_names(data)
    if names is None or len(names) != 2:
        return
    first, second = (re.findall("[A-Z]?[a-z]+|[A-Z]+", str(column)) for column in names)
    longitude_first = any(re.fullmatch("(?i)lon|long|lng|longitudes?", word) for word in first)
    if longitude_first or any(re.fullmatch("(?i)lat|latitudes?", word) for word in second):
        raise ValueError(
            f"the columns of {name} are {names}, which puts longitude first; "
            "pass (latitude, longitude)"
        )


def _from_frame(frame: Any, names: list[Any]) -> Array:
    """Column by column, so that a float column cannot round the identifiers beside it."""
    if hasattr(frame, "iloc"):
        dtypes = set(frame.dtypes)
        if len(dtypes) == 1 and isinstance(dtypes.pop(), np.dtype):
            return np.asarray(frame)
        columns = [np.asarray(column) for _, column in frame.items()]
    else:
        columns = [np.asarray(frame[name]) for name in names]
    if not columns:
        return np.empty((len(frame), 0))
    if len({column.dtype for column in columns}) > 1 and any(
        column.dtype.kind not in "biuf" or exceeds_float64(column) for column in columns
    ):
        # As objects, times would turn into bare integers; as NumPy scalars they stay times.
        columns = [np.fromiter(c if c.dtype.kind in "mM" else c.tolist(), object) for c in columns]
    return np.stack(columns, axis=1)


def _refuse_masked(data: Any, name: str) -> None:
    masked = sys.modules.get("numpy.ma")  # If it was never imported, nothing can be masked.
    if masked is None:
        return
    if isinstance(data, list | tuple) and any(isinstance(r, masked.MaskedArray) for r in data):
        data = masked.array(data)
    if isinstance(data, masked.MaskedArray) and masked.is_masked(data):
        mask = np.reshape(data.mask, (len(data), -1))
        refuse_where(mask, mask, place(name), "the entry is masked; fill or drop it first")


def as_array(data: Any, name: str) -> Array:
    """Anything array-like as an array. It is of objects where no dtype holds every value."""
    if type(data) is np.ndarray:
        array = data
    elif hasattr(type(data), "nnz"):
        raise TypeError(f"{name} is a sparse matrix; pass {name}.toarray()")
    elif (names := column_names(data)) is not None:
        array = _from_frame(data, names)
    else:
        try:
            array = np.asarray(data)
        except ValueError as error:
            raise ValueError(f"the rows of {name} differ in length: {error}") from None
        except (TypeError, RuntimeError) as error:
            raise TypeError(f"{name} cannot be read as an array: {error}") from None
        _refuse_masked(data, name)
        # NumPy turns the numbers of a list into text beside text, and rounds them beside floats.
        if isinstance(data, list | tuple) and (
            array.dtype.kind in "US"
            or (array.dtype == np.float64 and (np.abs(array) >= EXACT_INTEGERS).any())
        ):
            array = np.array(data, dtype=object)
    if array.dtype.kind == "c":
        raise TypeError(f"{name} holds complex numbers; distances are defined for real ones")
    if array.dtype.kind in "mMV":
        raise TypeError(f"{name} has dtype {array.dtype}; convert it to plain numbers first")
    return array


def as_rows(data: Any, name: str) -> Array:
    """A 2-D array with at least one column."""
    array = as_array(data, name)
    if array.ndim == 1:
        raise ValueError(
            f"{name} is 1-D, with shape {array.shape}, where rows are wanted; use "
            f"{name}.reshape(1, -1) for one row or {name}.reshape(-1, 1) for one column"
        )
    if array.ndim != 2:
        raise ValueError(f"{name} must be 2-D, rows by columns, but has shape {array.shape}")
    if not array.shape[1]:
        raise ValueError(f"{name} has no columns")
    return array


def as_series(data: Any, name: str) -> list[Array] | Array:
    """A batch of series: a (series, time, channels) array, or a list of (time, channels) ones."""
    if not isinstance(data, list | tuple):
        data = as_array(data, name)
        if data.dtype != object and data.ndim in (2, 3) and all(data.shape[1:]):
            return cast(list[Array] | Array, data if data.ndim == 3 else data[:, :, None])
        if not data.ndim:
            raise ValueError(f"{name} must be a batch of series, not a single value")
    batch = [as_array(series, f"{name}[{i}]") for i, series in enumerate(data)]
    for i, series in enumerate(batch):
        if not series.ndim:
            raise ValueError(f"{name} is 1-D, where a batch of series is wanted; pass [{name}]")
        if series.ndim > 2 or not series.size:
            raise ValueError(
                f"series {i} of {name} has shape {series.shape}; it must be (time,) or "
                "(time, channels), and not empty"
            )
    return [series.reshape(len(series), -1) for series in batch]


def as_one_row(data: Any, name: str, series: bool) -> Array:
    """One vector, string or series as a batch of one."""
    array = as_array(list(data) if isinstance(data, str | bytes) else data, name)
    if array.ndim != 1 and not (series and array.ndim == 2):
        wanted = "one series, (time,) or (time, channels)" if series else "one 1-D vector"
        raise ValueError(f"{name} must be {wanted}, but has shape {array.shape}")
    return array[None]


def is_missing(value: Any) -> bool:
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas.NA refuses to be compared.
        return True


def require_numbers(values: Array, where: Where) -> None:
    """Raise unless every entry of a 2-D array of objects or strings is a real number."""

    def is_number(kind: type) -> bool:
        return issubclass(kind, numbers.Real | np.bool_) and not issubclass(kind, np.timedelta64)

    if all(map(is_number, set(map(type, values.flat)))):
        return
    (row, column), value = next(e for e in np.ndenumerate(values) if not is_number(type(e[1])))
    if is_missing(value):
        raise ValueError(f"{where(row, column)}: the entry is missing ({value})")
    raise TypeError(
        f"{where(row, column)}: {value!r} is a {type(value).__name__}, not a real number"
    )
