"""The Rogers-Tanimoto distance."""

from fractions import Fraction

from pairspec_reference import bounds, laws, spaces
from pairspec_reference.declaration import Metric
from pairspec_reference.exact import Vector, Weights, counts, ratio
from pairspec_reference.parameters import WEIGHTS


def rogerstanimoto(u: Vector, v: Vector, w: Weights) -> Fraction:
    both, only_u, only_v, neither = counts(u, v, w)
    return ratio(2 * (only_u + only_v), both + neither + 2 * (only_u + only_v))


METRIC = Metric(
    name="rogerstanimoto",
    spelling="Rogers-Tanimoto",
    summary="The share of columns in which two sets disagree, with those counted twice.",
    formula=r"d(A, B) = \frac{2\,\lvert A \triangle B \rvert}"
    r"{\sum_i w_i + \lvert A \triangle B \rvert}",
    definition=rogerstanimoto,
    space=spaces.SETS,
    parameters=(WEIGHTS,),
    laws=(*laws.OF_SETS, laws.TRIANGLE),
    bound=bounds.RATIO_OF_COUNTS,
    degenerate="Any non-zero value means member.",
    rounds_last=True,
    choose_when="A shared absence says as much as a shared presence, as with the traits of "
    "organisms. It ranks neighbours as Hamming does on booleans.",
    example=([1, 1, 0, 0, 0], [1, 0, 1, 0, 0], {}),
)
