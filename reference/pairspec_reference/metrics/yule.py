"""Yule's distance."""

from fractions import Fraction

from pairspec_reference import bounds, laws, spaces
from pairspec_reference.declaration import Metric
from pairspec_reference.exact import Vector, Weights, counts, ratio
from pairspec_reference.parameters import WEIGHTS


def yule(u: Vector, v: Vector, w: Weights) -> Fraction:
    both, only_u, only_v, neither = counts(u, v, w)
    return ratio(2 * only_u * only_v, both * neither + only_u * only_v)


METRIC = Metric(
    name="yule",
    summary="One minus Yule's Q, the association of two sets in their two-by-two table.",
    formula=r"d(A, B) = \frac{2\,\lvert A \setminus B \rvert\,\lvert B \setminus A \rvert}"
    r"{\lvert A \cap B \rvert\,\lvert \overline{A \cup B} \rvert"
    r" + \lvert A \setminus B \rvert\,\lvert B \setminus A \rvert}",
    definition=yule,
    space=spaces.SPLITS,
    parameters=(WEIGHTS,),
    laws=(
        *laws.DISSIMILARITY,
        laws.AT_MOST_TWO,
        laws.IDENTITY.broken_by([[1, 0, 0]], [[1, 1, 0]]),
        laws.TRIANGLE.broken_by([[1, 0, 0], [1, 1, 0]], [[0, 1, 0]]),
        laws.PERMUTATION,
    ),
    bound=bounds.Bound(
        relative=False,
        formula=r"8\,u \text{, or with weights } (2k + 8)\,u",
        roundoffs=lambda k, params: 8 if params["w"] is None else 2 * k + 8,
        reason="The counts are exact. The sum and the division, or a reciprocal and a product, "
        "round a value of up to 2. An error of ε in each of the two products moves the result by "
        "at most ε, which is u, or with weights (2k + 1) u.",
    ),
    degenerate="Any non-zero value means member. A set is at 0 from any of its subsets. That "
    "includes the empty and the full set, where the formula gives 0/0.",
    rounds_last=True,
    choose_when="Rows are yes-or-no variables, and you want their odds ratio on a bounded "
    "scale: 1 means independent.",
    example=([1, 1, 0, 0, 0], [1, 0, 1, 0, 0], {}),
)
