"""The plans of the metrics on points and directions."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from pairspec import formulas
from pairspec.backends.numba import drivers, target
from pairspec.backends.numba.plans import Plan, Planned, with_floor
from pairspec.backends.numba.recipes import RECIPES
from pairspec.backends.numba.sweeps import DEPTH
from pairspec.inputs import Array
from pairspec.job import FLOAT32, FLOAT64, Job
from pairspec.kernel import Kernel

_SAMPLE = 24
_WORTH_A_SAMPLE = 2**22
"""From this many terms on, looking at a sample costs little beside the job."""


class Norm(Planned):
    """Manhattan and Chebyshev, and what all p-norms share."""

    def __init__(self, job: Job, blocks: bool) -> None:
        super().__init__(job, blocks)
        # A maximum swallows NaN, unless it is watched.
        self.exposes_non_finite = not self.tiles or self.recipe() not in ("chebyshev", "minkowski")

    def recipe(self) -> str:
        return self.job.metric.name

    def word(self) -> np.dtype[Any]:
        """Float32 is exact on 8-bit integers, for as many steps as a tile sums in it."""
        x, y = self.job.x, self.job.y
        return FLOAT32 if x.dtype == y.dtype and x.itemsize == 1 else self.job.dtype

    def plan(self, recipe: str) -> Plan:
        if self.job.wide:
            x, y = (rows.view(float) for rows in self.job.dense(complex))
            recipe = f"wide {recipe}"
        else:
            x, y = self.job.dense(self.word())
        return with_floor(Plan(recipe, x, y, self.job.params.get("p", 0.0)), x.dtype)

    def row_plan(self) -> Plan:
        recipe = self.recipe()
        return self.plan(recipe if recipe == "manhattan" else f"watched {recipe}")

    def tile_plan(self) -> Plan | None:
        return None if self.job.wide else self.plan(self.recipe())

    def instant(self) -> Plan | None:
        return self.rows


def _sample(rows: Array, offset: float) -> Array:
    """Rows from all over, at steps that fall in with no period of the data."""
    return rows[((np.arange(_SAMPLE) * 0.618034 + offset) % 1 * len(rows)).astype(int)]  # type: ignore[no-any-return]


def _marked_share(plan: Plan, result: np.dtype[Any]) -> float:
    block = np.empty((len(plan.x), len(plan.y)), result)
    plan.by_tiles(slice(None), slice(None), block)
    return np.count_nonzero(np.isnan(block)) / block.size


def _squared_norms(rows: Array, dtype: np.dtype[Any]) -> Array:
    """NaN where they underflow, or are so large that a sum of a few could overflow."""
    origin, norms = np.zeros((1, rows.shape[1]), rows.dtype), np.empty((1, len(rows)), dtype)
    plan = with_floor(Plan("watched sqeuclidean", origin, rows), dtype)
    plan.by_rows(dtype)(origin, rows, norms)
    norms[norms > np.finfo(dtype).max / 8] = np.nan
    return norms[0]  # type: ignore[no-any-return]


def _centre(rows: Array) -> Array:
    """A median that is one of the values, so that integers stay integers."""
    return np.sort(rows, axis=0)[len(rows) // 2].astype(float)  # type: ignore[no-any-return]


class Guarded(Norm):
    """A metric with a matrix product for a shortcut, which is marked wherever it cancels."""

    Prepare = Callable[[Array], tuple[Array, Array]]
    """Turns rows into those that a tile reads, and the number that it knows for each."""

    def prepared(self, plan: Plan, prepare: Prepare) -> Plan:
        x, left = prepare(plan.x)
        y, right = (x, left) if plan.y is plan.x else prepare(plan.y)
        return replace(plan, x=x, y=y, terms=(left, right))

    def sample(self) -> tuple[Array, Array] | None:
        x, y = self.job.dense(self.word())
        enough = len(x) * len(y) * x.shape[1] >= _WORTH_A_SAMPLE
        return (_sample(x, 0.1), _sample(y, 0.4142)) if enough else None

    def if_few_marks(self, plan: Plan, prepare: Prepare, sample: Any) -> Plan | None:
        """The prepared plan, unless a sample shows that mending it would take longer."""
        trial = self.prepared(replace(plan, x=sample[0], y=sample[1]), prepare)
        few = _marked_share(trial, self.job.dtype) <= (0.01 if self.job.terms <= 64 else 0.03)
        return self.prepared(plan, prepare) if few else None

    def product_pays(self) -> bool:
        """It needs long rows to beat the direct sum, and loses too many digits on very long ones."""
        shortest = 48 if target.ADDS_ARE_FREE else 16
        return shortest <= self.job.terms <= 2**14 and min(self.job.shape) >= 64


class Euclidean(Guarded):
    def tile_plan(self) -> Plan | None:
        direct = super().tile_plan()
        if direct is None or not self.product_pays() or (sample := self.sample()) is None:
            return direct
        product, dtype = replace(direct, recipe=f"{direct.recipe}_by_product"), self.job.dtype

        def plain(rows: Array) -> tuple[Array, Array]:
            return rows, _squared_norms(rows, dtype)

        def centred(rows: Array) -> tuple[Array, Array]:
            return plain(drivers.moved(rows.dtype)(rows, np.ones(len(rows)), _centre(sample[1])))

        return (
            self.if_few_marks(product, plain, sample)
            or self.if_few_marks(product, centred, sample)
            or direct
        )

    def mended_many(self) -> None:
        """Most likely they are duplicates, whose zeros need no second look if none can underflow."""
        plan = self.tiles
        if plan and plan.floor and not self.job.floor(math.sqrt(plan.floor), plan.x.dtype):
            self.tiles = replace(plan, floor=0.0)


class Minkowski(Norm):
    def __init__(self, job: Job, blocks: bool) -> None:
        self.p = job.params["p"]
        self.job = job
        self.step_cost = 6.0 if self.recipe() == "minkowski" else 1.5
        super().__init__(job, blocks)

    def recipe(self) -> str:
        by_products = f"minkowski_{self.p:g}"
        return by_products if self.p % 0.5 == 0 and by_products in RECIPES else "minkowski"

    def word(self) -> np.dtype[Any]:
        # A ratio that underflows must have a power too small to matter.
        return self.job.dtype if self.p >= 1 / 4 else FLOAT64

    def tile_plan(self) -> Plan | None:
        # Its scout must see whole rows; on long ones the powers are all the cost anyway.
        too_long = self.recipe() == "minkowski" and self.job.terms > DEPTH
        return None if too_long else super().tile_plan()

    def mend_plan(self) -> Plan | None:
        return self.plan("watched minkowski")


def minkowski(job: Job, blocks: bool) -> Kernel:
    """Outside this range of p, the vector power is not accurate enough."""
    return Minkowski(job, blocks) if 1 / 16 <= job.params["p"] <= 1e6 else Kernel(job)


class Cosine(Guarded):
    def row_plan(self) -> Plan:
        return self.plan("cosine")

    def mend_plan(self) -> Plan:
        return with_floor(self.plan("cosine_careful"), FLOAT64)

    def instant(self) -> Plan:
        return self.mend_plan()

    def pairs(self, i: Array, j: Array) -> Array:
        values = super().pairs(i, j)
        small = np.flatnonzero(np.isnan(values))
        if len(small):
            values[small] = self._listed(self.mend_plan(), i[small], j[small])
        return values

    def tile_plan(self) -> Plan:
        plan, dtype = self.plan("cosine_by_norms"), self.job.dtype

        def inverse_norms(rows: Array) -> tuple[Array, Array]:
            norms = _squared_norms(rows, dtype)
            return rows, np.where(norms == 0, 0, 1 / np.sqrt(norms))

        if (sample := self.sample()) is None:
            return self.prepared(plan, inverse_norms)
        return self.if_few_marks(plan, inverse_norms, sample) or self._on_unit_rows()

    def _on_unit_rows(self) -> Plan:
        """Where many rows are nearly parallel: half the squared distance of centred unit rows."""
        x, y = self.job.dense(self.job.dtype)
        sample = _sample(x, 0.1), _sample(y, 0.4142)
        centre = _centre(np.nan_to_num(formulas.unit_rows(sample[1])))

        def centred(rows: Array) -> tuple[Array, Array]:
            scales = 1 / np.sqrt(_squared_norms(rows, FLOAT64))
            units = drivers.moved(rows.dtype)(rows, scales, centre)
            return units, _squared_norms(units, rows.dtype)

        guard = 2.0**-14 if x.dtype == FLOAT32 else 0.0
        direct = Plan("units", x, y, self.job.cosine_ceiling(), guard)
        product = with_floor(replace(direct, recipe="units_by_product"), x.dtype)
        fast = self.if_few_marks(product, centred, sample) if self.product_pays() else None
        return fast or self.prepared(direct, centred)
