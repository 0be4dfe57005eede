"""The Russell-Rao distance."""

from fractions import Fraction

from pairspec_reference import bounds, laws, spaces
from pairspec_reference.declaration import Metric
from pairspec_reference.exact import Vector, Weights, counts, ratio
from pairspec_reference.parameters import WEIGHTS


def russellrao(u: Vector, v: Vector, w: Weights) -> Fraction:
    both, only_u, only_v, neither = counts(u, v, w)
    return 1 - ratio(both, both + only_u + only_v + neither)


METRIC = Metric(
    name="russellrao",
    spelling="Russell-Rao",
    summary="The share of all columns that are not members of both sets.",
    formula=r"d(A, B) = 1 - \frac{\lvert A \cap B \rvert}{\sum_i w_i}",
    definition=russellrao,
    space=spaces.SETS,
    parameters=(WEIGHTS,),
    laws=(
        laws.SYMMETRY,
        laws.ZERO_DIAGONAL.broken_by([[1, 0]], [[1, 0]]),
        laws.NON_NEGATIVE,
        laws.AT_MOST_ONE,
        laws.TRIANGLE,
        laws.PERMUTATION,
    ),
    bound=bounds.RATIO_OF_COUNTS,
    degenerate="Any non-zero value means member. Only a full set is at 0 from itself, so the "
    "diagonal is not 0, even with y omitted.",
    rounds_last=True,
    choose_when="Only the number of shared members matters, whatever else either set holds.",
    example=([1, 1, 0, 0, 0], [1, 0, 1, 0, 0], {}),
)
