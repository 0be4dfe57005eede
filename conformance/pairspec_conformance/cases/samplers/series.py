"""The sampler of series."""

import functools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from pairspec_conformance.cases import families
from pairspec_conformance.cases.case import Case, Shape
from pairspec_conformance.cases.families import Draw
from pairspec_conformance.cases.growth import Growth
from pairspec_conformance.cases.samplers.sampler import Arrangement, Order, Sampler
from pairspec_reference.declaration import Metric
from pairspec_reference.formats import Array
from pairspec_reference.operations import exact_matrix
from pairspec_reference.parameters import Params
from pairspec_reference.spaces.series import SLOPE, WINDOW, NoPathError

_VALUES_FROM_DATA = 64
"""Of a longer series only the start is used, since its exact distance costs the square."""


@functools.lru_cache(maxsize=4096)
def _has_path(metric: Metric, n: int, m: int, params: tuple[tuple[str, Any], ...]) -> bool:
    try:
        exact_matrix(np.zeros((1, n)), np.zeros((1, m)), metric, dict(params))
    except NoPathError:
        return False
    return True


class SeriesSampler(Sampler):
    special_checks = ("offset", "integer_wrap", "unequal_lengths", "channels", "no_path", "lengths")
    # One case in four has channels and one in five is ragged, so that the two also meet.
    arrangements = tuple(
        Arrangement(channels, ragged)
        for channels, ragged in zip(
            (0, 2, 0, 0) * 5, (False, False, False, True, False) * 4, strict=True
        )
    )
    of_three_columns = Arrangement(channels=3)
    costs_the_square = True
    shrinking_can_invalidate = True  # Shorter series may have no path.

    def shape(self, drawn: Shape, turn: int, thorough: bool) -> Shape:
        n, m, steps = drawn
        return min(n, 2), min(m, 2), min(steps + turn % 4, 9 if thorough else 5)

    def arranged(
        self, rows: Array, how: Arrangement, metric: Metric, d: Draw
    ) -> Array | list[Array]:
        batch = rows.reshape(len(rows), -1, how.channels) if how.channels else rows
        if not how.ragged:
            return batch
        steps = batch.shape[1]
        shortest = d.one_of({"lengths within a factor of 2": (steps + 1) // 2, "any lengths": 1})
        ragged = [series[: d.rng.randint(shortest, steps + 1)] for series in batch]
        lengths, params = set(map(len, ragged)), tuple(d.params.items())
        if all(_has_path(metric, n, m, params) for n in lengths for m in lengths):
            return ragged
        return [series[: min(lengths)] for series in ragged]

    def more_formula_cases(self, thorough: bool, effort: int) -> Iterator[Order]:
        for turn in range(effort * (30 if thorough else 2)):
            yield Order(families.shifted, turn, (1, 2, 6 + turn % 9))
        if thorough:  # Long enough for a hidden window to show: with no window, and a wide one.
            for turn, params_turn in enumerate((0, 8) * effort):
                yield Order(families.shifted, turn, (1, 1, 45), params_turn)

    def shape_to_grow(self, growth: Growth, turn: int, thorough: bool) -> Shape:
        return 3, 3, 4

    def grown(self, case: Case, growth: Growth, fixed: Params) -> Case | None:
        """Zeros before or after a series leave its distances as they are, unless constrained."""
        if growth.columns is None:
            if case.y is None:
                return replace(
                    case, growth=replace(growth, n=min(growth.n, 200), m=min(growth.n, 200))
                )
            n, m = min(growth.n, 1100), min(growth.m, 1100, 40000 // growth.n + 2)
            return replace(case, growth=replace(growth, n=n, m=m))
        lifted = {"tail": (SLOPE.name,), "stagger": (SLOPE.name, WINDOW.name)}.get(growth.spread)
        if lifted is None or any(fixed.get(name) is not None for name in lifted):
            return None
        params = {name: None if name in lifted else v for name, v in case.params.items()}
        growth = Growth(2, 2, min(growth.columns, 270), growth.spread)
        return replace(case, x=case.x[:2], y=case.y[:2], params=params, growth=growth)

    def rows_for_exact_values(self, case: Case) -> tuple[Any, Any]:
        """A short run of zeros stands for a long one."""
        if case.growth is None or not case.growth.columns:
            return case.distinct
        return replace(case, growth=replace(case.growth, columns=1)).distinct

    def growth_for_memory(self, case: Case, side: int) -> Growth:
        return Growth(side, side)

    def from_data(self, rows: Array) -> Array | None:
        return rows[:, : max(2, _VALUES_FROM_DATA // rows[0, 0].size)]
