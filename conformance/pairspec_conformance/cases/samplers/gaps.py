"""The samplers of rows with missing values. Only floats can have those, as NaN."""

from collections.abc import Iterator, Mapping
from typing import ClassVar

import numpy as np

from pairspec_conformance.cases import families
from pairspec_conformance.cases.case import Shape
from pairspec_conformance.cases.families import Draw, Family
from pairspec_conformance.cases.samplers.sampler import Order, Sampler
from pairspec_conformance.cases.samplers.vectors import ProfilesSampler
from pairspec_reference.formats import Array
from pairspec_reference.levels import Level
from pairspec_reference.parameters import Params
from pairspec_reference.spaces.gaps import MIN_SHARED, fewest_to_correlate


def many_gaps(d: Draw) -> Array:
    """So that pairs share any number of columns, down to none."""
    rows = families.plain(d).astype(float)
    kind = d.variant("half missing", "in a staircase", "a row missing", "a column missing")
    if d.whole:
        return rows
    if kind == "in a staircase":
        rows[np.arange(d.shape[1]) > d.rng.randint(d.shape[1], size=(d.shape[0], 1))] = np.nan
    else:
        rows[d.some(0.5 if kind == "half missing" else 0.15)] = np.nan
    if kind == "a row missing":
        rows[[0, -1]] = np.nan
    elif kind == "a column missing":
        rows[:, d.rng.randint(d.shape[1])] = np.nan
    return rows


def hidden_by_a_gap(d: Draw) -> Array:
    """Every other row lacks the first column, in which the rest hold what must not count."""
    rows = families.plain(d).astype(float)
    if d.whole:
        return rows
    kind = d.variant("an outlier", "all that varies", "the largest float", "a copy but for the gap")
    if kind == "all that varies":
        rows[::2, 1:] = 0.1
    elif kind == "a copy but for the gap":
        rows[:] = rows[0]
    else:
        rows[::2, 0] = 10**d.decades if kind == "an outlier" else d.ends[1]
    rows[1::2, 0] = np.nan
    return rows


def barely_enough(d: Draw) -> Array:
    """Against the first row, the others have as few columns as a correlation needs, or one less."""
    rows, fewest = d.noise(), fewest_to_correlate(d.shape[1], d.params.get(MIN_SHARED.name))
    if not d.whole:
        rows[1::2, fewest:] = rows[2::2, fewest - 1 :] = np.nan
    return rows


def nothing_shared(d: Draw) -> Array:
    rows = families.plain(d).astype(float)
    if not d.whole:
        rows[0, ::2] = rows[-1, 1::2] = np.nan
    return rows


class WithGapsSampler(Sampler):
    special_checks: tuple[str, ...] = (*Sampler.special_checks, "gaps")
    own_families: tuple[Family, ...] = (many_gaps, hidden_by_a_gap)

    def columns_to_keep(self, d: Draw) -> int:
        """So many stay whole, so that any two rows can be compared."""
        return (d.shape[1] + 2) // 3

    def rows(self, family: Family, d: Draw) -> Array:
        rows = super().rows(family, d)
        as_they_must_be = barely_enough, nothing_shared, families.far_apart, families.spike
        if d.whole or family in (*self.own_families, *as_they_must_be):
            return rows
        may_be_missing = d.rng.permutation(d.shape[1]) >= self.columns_to_keep(d)
        return np.where(d.some(0.25) & may_be_missing, np.nan, rows)

    def more_formula_cases(self, thorough: bool, effort: int) -> Iterator[Order]:
        yield from super().more_formula_cases(thorough, effort)
        yield Order(nothing_shared, 0, (1, 2, 6))

    def made_valid(self, rows: Array, params: Params, level: Level) -> Array:
        """A search draws no NaN, so one of its small whole numbers stands for that."""
        return np.where(np.abs(rows) == 7, np.nan, rows) if rows.dtype.kind == "f" else rows

    def typical(self, rng: np.random.Generator, shape: tuple[int, int], dtype: str) -> Array:
        rows = super().typical(rng, shape, dtype)
        return np.where(rng.random(shape) < 0.1, np.nan, rows) if rows.dtype.kind == "f" else rows


class ProfilesWithGapsSampler(WithGapsSampler):
    special_checks = (*ProfilesSampler.special_checks, "gaps")
    aligned_law_cases = ProfilesSampler.aligned_law_cases
    stand_ins: ClassVar[Mapping[Family, Family]] = ProfilesSampler.stand_ins

    def shape(self, drawn: Shape, turn: int, thorough: bool) -> Shape:
        """Rows of one or two columns are all at infinity."""
        n, m, columns = super().shape(drawn, turn, thorough)
        return n, m, columns + 3

    def columns_to_keep(self, d: Draw) -> int:
        return max(3, fewest_to_correlate(d.shape[1], d.params.get(MIN_SHARED.name)))

    def more_formula_cases(self, thorough: bool, effort: int) -> Iterator[Order]:
        yield from super().more_formula_cases(thorough, effort)
        if thorough:
            for columns in range(4, 10):
                yield Order(barely_enough, columns, (1, 2, columns), 0)
            for turn in range(len(MIN_SHARED.samples)):
                yield Order(barely_enough, turn, (1, 2, 11), turn)

    def adjusted(self, rows: Array, d: Draw, may_be_degenerate: bool) -> Array:
        return ProfilesSampler().adjusted(rows, d, may_be_degenerate)
