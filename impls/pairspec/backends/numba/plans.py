"""A kernel made of recipes: tiles where there are enough rows, else row against row."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from pairspec.backends.numba import drivers, target
from pairspec.inputs import Array
from pairspec.job import FLOAT64, Job
from pairspec.kernel import Kernel, Use
from pairspec.scaling import underflow_limit

LONG_ROW = 4096
"""Beyond this many columns, a tile adds up its running sums in float64 whatever the dtype."""


@dataclass(frozen=True)
class Plan:
    """A recipe, and all that it is run on."""

    recipe: str
    x: Array
    y: Array
    param: float = 0.0
    floor: float = 0.0
    terms: tuple[Array, Array] | None = None
    """A number for each row of x and of y, in the dtype in which a tile is finished."""

    def by_rows(self, result: np.dtype[Any]) -> Callable[[Array, Array, Array], bool]:
        function = drivers.rows(self.recipe, self.x.dtype, result)
        return functools.partial(function, self.param, self.floor)

    def by_tiles(self, rows: slice, columns: slice, out: Array, upper: bool = False) -> bool:
        x, y = self.x[rows], self.y[columns]
        if self.terms:
            left, right = self.terms[0][rows], self.terms[1][columns]
        else:
            single = x.itemsize == out.itemsize == 4
            left = right = np.zeros(max(out.shape), out.dtype if single else FLOAT64)
        partial = left.dtype if x.shape[1] <= LONG_ROW else FLOAT64
        function = drivers.tiles(self.recipe, x.dtype, left.dtype, partial, out.dtype)
        return cast(bool, function(x, y, left, right, self.param, self.floor, upper, out))


class Planned(Kernel):
    """Subclasses say which plans compute their metrics."""

    step_cost = 0.35
    """Nanoseconds for a tile to take one step on one vector."""

    def __init__(self, job: Job, use: Use) -> None:
        super().__init__(job, use)
        n, m = job.shape
        # Packing y pays from a few rows of x on, and a tile needs enough of y to fill its lanes.
        short = job.terms <= 16
        enough = n >= (2 if short else 4) and m >= (2 if short else 6)
        self.tiles = self.tile_plan() if use is not Use.PAIRS and enough else None
        words = (self.tiles or self.rows).x
        vectors = words.shape[1] * words.itemsize / target.VECTOR_BYTES
        if self.tiles:
            self.cost = 0.8 + vectors * (self.step_cost + 1 / n)
        else:
            self.cost = 6 + vectors * (self.step_cost + 1)

    @property
    def score_cost(self) -> float:
        words = self.rows.x
        return (
            0.1 * self.job.dtype.itemsize + words[:1].nbytes / target.VECTOR_BYTES * self.step_cost
        )

    @functools.cached_property
    def rows(self) -> Plan:
        return self.row_plan()

    def row_plan(self) -> Plan:
        raise NotImplementedError

    def tile_plan(self) -> Plan | None:
        return self.rows

    def mend_plan(self) -> Plan | None:
        """What recomputes the entries that the first attempt marked, before the engine does."""
        return self.rows if self.tiles else None

    def instant(self) -> Plan | None:
        """For small calls: a plan that takes rows of the result's dtype, and shows NaN in them."""
        return None

    def mended_many(self) -> None:
        """Told when a block had many more marks than its diagonal accounts for."""

    def fill(self, rows: slice, columns: slice, out: Array) -> bool:
        upper = self.job.symmetric and rows.start == columns.start
        if self.tiles:
            marked = self.tiles.by_tiles(rows, columns, out, upper)
        else:
            marked = self.rows.by_rows(out.dtype)(self.rows.x[rows], self.rows.y[columns], out)
        if not marked or (plan := self.mend_plan()) is None:
            return marked
        function = drivers.mend(plan.recipe, plan.x.dtype, out.dtype)
        found, left = function(plan.param, plan.floor, plan.x[rows], plan.y[columns], upper, out)
        if found > len(out) + out.size / 200:
            self.mended_many()
        return bool(left)

    def pairs(self, i: Array, j: Array) -> Array:
        return self._listed(self.rows, i, j)

    def _listed(self, plan: Plan, i: Array, j: Array) -> Array:
        function = drivers.listed(plan.recipe, plan.x.dtype)
        return cast(Array, function(plan.param, plan.floor, plan.x, plan.y, i, j))

    def mirror(self, matrix: Array, rows: slice, columns: slice) -> None:
        drivers.mirror(matrix.dtype)(matrix, rows.start, rows.stop, columns.start, columns.stop)

    def sift(self, block: Array, cutoffs: Array) -> Array:
        found = np.empty(block.size, np.int64)
        return found[: drivers.sift(block.dtype)(block, cutoffs, found)].copy()


def with_floor(plan: Plan, dtype: np.dtype[Any]) -> Plan:
    """The plan, distrusting sums that may have underflowed in this dtype."""
    return replace(plan, floor=underflow_limit(dtype, 1))
