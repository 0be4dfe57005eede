"""The standardised Euclidean and the Mahalanobis distance."""

import numpy as np

from zoo.animals import faulty, honest
from zoo.formulas import differences, floats, right


@honest("seuclidean", "accurate")
def squares_over_variances(x, y, V):
    return np.sqrt((differences(x, y) ** 2 / V.astype(floats(x).dtype)).sum(-1))


@faulty("seuclidean", "basic")
def standardised_before_subtracting(x, y, V):
    return np.sqrt((differences(x / np.sqrt(V), y / np.sqrt(V)) ** 2).sum(-1))


@faulty("seuclidean", "basic")
def variances_kept_from_zero(x, y, V):
    return right(x, y, "seuclidean", V=np.maximum(V, 1e-12))


@honest("mahalanobis", "accurate")
def form_of_the_difference(x, y, VI):
    z = differences(x, y)
    return np.sqrt(np.maximum(((z @ VI.astype(z.dtype)) * z).sum(-1), 0))


@faulty("mahalanobis", "none")
def only_the_lower_triangle(x, y, VI):
    return right(x, y, "mahalanobis", VI=np.tril(VI) + np.tril(VI, -1).T)


@faulty("mahalanobis", "basic")
def form_by_products(x, y, VI):
    x, y, matrix = x.astype(float), y.astype(float), (VI + VI.T) / 2
    of_x, of_y = (((rows @ matrix) * rows).sum(1) for rows in (x, y))
    return np.sqrt(np.maximum(of_x[:, None] + of_y - 2 * x @ matrix @ y.T, 0))
