"""The Tanimoto distance of abundances."""

from fractions import Fraction

from pairspec_reference import bounds, laws, spaces
from pairspec_reference.claims import equal
from pairspec_reference.declaration import Metric
from pairspec_reference.exact import Vector, total


def tanimoto(u: Vector, v: Vector) -> Fraction:
    union = total(max, u, v)
    return 1 - total(min, u, v) / union if union else Fraction(0)


METRIC = Metric(
    name="tanimoto",
    aliases=("ruzicka",),
    summary="One minus the summed minima over the summed maxima: Jaccard for counts.",
    formula=r"d(x, y) = 1 - \frac{\sum_i \min(x_i, y_i)}{\sum_i \max(x_i, y_i)}",
    definition=tanimoto,
    space=spaces.ABUNDANCES,
    laws=(
        *laws.DISSIMILARITY,
        laws.AT_MOST_ONE,
        laws.TRIANGLE,
        laws.scale(0),
        laws.PERMUTATION,
        laws.Law(
            "from_braycurtis",
            "It is an increasing function of the Bray-Curtis distance B, so both rank alike.",
            r"d(x, y) = \frac{2B}{1 + B}",
            lambda d, x, y: equal(
                d(x, y), d.exact("braycurtis", x, y).map(lambda b: 2 * b / (1 + b))
            ),
        ),
    ),
    bound=bounds.Bound(
        relative=False,
        formula=r"4\,(k + 4)\,u",
        roundoffs=lambda k, params: 4 * (k + 4),
        reason="Each sum is within k u, so their quotient, which is at most 1, is within 2k u. "
        "Subtracting it from 1 cancels, hence an absolute bound. The other factor 2 admits "
        "Σ max = Σ x + Σ y − Σ min.",
    ),
    degenerate="On rows of 0 and 1 it is the Jaccard distance. Two empty rows are at 0. A "
    "negative value is an error.",
    rounds_last=True,
    choose_when="Rows are count fingerprints of molecules, or any abundances for which you need "
    "the triangle inequality.",
    example=([4, 0, 1], [2, 1, 1], {}),
)
