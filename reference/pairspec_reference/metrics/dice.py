"""The Dice distance."""

from fractions import Fraction

from pairspec_reference import bounds, laws, spaces
from pairspec_reference.claims import equal
from pairspec_reference.declaration import Metric
from pairspec_reference.exact import Vector, Weights, counts, ratio
from pairspec_reference.parameters import WEIGHTS


def dice(u: Vector, v: Vector, w: Weights) -> Fraction:
    both, only_u, only_v, _ = counts(u, v, w)
    return ratio(only_u + only_v, 2 * both + only_u + only_v)


METRIC = Metric(
    name="dice",
    summary="One minus the overlap of two sets over their mean size.",
    formula=r"d(A, B) = 1 - \frac{2\,\lvert A \cap B \rvert}{\lvert A \rvert + \lvert B \rvert}",
    definition=dice,
    space=spaces.SETS,
    parameters=(WEIGHTS,),
    laws=(
        *laws.OF_SETS,
        laws.TRIANGLE.broken_by([[1, 0], [1, 1]], [[0, 1]]),
        laws.Law(
            "from_jaccard",
            "It is an increasing function of the Jaccard distance J, so both rank alike.",
            r"d(A, B) = \frac{J}{2 - J}",
            lambda d, x, y: equal(
                d(x, y), d.exact("jaccard", x, y, **d.params).map(lambda j: j / (2 - j))
            ),
        ),
    ),
    bound=bounds.RATIO_OF_COUNTS,
    degenerate="Any non-zero value means member. Two empty sets are at 0.",
    rounds_last=True,
    choose_when="Your field reports it, as segmentation does: it is one minus the F1 score. "
    "Otherwise take Jaccard, which obeys the triangle inequality.",
    example=([1, 1, 0, 0], [1, 0, 1, 0], {}),
)
