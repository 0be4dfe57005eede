"""The questions that other code asks about rows, answered for plain vectors of numbers."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pairspec_reference.exact import Vector
from pairspec_reference.formats import Array, Batch
from pairspec_reference.levels import Level
from pairspec_reference.parameters import Params


class Space:
    """What the rows of a metric stand for. Each space overrides the answers that differ."""

    description: str

    takes_text = False
    """Whether a value may be a string."""

    takes_missing = False
    """Whether a value may be missing. In an array of floats, NaN says so."""
    only_counts = False
    """Whether values are only counted, never added or multiplied, so that booleans are usual."""

    exact_zeros_from = Level.ACCURATE
    """The level from which equal rows must be at exactly 0, for a metric with a zero diagonal."""

    row_axes: tuple[int, ...] = (1,)

    def as_row(self, row: Any) -> Array:
        """One row as an array, in which no value has been changed."""
        if not isinstance(row, np.ndarray):
            row = np.array(list(row) if isinstance(row, str) else row, dtype=object)
        if row.ndim not in self.row_axes or not row.size:
            raise ValueError(f"a row of shape {row.shape} is not one of {self.description}")
        return row  # type: ignore[no-any-return]

    def width(self, row: Array) -> int:
        """The number of columns, which two rows must share to have a distance."""
        return len(row)

    def exact_values(self, row: Array, params: Params) -> Vector:
        """What a definition is given: Python values, which hold any dtype exactly."""
        values = row.tolist()
        if row.dtype == object:
            values = [a.item() if isinstance(a, np.generic) else a for a in values]
        if self.takes_missing and (row != row).any():
            values = [a if a == a else None for a in values]
        for value in set(values):
            self.require_valid(value)
        return values  # type: ignore[no-any-return]

    def require_valid(self, value: Any) -> None:
        if value is None and self.takes_missing:
            return
        if value is None or (isinstance(value, float) and not math.isfinite(value)):
            raise ValueError("distances are defined for finite values only")
        if isinstance(value, str) and not self.takes_text:
            raise TypeError("this metric is defined for numbers only")

    def is_spoilt(self, row: Array) -> bool:
        """Whether it holds infinity, or NaN where no value may be missing."""
        if row.dtype.kind != "f":
            return False
        return bool(np.isinf(row).any() if self.takes_missing else not np.isfinite(row).all())

    def terms(self, x: Batch, y: Batch) -> Any:
        """k, the number of terms that a distance sums: one number, or one for each pair."""
        return np.shape(x)[1]

    def as_columns(self, rows: Sequence[Array]) -> Array:
        """All values, arranged so that any two that may be subtracted are in one column."""
        return np.array(rows)

    def is_degenerate(self, row: Array) -> bool:
        """Whether the formula gives 0/0 on this row, so that its distances are a convention."""
        return False

    def lowest_level(self, rows: Sequence[Array], params: Params) -> Level:
        """The lowest level that covers these rows, whose magnitudes are ordinary."""
        return Level.ROBUST if any(map(self.is_degenerate, rows)) else Level.BASIC

    def may_be_refused(self, rows: Sequence[Array]) -> bool:
        """Whether even a `robust` implementation may raise on these valid rows."""
        return False
