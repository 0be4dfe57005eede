"""Turning families of rows into cases for one metric, dtype and target."""

import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pairspec_conformance.cases.case import Case, Shape
from pairspec_conformance.cases.families import Draw, Family
from pairspec_conformance.cases.growth import Growth, most_columns, narrowed
from pairspec_conformance.cases.randomness import stream
from pairspec_conformance.cases.samplers import sampler_of
from pairspec_conformance.cases.samplers.sampler import Arrangement, Sampler
from pairspec_reference.declaration import Metric
from pairspec_reference.parameters import Parameter, Params, Sample

_WIDTHS = (3, 2, 1, 4, 5, 2, 3, 1, 6, 7, 8, 9, 2, 3, 12, 16, 17, 23, 33)
_AS_THEY_ARE = Arrangement()


def _value(parameter: Parameter, turn: int, rng: np.random.RandomState) -> Any:
    """The declared samples in turn, and after each round of them, some from the span."""
    samples = parameter.samples
    at = turn % (len(samples) + (len(samples) // 4 + 1 if parameter.span else 0))
    if at < len(samples) or parameter.span is None:
        return samples[at]
    return parameter.kind(round(rng.uniform(*parameter.span), 3))


def _small_shape(rng: np.random.RandomState) -> Shape:
    return rng.randint(1, 5), rng.randint(1, 5), _WIDTHS[rng.randint(len(_WIDTHS))]


@dataclass(frozen=True)
class Builder:
    metric: Metric = field(repr=False)
    dtype: str
    free: tuple[str, ...]
    """The parameters that may vary."""
    fixed: Params
    seed: int
    effort: int
    name: str
    """Of the check, so that each draws cases of its own, whichever others run."""
    per_column: Mapping[str, Mapping[str, Sample]] = field(default_factory=dict)
    """The kinds of value to draw for parameters of the columns. Optional ones get no others."""
    loops_over_pairs: bool = False
    """Whether the target takes the pairs one by one, and so has no tiles."""
    converts: bool = False
    """Whether it declares so many dtypes that they cannot each have a kernel of their own."""

    @property
    def sampler(self) -> Sampler:
        return sampler_of(self.metric)

    @property
    def thorough(self) -> bool:
        return self.dtype in self.sampler.main_dtypes

    def turns(self, thorough: int, light: int) -> range:
        return range(self.effort * (thorough if self.thorough else light))

    def variety(self) -> int:
        """How many cases it takes to try every sample of every free parameter."""
        free = (p for p in self.metric.number_parameters if p.name in self.free)
        return max((len(p.samples) * 5 // 4 + 1 for p in free), default=0)

    def with_optional_columns(self) -> list[Builder]:
        """One that draws it, for each optional parameter of the columns that the target takes."""
        return [
            replace(self, per_column={parameter.name: parameter.samples})
            for parameter in self.metric.column_parameters
            if parameter.name in self.free and not parameter.required
        ]

    def number_params(self, turn: int, rng: np.random.RandomState) -> dict[str, Any]:
        parameters = self.metric.number_parameters
        assumed = {p.name: p.assumed for p in parameters if p.assumed is not None}
        drawn = {p.name: _value(p, turn, rng) for p in parameters if p.name in self.free}
        return assumed | drawn | dict(self.fixed)

    def column_params(
        self, turn: int, rng: np.random.RandomState, width: int
    ) -> tuple[dict[str, Any], list[str]]:
        """Their values, and the names of the kinds that were drawn."""
        params, names = {}, []
        for parameter in self.metric.column_parameters:
            kinds = self.per_column.get(parameter.name, parameter.samples)
            if parameter.required or parameter.name in self.per_column:
                # Shifted by one in each round, so that no kind always meets the same rows.
                names.append(list(kinds)[(turn + turn // len(kinds)) % len(kinds)])
                params[parameter.name] = np.asarray(kinds[names[-1]](rng, width), float).tolist()
        return params, names

    def _stream(self, turn: int) -> np.random.RandomState:
        key = zlib.crc32(f"{self.metric.name} {self.name} {self.dtype}".encode())
        return stream(self.seed, key, turn)

    def case(
        self,
        family: Family,
        turn: int,
        shape: Shape | None = None,
        params_turn: int | None = None,
        arrangement: Arrangement = _AS_THEY_ARE,
    ) -> Case:
        """A case of n rows against m. A small shape is drawn if none is given."""
        metric, sampler = self.metric, self.sampler
        rng = self._stream(turn)
        n, m, width = shape or sampler.shape(_small_shape(rng), turn, self.thorough)
        width = sampler.fixed_width or min(width, most_columns(metric))
        params = self.number_params(turn if params_turn is None else params_turn, rng)
        per_column, kinds = self.column_params(turn, rng, width)
        degree = metric.degree(metric.read_params(params | per_column))
        size = n + m, width * (arrangement.channels or 1)
        draw = Draw(rng, turn, size, np.dtype(self.dtype), params, degree)
        batch = sampler.arranged(sampler.rows(family, draw), arrangement, metric, draw)
        title = sampler.stand_ins.get(family, family).__name__.replace("_", " ").strip()
        origin = ", ".join([title, *draw.variants, *kinds])
        return Case(batch[:n], batch[n:], params | per_column, origin=origin)

    def cases(
        self, family: Family, thorough: int, light: int, arranged: bool = True
    ) -> Iterator[Case]:
        """So many cases. If arranged, series come with channels and unequal lengths too."""
        arrangements = self.sampler.arrangements if arranged else (_AS_THEY_ARE,)
        # Few cases cannot try every parameter, so every other one starts where the seed says.
        start = self._stream(0).randint(1000)
        for turn in self.turns(thorough, light):
            pair, is_second = divmod(turn, 2)
            params_turn = start + turn if is_second else pair
            yield self.case(family, turn, None, params_turn, arrangements[turn % len(arrangements)])

    def grown(self, family: Family, turn: int, growth: Growth, itself: bool = False) -> Case | None:
        """A large case, or None if this metric has no such shape."""
        growth = narrowed(self.metric, growth)
        case = self.case(family, turn, self.sampler.shape_to_grow(growth, turn, self.thorough))
        return self.sampler.grown(replace(case, y=None) if itself else case, growth, self.fixed)
