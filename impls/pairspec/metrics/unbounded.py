"""Floats with an exponent of any size, for the few pairs on which a formula leaves the range."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pairspec.arrays import Array
from pairspec.metrics.arithmetic import gaps, of_pairs, times_power_of_two, where_rows
from pairspec.rows.numbers import narrow

_OF_ZERO = -(2**20)
"""An exponent below any other."""


@dataclass(frozen=True)
class Unbounded:
    """An array of mantissa · 2^exponent. Each operation rounds as that of floats does."""

    mantissas: Array
    exponents: Array

    @classmethod
    def of(cls, values: Any, exponents: Any = 0) -> Unbounded:
        mantissas, own = np.frexp(narrow(np.asarray(values)) * 1.0)
        return cls(mantissas, np.where(mantissas == 0, _OF_ZERO, own + exponents))

    @classmethod
    def difference(cls, a: Array, b: Array) -> Unbounded:
        """a − b, rounded once."""
        plain = narrow(a - b)
        overflowed = np.isinf(plain)
        return cls.of(np.where(overflowed, narrow(a / 2 - b / 2), plain), overflowed)

    def _in_units(self, exponents: Array) -> Array:
        return times_power_of_two(self.mantissas, self.exponents - exponents)

    def __getitem__(self, index: Any) -> Unbounded:
        return Unbounded(self.mantissas[index], self.exponents[index])

    def __abs__(self) -> Unbounded:
        return Unbounded(np.abs(self.mantissas), self.exponents)

    def __add__(self, other: Unbounded) -> Unbounded:
        largest = np.maximum(self.exponents, other.exponents)
        return self.of(self._in_units(largest) + other._in_units(largest), largest)

    def __mul__(self, other: Unbounded | Array | float) -> Unbounded:
        other = other if isinstance(other, Unbounded) else self.of(other)
        return self.of(self.mantissas * other.mantissas, self.exponents + other.exponents)

    def __truediv__(self, other: Unbounded) -> Unbounded:
        """With 0 for 0/0."""
        quotients = np.where(self.mantissas == 0, 0, self.mantissas / other.mantissas)
        return self.of(quotients, self.exponents - other.exponents)

    def where(self, chosen: Array, other: float) -> Unbounded:
        """These numbers where they are chosen, and the other one elsewhere."""
        return self.of(np.where(chosen, self.mantissas, other), np.where(chosen, self.exponents, 0))

    def sum(self) -> Unbounded:
        """Along the last axis."""
        largest = self.exponents.max(-1)
        return self.of(self._in_units(largest[..., None]).sum(-1), largest)

    def sqrt(self) -> Unbounded:
        """0 for a negative number."""
        halves, odd = np.divmod(self.exponents, 2)
        return self.of(np.sqrt(np.maximum(self.mantissas, 0) * (1 + odd)), halves)

    def rounded(self) -> Array:
        return times_power_of_two(self.mantissas, self.exponents)


def is_well_inside(totals: Array, w: Array | None = None) -> Array:
    """Whether these sums lost nothing to overflow, or to underflow before or after weighting."""
    heaviest = 1.0 if w is None else max(1.0, float(w.max()))
    return np.asarray((totals > 2.0**-900 * heaviest) & (totals < 2.0**1000))


def repaired(
    result: Array,
    trusted: Array,
    again: Callable[..., Unbounded],
    a: Array,
    b: Array,
    *per_column: Any,
) -> Array:
    """A formula's result, with the entries that are not trusted computed again from their rows.

    `again` gets those rows and their parameters. Equal rows, which are the usual cause, are at 0.
    """
    if not trusted.all():
        a, b = where_rows(~trusted, a, b)
        differ, values = (gaps(a, b) > 0).any(-1), np.zeros(len(a))
        if differ.any():
            theirs = (of_pairs(differ, of_pairs(~trusted, given)) for given in per_column)
            values[differ] = again(a[differ], b[differ], *theirs).rounded()
        result[~trusted] = values
    return result
