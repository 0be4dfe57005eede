"""A table's values as numbers to compute on.

Integers that float64 cannot hold take the *wide* form: a complex array whose real part is a
multiple of 2³² and whose imaginary part is the rest. Both parts subtract exactly, so adding the
two differences rounds only once.
"""

import math
import numbers
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from pairspec.arrays import Array
from pairspec.rows.lossless import exceeds_float64, is_missing
from pairspec.rows.table import WHAT_TAKES_GAPS, Table
from pairspec_reference.formats import EXACT_INTEGERS

_LOW_PART = 2**32
_TOO_PRECISE = "{} has more digits than float64 holds; convert with astype(float)"


def contiguous(values: Array, dtype: DTypeLike) -> Array:
    """The values in C order, native and aligned; copied only if they are not."""
    values = np.ascontiguousarray(values, dtype)
    return values if values.flags.aligned else values.copy()


def is_wide(values: Array) -> bool:
    return values.dtype.kind == "c"


def widen(values: Array) -> Array:
    """The wide form of any numbers."""
    if is_wide(values):
        return values
    if not exceeds_float64(values):
        values = values.astype(float)
    with np.errstate(invalid="ignore"):
        low = np.where(np.isfinite(values), np.fmod(values, _LOW_PART), 0)
    wide = np.empty(values.shape, complex)
    wide.real, wide.imag = values - low, low
    return wide


def narrow(values: Array) -> Array:
    """Any numbers, rounded to float64 if they are wide."""
    return values.real + values.imag if is_wide(values) else values


def real_numbers(table: Table, exact: bool = True) -> Array:
    """Numbers that float64 holds exactly, or else the wide form. NaN and infinity pass.

    If they need not be exact, large integers are rounded instead.
    """
    values = table.values
    if values.dtype.kind not in "biuf":
        return _from_objects(table, exact)
    if values.itemsize > 8:
        with np.errstate(over="ignore"):
            rounded = values.astype(float)
        table.refuse((rounded != values) & (values == values), _TOO_PRECISE)
        return rounded
    return widen(values) if exact and exceeds_float64(values) else values


def is_number(kind: type) -> bool:
    real = issubclass(kind, numbers.Real | Decimal | np.bool_)
    return real and not issubclass(kind, np.timedelta64)


def _as_float(value: Any) -> float:
    try:
        return math.nan if is_missing(value) else float(value)
    except OverflowError:
        return math.inf


def _from_objects(table: Table, exact: bool) -> Array:
    """Whole numbers stay exact, whatever their type. Others are rounded once."""
    values = table.values
    kinds = set(map(type, values.flat))
    if not all(map(is_number, kinds)):
        at, value = next(entry for entry in np.ndenumerate(values) if not is_number(type(entry[1])))
        if is_missing(value):
            raise ValueError(
                f"{table.where(*at)}: the entry is missing ({value}); {WHAT_TAKES_GAPS}"
            )
        kind = type(value).__name__
        shown = repr(value) if isinstance(value, str) or not hasattr(value, "__len__") else "it"
        raise TypeError(f"{table.where(*at)}: {shown:.80} is a {kind}, not a real number")
    with np.errstate(over="ignore"):
        try:
            rounded = values.astype(float)
        except OverflowError, ValueError:
            rounded = np.vectorize(_as_float)(values)
    if np.longdouble in kinds:
        is_long = np.vectorize(lambda value: isinstance(value, np.longdouble))(values)
        table.refuse(is_long & (values != rounded) & (rounded == rounded), _TOO_PRECISE)
    inexact = {}
    for at in map(tuple, np.argwhere(np.abs(rounded) >= EXACT_INTEGERS)):
        value, nearest = values[at], float(rounded[at])
        if math.isinf(nearest):
            if abs(value) != math.inf:
                raise ValueError(f"{table.where(*at)}: the number is too large for float64")
        elif int(value) == value and int(value) != nearest:
            inexact[at] = int(value)
    if not exact or not inexact:
        return rounded
    wide = widen(rounded)
    for at, integer in inexact.items():
        low = abs(integer) % _LOW_PART * (1 if integer > 0 else -1)
        if integer - low != float(integer - low):
            raise ValueError(
                f"{table.where(*at)}: the integer {integer} is too long to be held exactly; "
                "to have it rounded, convert it to float"
            )
        wide[at] = complex(integer - low, low)
    return wide


def are_immoderate(values: Array) -> Array:
    """Which are neither 0 nor within 2^±190, inside which a product of a few stays in range."""
    sizes = np.abs(values)
    return np.asarray(~(sizes < 2.0**190) | ((sizes < 2.0**-190) & (sizes > 0)))


def mixed_bits(words: Array) -> Array:
    """Integers, each scrambled so that any of its bits reaches all 64."""
    mixed = words.astype(np.uint64)
    for _ in range(2):
        mixed ^= mixed >> np.uint64(32)
        mixed *= np.uint64(0x9E3779B97F4A7C15)
    return mixed
