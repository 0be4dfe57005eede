"""The scalar product and the norm, which explain the Euclidean and the cosine distance."""

from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from pairspec_reference.exact import Vector, Weights, rounded, sqrt, total


def dot(u: Vector, v: Vector, w: Weights = None) -> Fraction:
    """⟨u, v⟩ = Σᵢ wᵢ uᵢ vᵢ, exactly."""
    return total(lambda a, b: a * b, u, v, weights=w)


def one_minus_cosine(uv: Fraction, uu: Fraction, vv: Fraction) -> Fraction:
    """From the three scalar products. A zero vector is at 0 from another, and else at 1."""
    if uu == 0 or vv == 0:
        return Fraction(uu != vv)
    return 1 - uv / sqrt(uu * vv)


def covariance(u: Vector, v: Vector) -> Fraction:
    """Of two columns, with n − 1 in the denominator."""
    n = len(u)
    if n < 2:
        raise ValueError("a variance cannot be estimated from fewer than 2 rows")
    return (dot(u, v) - total(lambda a: a, u) * total(lambda b: b, v) / n) / (n - 1)


def scalar_product(u: ArrayLike, v: ArrayLike) -> float:
    """⟨u, v⟩ = Σᵢ uᵢ vᵢ, rounded once to float64."""
    return rounded(dot(np.asarray(u, object).tolist(), np.asarray(v, object).tolist()))


def norm(u: ArrayLike) -> float:
    """‖u‖ = √⟨u, u⟩, rounded once to float64."""
    values = np.asarray(u, object).tolist()
    return rounded(sqrt(dot(values, values)))
