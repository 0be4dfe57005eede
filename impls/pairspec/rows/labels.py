"""Labels of any type, as numbers of one dtype that are equal exactly where the labels are."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pairspec.arrays import Array, Dtype
from pairspec.rows import numbers
from pairspec.rows.forms import Form
from pairspec.rows.lossless import exceeds_float64, is_missing
from pairspec.rows.prepared import Rows
from pairspec.rows.table import WHAT_TAKES_GAPS, Table
from pairspec_reference.parameters import Params

_PLAIN = frozenset({str, int, float, bool})


@dataclass(frozen=True, eq=False)
class _Numbered(Rows):
    codes: dict[Hashable, int]
    """The number of each label."""


def _unwrapped(label: Any) -> Any:
    """The value in an Arrow scalar or a tensor with no axes. Those hide a null, or equality."""
    if hasattr(label, "as_py"):
        return label.as_py()
    has_no_axes = getattr(label, "ndim", None) == 0 and not isinstance(label, np.generic)
    return label.item() if has_no_axes and not is_missing(label) else label


def _is_hashable(label: object) -> bool:
    try:
        hash(label)
    except TypeError:
        return False
    return True


def _numbered(table: Table) -> _Numbered:
    flat = table.values.ravel().tolist()
    if table.values.dtype == object and not _PLAIN.issuperset(map(type, flat)):
        flat = list(map(_unwrapped, flat))

    def where(label: object) -> str:
        at = next(i for i, other in enumerate(flat) if other is label)
        return table.where(*divmod(at, table.values.shape[1]))

    try:
        labels = list(dict.fromkeys(flat))
    except TypeError:
        labels = [next(label for label in flat if not _is_hashable(label))]
        if not is_missing(labels[0]):
            kind = type(labels[0]).__name__
            raise TypeError(
                f"{where(labels[0])}: a label must be hashable, unlike a {kind}"
            ) from None
    for label in labels:
        if isinstance(label, complex) or is_missing(label) or label in (math.inf, -math.inf):
            raise ValueError(
                f"{where(label)}: found {label}, but a label cannot be missing, NaN, infinity or "
                f"complex{f'; {WHAT_TAKES_GAPS}' if is_missing(label) else ''}"
            )
    codes = {label: number for number, label in enumerate(labels)}
    values = np.fromiter(map(codes.__getitem__, flat), np.min_scalar_type(len(codes)), len(flat))
    return _Numbered(table, values.reshape(table.values.shape), codes)


def _as_numbered(rows: Rows) -> _Numbered:
    if isinstance(rows, _Numbered):
        return rows
    return rows.derived("numbered", lambda: _numbered(rows.table))


def _in_dtype(rows: Rows, dtype: Dtype) -> Rows:
    if rows.values.dtype == dtype:
        return rows
    return rows.derived(("labels", dtype), lambda: Rows(rows.table, rows.values.astype(dtype)))


class LabelsForm(Form):
    takes_wide_form = False
    takes_bits = True

    def prepare(self, table: Table, params: Params) -> Rows:
        if table.values.dtype.kind not in "biuf" or table.values.itemsize > 8:
            return _numbered(table)
        rows = Rows(table, table.values)
        rows.require_finite()
        return rows

    def align(self, x: Rows, y: Rows) -> tuple[Rows, Rows]:
        if not isinstance(x, _Numbered) and not isinstance(y, _Numbered):
            common = np.result_type(x.values, y.values)
            if common.kind != "f" or not (exceeds_float64(x.values) or exceeds_float64(y.values)):
                return _in_dtype(x, common), _in_dtype(y, common)
        if x is y:
            return x, y
        ours, theirs = _as_numbered(x), _as_numbered(y)
        # A label that y lacks differs from all of y, so all such labels can share one number.
        in_y = [theirs.codes.get(label, len(theirs.codes)) for label in ours.codes]
        return Rows(x.table, np.array(in_y, theirs.values.dtype)[ours.values]), theirs

    def operand(self, values: Array) -> Array:
        return numbers.contiguous(values, values.dtype)


def as_floats(x: Rows, y: Rows, dtype: Dtype) -> tuple[Array, Array]:
    """Aligned labels for code that compares floats. Integers beyond those are numbered first."""
    if not exceeds_float64(x.values) and not exceeds_float64(y.values):
        return x.contiguous(dtype), y.contiguous(dtype)
    known = y.derived("distinct labels", lambda: np.unique(y.values))

    def numbered(values: Array) -> Array:
        position = np.searchsorted(known, values).clip(max=len(known) - 1)
        return numbers.contiguous(np.where(known[position] == values, position, -1), dtype)

    theirs = y.derived("labels as floats", lambda: numbered(y.values))
    return theirs if x is y else numbered(x.values), theirs


LABELS = LabelsForm()
