"""The plans of the metrics on points and directions."""

import functools
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from pairspec import formulas
from pairspec.backends.numba import rowwise, target
from pairspec.backends.numba.plans import LONG_ROW, Plan, Planned, with_floor
from pairspec.backends.numba.recipes import RECIPES
from pairspec.inputs import Array
from pairspec.job import FLOAT32, FLOAT64, Job
from pairspec.kernel import Kernel, Use

Prepare = Callable[[Array], tuple[Array, Array]]
"""Turns rows into those that a tile reads, and the number that it knows for each."""

_WORTH_A_SAMPLE = 2**23
"""From this many terms on, looking at a sample costs little beside the job."""
_COARSE_NORM = 30_000
"""Rows are scaled to at most this length, so that no product of two overflows 32 bits."""


class Norm(Planned):
    """Runs the recipe that has the metric's name. Its rows are watched for NaN and infinity."""

    def __init__(self, job: Job, use: Use) -> None:
        self.use = use
        super().__init__(job, use)
        self.exposes_non_finite = not self.tiles or RECIPES[self.tiles.recipe].exposes_non_finite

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
        return self.plan(f"watched {self.recipe()}")

    def tile_plan(self) -> Plan | None:
        return None if self.job.wide else self.plan(self.recipe())

    def instant(self) -> Plan | None:
        return self.rows


class Guarded(Norm):
    """A metric with a shortcut, which is marked wherever it cancels and taken if that is rare."""

    @functools.cached_property
    def samples(self) -> tuple[Array, Array]:
        return rowwise.samples(*self.job.dense(self.word()))

    def worth_a_sample(self) -> bool:
        return math.prod(self.job.shape) * self.job.terms >= _WORTH_A_SAMPLE and not self.job.wide

    def shortcut_pays(self, shortest: int) -> bool:
        """It needs long rows to beat the direct sum, and loses digits on very long ones."""
        fits = shortest <= self.job.terms <= 4 * LONG_ROW and min(self.job.shape) >= 64
        return fits and self.worth_a_sample()

    def product_pays(self) -> bool:
        return self.shortcut_pays(32 if target.ADDS_ARE_FREE else 16)

    @staticmethod
    def prepared(plan: Plan, prepare: Prepare) -> Plan:
        x, left = prepare(plan.x)
        y, right = (x, left) if plan.y is plan.x else prepare(plan.y)
        return replace(plan, x=x, y=y, terms=(left, right))

    def trial(self, plan: Plan, prepare: Prepare) -> Array:
        """The plan's block on the samples."""
        x, y = self.samples
        rows, terms = prepare(np.concatenate([x, y]))
        block = np.empty((len(x), len(y)), self.job.dtype)
        plan = replace(plan, x=rows, y=rows, terms=(terms, terms))
        plan.by_tiles(slice(len(x)), slice(len(x), None), block)
        return block

    def if_few_marks(self, plan: Plan, prepare: Prepare) -> Plan | None:
        """The prepared plan, unless a sample shows that mending it would take longer."""
        marks = np.isnan(self.trial(plan, prepare))
        few = np.count_nonzero(marks) <= marks.size * (0.005 if self.job.terms <= 64 else 0.03)
        return self.prepared(plan, prepare) if few else None

    def coarse(
        self, scales: Callable[[Array], Any], centre: Array, reach: float, factor: float
    ) -> Plan | None:
        """Scores from 16-bit integers, whose products take half the time of float32's.

        A score is `factor` times the squared distance of the scaled rows, which lie within `reach`
        of the centre. None if that is too coarse to tell this data's neighbours apart.
        """
        if not 1e-12 < reach < 1e12:
            return None
        zoom, workers = _COARSE_NORM / reach, self.job.workers

        def rounded(rows: Array) -> tuple[Array, Array]:
            words = rowwise.coarsened(rows, scales(rows), centre, zoom, workers)
            return words, rowwise.norms(words, "coarse_norm", self.job.dtype, workers)

        plan = replace(self.plan("coarse"), param=factor / zoom**2)
        # Each coordinate of both rows moves by at most ½; then come a few roundings of the norms.
        blur = 1.01 * math.sqrt(self.job.terms * plan.param)
        slack = (self.job.terms / 128 + 16) * 2.0**-23 * _COARSE_NORM**2 * plan.param
        scores = self.trial(plan, rounded)
        if np.count_nonzero((scores != 0) & (scores < 400 * (blur**2 + slack))) > scores.size / 100:
            return None
        self.blur, self.slack = blur, slack
        return self.prepared(plan, rounded)

    def coarse_pays(self) -> bool:
        many = min(self.job.shape) >= 128 and self.shortcut_pays(8)
        return self.use is Use.SCORES and many and target.VECTOR_BYTES >= 32


class Manhattan(Guarded):
    def row_plan(self) -> Plan:
        return self.plan("manhattan")

    def tile_plan(self) -> Plan | None:
        direct, job = super().tile_plan(), self.job
        if direct is None or not self.shortcut_pays(24) or min(job.shape) < 256:
            return direct
        # Two operations a term in place of three. Its error is up to 3 k u (‖x‖₁ + ‖y‖₁).
        largest = [
            rowwise.norms(rows, "manhattan", job.dtype, job.workers).max()
            for rows in (direct.x, direct.y)
        ]
        plan = replace(direct, recipe="manhattan_by_minima", floor=float(sum(largest)) / 8)
        summed = self.if_few_marks(
            plan, lambda rows: (rows, rowwise.norms(rows, "sum", job.dtype, job.workers))
        )
        return summed or direct


class Euclidean(Guarded):
    def tile_plan(self) -> Plan | None:
        direct, job = super().tile_plan(), self.job
        if direct and self.coarse_pays():
            centre = rowwise.median(self.samples[1])
            sides = (direct.x,) if direct.x is direct.y else (direct.x, direct.y)
            squares = [
                rowwise.squared_norms(r, job.dtype, job.workers, centre).max() for r in sides
            ]
            if coarse := self.coarse(lambda rows: 1, centre, math.sqrt(np.max(squares)), 1):
                return coarse
        if direct is None or not self.product_pays():
            return direct

        def plain(rows: Array) -> tuple[Array, Array]:
            return rows, rowwise.squared_norms(rows, job.dtype, job.workers)

        product = replace(direct, recipe=f"{direct.recipe}_by_product")
        if plan := self.if_few_marks(product, plain):
            return plan
        centre = rowwise.median(self.samples[1])
        centred = self.if_few_marks(
            product, lambda rows: plain(rowwise.moved(rows, 1, centre, job.workers))
        )
        return centred or direct

    def mended_many(self) -> None:
        """Most likely duplicates, whose zeros need no second look if nothing can underflow."""
        plan = self.tiles
        if plan and plan.floor and not self.job.floor(math.sqrt(plan.floor), plan.x.dtype):
            self.tiles = replace(plan, floor=0.0)


class Minkowski(Norm):
    def __init__(self, job: Job, use: Use) -> None:
        self.p = p = job.params["p"]
        by_products = f"minkowski_{p:g}"
        self._recipe = by_products if p % 0.5 == 0 and by_products in RECIPES else "minkowski"
        self.step_cost = 6.0 if self._recipe == "minkowski" else 1.5
        super().__init__(job, use)

    def recipe(self) -> str:
        return self._recipe

    def word(self) -> np.dtype[Any]:
        # A ratio that underflows must have a power too small to matter.
        return self.job.dtype if self.p >= 1 / 4 else FLOAT64

    def tile_plan(self) -> Plan | None:
        # A scout must see whole rows; on long ones the powers are all the cost anyway.
        recipe = RECIPES[self._recipe]
        return None if recipe.scout and self.job.terms > recipe.depth else super().tile_plan()

    def mend_plan(self) -> Plan | None:
        return self.plan("watched minkowski")


def minkowski(job: Job, use: Use) -> Kernel:
    """Outside this range of p, the vector power is not accurate enough."""
    return (Minkowski if 1 / 16 <= job.params["p"] <= 1e6 else Kernel)(job, use)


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

    def _inverse_norms(self, rows: Array, dtype: np.dtype[Any] = FLOAT64) -> Array:
        return 1 / np.sqrt(rowwise.squared_norms(rows, dtype, self.job.workers))

    def tile_plan(self) -> Plan:
        plan = self.plan("cosine_by_norms")
        if self.coarse_pays() and (coarse := self._coarse_unit_rows(plan.x, plan.y)):
            return coarse

        def by_norms(rows: Array) -> tuple[Array, Array]:
            inverse = self._inverse_norms(rows, self.job.dtype)
            inverse[np.isinf(inverse)] = 0  # A zero row is then at 1 from all.
            return rows, inverse

        chosen = (
            self.if_few_marks(plan, by_norms)
            if self.worth_a_sample()
            else self.prepared(plan, by_norms)
        )
        if chosen is None:
            return self._on_unit_rows()
        assert chosen.terms
        left, right = chosen.terms
        # Two zero rows are at 0 instead, so where they can meet, those of x are left to be mended.
        return (
            chosen if right.all() else replace(chosen, terms=(np.where(left, left, np.nan), right))
        )

    def _coarse_unit_rows(self, x: Array, y: Array) -> Plan | None:
        known = {id(rows): self._inverse_norms(rows) for rows in (x, y)}
        if not all(np.isfinite(inverse).all() for inverse in known.values()):
            return None

        def scales(rows: Array) -> Array:
            return known[id(rows)] if id(rows) in known else self._inverse_norms(rows)

        return self.coarse(scales, np.zeros(self.job.terms), reach=1, factor=1 / 2)

    def _on_unit_rows(self) -> Plan:
        """Where many rows are nearly parallel: half the squared distance of centred unit rows."""
        job = self.job
        x, y = job.dense(job.dtype)
        centre = rowwise.median(np.nan_to_num(formulas.unit_rows(self.samples[1])))

        def centred(rows: Array) -> tuple[Array, Array]:
            rows = rows.astype(job.dtype, copy=False)
            units = rowwise.moved(rows, self._inverse_norms(rows), centre, job.workers)
            return units, rowwise.squared_norms(units, job.dtype, job.workers)

        direct = Plan("units", x, y, job.cosine_ceiling(), 2.0**-14 if x.dtype == FLOAT32 else 0.0)
        product = with_floor(replace(direct, recipe="units_by_product"), x.dtype)
        fast = self.if_few_marks(product, centred) if self.shortcut_pays(16) else None
        return fast or self.prepared(direct, centred)
