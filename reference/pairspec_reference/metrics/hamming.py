"""The Hamming distance."""

from fractions import Fraction

from pairspec_reference import bounds, laws, spaces
from pairspec_reference.declaration import Metric
from pairspec_reference.exact import Vector, Weights, total
from pairspec_reference.parameters import WEIGHTS


def hamming(u: Vector, v: Vector, w: Weights) -> Fraction:
    differs = [a != b for a, b in zip(u, v, strict=True)]
    return total(lambda d: d, differs, weights=w) / total(lambda d: 1, differs, weights=w)


METRIC = Metric(
    name="hamming",
    summary="The fraction of coordinates that differ.",
    formula=r"d(x, y) = \frac{\sum_{i \,:\, x_i \ne y_i} w_i}{\sum_i w_i}",
    definition=hamming,
    space=spaces.LABELS,
    parameters=(WEIGHTS,),
    laws=(*laws.DISSIMILARITY, laws.IDENTITY, laws.AT_MOST_ONE, laws.TRIANGLE, laws.PERMUTATION),
    bound=bounds.RATIO_OF_COUNTS,
    degenerate="Values are compared exactly, be they big integers, strings or categories. "
    "−0.0 equals 0.0, and 1 equals 1.0 but not the string '1'.",
    rounds_last=True,
    choose_when="The columns are categories, symbols or identifiers, which are equal or not but "
    "never near.",
    example=("karolin", "kathrin", {}),
)
