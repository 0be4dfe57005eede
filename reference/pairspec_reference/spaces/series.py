"""Series: steps in time, each of one or more channels, and the limits on aligning two of them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pairspec_reference.exact import Vector
from pairspec_reference.formats import EXACT_INTEGERS, Array, Batch
from pairspec_reference.parameters import Parameter, Params
from pairspec_reference.spaces.space import Space

WINDOW = Parameter(
    "window",
    int,
    "w allows the cells with −w − max(0, n − m) ≤ j − i ≤ w + max(0, m − n)",
    rule="an integer of at least 0, or None",
    allows=lambda window: window >= 0,
    samples=(None, 1, 0, 2, None, 3, 5, None, 100),
    span=(0, 12),
)
SLOPE = Parameter(
    "slope",
    float,
    "s allows j ≤ s·i and i ≤ s·j, counting from 1, and the same from the far end; the "
    "products are rounded to float64, so that 1.2 · 5 is 6",
    rule="a finite number of at least 1, or None",
    allows=lambda slope: 1 <= slope < math.inf,
    samples=(None, None, 2.0, None, 1.5, 3.0, None, 1.0, None, 1.25, None),
)


class NoPathError(ValueError):
    """The constraints of a warping distance leave no path between two series."""


class Series(Space):
    description = "series of shape (time,) or (time, channels)"
    row_axes = (1, 2)

    def width(self, row: Array) -> int:
        return row.shape[1] if row.ndim == 2 else 1

    def exact_values(self, row: Array, params: Params) -> Vector:
        """A list of channels for each step."""
        values, width = super().exact_values(row.ravel(), params), self.width(row)
        return [values[start : start + width] for start in range(0, len(values), width)]

    def terms(self, x: Batch, y: Batch) -> Any:
        """A path has at most n + m − 1 cells."""
        channels = self.width(x[0]) if len(x) else 1
        return (np.add.outer([len(a) for a in x], [len(b) for b in y]) - 1) * channels

    def as_columns(self, rows: Sequence[Array]) -> Array:
        return np.concatenate([np.ravel(row) for row in rows])[:, None]

    def may_be_refused(self, rows: Sequence[Array]) -> bool:
        integers = (row.ravel().tolist() for row in rows if row.dtype.kind in "iu")
        return any(abs(value) > EXACT_INTEGERS for row in integers for value in row)


SERIES = Series()
