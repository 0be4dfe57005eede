"""The samplers of directions, profiles, labels, sets and splits."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, cast

import numpy as np

from pairspec_conformance.cases import families
from pairspec_conformance.cases.case import Case
from pairspec_conformance.cases.families import Draw, Family
from pairspec_conformance.cases.samplers.sampler import Sampler
from pairspec_reference.formats import Array
from pairspec_reference.parameters import for_columns


class _NeverZero(Sampler):
    def adjusted(self, rows: Array, d: Draw, may_be_degenerate: bool) -> Array:
        if not may_be_degenerate:
            rows[~rows.any(1), d.rng.randint(rows.shape[1])] = 1
        return rows

    def with_large_terms(self, case: Case) -> Case:
        """A row against itself, and against one with few members."""
        return replace(case, y=np.array([case.x[0], np.arange(3) == 0], case.x.dtype))


class DirectionsSampler(_NeverZero):
    special_checks = (*Sampler.special_checks, "aligned")
    aligned_law_cases = 6


def _constant(d: Draw) -> Array:
    """Constants whose mean, summed plainly, is not the constant."""
    rows, chosen = families.plain(d), families.degenerate_rows(d)
    rows[chosen] = rows[chosen, :1] if d.whole else d.rng.choice([0, 0.1, -7.3], (len(chosen), 1))
    return rows


def _aligned_but_for_the_mean(d: Draw) -> Array:
    return families.aligned(d) + d.integers(0, 9)[:, :1]


def _far_from_their_means(d: Draw) -> Array:
    rows = families.far_apart(d)
    high, low = rows[0, 0], rows[-1, 0]
    return cast(Array, np.where(families.ones_and_twos(d) == 1, high, low))


class ProfilesSampler(Sampler):
    special_checks = DirectionsSampler.special_checks
    aligned_law_cases = DirectionsSampler.aligned_law_cases
    stand_ins: ClassVar[Mapping[Family, Family]] = {
        families.degenerate: _constant,
        families.aligned: _aligned_but_for_the_mean,
        families.far_apart: _far_from_their_means,
    }

    def adjusted(self, rows: Array, d: Draw, may_be_degenerate: bool) -> Array:
        if not may_be_degenerate:
            constant, column = (rows == rows[:, :1]).all(1), d.rng.randint(rows.shape[1])
            rows[constant, column] = rows[constant, column] == 0
        return rows


def _few_values(rng: np.random.Generator, shape: tuple[int, int], dtype: str) -> Array:
    return rng.integers(2 if dtype == "bool" else 5, size=shape)


class LabelsSampler(Sampler):
    typical = staticmethod(_few_values)

    def rows(self, family: Family, d: Draw) -> Array:
        return families.words(d) if d.dtype.kind == "U" else super().rows(family, d)

    def adjusted(self, rows: Array, d: Draw, may_be_degenerate: bool) -> Array:
        """Values that agree would otherwise be rare."""
        return np.where(d.some(0.4), rows[0], rows)


class SetsSampler(_NeverZero):
    main_dtypes = (*Sampler.main_dtypes, "bool")
    typical = staticmethod(_few_values)

    def adjusted(self, rows: Array, d: Draw, may_be_degenerate: bool) -> Array:
        """Zeros would otherwise be rare."""
        rows = np.where(d.some(0.4), np.zeros_like(rows), rows)
        return super().adjusted(rows, d, may_be_degenerate)


def _empty_or_full(d: Draw) -> Array:
    rows, chosen = families.plain(d), families.degenerate_rows(d)
    rows[chosen] = d.rng.randint(2, size=(len(chosen), 1))
    return rows


class SplitsSampler(SetsSampler):
    stand_ins: ClassVar[Mapping[Family, Family]] = {
        families.degenerate: _empty_or_full,
    }
    probe_values: ClassVar[Mapping[str, tuple[list[Any], list[Any]]]] = dict.fromkeys(
        "fiub", ([1, 0], [1, 0])
    )

    def adjusted(self, rows: Array, d: Draw, may_be_degenerate: bool) -> Array:
        if not may_be_degenerate:
            rows = super().adjusted(rows, d, may_be_degenerate)
            rows[rows.all(1), d.rng.randint(rows.shape[1])] = 0
        return rows

    def with_large_terms(self, case: Case) -> Case:
        """Every count is large, and so are the products of two."""
        x, y = np.array([[[1, 0, 1, 0]], [[1, 1, 0, 0]]], case.x.dtype)
        return replace(case, x=x, y=y, params=for_columns(case.params, np.zeros(4, int)))
