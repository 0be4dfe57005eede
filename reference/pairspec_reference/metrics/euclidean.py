"""The Euclidean distance."""

from dataclasses import replace
from fractions import Fraction

from pairspec_reference import bounds, laws
from pairspec_reference.exact import Vector, sqrt, total
from pairspec_reference.model import Domain, Metric


def euclidean(u: Vector, v: Vector) -> Fraction:
    return sqrt(total(lambda a, b: (a - b) ** 2, u, v))


METRIC = Metric(
    name="euclidean",
    aliases=("l2",),
    summary="The root of the summed squared differences: the length of the straight line.",
    formula=r"d(x, y) = \sqrt{\sum_i (x_i - y_i)^2}",
    definition=euclidean,
    domain=Domain.POINTS,
    degree=lambda params: 2,
    laws=(*laws.NORM, laws.TRIANGLE),
    bound=replace(bounds.SUM, shortcut=lambda params: 2),
    choose_when="The columns share a unit and no direction is special: positions, or features "
    "that have been standardised.",
    example=([1, 2], [4, 6], {}),
)
