"""The Chebyshev distance."""

from fractions import Fraction

from pairspec_reference import bounds, laws
from pairspec_reference.exact import Vector, largest
from pairspec_reference.model import Domain, Metric


def chebyshev(u: Vector, v: Vector) -> Fraction:
    return largest(lambda a, b: abs(a - b), u, v)


METRIC = Metric(
    name="chebyshev",
    aliases=("linf",),
    summary="The largest absolute difference in any one coordinate.",
    formula=r"d(x, y) = \max_i \lvert x_i - y_i \rvert",
    definition=chebyshev,
    domain=Domain.POINTS,
    laws=(*laws.NORM, laws.TRIANGLE),
    bound=bounds.Bound(
        relative=True,
        formula=r"2\,u",
        roundoffs=lambda k, params: 2,
        reason="A difference is rounded once, and taking the largest is exact. The second u "
        "admits computing in a wider format and rounding again.",
    ),
    choose_when="The worst coordinate decides, as with tolerances, or with axes that move at "
    "the same time.",
    example=([1, 2], [4, 6], {}),
)
