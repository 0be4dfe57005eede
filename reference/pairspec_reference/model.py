"""What is declared about a metric. Its checks, vectors, benchmarks and pages follow from this."""

import enum
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from pairspec_reference.bounds import Bound
from pairspec_reference.laws import Law
from pairspec_reference.names import unknown
from pairspec_reference.parameters import Parameter, Params


class Domain(enum.Enum):
    """What a row stands for."""

    POINTS = "points in real space"
    DIRECTIONS = "directions in real space"
    LABELS = "values that are only compared for equality"
    SETS = "sets: non-zero means member"
    PLACES = "(latitude, longitude) on a sphere"
    SERIES = "series of shape (time,) or (time, channels)"


class NoPathError(ValueError):
    """The constraints of a warping distance leave no path between two series."""


@dataclass(frozen=True, eq=False)
class Metric:
    """The one declaration of a metric."""

    name: str
    summary: str
    formula: str
    """In LaTeX."""
    definition: Callable[..., Fraction]
    domain: Domain
    bound: Bound
    laws: tuple[Law, ...]
    choose_when: str
    example: tuple[Any, Any, Params]
    aliases: tuple[str, ...] = ()
    spelling: str = ""
    """The name with its capitals, if more than the first."""
    parameters: tuple[Parameter, ...] = ()
    degenerate: str = ""
    degree: Callable[[Params], float] = lambda params: 1
    """The highest power of an input in the textbook formula: what decides when it overflows."""

    @property
    def title(self) -> str:
        return self.spelling or self.name.capitalize()

    def read_params(self, given: Params) -> dict[str, Any]:
        """Every parameter, validated, with the defaults filled in."""
        names = [parameter.name for parameter in self.parameters]
        for name in given:
            if name not in names:
                raise TypeError(unknown(f"{self.name} parameter", name, names))
        params = {}
        for parameter in self.parameters:
            if parameter.required and parameter.name not in given:
                raise TypeError(
                    f"{self.name} requires the parameter {parameter.name}: {parameter.meaning}"
                )
            params[parameter.name] = parameter.read(given.get(parameter.name, parameter.default))
        return params

    def law_id(self, law: Law) -> str:
        """The stable id of one of this metric's laws."""
        return f"{self.name}.{law.name}"
