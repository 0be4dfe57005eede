"""The samplers of abundances and of distributions."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, ClassVar, cast

import numpy as np

from pairspec_conformance.cases import families
from pairspec_conformance.cases.case import Case
from pairspec_conformance.cases.families import Draw, Family
from pairspec_conformance.cases.samplers.sampler import Sampler
from pairspec_reference.formats import Array
from pairspec_reference.levels import Level
from pairspec_reference.parameters import Params


def _sizes(rows: Array) -> Array:
    """Without signs. The least integer has no opposite, so integers have their bits inverted."""
    if rows.dtype.kind == "i":
        return np.where(rows < 0, ~rows, rows)
    return np.where(rows < 0, -rows, rows) if rows.dtype.kind == "f" else rows


def communities(d: Draw) -> Array:
    """Counts as surveys have them, and the rows on which a divergence cancels."""
    counts = d.integers(1, 12).astype(float)
    kind = d.variant("sparse", "nearly in proportion", "disjoint", "with one dominant column")
    if kind == "sparse":
        return cast(Array, counts * d.some(0.3))
    if kind == "nearly in proportion":
        factors = d.rng.choice([1, 2, 9] if d.whole else [1, 0.1, 1 / 3, 7.7], (d.shape[0], 1))
        return cast(Array, counts[0] * factors)
    if kind == "disjoint":
        return cast(Array, counts * (d.rng.randint(2, size=(d.shape[0], 1)) == d.some(0.5)[0]))
    counts[:, 0] = min(d.ends[1], 10 ** d.rng.uniform(3, 8))
    return counts


class AbundancesSampler(Sampler):
    special_checks = (*Sampler.special_checks, "abundances", "invalid_rows")
    own_families = (communities,)
    probe_values: ClassVar[Mapping[str, tuple[list[Any], list[Any]]]] = {
        **dict.fromkeys("fiu", ([3, 0], [2, 0])),
        "b": ([1, 0], [1, 0]),
    }
    may_be_empty = True

    def rows(self, family: Family, d: Draw) -> Array:
        rows = _sizes(super().rows(family, d))
        if family is not families.degenerate or not self.may_be_empty:
            rows[~rows.any(1), d.rng.randint(rows.shape[1])] = 1
        return rows

    def made_valid(self, rows: Array, params: Params, level: Level) -> Array:
        rows = _sizes(rows)
        if not self.may_be_empty:
            rows[~rows.any(1), 0] = 1
        return rows

    def invalid(self, case: Case) -> Iterator[Case]:
        for side, column in ("x", 0), ("y", -1):
            rows = getattr(case, side) + 2
            rows[0, column] = -1
            yield replace(case, **{side: rows})
        if not self.may_be_empty:
            yield replace(case, y=np.zeros_like(case.y))

    def from_data(self, rows: Array) -> Array | None:
        if rows.ndim != 2 or (rows < 0).any() or not rows.any():
            return None
        return rows if self.may_be_empty else rows[rows.any(1)]

    def typical(self, rng: np.random.Generator, shape: tuple[int, int], dtype: str) -> Array:
        """Skewed, with many zeros."""
        counts = rng.geometric(0.1, shape) * (rng.random(shape) < 0.7)
        counts[:, 0] += 1
        return counts if np.dtype(dtype).kind in "iu" else counts * rng.uniform(0.5, 1, shape)


class DistributionsSampler(AbundancesSampler):
    may_be_empty = False
    shrinking_can_invalidate = True
