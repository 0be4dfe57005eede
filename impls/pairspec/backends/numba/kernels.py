"""Kernels made of plans.

a block ──▶ tile plan, or with few rows the row plan
              │ NaN where it cannot vouch for a value
              ▼
            careful plan, pair by pair
              │ NaN still
              ▼
            the engine's repair, by the safe formula
"""

import functools
import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from pairspec.arrays import FLOAT32, FLOAT64, Array, Dtype
from pairspec.backends.numba import drivers, processor, rowwise
from pairspec.backends.numba.plan import LONG_ROW, Operand, Plan, clear_of_underflow
from pairspec.backends.numba.recipe import (
    Recipe,
    on_wide_integers,
    showing_non_finite,
    with_exact_zeros,
)
from pairspec.engine.job import Job
from pairspec.engine.kernel import Kernel, KernelFactory, Use
from pairspec.engine.small import SmallCall
from pairspec_reference.parameters import ColumnParameter, Parameter

Prepare = Callable[[Array], Operand]

_WORTH_A_SAMPLE = 2**23
"""From this many terms on, looking at a sample costs little beside the job."""


def has_enough_rows_for_tiles(job: Job) -> bool:
    """Packing y pays from a few rows of x on, and a tile needs enough of y to fill its lanes."""
    n, m = job.shape
    return (n >= 2 and m >= 2) if job.terms <= 16 else (n >= 4 and m >= 6)


class Compiled(Kernel):
    """What all kernels of this backend do alike."""

    step_cost = 0.35
    """Nanoseconds for a tile to take one step on one vector."""

    def small_call(self) -> SmallCall | None:
        """A function that takes rows of the result's dtype, and shows NaN in them."""
        return None

    def mirror(self, matrix: Array, rows: slice, columns: slice) -> None:
        drivers.mirror(matrix.dtype)(matrix, rows.start, rows.stop, columns.start, columns.stop)


class Planned(Compiled):
    """Subclasses say which plans compute their metrics."""

    def __init__(self, job: Job, use: Use) -> None:
        super().__init__(job, use)
        self.use = use
        tiled = use is not Use.PAIRS and has_enough_rows_for_tiles(job)
        self.tiles = self.tile_plan() if tiled else None
        self.first_plan = self.tiles or self.row_plan()
        words = self.first_plan.x
        self._vectors: float = words.shape[1] * words.itemsize / processor.VECTOR_BYTES
        if self.tiles:
            self.cost = 0.8 + self._vectors * (self.step_cost + 1 / len(job.x))
        else:
            self.cost = 6 + self._vectors * (self.step_cost + 1)

    def row_plan(self) -> Plan:
        raise NotImplementedError

    def tile_plan(self) -> Plan | None:
        return self.row_plan()

    def careful_plan(self) -> Plan | None:
        """What recomputes the entries that the first attempt marked, before the engine does."""
        return self.row_plan() if self.tiles else None

    def amend(self, rows: slice, columns: slice, out: Array) -> None:
        """Write any entries of a block that are known without a plan."""

    def fill(self, rows: slice, columns: slice, out: Array) -> bool:
        upper = self.job.mirrored and rows.start == columns.start
        if self.tiles:
            marked = self.tiles.fill_by_tiles(rows, columns, out, upper)
        else:
            marked = self.first_plan.fill_by_rows(rows, columns, out)
        self.amend(rows, columns, out)
        if marked and (careful := self.careful_plan()):
            return careful.recompute(rows, columns, out, upper)
        return marked

    def pairs(self, i: Array, j: Array) -> Array:
        return self.first_plan.listed(i, j)

    def small_call_by(self, plan: Plan) -> SmallCall | None:
        dtype = self.job.dtype
        if plan.x.itemsize > dtype.itemsize:
            return None
        return plan._replace(x=plan.x.astype(dtype)).small_function(dtype)


def _only(job: Job, parameters: Sequence[Parameter | ColumnParameter]) -> Any:
    """The value of the metric's one parameter of this kind; None if it has none."""
    if len(parameters) > 1:
        raise TypeError(f"{job.metric.name} has too many parameters for Direct to hand over")
    return job.params[parameters[0].name] if parameters else None


def _are_normal(values: Array | None, dtype: Dtype) -> bool:
    if values is None:
        return True
    sizes, info = np.abs(values[values != 0]), np.finfo(dtype)
    return bool(((sizes >= info.tiny) & (sizes <= info.max)).all())


class Direct(Planned):
    """Runs one recipe on the rows as they are.

    The recipe is given the metric's parameters: one number as `constant`, and one for the columns.
    """

    def __init__(self, job: Job, use: Use, recipe: Recipe) -> None:
        self.job, self.recipe = job, recipe
        self.constant, self.per_column = self.given(job)
        self.word = self.choose_word()
        super().__init__(job, use)
        self.exposes_non_finite = self.first_plan.recipe.exposes_non_finite

    @classmethod
    def of(cls, recipe: Recipe) -> KernelFactory:
        return functools.partial(cls._if_possible, recipe=recipe)

    @classmethod
    def _if_possible(cls, job: Job, use: Use, recipe: Recipe) -> Kernel:
        return cls(job, use, recipe) if cls.suits(job) else Kernel(job, use)

    @classmethod
    def given(cls, job: Job) -> tuple[float, Array | None]:
        """The plan's `constant` and `per_column`."""
        number = _only(job, job.metric.number_parameters)
        return float(number or 0), _only(job, job.metric.column_parameters)

    @classmethod
    def suits(cls, job: Job) -> bool:
        """A subnormal weight would round its products, so the safe formula takes that job."""
        return _are_normal(cls.given(job)[1], FLOAT64)

    def choose_word(self) -> Dtype:
        """The dtype in which the rows are read and summed."""
        if self.per_column is not None:
            return self.job.dtype if _are_normal(self.per_column, self.job.dtype) else FLOAT64
        # Float32 is exact on 8-bit integers, for as many steps as a tile sums in it.
        x, y = self.job.x.values, self.job.y.values
        return FLOAT32 if x.dtype == y.dtype and x.itemsize == 1 else self.job.dtype

    def plan(self, recipe: Recipe) -> Plan:
        per_column = self.per_column
        if self.job.y.is_wide:
            x, y = (rows.view(float) for rows in self.job.contiguous(complex))
            recipe = on_wide_integers(recipe)
            if per_column is not None:
                per_column = per_column.astype(complex).view(float)
        else:
            x, y = self.job.contiguous(self.word)
        return Plan(
            recipe, x, y, self.constant, clear_of_underflow(x.dtype, per_column), per_column
        )

    def row_plan(self) -> Plan:
        checked = with_exact_zeros if self.job.metric.has_zero_diagonal else showing_non_finite
        return self.plan(checked(self.recipe))

    def tile_plan(self) -> Plan | None:
        return None if self.job.y.is_wide else self.plan(self.recipe)

    def small_call(self) -> SmallCall | None:
        return self.small_call_by(self.first_plan)


class Sampled(Direct):
    """A metric with a shortcut, which is marked wherever it cancels and taken if that is rare."""

    @property
    def score_dtype(self) -> Dtype:
        return FLOAT32 if self.score_error else self.job.dtype

    def worth_a_sample(self) -> bool:
        job = self.job
        return math.prod(job.shape) * job.terms >= _WORTH_A_SAMPLE and not job.y.is_wide

    def shortcut_pays(self, shortest: int) -> bool:
        """It needs long rows to beat the direct sum, and loses digits on very long ones."""
        fits = shortest <= self.job.terms <= 4 * LONG_ROW and min(self.job.shape) >= 64
        return fits and self.worth_a_sample()

    def each[T](self, name: Hashable, convert: Callable[[Array], T]) -> tuple[T, T]:
        """As `Job.each`, on the rows in this kernel's word."""
        key = name, self.word, self.job.dtype
        return self.job.each(key, lambda rows: convert(rows.contiguous(self.word)))

    def of_y[T](self, name: Hashable, convert: Callable[[Array], T]) -> T:
        """The same for y alone."""
        y, key = self.job.y, (name, self.word, self.job.dtype)
        return y.derived(key, lambda: convert(y.contiguous(self.word)))

    def sample_of_y(self) -> Array:
        return self.of_y("sample", lambda rows: rowwise.sample(rows, 1))

    def prepared(self, plan: Plan, name: Hashable, prepare: Prepare) -> Plan:
        """The plan on both inputs. y keeps what was prepared, under this name."""
        return plan.on(*self.each(name, prepare))

    def trial(
        self, plan: Plan, prepare: Prepare | None = None, dtype: Dtype | None = None
    ) -> Array:
        """The plan's block on a sample of x against one of y."""
        x, y = rowwise.sample(self.job.x.contiguous(self.word), 0), self.sample_of_y()
        rows, block = np.concatenate([x, y]), np.empty((len(x), len(y)), dtype or self.job.dtype)
        plan = plan._replace(x=rows, y=rows)
        if prepare is not None:
            operand = prepare(rows)
            plan = plan.on(operand, operand)
        plan.fill_by_tiles(slice(len(x)), slice(len(x), None), block)
        return block

    def if_few_marks(self, plan: Plan, name: Hashable, prepare: Prepare) -> Plan | None:
        """The prepared plan, unless a sample shows that recomputing would take longer."""
        marks = np.isnan(self.trial(plan, prepare))
        few = np.count_nonzero(marks) <= marks.size * (0.005 if self.job.terms <= 64 else 0.03)
        return self.prepared(plan, name, prepare) if few else None

    def trusting_zeros(self, plan: Plan, smallest_term: Callable[[], float]) -> Plan:
        """The plan with no guard for underflow, where zeros abound and nothing can underflow."""
        many_pairs = math.prod(self.job.shape) >= 2**20
        if (many_pairs or self.worth_a_sample()) and np.isnan(self.trial(plan)).sum() > 1:
            lightest = 1.0 if self.per_column is None else min(1.0, self.per_column.min())
            if smallest_term() * lightest >= plan.trusted_from:
                return plan._replace(trusted_from=0.0)
        return plan
