"""Abundances, which are never negative, and distributions, which are abundances over their sum."""

from typing import Any

from pairspec_reference.exact import Vector
from pairspec_reference.formats import Array
from pairspec_reference.levels import Level
from pairspec_reference.parameters import Params
from pairspec_reference.spaces.space import Space


class Abundances(Space):
    description = "abundances: counts or amounts, none negative"

    def require_valid(self, value: Any) -> None:
        super().require_valid(value)
        if value < 0:
            raise ValueError("an abundance cannot be negative")

    def is_degenerate(self, row: Array) -> bool:
        return not row.any()


class Distributions(Abundances):
    description = "distributions: abundances that are not all 0, divided by their sum"
    exact_zeros_from = Level.ROBUST

    def exact_values(self, row: Array, params: Params) -> Vector:
        values = super().exact_values(row, params)
        if not any(values):
            raise ValueError("a row of zeros is no distribution")
        return values


ABUNDANCES = Abundances()
DISTRIBUTIONS = Distributions()
