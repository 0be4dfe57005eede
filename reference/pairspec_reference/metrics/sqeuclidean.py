"""The squared Euclidean distance."""

from dataclasses import replace
from fractions import Fraction

from pairspec_reference import bounds, laws
from pairspec_reference.claims import equal
from pairspec_reference.exact import Vector, total
from pairspec_reference.model import Domain, Metric


def sqeuclidean(u: Vector, v: Vector) -> Fraction:
    return Fraction(total(lambda a, b: (a - b) ** 2, u, v))


METRIC = Metric(
    name="sqeuclidean",
    spelling="SqEuclidean",
    summary="The summed squared differences: the Euclidean distance without its root.",
    formula=r"d(x, y) = \sum_i (x_i - y_i)^2",
    definition=sqeuclidean,
    domain=Domain.POINTS,
    degree=lambda params: 2,
    laws=(
        *laws.DISSIMILARITY,
        laws.TRIANGLE.broken_by([[0], [1]], [[2]]),
        laws.TRANSLATION,
        laws.scale(2),
        laws.PERMUTATION,
        laws.Law(
            "is_euclidean_squared",
            "It is the square of the Euclidean distance.",
            r"d(x, y) = d_\text{euclidean}(x, y)^2",
            lambda d, x, y: equal(d(x, y), d.exact("euclidean", x, y).map(lambda m: m * abs(m))),
        ),
    ),
    bound=replace(bounds.SUM, shortcut=lambda params: 1),
    degenerate="Rows that differ by less than the root of the smallest float are at 0, because "
    "the exact value rounds to it.",
    choose_when="The square is what you need, as in k-means or a Gaussian kernel. It ranks "
    "neighbours as the Euclidean distance does, but trees and indexes that prune by the triangle "
    "inequality go wrong on it.",
    example=([1, 2], [4, 6], {}),
)
