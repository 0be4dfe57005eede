"""Error bounds: how far from the exact value a careful implementation may land, and why."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from pairspec_reference.formats import Batch, Floats
from pairspec_reference.parameters import WEIGHTS, Params


@dataclass(frozen=True)
class Shortcut:
    """A quick formula that cancels. `basic` allows it an error of 4 (k + 4) u times `size`."""

    power: float
    """The power of the distance that the formula gives, and on which that error is allowed."""
    size: Floats
    """Of what it subtracts, for each pair of rows."""


@dataclass(frozen=True)
class Bound:
    """The error that the levels `accurate` and `robust` allow."""

    relative: bool
    formula: str
    """In LaTeX."""
    roundoffs: Callable[[Any, Params], Any]
    """The error in units of u, given the number k of summed terms and the parameters."""
    reason: str
    size: Callable[..., Fraction] | None = None
    """For an absolute error that grows with the rows: its unit. It is called as a definition is."""
    on_the_square: bool = False
    """Whether the absolute error is allowed on the square of the distance, and of its `size`."""
    shortcut: Callable[[Batch, Batch, Params], Shortcut | None] = lambda x, y, params: None

    @property
    def kind(self) -> str:
        if self.relative:
            return "relative error"
        return "absolute error of the square" if self.on_the_square else "absolute error"


def by_product(x: Batch, y: Batch, weights: Floats | None, power: float) -> Shortcut:
    """‖x‖² + ‖y‖² − 2⟨x, y⟩, which is this power of the distance."""
    factors = 1 if weights is None else weights
    squared_norms = [np.nansum(factors * np.square(np.asarray(rows, float)), 1) for rows in (x, y)]
    return Shortcut(power, np.add.outer(*squared_norms))


SUM = Bound(
    relative=True,
    formula=r"32\,(k + 4)\,u",
    roundoffs=lambda k, params: 32 * (k + 4),
    reason="Each term takes a few roundings, and a sum of k non-negative terms adds at most "
    "(k − 1) u in any order, so a plain loop stays within (k + 4) u. The factor 32 admits a matrix "
    "product, whose error is 2 (k + 4) u (‖x‖² + ‖y‖²), as long as every pair whose square falls "
    "below 1/16 of that sum of norms is recomputed.",
)

ANGLE = Bound(
    relative=False,
    formula=r"4\,(k + 4)\,u",
    roundoffs=lambda k, params: 4 * (k + 4),
    reason="The scalar product errs by at most k u ‖x‖ ‖y‖ and the two norms together by as "
    "much again, so the cosine is within 2 (k + 4) u. Subtracting it from 1 cancels, hence an "
    "absolute bound. The other factor 2 admits half the squared distance of the unit vectors, "
    "a value of up to 2.",
)

RATIO_OF_SUMS = Bound(
    relative=True,
    formula=r"4\,(k + 4)\,u",
    roundoffs=lambda k, params: 4 * (k + 4),
    reason="Neither sum has a negative term, so each is within (k + 4) u, and their errors add up "
    "in the quotient. The factor 2 beyond that covers errors of errors on long rows.",
)

RATIO_OF_COUNTS = Bound(
    relative=False,
    formula=r"4\,u \text{, or with weights } (2k + 4)\,u",
    roundoffs=lambda k, params: 4 if params[WEIGHTS.name] is None else 2 * k + 4,
    reason="The counts are exact. A division, or a reciprocal and a product, and perhaps a "
    "subtraction from 1 each round a value of at most 1. Weights turn the counts into sums, each "
    "of which errs by at most k u of itself.",
)
