"""Turning sketches and families into cases for one metric, dtype and target."""

import functools
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from pairspec_conformance.inputs import families, places
from pairspec_conformance.inputs.cases import Case, Growth
from pairspec_conformance.inputs.families import Draw, Family
from pairspec_conformance.inputs.strategies import Sketch, draw_sketches
from pairspec_conformance.targets.calls import Array, Support
from pairspec_reference.model import Domain, Metric, NoPathError
from pairspec_reference.operations import exact_matrix
from pairspec_reference.parameters import Parameter

_POOL = 150


@functools.lru_cache(maxsize=4096)
def _has_path(metric: Metric, n: int, m: int, params: tuple[tuple[str, Any], ...]) -> bool:
    try:
        exact_matrix(np.zeros((1, n)), np.zeros((1, m)), metric, dict(params))
    except NoPathError:
        return False
    return True


def _value(parameter: Parameter, turn: int, rng: np.random.Generator) -> Any:
    """The declared samples in turn, and after each round of them, some from the span."""
    samples = parameter.samples
    at = turn % (len(samples) + (len(samples) // 4 + 1 if parameter.span else 0))
    if at < len(samples) or parameter.span is None:
        return samples[at]
    return parameter.kind(round(rng.uniform(*parameter.span), 3))


def _cast(rows: Array, d: Draw) -> Array:
    if rows.dtype == d.dtype:
        return rows
    if d.dtype.kind == "u" and rows.dtype.kind == "f":
        rows = np.abs(rows)
    with np.errstate(under="ignore"):
        return cast(Array, np.clip(rows.astype(float), *d.ends).astype(d.dtype))


@dataclass(frozen=True)
class Builder:
    metric: Metric
    dtype: str
    support: Support
    seed: int
    effort: int
    name: str
    """Of the check, so that each draws cases of its own, whichever others run."""

    @property
    def thorough(self) -> bool:
        """Most code is written for these dtypes, so they get most of the cases."""
        main = ("float64", "float32", "str")
        return self.dtype in main or (self.metric.domain is Domain.SETS and self.dtype == "bool")

    def turns(self, thorough: int, light: int) -> range:
        return range(self.effort * (thorough if self.thorough else light))

    def variety(self) -> int:
        """How many cases it takes to try every sample of every free parameter."""
        free = (p for p in self.metric.parameters if self.is_free(p.name))
        return max((len(p.samples) * 5 // 4 + 1 for p in free), default=0)

    def is_free(self, name: str) -> bool:
        return name in self.support.accepted and name not in self.support.fixed

    def params(self, turn: int, rng: np.random.Generator) -> dict[str, Any]:
        drawn = {
            p.name: _value(p, turn, rng) for p in self.metric.parameters if self.is_free(p.name)
        }
        assumed = {p.name: p.assumed for p in self.metric.parameters if p.assumed is not None}
        return assumed | drawn | dict(self.support.fixed)

    def _start(self, turn: int) -> tuple[Sketch, np.random.Generator]:
        key = zlib.crc32(f"{self.metric.name} {self.name} {self.dtype}".encode())
        pool = draw_sketches(self.seed, _POOL * self.effort)
        sketch = pool[(key + 7 * turn) % len(pool)]
        return sketch, np.random.default_rng([self.seed % 2**64, key, turn, *sketch.entropy])

    def _rows(self, family: Family, draw: Draw) -> Array:
        domain = self.metric.domain
        if self.dtype == "str":
            return families.words(draw)
        if domain is Domain.PLACES:
            rows = _cast(places.PLACES.get(family, family)(draw), draw)
            return places.on_the_globe(draw, rows)
        rows = _cast(family(draw), draw)
        if family in (families.far_apart, families.spike):
            return rows
        if domain is Domain.LABELS:
            rows = np.where(draw.some(0.4), rows[0], rows)
        elif domain is Domain.SETS:
            rows = np.where(draw.some(0.4), np.zeros_like(rows), rows)
        if domain in (Domain.DIRECTIONS, Domain.SETS) and family is not families.degenerate:
            rows[~rows.any(1), draw.rng.integers(rows.shape[1])] = 1
        return rows

    def case(
        self,
        family: Family,
        turn: int,
        shape: tuple[int, int, int] | None = None,
        *,
        channels: int = 0,
        ragged: bool = False,
        params_turn: int | None = None,
    ) -> Case:
        """A case of n rows against m, of d columns. The sketch gives the shape if none is given."""
        sketch, rng = self._start(turn)
        n, m, d = shape or (sketch.n, sketch.m, sketch.columns)
        domain = self.metric.domain
        if domain is Domain.PLACES:
            d = 2
        elif domain is Domain.SERIES and shape is None:
            n, m, d = min(n, 2), min(m, 2), min(d + turn % 4, 9 if self.thorough else 5)
        elif shape is None and d > 9:
            n, m = min(n, 2), min(m, 2)
        params = self.params(turn if params_turn is None else params_turn, rng)
        dtype = np.dtype(self.dtype)
        rows = self._rows(
            family, Draw(rng, sketch, turn, (n + m, d * (channels or 1)), dtype, params)
        )
        batch: Any = rows.reshape(n + m, d, channels) if channels else rows
        if ragged:
            batch = [
                series[: rng.integers(1 if turn % 2 else (d + 1) // 2, d + 1)] for series in batch
            ]
            lengths, key = {len(series) for series in batch}, tuple(params.items())
            if not all(_has_path(self.metric, a, b, key) for a in lengths for b in lengths):
                batch = [series[: min(lengths)] for series in batch]
        return Case(batch[:n], batch[n:], params)

    def cases(
        self, family: Family, thorough: int, light: int, varied: bool = True
    ) -> Iterator[Case]:
        """So many cases. If varied, series come with channels and unequal lengths too."""
        series = varied and self.metric.domain is Domain.SERIES
        # Few cases cannot try every parameter, so each seed and check starts at another.
        start = int(self._start(0)[1].integers(1000))
        for turn in self.turns(thorough, light):
            yield self.case(
                family,
                turn,
                channels=2 * (series and turn % 4 == 1),
                ragged=series and turn % 5 == 3,
                params_turn=turn // 2 if turn % 2 == 0 else start + turn,
            )

    def grown(self, family: Family, turn: int, growth: Growth, itself: bool = False) -> Case | None:
        """A large case, or None if this metric has no such shape."""
        domain, long_rows = self.metric.domain, (growth.columns or 0) > 1000
        few = (
            (2, 2) if long_rows or domain is Domain.SERIES else (4, 5) if self.thorough else (3, 3)
        )
        shape = (1, 1, 2) if growth.spread == "spikes" else (*few, 3 + turn % 3 * 2)
        if growth.columns and domain is Domain.PLACES:
            if growth.spread != "repeat" or long_rows:
                return None
            growth = replace(growth, columns=None)
        if domain is Domain.SERIES:
            return self._grown_series(self.case(family, turn, (3, 3, 4)), growth, itself)
        if growth.spread == "stagger":
            return None
        case = self.case(family, turn, shape)
        return replace(case, growth=growth, y=None if itself else case.y)

    def _grown_series(self, case: Case, growth: Growth, itself: bool) -> Case | None:
        """Zeros before or after a series leave its distances as they are, unless constrained."""
        if growth.columns is None:
            growth = replace(
                growth, n=min(growth.n, 1100), m=min(growth.m, 1100, 40000 // growth.n + 2)
            )
            growth = replace(growth, n=200, m=200) if itself else growth
            return replace(case, growth=growth, y=None if itself else case.y)
        lifted = {"tail": ("slope",), "stagger": ("slope", "window")}.get(growth.spread)
        if lifted is None or any(self.support.fixed.get(name) is not None for name in lifted):
            return None
        params = {name: None if name in lifted else v for name, v in case.params.items()}
        growth = Growth(2, 2, min(growth.columns, 270), growth.spread)
        return Case(case.x[:2], case.y[:2], params, growth=growth)
