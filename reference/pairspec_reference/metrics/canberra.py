"""The Canberra distance."""

from fractions import Fraction

from pairspec_reference import bounds, laws, spaces
from pairspec_reference.declaration import Metric
from pairspec_reference.exact import Vector, Weights, ratio, total
from pairspec_reference.parameters import WEIGHTS


def canberra(u: Vector, v: Vector, w: Weights) -> Fraction:
    return total(lambda a, b: ratio(abs(a - b), abs(a) + abs(b)), u, v, weights=w)


METRIC = Metric(
    name="canberra",
    summary="The summed differences, each relative to the size of its two values.",
    formula=r"d(x, y) = \sum_i w_i \frac{\lvert x_i - y_i \rvert}"
    r"{\lvert x_i \rvert + \lvert y_i \rvert}",
    definition=canberra,
    space=spaces.POINTS,
    parameters=(WEIGHTS,),
    laws=(
        *laws.DISSIMILARITY,
        laws.IDENTITY,
        laws.TRIANGLE,
        laws.TRANSLATION.broken_by([[1]], [[2]]),
        laws.scale(0),
        laws.PERMUTATION,
    ),
    bound=bounds.Bound(
        relative=True,
        formula=r"2\,(k + 4)\,u",
        roundoffs=lambda k, params: 2 * (k + 4),
        reason="A term takes a difference, a sum, a division and a weight, and adding k terms that "
        "are not negative costs (k − 1) u more. The factor 2 covers integers that are converted "
        "first, and errors of errors on long rows.",
    ),
    degenerate="A column in which both values are 0 adds 0. One in which they differ in sign, or "
    "just one is 0, adds its whole weight.",
    choose_when="Relative change matters, so that 1 against 2 is as far as 100 against 200.",
    example=([1, 0, -2], [3, 0, 2], {}),
)
