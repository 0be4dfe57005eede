"""Right implementations that differ in rounding and method."""

import itertools
import math

import numpy as np
from scipy.spatial.distance import cdist

from zoo.animals import honest
from zoo.formulas import (
    differences,
    each_pair,
    floats,
    guarded,
    right,
    warp,
)
from zoo.values import cosine_unclamped


@honest("euclidean", "accurate")
def broadcast(x, y):
    return np.sqrt((differences(x, y) ** 2).sum(-1))


@honest("euclidean", "accurate")
def sequential_sum_backwards(x, y):
    return np.sqrt(np.cumsum(differences(x, y)[..., ::-1] ** 2, axis=-1)[..., -1])


@honest("euclidean", "accurate")
def guarded_product(x, y):
    return guarded(x, y, 1 / 16)


@honest("euclidean", "accurate")
def by_hypot(x, y):
    return np.hypot.reduce(np.abs(differences(x, y)), axis=-1)


@honest("euclidean", "accurate", pairwise=True)
def exact_sum_of_one_pair(u, v):
    return math.sqrt(math.fsum((a - b) ** 2 for a, b in zip(u.tolist(), v.tolist(), strict=True)))


@honest("euclidean", "accurate")
def loop_over_pairs(x, y):
    return np.array([[np.linalg.norm(u - v) for v in floats(y)] for u in floats(x)])


@honest("manhattan", "accurate")
def loop_over_terms(x, y):
    out = np.zeros((len(x), len(y)))
    for i, j, k in itertools.product(range(len(x)), range(len(y)), range(x.shape[1])):
        out[i, j] += abs(float(x[i, k]) - float(y[j, k]))
    return out


@honest("sqeuclidean", "accurate")
def square_of_the_root(x, y):
    return broadcast(x, y) ** 2


@honest("manhattan", "accurate")
def in_long_double(x, y):
    return np.abs(x.astype(np.longdouble)[:, None] - y[None]).sum(-1).astype(float)


@honest("chebyshev", "accurate")
def in_float64_rounded_again(x, y):
    return cdist(x, y, "chebyshev").astype(np.result_type(floats(x), floats(y)))


@honest("minkowski", "accurate")
def textbook_powers(x, y, p):
    gaps = np.abs(differences(x, y))
    return gaps.max(-1) if p == math.inf else (gaps**p).sum(-1) ** (1 / p)


@honest("cosine", "accurate")
def clipped_product_of_unit_rows(x, y):
    return np.clip(cosine_unclamped(x, y), 0, 2)


@honest("cosine", "accurate")
def one_root_of_both_norms(x, y):
    x, y = floats(x), floats(y)
    return np.clip(1 - x @ y.T / np.sqrt(np.outer((x * x).sum(1), (y * y).sum(1))), 0, 2)


@honest("negative_inner_product", "accurate")
def matrix_product(x, y):
    return -floats(x) @ floats(y).T


@honest("correlation", "accurate")
def mean_first_then_cosine(x, y, w=None):
    x, y = (floats(a) - np.average(floats(a), 1, w, keepdims=True) for a in (x, y))
    roots = 1 if w is None else np.sqrt(w)
    return clipped_product_of_unit_rows(x * roots, y * roots)


@honest("minkowski", "accurate")
def textbook_weighted_powers(x, y, p, w=None):
    gaps, w = np.abs(differences(x, y)), 1 if w is None else w.astype(floats(x).dtype)
    return (gaps * (w > 0)).max(-1) if p == math.inf else (w * gaps**p).sum(-1) ** (1 / p)


@honest("manhattan", "accurate")
def any_keyword_but_no_weights(x, y, **params):
    return np.abs(differences(x, y)).sum(-1)


@honest("hamming", "accurate")
def one_minus_agreement(x, y):
    return 1 - (x[:, None] == y[None]).sum(-1) / x.shape[1]


@honest("jaccard", "accurate")
def sets_by_matrix_product(x, y):
    a, b = (x != 0).astype(float), (y != 0).astype(float)
    return 1 - a @ b.T / (a.sum(1)[:, None] + b.sum(1) - a @ b.T)


@honest("haversine", "accurate")
def vincenty_on_a_sphere(x, y, degrees, radius):
    x, y = (np.radians(floats(a)) if degrees else floats(a) for a in (x, y))
    (lat1, lon1), (lat2, lon2) = x.T[:, :, None], y.T[:, None, :]
    east = np.cos(lat2) * np.sin(lon2 - lon1)
    north = np.cos(lat1) * np.sin(lat2) - np.sin(lat1) * np.cos(lat2) * np.cos(lon2 - lon1)
    up = np.sin(lat1) * np.sin(lat2) + np.cos(lat1) * np.cos(lat2) * np.cos(lon2 - lon1)
    return np.arctan2(np.hypot(east, north), up) * radius


@honest("dtw", "accurate", dtype=["float64", "int64"])
def textbook_table(x, y, p=2):
    return each_pair(x, y, lambda a, b: warp(a, b, p))


@honest("euclidean", "robust")
def rescaled_and_in_blocks(x, y):
    return right(x, y)


@honest("manhattan", "robust", dtype="float64")
def with_a_fixed_buffer_of_32_mb(x, y):
    np.ones(min(2**22, len(x) * y.size))
    return right(x, y, "manhattan")
