"""Canberra, Bray-Curtis, Tanimoto and Jensen-Shannon."""

import numpy as np
from scipy.special import entr, rel_entr

from zoo.animals import faulty, honest
from zoo.formulas import floats, right


def pairs(x, y):
    return floats(x)[:, None], floats(y)[None]


def shares(x, y):
    return (rows / rows.sum(-1, keepdims=True) for rows in pairs(x, y))


@honest("canberra", "accurate")
def canberra_term_by_term(x, y):
    a, b = pairs(x, y)
    return np.nansum(abs(a - b) / (abs(a) + abs(b)), -1)


@faulty("canberra", "none")
def canberra_over_the_size_of_the_sum(x, y):
    a, b = pairs(x, y)
    return np.nansum(abs(a - b) / abs(a + b), -1)


@faulty("canberra", "basic")
def canberra_with_an_epsilon(x, y):
    a, b = pairs(x, y)
    return (abs(a - b) / np.maximum(abs(a) + abs(b), 1e-12)).sum(-1)


@honest("braycurtis", "accurate")
def braycurtis_from_differences(x, y):
    a, b = pairs(x, y)
    return np.minimum(abs(a - b).sum(-1) / (a + b).sum(-1), 1)


@faulty("braycurtis", "basic")
def braycurtis_from_minima(x, y):
    a, b = pairs(x, y)
    return 1 - 2 * np.minimum(a, b).sum(-1) / (a + b).sum(-1)


@faulty("braycurtis", "accurate")
def negative_abundances_lose_their_sign(x, y):
    return right(abs(x), abs(y), "braycurtis")


@honest("tanimoto", "accurate")
def minima_over_maxima(x, y):
    a, b = pairs(x, y)
    return 1 - np.minimum(a, b).sum(-1) / np.maximum(a, b).sum(-1)


@faulty("tanimoto", "none")
def tanimoto_from_inner_products(x, y):
    a, b = pairs(x, y)
    return 1 - (a * b).sum(-1) / (a * a + b * b - a * b).sum(-1)


@honest("jensenshannon", "accurate")
def three_entropies(x, y):
    p, q = shares(x, y)
    divergence = entr((p + q) / 2).sum(-1) - (entr(p).sum(-1) + entr(q).sum(-1)) / 2
    return np.minimum(np.sqrt(np.maximum(divergence, 0)), np.log(2) ** 0.5 * (1 - 2**-53))


@faulty("jensenshannon", "basic", dtype="float64")
def root_of_a_negative_divergence(x, y):
    p, q = shares(x, y)
    return np.sqrt((rel_entr(p, (p + q) / 2) + rel_entr(q, (p + q) / 2)).sum(-1) / 2)


@faulty("jensenshannon", "none")
def smoothed_before_dividing(x, y):
    return right(floats(x) + 1e-9, floats(y) + 1e-9, "jensenshannon")
