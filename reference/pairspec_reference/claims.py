"""The language in which laws are stated: comparisons between measured distance matrices."""

import contextlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from pairspec_reference.formats import Floats


@dataclass(frozen=True)
class Measured:
    """Computed values, each with the interval in which its true value must lie."""

    value: NDArray[Any]
    low: Floats
    high: Floats

    def map(self, increasing: Callable[[Any], Any]) -> Measured:
        """The image under a function that never turns a larger entry into a smaller one."""
        with np.errstate(over="ignore", invalid="ignore"):
            return Measured(increasing(self.value), increasing(self.low), increasing(self.high))


@dataclass(frozen=True)
class Claim:
    """What a law says of one input: `left` against `right`, and where that is contradicted."""

    left: NDArray[Any]
    relation: str
    right: NDArray[Any]
    broken: NDArray[np.bool_]


class Inapplicable(Exception):
    """The law's premise does not hold for this input, so it claims nothing."""


class Distance(Protocol):
    """The implementation that a law is put to."""

    @property
    def params(self) -> Any:
        """The parameters in force."""

    @property
    def counted_columns(self) -> NDArray[np.intp] | None:
        """The columns that the parameters do not leave out; None for all."""

    @property
    def strict(self) -> bool:
        """Whether ranges must be kept to the bit, as they must from `accurate` up."""

    @property
    def exact_zeros(self) -> bool:
        """Whether equal rows must be at exactly 0."""

    def __call__(self, x: Any, y: Any, /, **params: Any) -> Measured:
        """The matrix of x against y, with some parameters overridden."""

    def exact(self, metric: str, x: Any, y: Any, /, **params: Any) -> Measured:
        """The reference's matrix for another metric."""


def constant(value: float, like: Measured) -> Measured:
    """An exact number, in the shape of what it is compared with."""
    values = np.full(like.value.shape, value, float)
    return Measured(values, values, values)


def to_the_bit(a: Measured, wanted: bool) -> Measured:
    """The values with no allowance for rounding, if that is wanted."""
    return Measured(a.value, a.value, a.value) if wanted else a


def at_most(a: Measured, b: Measured) -> Claim:
    """a ≤ b, unless the intervals rule it out. NaN contradicts every claim."""
    return Claim(a.value, "≤", b.value, ~(a.low <= b.high))


def equal(a: Measured, b: Measured) -> Claim:
    """a = b, unless the intervals rule it out."""
    return Claim(a.value, "=", b.value, at_most(a, b).broken | at_most(b, a).broken)


def for_each(claim: Callable[[Any], Claim], values: Iterable[Any]) -> Claim:
    """The claim for all of those values to which it applies."""
    claims = []
    for value in values:
        with contextlib.suppress(Inapplicable):
            claims.append(claim(value))
    if not claims:
        raise Inapplicable
    left, right, broken = map(
        np.array, zip(*((c.left, c.right, c.broken) for c in claims), strict=True)
    )
    return Claim(left, claims[0].relation, right, broken)
