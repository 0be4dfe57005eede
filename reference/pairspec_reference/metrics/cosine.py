"""The cosine distance."""

from fractions import Fraction
from typing import Any

import numpy as np

from pairspec_reference import bounds, laws
from pairspec_reference.claims import Claim, Distance
from pairspec_reference.exact import Vector, sqrt
from pairspec_reference.model import Domain, Metric
from pairspec_reference.products import dot


def cosine(u: Vector, v: Vector) -> Fraction:
    if not any(u) or not any(v):
        return Fraction(any(u) or any(v))
    return 1 - dot(u, v) / sqrt(dot(u, u) * dot(v, v))


def _range_on_non_negative(d: Distance, x: Any, y: Any) -> Claim:
    x, y = (np.where(rows < 0, np.zeros_like(rows), rows) for rows in (x, y))
    return laws.AT_MOST_ONE.claim(d, x, y)


METRIC = Metric(
    name="cosine",
    summary="One minus the cosine of the angle between two vectors.",
    formula=r"d(x, y) = 1 - \frac{\langle x, y \rangle}{\lVert x \rVert \, \lVert y \rVert}",
    definition=cosine,
    domain=Domain.DIRECTIONS,
    degree=lambda params: 4,
    laws=(
        *laws.DISSIMILARITY,
        laws.upper_limit("2", "2", lambda params: [2]),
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
    bound=bounds.Bound(
        relative=False,
        formula=r"4\,(k + 4)\,u",
        roundoffs=lambda k, params: 4 * (k + 4),
        reason="The scalar product errs by at most k u ‖x‖ ‖y‖ and the two norms together by as "
        "much again, so the cosine is within 2 (k + 4) u. Subtracting it from 1 cancels, hence an "
        "absolute bound. The other factor 2 admits half the squared distance of the unit vectors, "
        "a value of up to 2.",
    ),
    degenerate="A zero vector is at 1 from any other vector, and at 0 from a zero vector.",
    choose_when="Direction matters and length does not, as with embeddings and word counts.",
    example=([3, 4], [4, 3], {}),
)
