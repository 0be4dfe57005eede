"""The Manhattan distance."""

from fractions import Fraction

from pairspec_reference import bounds, laws, spaces
from pairspec_reference.declaration import Metric
from pairspec_reference.exact import Vector, Weights, total
from pairspec_reference.parameters import WEIGHTS


def manhattan(u: Vector, v: Vector, w: Weights) -> Fraction:
    return total(lambda a, b: abs(a - b), u, v, weights=w)


METRIC = Metric(
    name="manhattan",
    aliases=("l1", "cityblock"),
    summary="The summed absolute differences: the length of a walk along the axes.",
    formula=r"d(x, y) = \sum_i w_i \lvert x_i - y_i \rvert",
    definition=manhattan,
    space=spaces.POINTS,
    parameters=(WEIGHTS,),
    laws=(*laws.NORM, laws.TRIANGLE),
    bound=bounds.SUM,
    rounds_last=True,
    choose_when="Differences add up, as counts and costs do, or one wild column should weigh "
    "less than it would when squared.",
    example=([1, 2], [4, 6], {}),
)
