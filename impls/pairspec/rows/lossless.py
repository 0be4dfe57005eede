"""Building arrays without changing a value.

Left to itself, NumPy turns numbers into text beside text, and rounds large integers beside floats.
Here either case gives an array of objects instead.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pairspec.arrays import Array
from pairspec_reference.formats import EXACT_INTEGERS

Join = Callable[[list[Array]], Array]


def exceeds_float64(values: Array) -> bool:
    """Whether these are integers that float64 might round."""
    if values.dtype.kind not in "iu" or values.itemsize < 8 or not values.size:
        return False
    return max(int(values.max()), -int(values.min())) > EXACT_INTEGERS


def may_be_rounded(values: Array) -> bool:
    """Whether these are floats that may have been integers too large for them."""
    return bool(values.dtype == np.float64 and (np.abs(values) >= EXACT_INTEGERS).any())


def is_missing(value: Any) -> bool:
    """Whether an object is None, NaN, or another library's mark for no value."""
    if hasattr(value, "__len__"):  # A container is not missing, but NumPy's mark passes for one.
        return value is np.ma.masked
    try:
        return value is None or bool(value != value)
    except TypeError, ArithmeticError:  # pandas.NA and a signalling Decimal refuse comparison.
        return True


def missing_objects(values: Array) -> Array:
    """`is_missing` for each entry of an array of objects."""
    flags = (
        value != value if type(value) in (str, float, int, bool) else is_missing(value)
        for value in values.flat
    )
    return np.fromiter(flags, bool, values.size).reshape(values.shape)


def from_scalars(nested: Sequence[Any]) -> Array:
    """An array of a list of single values, or of a list of such lists."""
    array = np.asarray(nested)
    if may_be_rounded(array) or array.dtype.kind in "US":
        return np.array(nested, dtype=object)
    return array


def as_objects(array: Array) -> Array:
    if array.dtype.kind in "mM":  # `astype` would turn some times into bare integers.
        return np.fromiter(array.flat, object).reshape(array.shape)
    return array.astype(object)


def joined(parts: list[Array], join: Join) -> Array:
    """Arrays of any dtypes, stacked or concatenated."""
    if len({part.dtype for part in parts}) > 1 and any(
        part.dtype.kind not in "biuf" or exceeds_float64(part) for part in parts
    ):
        parts = list(map(as_objects, parts))
    return join(parts)


def joined_masks(parts: list[Array], masks: Sequence[Array | None], join: Join) -> Array | None:
    """Which entries of the joined parts are missing, if any is."""
    if all(mask is None for mask in masks):
        return None
    pairs = zip(parts, masks, strict=True)
    return join([np.zeros(part.shape, bool) if mask is None else mask for part, mask in pairs])
