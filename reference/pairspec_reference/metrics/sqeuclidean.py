"""The squared Euclidean distance."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

from pairspec_reference import bounds, laws, spaces
from pairspec_reference.claims import Claim, Distance, equal
from pairspec_reference.declaration import Metric
from pairspec_reference.exact import Vector, Weights, total
from pairspec_reference.parameters import WEIGHTS


def sqeuclidean(u: Vector, v: Vector, w: Weights) -> Fraction:
    return total(lambda a, b: (a - b) ** 2, u, v, weights=w)


def _is_euclidean_squared(d: Distance, x: Any, y: Any) -> Claim:
    return equal(d(x, y), d.exact("euclidean", x, y, **d.params).map(lambda m: m * abs(m)))


METRIC = Metric(
    name="sqeuclidean",
    spelling="SqEuclidean",
    summary="The summed squared differences: the Euclidean distance without its root.",
    formula=r"d(x, y) = \sum_i w_i (x_i - y_i)^2",
    definition=sqeuclidean,
    space=spaces.POINTS,
    parameters=(WEIGHTS,),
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
            _is_euclidean_squared,
        ),
    ),
    bound=replace(
        bounds.SUM, shortcut=lambda x, y, params: bounds.by_product(x, y, params["w"], 1)
    ),
    degenerate="Rows that differ by less than the root of the smallest float are at 0, because "
    "the exact value rounds to it.",
    rounds_last=True,
    choose_when="The square is what you need, as in k-means or a Gaussian kernel. It ranks "
    "neighbours as the Euclidean distance does, but trees and indexes that prune by the triangle "
    "inequality go wrong on it.",
    example=([1, 2], [4, 6], {}),
)
