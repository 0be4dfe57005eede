"""The laws that metrics share. Each is stated in words, as a formula and as a claim to test."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

import numpy as np

from pairspec_reference import changes
from pairspec_reference.claims import (
    Claim,
    Distance,
    Inapplicable,
    at_most,
    constant,
    equal,
    for_each,
    to_the_bit,
)
from pairspec_reference.exact import rounded
from pairspec_reference.formats import Array
from pairspec_reference.parameters import Params, column_values, for_columns

Limit = Callable[[Params, Any], float]
"""An end of a range, given the parameters and the dtype of the result."""


@dataclass(frozen=True)
class Counterexample:
    """Rows and parameters on which a law is false."""

    x: Sequence[Any]
    y: Sequence[Any]
    params: Params = field(default_factory=dict)


@dataclass(frozen=True)
class Law:
    """A statement about a metric. With a counterexample, it is one that the metric breaks."""

    name: str
    words: str
    formula: str
    """In LaTeX."""
    claim: Callable[[Distance, Any, Any], Claim]
    counterexample: Counterexample | None = None
    lowest: Limit | None = None
    highest: Limit | None = None
    """An end of the metric's range, if that is what this law states."""
    degree: int | None = None
    """Of homogeneity, if that is what this law states."""

    @property
    def holds(self) -> bool:
        """Whether the metric obeys this law."""
        return self.counterexample is None

    def broken_by(self, x: Sequence[Any], y: Sequence[Any], **params: Any) -> Law:
        """This law, declared not to hold."""
        return replace(self, counterexample=Counterexample(x, y, params))

    def only_if(self, words: str, premise: Callable[[Params], bool]) -> Law:
        """This law, claimed for some parameters only."""

        def claim(d: Distance, x: Any, y: Any) -> Claim:
            if not premise(d.params):
                raise Inapplicable
            return self.claim(d, x, y)

        return replace(self, words=f"{self.words} This holds {words}.", claim=claim)

    def unless_infinite(self) -> Law:
        """This law, for a metric that puts rows with too little in common at infinity."""

        def claim(d: Distance, x: Any, y: Any) -> Claim:
            whole = self.claim(d, x, y)
            return replace(whole, broken=whole.broken & (whole.left != math.inf))

        words = f"{self.words} The exception is infinity, where too few columns are shared."
        return replace(self, words=words, claim=claim)


def _both(x: Any, y: Any) -> Any:
    return [*x, *y] if isinstance(x, list) else np.concatenate([x, y])


def _zero_diagonal(d: Distance, x: Any, y: Any) -> Claim:
    diagonal = d(_both(x, y), _both(x, y)).map(np.diagonal)
    return equal(to_the_bit(diagonal, d.exact_zeros), constant(0, diagonal))


def _identity(d: Distance, x: Any, y: Any) -> Claim:
    counted = slice(None) if d.counted_columns is None else d.counted_columns
    differ = np.array([[not np.array_equal(u[counted], v[counted]) for v in y] for u in x])
    got = d(x, y)
    positive = (got.value if d.strict else got.high) > 0
    return Claim(got.value, ">", np.zeros(differ.shape), differ & ~positive)


def _non_negative(d: Distance, x: Any, y: Any) -> Claim:
    got = d(x, y)
    return at_most(constant(0, got), to_the_bit(got, d.strict))


def _triangle(d: Distance, x: Any, y: Any) -> Claim:
    got = d(_both(x, y), _both(x, y))
    return at_most(got, got.map(lambda m: (m[:, :, None].astype(float) + m[None]).min(axis=1)))


def _translation(d: Distance, x: Any, y: Any, uniform: bool = False) -> Claim:
    before = d(x, y)

    def claim(shift: Any) -> Claim:
        return equal(d(*(changes.exactly(np.add, rows, shift) for rows in (x, y))), before)

    shifts = changes.uniform_shifts(d.strict)
    return for_each(claim, shifts if uniform else [*shifts, *changes.shifts(x.shape[1], d.strict)])


def _permutation(d: Distance, x: Any, y: Any) -> Claim:
    before = d(x, y)

    def claim(order: Array) -> Claim:
        params = for_columns(column_values(d.params), order)
        return equal(d(x.take(order, axis=1), y.take(order, axis=1), **params), before)

    return for_each(claim, changes.orders(x))


SYMMETRY = Law(
    "symmetry",
    "Swapping the arguments transposes the matrix.",
    "d(x, y) = d(y, x)",
    lambda d, x, y: equal(d(x, y), d(y, x).map(np.transpose)),
)
ZERO_DIAGONAL = Law(
    "zero_diagonal", "A row is at distance 0 from a copy of itself.", "d(x, x) = 0", _zero_diagonal
)
IDENTITY = Law(
    "identity",
    "Rows that differ in a column that counts are at a positive distance.",
    r"x \ne y \implies d(x, y) > 0",
    _identity,
)
NON_NEGATIVE = Law(
    "non_negative",
    "No distance is negative.",
    r"d(x, y) \ge 0",
    _non_negative,
    lowest=lambda params, dtype: 0,
)
TRIANGLE = Law(
    "triangle",
    "No detour through a third row is shorter than the direct way.",
    r"d(x, z) \le d(x, y) + d(y, z)",
    _triangle,
)
TRANSLATION = Law(
    "translation",
    "Moving both rows by the same vector leaves their distance unchanged.",
    "d(x + t, y + t) = d(x, y)",
    _translation,
)
UNIFORM_TRANSLATION = Law(
    "translation",
    "Adding one number to every value of both rows leaves their distance unchanged.",
    r"d(x + t\mathbf{1}, y + t\mathbf{1}) = d(x, y)",
    functools.partial(_translation, uniform=True),
)
PERMUTATION = Law(
    "permutation",
    "Reordering the columns, along with their parameters, leaves a distance unchanged.",
    r"d(\sigma x, \sigma y) = d(x, y)",
    _permutation,
)

DISSIMILARITY = (SYMMETRY, ZERO_DIAGONAL, NON_NEGATIVE)


def scale(degree: int) -> Law:
    """Homogeneity of the given degree."""

    def claim(d: Distance, x: Any, y: Any) -> Claim:
        before = d(x, y)

        def scaled_by(c: float) -> Claim:
            after = d(*(changes.exactly(np.multiply, rows, c) for rows in (x, y)))
            return equal(after, before.map(lambda m: m.astype(float) * c**degree))

        return for_each(scaled_by, changes.factors(d.strict))

    effect, factor = (
        ("leaves their distance unchanged", ""),
        ("multiplies their distance by c", r"c\,"),
        ("multiplies their distance by c²", r"c^2\,"),
    )[degree]
    words = f"Multiplying both rows by c > 0 {effect}."
    return Law("scale", words, f"d(cx, cy) = {factor}d(x, y)", claim, degree=degree)


def upper_limit(
    words: str, formula: str, factors: Callable[[Params], Sequence[float | Fraction]]
) -> Law:
    """The upper end of a metric's range, as a product."""

    def limit(params: Params, dtype: Any) -> float:
        # Rounded to the result's dtype: the product, or else its factors first.
        whole = rounded(Fraction(math.prod(Fraction(factor) for factor in factors(params))))
        floats = np.array(factors(params), float)
        with np.errstate(over="ignore", under="ignore"):
            every = whole, floats.prod(), floats.astype(dtype).prod()
            return float(np.array(every).astype(dtype).max())

    def claim(d: Distance, x: Any, y: Any) -> Claim:
        got = d(x, y)
        return at_most(to_the_bit(got, d.strict), constant(limit(d.params, got.value.dtype), got))

    formula = rf"d(x, y) \le {formula}"
    return Law("range", f"No distance exceeds {words}.", formula, claim, highest=limit)


AT_MOST_ONE = upper_limit("1", "1", lambda params: [1])
AT_MOST_TWO = upper_limit("2", "2", lambda params: [2])

NORM = (*DISSIMILARITY, IDENTITY, TRANSLATION, scale(1), PERMUTATION)
"""What any p-norm of the difference obeys, even below p = 1."""

SAME_SET = IDENTITY.broken_by([[1, 0]], [[2, 0]])
"""Different rows can stand for the same set."""
OF_SETS = (*DISSIMILARITY, AT_MOST_ONE, SAME_SET, PERMUTATION)
"""What a normalised distance between sets obeys."""
WITH_GAPS = (SYMMETRY, ZERO_DIAGONAL.unless_infinite(), NON_NEGATIVE, PERMUTATION)
"""What a distance over the columns that two rows share obeys."""
