"""The Manhattan distance."""

from fractions import Fraction

from pairspec_reference import bounds, laws
from pairspec_reference.exact import Vector, total
from pairspec_reference.model import Domain, Metric


def manhattan(u: Vector, v: Vector) -> Fraction:
    return Fraction(total(lambda a, b: abs(a - b), u, v))


METRIC = Metric(
    name="manhattan",
    aliases=("l1", "cityblock"),
    summary="The summed absolute differences: the length of a walk along the axes.",
    formula=r"d(x, y) = \sum_i \lvert x_i - y_i \rvert",
    definition=manhattan,
    domain=Domain.POINTS,
    laws=(*laws.NORM, laws.TRIANGLE),
    bound=bounds.SUM,
    choose_when="Differences add up, as counts and costs do, or one wild column should weigh "
    "less than it would when squared.",
    example=([1, 2], [4, 6], {}),
)
