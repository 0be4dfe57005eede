"""The Chebyshev distance."""

from fractions import Fraction

from pairspec_reference import bounds, laws, spaces
from pairspec_reference.declaration import Metric
from pairspec_reference.exact import Vector, Weights, largest
from pairspec_reference.parameters import WEIGHTS


def chebyshev(u: Vector, v: Vector, w: Weights) -> Fraction:
    return largest(lambda a, b: abs(a - b), u, v, weights=w)


METRIC = Metric(
    name="chebyshev",
    aliases=("linf",),
    summary="The largest absolute difference in any one coordinate.",
    formula=r"d(x, y) = \max_{i \,:\, w_i > 0} \lvert x_i - y_i \rvert",
    definition=chebyshev,
    space=spaces.POINTS,
    parameters=(WEIGHTS,),
    laws=(*laws.NORM, laws.TRIANGLE),
    bound=bounds.Bound(
        relative=True,
        formula=r"2\,u",
        roundoffs=lambda k, params: 2,
        reason="A difference is rounded once, and taking the largest is exact. The second u "
        "admits computing in a wider format and rounding again.",
    ),
    degenerate="Weights only select columns, as in the limit of the weighted Minkowski distance.",
    rounds_last=True,
    choose_when="The worst coordinate decides, as with tolerances, or with axes that move at "
    "the same time.",
    example=([1, 2], [4, 6], {}),
)
