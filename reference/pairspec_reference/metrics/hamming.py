"""The Hamming distance."""

from fractions import Fraction

from pairspec_reference import bounds, laws
from pairspec_reference.exact import Vector
from pairspec_reference.model import Domain, Metric


def hamming(u: Vector, v: Vector) -> Fraction:
    return Fraction(sum(a != b for a, b in zip(u, v, strict=True)), len(u))


METRIC = Metric(
    name="hamming",
    summary="The fraction of coordinates that differ.",
    formula=r"d(x, y) = \frac{\lvert \{ i : x_i \ne y_i \} \rvert}{k}",
    definition=hamming,
    domain=Domain.LABELS,
    laws=(*laws.DISSIMILARITY, laws.IDENTITY, laws.AT_MOST_ONE, laws.TRIANGLE, laws.PERMUTATION),
    bound=bounds.RATIO_OF_COUNTS,
    degenerate="Values are compared exactly, be they big integers, strings or categories. "
    "−0.0 equals 0.0, and 1 equals 1.0 but not the string '1'.",
    choose_when="The columns are categories, symbols or identifiers, which are equal or not but "
    "never near.",
    example=("karolin", "kathrin", {}),
)
