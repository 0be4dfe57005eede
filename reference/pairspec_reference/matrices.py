"""A matrix over the columns: which ones are valid, how one is estimated, and some to try."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from pairspec_reference.exact import Vector
from pairspec_reference.formats import Array, Floats
from pairspec_reference.parameters import Sample, log_uniform
from pairspec_reference.products import covariance


def is_semidefinite(matrix: Floats) -> bool:
    """Whether its symmetric part is, up to what rounding does to one that is.

    That is a few roundings of each entry to float32, and float64's noise beside the largest.
    """
    k, largest = len(matrix), max(matrix.max(initial=0), -matrix.min(initial=0))
    if largest == 0:
        return k > 0
    with np.errstate(under="ignore"):
        scaled = matrix / largest
        doubled = scaled + scaled.T
        doubled.flat[:: k + 1] += k * (2.0**-22 * np.abs(doubled.diagonal()) + 2.0**-47)
        try:
            np.linalg.cholesky(doubled)
        except np.linalg.LinAlgError:
            return False
    return True


def inverse_covariance(columns: Sequence[Vector]) -> list[list[Fraction]]:
    """By Gauss-Jordan elimination, which needs no pivoting on a covariance."""
    k = len(columns)
    lines = [
        [*(covariance(u, v) for v in columns), *(Fraction(i == j) for j in range(k))]
        for i, u in enumerate(columns)
    ]
    for i in range(k):
        if lines[i][i] == 0:
            raise ValueError(f"the covariance is singular: column {i} follows from the others")
        pivot = [value / lines[i][i] for value in lines[i]]
        lines = [[a - line[i] * b for a, b in zip(line, pivot, strict=True)] for line in lines]
        lines[i] = pivot
    return [line[k:] for line in lines]


# Products of integers are exact, so these are the same with any BLAS.


def _gram(rng: np.random.RandomState, width: int, rank: int) -> Array:
    factor = rng.randint(-3, 4, (width, rank))
    factor[:, 0] = rng.choice([-2, -1, 1, 2], width)
    return factor @ factor.T


def _definite(rng: np.random.RandomState, width: int) -> Array:
    return (_gram(rng, width, 2 * width) + np.eye(width)) / (7.3 * width)


def _nearly_singular(rng: np.random.RandomState, width: int) -> Array:
    return _gram(rng, width, max(1, width // 2)) + 1e-5 * np.eye(width)


def _asymmetric(rng: np.random.RandomState, width: int) -> Array:
    skew = rng.uniform(-1, 1, (width, width))
    return _definite(rng, width) + (skew - skew.T)


def _scaled(low: float, high: float) -> Sample:
    """With each column in a unit of its own, between these powers of ten."""

    def sample(rng: np.random.RandomState, width: int) -> Array:
        units = log_uniform(rng, low, high, width)
        return np.asarray(_definite(rng, width) * np.outer(units, units))

    return sample


SAMPLES: dict[str, Sample] = {
    "a full matrix": _definite,
    "a diagonal matrix": lambda rng, width: np.diag(rng.uniform(0.05, 9, width)),
    "a singular matrix": lambda rng, width: _gram(rng, width, max(1, width // 2)),
    "uneven units": _scaled(-2, 2),
    "a nearly singular matrix": _nearly_singular,
    "an asymmetric matrix": _asymmetric,
}
EXTREMES: dict[str, Sample] = {
    "a small matrix": _scaled(-3.4, -3),
    "a large matrix": _scaled(4, 4.4),
    "a very small matrix": _scaled(-13, -10),
    "a very large matrix": _scaled(10, 14),
    "a tiny matrix": _scaled(-157, -150),
    "a huge matrix": _scaled(150, 153),
    "units beyond float32": _scaled(-30, 30),
    "units of any size": _scaled(-157, 153),
}
