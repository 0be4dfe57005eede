"""The Mahalanobis distance."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from pairspec_reference import bounds, laws, matrices, spaces
from pairspec_reference.declaration import Metric
from pairspec_reference.exact import Vector, differences, quadratic_form, sqrt
from pairspec_reference.formats import Batch
from pairspec_reference.parameters import ColumnParameter, Estimate, Params


def mahalanobis(u: Vector, v: Vector, VI: Sequence[Vector]) -> Fraction:
    return sqrt(max(Fraction(0), quadratic_form(VI, differences(u, v))))


def _size(u: Vector, v: Vector, VI: Sequence[Vector]) -> Fraction:
    sizes = [list(map(abs, line)) for line in VI]
    return sqrt(quadratic_form(sizes, list(map(abs, differences(u, v)))))


def _by_product(x: Batch, y: Batch, params: Params) -> bounds.Shortcut:
    """As for the Euclidean distance, on rows that were multiplied by a root of the matrix."""
    sizes = (np.abs(np.asarray(rows, float)) for rows in (x, y))
    squares = (((rows @ np.abs(params["VI"])) * rows).sum(1) for rows in sizes)
    return bounds.Shortcut(2, 2 * np.add.outer(*squares))


METRIC = Metric(
    name="mahalanobis",
    summary="The Euclidean distance, once the columns are decorrelated and standardised.",
    formula=r"d(x, y) = \sqrt{\max\left(0, \delta^\top M \delta\right)}, \quad \delta = x - y",
    definition=mahalanobis,
    space=spaces.POINTS,
    parameters=(
        ColumnParameter(
            "VI",
            "the matrix M, which is the inverse of the covariance of the columns",
            rule="a finite square matrix whose symmetric part is positive semidefinite, up to "
            "rounding",
            allows=matrices.is_semidefinite,
            samples=matrices.SAMPLES,
            extremes=matrices.EXTREMES,
            title="matrices",
            required=True,
            axes=2,
            estimate=Estimate(
                "the inverse of the covariance of x, with n − 1 in the denominator",
                matrices.inverse_covariance,
            ),
        ),
    ),
    degree=lambda params: 2,
    laws=(
        *laws.DISSIMILARITY,
        laws.IDENTITY.broken_by([[0, 0]], [[1, 1]], VI=[[1, -1], [-1, 1]]),
        laws.TRIANGLE,
        laws.TRANSLATION,
        laws.scale(1),
        laws.PERMUTATION,
    ),
    bound=bounds.Bound(
        relative=False,
        on_the_square=True,
        formula=r"32\,(k + 4)\,u \sum_{i, j} \lvert \delta_i M_{ij} \delta_j \rvert",
        roundoffs=lambda k, params: 32 * (k + 4),
        size=_size,
        reason="Terms of both signs cancel, so the error is measured against the sum of their "
        "sizes, before the root. Two nested sums of k terms stay within 2 (k + 4) u of that. The "
        "factor 32 admits a guarded matrix product, as it does for the Euclidean distance.",
        shortcut=_by_product,
    ),
    degenerate="Only the symmetric part of the matrix counts. It may be singular, and rows that "
    "differ are then at 0 along its null space. A singular covariance has no inverse, and is an "
    "error.",
    choose_when="The columns are correlated, and a step against the grain of the data should "
    "count for more than one along it, as in finding outliers.",
    example=([0, 0], [1, 2], {"VI": [[5, -1], [-1, 2]]}),
)
