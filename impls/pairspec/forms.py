"""The working forms to which input is brought once, and on which kernels specialise.

Integers that float64 cannot hold take the *wide* form: a complex array whose real part is a
multiple of 2³² and whose imaginary part is the rest. Both parts subtract exactly, so adding the
two differences rounds only once.
"""

import math
import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from pairspec import inputs
from pairspec.inputs import EXACT_INTEGERS, Array, Where
from pairspec_reference.levels import pole

_LOW_PART = 2**32


@dataclass(frozen=True)
class Series:
    """Ragged series, end to end: series i is `values[starts[i]:starts[i + 1]]`."""

    values: Array
    starts: Array
    lengths: Array

    def __len__(self) -> int:
        return len(self.lengths)


def dense(values: Array, dtype: DTypeLike) -> Array:
    """The values in C order, native and aligned; copied only if they are not."""
    values = np.ascontiguousarray(values, dtype)
    return values if values.flags.aligned else values.copy()


def widen(values: Array) -> Array:
    """The wide form of any numbers."""
    if values.dtype.kind == "c":
        return values
    if not inputs.exceeds_float64(values):
        values = values.astype(float)
    with np.errstate(invalid="ignore"):
        low = np.where(np.isfinite(values), np.fmod(values, _LOW_PART), 0)
    wide = np.empty(values.shape, complex)
    wide.real, wide.imag = values - low, low
    return wide


def narrow(values: Array) -> Array:
    """Any numbers, rounded to float64 if they are wide."""
    return values.real + values.imag if values.dtype.kind == "c" else values


def _from_objects(values: Array, where: Where) -> Array:
    inputs.require_numbers(values, where)
    try:
        rounded = values.astype(float)
    except OverflowError:
        inputs.refuse_where(abs(values) >= 2**1023, values, where, "too large for float64")
        raise
    suspects = zip(*np.nonzero(np.abs(rounded) >= EXACT_INTEGERS), strict=True)
    large = {at: int(values[at]) for at in suspects if isinstance(values[at], numbers.Integral)}
    if all(value == float(value) for value in large.values()):
        return rounded
    wide = widen(rounded)
    for at, value in large.items():
        low = abs(value) % _LOW_PART * (1 if value > 0 else -1)
        if value - low != float(value - low):
            raise ValueError(f"{where(*at)}: the integer {value} is too long to be held exactly")
        wide[at] = complex(value - low, low)
    return wide


def real_numbers(values: Array, where: Where) -> Array:
    """A 2-D array as numbers that float64 holds exactly, or else in the wide form."""
    kind = values.dtype.kind
    if kind not in "biuf":
        return _from_objects(values, where)
    if values.itemsize > 8:
        with np.errstate(over="ignore"):
            rounded = values.astype(float)
        complaint = "{} has more digits than float64 holds; convert with astype(float)"
        inputs.refuse_where((rounded != values) & (values == values), values, where, complaint)
        return rounded
    return widen(values) if inputs.exceeds_float64(values) else values


def alike(*arrays: Array) -> list[Array]:
    """Numbers that can be subtracted from each other: all wide, if any is."""
    wide = any(array.dtype.kind == "c" for array in arrays)
    return [widen(array) if wide else array for array in arrays]


def _codes(values: Array, table: dict[Any, int], where: Where) -> Array:
    """Each label's number in a table that x and y share."""
    flat = values.ravel().tolist()
    try:
        labels = dict.fromkeys(flat)
    except TypeError as error:
        raise TypeError(f"labels must be hashable: {error}") from None
    for label in labels:
        if isinstance(label, complex) or inputs.is_missing(label) or label in (math.inf, -math.inf):
            at = next(i for i, other in enumerate(flat) if other is label)
            raise ValueError(
                f"{where(*divmod(at, values.shape[1]))}: found {label}, but a label cannot be "
                "missing, NaN, infinity or complex"
            )
        table.setdefault(label, len(table))
    return np.fromiter(map(table.__getitem__, flat), np.int64, len(flat)).reshape(values.shape)


def labels(*named: tuple[Array, Where]) -> list[Array]:
    """Arrays of one numeric dtype whose entries are equal exactly where the given ones are."""
    arrays = [array for array, _ in named]
    if all(array.dtype.kind in "biuf" and array.itemsize <= 8 for array in arrays):
        common = np.result_type(*arrays)
        if common.kind != "f" or not any(map(inputs.exceeds_float64, arrays)):
            for array, where in named:
                inputs.require_finite(array, where)
            return [array.astype(common, copy=False) for array in arrays]
    table: dict[Any, int] = {}
    codes = [_codes(array, table, where) for array, where in named]
    return [array.astype(np.min_scalar_type(len(table))) for array in codes]


def members(values: Array, where: Where) -> Array:
    """Sets as booleans."""
    if values.dtype.kind not in "biuf":
        values = _from_objects(values, where)
    inputs.require_finite(values, where)
    return values.astype(bool, copy=False)


def words(rows: Array) -> Array:
    """Rows of bytes as 64-bit words, padded with zeros."""
    if spare := -rows.shape[1] % 8:
        rows = np.concatenate([rows, np.zeros((len(rows), spare), rows.dtype)], axis=1)
    return dense(dense(rows, rows.dtype).view(np.int64), np.int64)


def bits(rows: Array) -> Array:
    """Boolean rows, packed 64 to a word."""
    return words(np.packbits(rows, axis=1))


def places(values: Array, where: Where, degrees: bool) -> Array:
    """(latitude, longitude) in float64, with the longitudes brought to within a turn or so."""
    limit = pole(values.dtype, degrees)
    values = real_numbers(values, where)
    inputs.require_finite(values, where)
    result = narrow(values).astype(float, order="C")
    unit = "degrees" if degrees else "radians; for degrees, pass degrees=True"
    complaint = f"latitude {{}} is beyond the pole (rows are (latitude, longitude), in {unit})"
    inputs.refuse_where(np.abs(result[:, :1]) > limit, result, where, complaint)
    far = np.abs(result[:, 1]) > 4 * limit
    if far.any():
        wide = widen(values[far, 1])
        parts = np.stack([wide.real, wide.imag])
        turned = np.fmod(parts, 360) if degrees else np.arctan2(np.sin(parts), np.cos(parts))
        result[far, 1] = turned.sum(0)
    return result


def unit_vectors(points: Array, degrees: bool) -> Array:
    """Places as points of the unit sphere."""
    latitude, longitude = np.ascontiguousarray((np.radians(points) if degrees else points).T)
    ring = np.cos(latitude)
    return np.stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)], 1)


def series(batch: list[Array] | Array, name: str) -> Series:
    """A batch of (time, channels) arrays as one ragged array."""

    def where(first: int) -> Where:
        def describe(row: int, column: int) -> str:
            i = int(np.searchsorted(starts, starts[first] + row, side="right")) - 1
            return f"{name}, series {i}, step {starts[first] + row - starts[i]}, channel {column}"

        return describe

    regular = isinstance(batch, np.ndarray)
    lengths = np.full(len(batch), np.shape(batch)[1]) if regular else [len(s) for s in batch]
    starts = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)
    parts = [np.reshape(batch, (-1, np.shape(batch)[2]))] if regular else list(batch)
    for i, part in enumerate(parts):
        if part.shape[1] != parts[0].shape[1]:
            raise ValueError(
                f"the series of {name} differ in their channels: series 0 has "
                f"{parts[0].shape[1]} and series {i} has {part.shape[1]}"
            )
    parts = alike(*(real_numbers(part, where(i)) for i, part in enumerate(parts)))
    values = parts[0] if len(parts) == 1 else np.concatenate(parts or [np.empty((0, 1))])
    inputs.require_finite(values, where(0))
    return Series(values, starts, np.diff(starts))
