"""The cosine distance."""

from fractions import Fraction
from typing import Any

import numpy as np

from pairspec_reference import bounds, laws, spaces
from pairspec_reference.claims import Claim, Distance
from pairspec_reference.declaration import Metric
from pairspec_reference.exact import Vector, Weights
from pairspec_reference.parameters import WEIGHTS
from pairspec_reference.products import dot, one_minus_cosine


def cosine(u: Vector, v: Vector, w: Weights) -> Fraction:
    return one_minus_cosine(dot(u, v, w), dot(u, u, w), dot(v, v, w))


def _range_on_non_negative(d: Distance, x: Any, y: Any) -> Claim:
    x, y = (np.where(rows < 0, np.zeros_like(rows), rows) for rows in (x, y))
    return laws.AT_MOST_ONE.claim(d, x, y)


METRIC = Metric(
    name="cosine",
    summary="One minus the cosine of the angle between two vectors.",
    formula=r"d(x, y) = 1 - \frac{\sum_i w_i x_i y_i}"
    r"{\sqrt{\sum_i w_i x_i^2} \, \sqrt{\sum_i w_i y_i^2}}",
    definition=cosine,
    space=spaces.DIRECTIONS,
    parameters=(WEIGHTS,),
    degree=lambda params: 4,
    laws=(
        *laws.DISSIMILARITY,
        laws.AT_MOST_TWO,
        laws.Law(
            "range_non_negative",
            "On non-negative data no distance exceeds 1.",
            r"x, y \ge 0 \implies d(x, y) \le 1",
            _range_on_non_negative,
        ),
        laws.IDENTITY.broken_by([[1, 2]], [[2, 4]]),
        laws.TRIANGLE.broken_by([[1, 0], [1, 1]], [[0, 1]]),
        laws.TRANSLATION.broken_by([[1, 0]], [[0, 1]]),
        laws.scale(0),
        laws.PERMUTATION,
    ),
    bound=bounds.ANGLE,
    degenerate="A zero vector is at 1 from any other vector, and at 0 from a zero vector.",
    choose_when="Direction matters and length does not, as with embeddings and word counts.",
    example=([3, 4], [4, 3], {}),
)
