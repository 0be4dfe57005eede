"""A plan: a recipe, and all that it is run on."""

import functools
from typing import Any, NamedTuple, cast

import numpy as np

from pairspec.arrays import FLOAT64, Array, Dtype
from pairspec.backends.numba import drivers
from pairspec.backends.numba.recipe import Recipe
from pairspec.engine.small import SmallCall
from pairspec.metrics.scaling import underflow_limit

LONG_ROW = 4096
"""Beyond this many columns, a tile adds up its running sums in float64 whatever the dtype."""


def clear_of_underflow(dtype: Dtype, weights: Array | None = None) -> float:
    """The least sum that cannot have lost digits to underflow, before or after weighting."""
    limit = underflow_limit(dtype, 1)
    return limit if weights is None else limit * max(1.0, float(weights.max()))


class Operand(NamedTuple):
    """One input as a tile reads it."""

    words: Array
    numbers: Array
    """One for each row, in the dtype in which a tile is finished: `Given.of_x` or `Given.of_y`."""


class Plan(NamedTuple):
    """`Given` says what the fields mean to the recipe."""

    recipe: Recipe
    x: Array
    y: Array
    constant: float = 0.0
    trusted_from: float = 0.0
    per_column: Array | None = None
    of_x: Array | None = None
    of_y: Array | None = None

    def on(self, x: Operand, y: Operand) -> Plan:
        return Plan(self.recipe, x.words, y.words, *self._given, x.numbers, y.numbers)

    @property
    def _variant(self) -> tuple[Recipe, bool, Dtype]:
        return self.recipe, self.per_column is not None, self.x.dtype

    @property
    def _given(self) -> tuple[float, float, Array | None]:
        return self.constant, self.trusted_from, self.per_column

    def row_function(self, result: Dtype) -> SmallCall:
        """It takes any x, y and result of the plan's dtypes."""
        return functools.partial(drivers.rows(*self._variant, result), *self._given)

    def small_function(self, result: Dtype) -> SmallCall:
        """The same. On many short rows it runs by tiles, which add no lanes up for each pair."""
        by_rows, everything = self.row_function(result), slice(None)
        if self.x.shape[1] > 48 or (self.recipe.double and result != FLOAT64):
            return by_rows

        def call(x: Array, y: Array, out: Array) -> Any:
            if out.size < 400 or len(x) < 4 or len(y) < 8:
                return by_rows(x, y, out)
            return Plan(self.recipe, x, y, *self._given).fill_by_tiles(everything, everything, out)

        return call

    def fill_by_rows(self, rows: slice, columns: slice, out: Array) -> bool:
        return cast(bool, self.row_function(out.dtype)(self.x[rows], self.y[columns], out))

    def fill_by_tiles(self, rows: slice, columns: slice, out: Array, upper: bool = False) -> bool:
        x, y = self.x[rows], self.y[columns]
        if self.of_x is None or self.of_y is None:
            single = x.itemsize == out.itemsize == 4
            of_x = of_y = np.zeros(max(out.shape), out.dtype if single else FLOAT64)
        else:
            of_x, of_y = self.of_x[rows], self.of_y[columns]
        partial = of_x.dtype if x.shape[1] <= LONG_ROW else FLOAT64
        function = drivers.tiles(*self._variant, of_x.dtype, partial, out.dtype)
        return cast(bool, function(*self._given, x, y, of_x, of_y, upper, out))

    def recompute(self, rows: slice, columns: slice, out: Array, upper: bool) -> bool:
        function = drivers.recompute(*self._variant, out.dtype)
        return cast(bool, function(*self._given, self.x[rows], self.y[columns], upper, out))

    def listed(self, i: Array, j: Array, then: Plan | None = None) -> Array:
        """The pairs (x[i], y[j]) in float64. Another plan may then recompute those marked."""
        values: Array = drivers.listed(*self._variant)(*self._given, self.x, self.y, i, j)
        if then is not None and len(marked := np.flatnonzero(np.isnan(values))):
            values[marked] = then.listed(i[marked], j[marked])
        return values
