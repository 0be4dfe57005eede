"""The Jaccard distance."""

from fractions import Fraction

from pairspec_reference import bounds, laws, spaces
from pairspec_reference.declaration import Metric
from pairspec_reference.exact import Vector, members


def jaccard(u: Vector, v: Vector) -> Fraction:
    a, b = members(u), members(v)
    return 1 - Fraction(len(a & b), len(a | b)) if a or b else Fraction(0)


METRIC = Metric(
    name="jaccard",
    summary="The share of the union of two sets that is not in both.",
    formula=r"d(A, B) = 1 - \frac{\lvert A \cap B \rvert}{\lvert A \cup B \rvert}",
    definition=jaccard,
    space=spaces.SETS,
    laws=(*laws.OF_SETS, laws.TRIANGLE),
    bound=bounds.RATIO_OF_COUNTS,
    degenerate="Any non-zero value means member. Two empty sets are at 0.",
    rounds_last=True,
    choose_when="Rows mark what is present, and a shared absence means nothing: baskets, tags, "
    "molecular fingerprints.",
    example=([1, 1, 0, 0], [1, 0, 1, 0], {}),
)
