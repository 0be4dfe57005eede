"""The Sokal-Sneath distance."""

from fractions import Fraction

from pairspec_reference import bounds, laws, spaces
from pairspec_reference.declaration import Metric
from pairspec_reference.exact import Vector, Weights, counts, ratio
from pairspec_reference.parameters import WEIGHTS


def sokalsneath(u: Vector, v: Vector, w: Weights) -> Fraction:
    both, only_u, only_v, _ = counts(u, v, w)
    return ratio(2 * (only_u + only_v), both + 2 * (only_u + only_v))


METRIC = Metric(
    name="sokalsneath",
    spelling="Sokal-Sneath",
    summary="The Jaccard distance, with the members of just one set counted twice.",
    formula=r"d(A, B) = \frac{2\,\lvert A \triangle B \rvert}"
    r"{\lvert A \cap B \rvert + 2\,\lvert A \triangle B \rvert}",
    definition=sokalsneath,
    space=spaces.SETS,
    parameters=(WEIGHTS,),
    laws=(*laws.OF_SETS, laws.TRIANGLE),
    bound=bounds.RATIO_OF_COUNTS,
    degenerate="Any non-zero value means member. Two empty sets are at 0.",
    rounds_last=True,
    choose_when="A mismatch should weigh more than a match, and a shared absence nothing. It "
    "ranks neighbours as Jaccard does.",
    example=([1, 1, 0, 0, 0], [1, 0, 1, 0, 0], {}),
)
