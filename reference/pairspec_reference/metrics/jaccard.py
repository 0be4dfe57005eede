"""The Jaccard distance."""

from fractions import Fraction

from pairspec_reference import bounds, laws, spaces
from pairspec_reference.declaration import Metric
from pairspec_reference.exact import Vector, Weights, counts, ratio
from pairspec_reference.parameters import WEIGHTS


def jaccard(u: Vector, v: Vector, w: Weights) -> Fraction:
    both, only_u, only_v, _ = counts(u, v, w)
    return ratio(only_u + only_v, both + only_u + only_v)


METRIC = Metric(
    name="jaccard",
    summary="The share of the union of two sets that is not in both.",
    formula=r"d(A, B) = 1 - \frac{\lvert A \cap B \rvert}{\lvert A \cup B \rvert}",
    definition=jaccard,
    space=spaces.SETS,
    parameters=(WEIGHTS,),
    laws=(*laws.OF_SETS, laws.TRIANGLE),
    bound=bounds.RATIO_OF_COUNTS,
    degenerate="Any non-zero value means member. Two empty sets are at 0.",
    rounds_last=True,
    choose_when="Rows mark what is present, and a shared absence means nothing: baskets, tags, "
    "molecular fingerprints.",
    example=([1, 1, 0, 0], [1, 0, 1, 0], {}),
)
