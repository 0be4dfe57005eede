"""The Euclidean distance."""

from dataclasses import replace
from fractions import Fraction

from pairspec_reference import bounds, laws, spaces
from pairspec_reference.declaration import Metric
from pairspec_reference.exact import Vector, Weights, sqrt, total
from pairspec_reference.parameters import WEIGHTS


def euclidean(u: Vector, v: Vector, w: Weights) -> Fraction:
    return sqrt(total(lambda a, b: (a - b) ** 2, u, v, weights=w))


METRIC = Metric(
    name="euclidean",
    aliases=("l2",),
    summary="The root of the summed squared differences: the length of the straight line.",
    formula=r"d(x, y) = \sqrt{\sum_i w_i (x_i - y_i)^2}",
    definition=euclidean,
    space=spaces.POINTS,
    parameters=(WEIGHTS,),
    degree=lambda params: 2,
    laws=(*laws.NORM, laws.TRIANGLE),
    bound=replace(
        bounds.SUM, shortcut=lambda x, y, params: bounds.by_product(x, y, params["w"], 2)
    ),
    rounds_last=True,
    choose_when="The columns share a unit and no direction is special: positions, or features "
    "that have been standardised.",
    example=([1, 2], [4, 6], {}),
)
