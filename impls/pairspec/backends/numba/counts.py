"""The kernels of the metrics that count: on labels, and on sets."""

import operator
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pairspec.arrays import Array
from pairspec.backends.numba import processor
from pairspec.backends.numba.kernels import Planned
from pairspec.backends.numba.plan import Operand, Plan
from pairspec.backends.numba.recipe import Given, Recipe, Sums, with_exact_zeros
from pairspec.backends.numba.simd import Vec
from pairspec.engine.job import Job
from pairspec.engine.kernel import Kernel, Use
from pairspec.engine.small import SmallCall
from pairspec.metrics.arithmetic import normalised
from pairspec.rows import bits, labels
from pairspec.rows.prepared import Rows

_LOW_NIBBLES = 0x0F0F0F0F0F0F0F0F


def _sum_of_bytes(counters: Vec) -> Vec:
    for shift, mask in (8, 0x00FF00FF00FF00FF), (16, 0x0000FFFF0000FFFF), (32, 0xFFFFFFFF):
        counters = (counters & mask) + (counters >> shift & mask)
    return counters


# Sets


class SetRecipes(NamedTuple):
    """One metric on sets, for each way in which they may be held."""

    tile: Recipe
    nibbles: Recipe
    row: Recipe
    numbers: Recipe


def _on_sets(name: str, ratio: Callable[[Vec, Vec, Given], Vec]) -> SetRecipes:
    """From the members of just one set and of both. A tile knows the sets' sizes beforehand."""
    tile = Recipe(
        f"{name} tile",
        lambda s, a, b, g: (s[0] + (a & b).popcount(),),
        lambda s, g: ratio(s[0].fma(-2, g.of_y + g.of_x), s[0], g),
        spare=6,
    )
    # With no instruction to count bits, four to a byte are counted by one look-up in a table.
    nibbles = replace(
        tile,
        name=f"{name} nibbles",
        step=lambda s, a, b, g: (s[0] + (a & b).popcount_of_nibbles(),),
        tally=_sum_of_bytes,
        spare=3,
        depth=63,
    )
    row = Recipe(
        f"{name} row",
        lambda s, a, b, g: (s[0] + (a ^ b).popcount(), s[1] + (a & b).popcount()),
        lambda s, g: ratio(s[0], s[1], g),
        (operator.add,) * 2,
    )

    def on_numbers(s: Sums, a: Vec, b: Vec, g: Given) -> Sums:
        in_one, in_both = a.differs(0) ^ b.differs(0), a.differs(0) & b.differs(0)
        return s[0] + in_one.choose(a.like(1), 0), s[1] + in_both.choose(a.like(1), 0)

    return SetRecipes(tile, nibbles, row, replace(row, name=f"{name} numbers", step=on_numbers))


HAMMING = _on_sets("hamming", lambda one, both, g: one / g.constant)
JACCARD = _on_sets("jaccard", lambda one, both, g: one / (one + both).maximum(1))
DICE = _on_sets("dice", lambda one, both, g: one / both.fma(2, one).maximum(1))


class _Counting(Planned):
    on_numbers: Recipe

    def small_call(self) -> SmallCall | None:
        job = self.job
        plan = Plan(with_exact_zeros(self.on_numbers), *job.contiguous(job.dtype), job.terms)
        return self.small_call_by(plan)

    def careful_plan(self) -> None:
        """A count is never in doubt."""


class OnSets(_Counting):
    """Boolean rows, packed."""

    step_cost = 1.0

    def __init__(self, job: Job, use: Use, recipes: SetRecipes) -> None:
        self.recipes, self.on_numbers = recipes, recipes.numbers
        super().__init__(job, use)

    def row_plan(self) -> Plan:
        x, y = self.job.each("bits", lambda rows: bits.pack_booleans(rows.values))
        return Plan(self.recipes.row, x, y, self.job.terms)

    def tile_plan(self) -> Plan:
        def operand(rows: Rows) -> Operand:
            words = bits.pack_booleans(rows.values)
            counts = np.bitwise_count(words.view(np.uint64))
            if processor.COUNTS_BY_TABLE:
                words = np.hstack([words, words >> 4]) & _LOW_NIBBLES
            return Operand(words, np.einsum("ik,k", counts, np.ones(counts.shape[1])))

        x, y = self.job.each("bits and sizes", operand)
        recipe = self.recipes.nibbles if processor.COUNTS_BY_TABLE else self.recipes.tile
        return Plan(recipe, x.words, y.words, self.job.terms).on(x, y)


# Labels


def _count_differences(s: Sums, a: Vec, b: Vec, g: Given) -> Sums:
    return (s[0] + a.differs(b).choose(g.weighted(a.like(1)), 0),)


def _count_different_bytes(s: Sums, a: Vec, b: Vec, g: Given) -> Sums:
    (counters,) = _count_differences((s[0].view("int8"),), a.view("int8"), b.view("int8"), g)
    return (counters.view(a.dtype),)


LABELS = Recipe("labels", _count_differences, lambda s, g: s[0] / g.constant, spare=2)
BYTE_LABELS = replace(LABELS, name="byte labels", step=_count_different_bytes, tally=_sum_of_bytes)
WEIGHTED_LABELS = LABELS.then("weighted labels", lambda share, g: share.minimum(1))


def _in_bytes(rows: Rows) -> Array:
    # Only a cast between integers is sure to wrap.
    whole = rows.values.astype(np.int16) if rows.values.dtype.kind == "f" else rows.values
    return bits.pack_bytes(whole.astype(np.uint8, copy=False))


class OnLabels(_Counting):
    on_numbers = LABELS

    def row_plan(self) -> Plan:
        size = self.job.y.values.itemsize
        return self._in_words(max(size, 4) if size > 1 else 1)

    def tile_plan(self) -> Plan:
        """Integers that lie close together still differ once their high bytes are cut off."""
        job = self.job
        if job.y.values.itemsize == 1:
            return self.row_plan()
        low = min(job.each("least label", lambda rows: rows.values.min().item()))
        high = max(job.each("greatest label", lambda rows: rows.values.max().item()))
        if job.y.values.dtype.kind != "f":
            return self._in_words(1 if high - low < 2**8 else 4 if high - low < 2**32 else 8)
        # Float labels are often small integers all the same.
        if high - low < 2**8 and abs(high) < 2**14:
            whole = job.each("whole", lambda rows: (np.rint(rows.values) == rows.values).all())
            if all(whole):
                return self._in_words(1)
        return self.row_plan()

    def _in_words(self, size: int) -> Plan:
        job = self.job
        if size == 1:
            return Plan(BYTE_LABELS, *job.each("bytes", _in_bytes), job.terms)
        kind = "f" if job.y.values.dtype.kind == "f" else "i"
        return Plan(LABELS, *job.contiguous(f"{kind}{size}"), job.terms)


class OnWeightedLabels(Planned):
    """Weights are summed in the lanes in which labels are compared, so both are floats."""

    def row_plan(self) -> Plan:
        job, weights = self.job, normalised(self.job.params["w"])
        x, y = labels.as_floats(job.x, job.y, job.dtype)
        return Plan(WEIGHTED_LABELS, x, y, weights.sum(), per_column=weights)

    def small_call(self) -> SmallCall | None:
        plan = self.first_plan
        return self.small_call_by(plan._replace(recipe=with_exact_zeros(plan.recipe)))


def hamming(job: Job, use: Use) -> Kernel:
    if job.params["w"] is not None:
        return OnWeightedLabels(job, use)
    return OnSets(job, use, HAMMING) if job.y.values.dtype == bool else OnLabels(job, use)
