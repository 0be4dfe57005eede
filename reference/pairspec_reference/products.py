"""The scalar product and the norm, which explain the Euclidean and the cosine distance."""

from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from pairspec_reference.exact import Vector, rounded, sqrt, total


def dot(u: Vector, v: Vector) -> Fraction:
    """⟨u, v⟩ = Σᵢ uᵢ vᵢ, exactly."""
    return Fraction(total(lambda a, b: a * b, u, v))


def scalar_product(u: ArrayLike, v: ArrayLike) -> float:
    """⟨u, v⟩ = Σᵢ uᵢ vᵢ, rounded once to float64."""
    return rounded(dot(np.asarray(u, object).tolist(), np.asarray(v, object).tolist()))


def norm(u: ArrayLike) -> float:
    """‖u‖ = √⟨u, u⟩, rounded once to float64."""
    values = np.asarray(u, object).tolist()
    return rounded(sqrt(dot(values, values)))
