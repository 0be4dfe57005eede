"""The metrics on sets that count more than the union and the overlap, and weights on sets."""

import numpy as np

from zoo.animals import faulty, honest
from zoo.formulas import floats, right


def counts(x, y, w=None):
    """Both, only x, only y, neither."""
    a, b, w = (x != 0).astype(float), (y != 0).astype(float), 1 if w is None else w
    return [(ours * w) @ theirs.T for ours in (a, 1 - a) for theirs in (b, 1 - b)]


@honest("dice", "accurate")
def weighted_dice_by_products(x, y, w=None):
    both, only_x, only_y, _ = counts(x, y, w)
    return 1 - 2 * both / (2 * both + only_x + only_y)


@faulty("jaccard", "none")
def weights_only_on_the_overlap(x, y, w=None):
    _, only_x, only_y, _ = counts(x, y)
    return np.nan_to_num((only_x + only_y) / (only_x + only_y + counts(x, y, w)[0]))


@honest("rogerstanimoto", "accurate")
def rogerstanimoto_from_hamming(x, y):
    share = ((x != 0)[:, None] != (y != 0)[None]).mean(-1)
    return 2 * share / (1 + share)


@faulty("rogerstanimoto", "none")
def rogerstanimoto_compares_the_values(x, y):
    share = (x[:, None] != y[None]).mean(-1)
    return 2 * share / (1 + share)


@honest("russellrao", "accurate")
def one_minus_the_share_of_both(x, y):
    return 1 - counts(x, y)[0] / x.shape[1]


@faulty("russellrao", "none")
def diagonal_forced_to_zero(x, y=None):
    result = right(x, y, "russellrao")
    if y is None:
        np.fill_diagonal(result, 0)
    return result


@honest("sokalsneath", "accurate")
def sokalsneath_from_jaccard(x, y):
    jaccard = floats(right(x != 0, y != 0, "jaccard"))
    return 2 * jaccard / (1 + jaccard)


@faulty("sokalsneath", "accurate")
def two_empty_sets_give_nan(x, y):
    return np.where(np.outer(~x.any(1), ~y.any(1)), np.nan, right(x, y, "sokalsneath"))


@honest("yule", "accurate")
def one_minus_q(x, y, w=None):
    both, only_x, only_y, neither = counts(x, y, w)
    return 1 - (both * neither - only_x * only_y) / (both * neither + only_x * only_y)


@faulty("yule", "none")
def products_of_counts_in_16_bits(x, y):
    both, only_x, only_y, neither = (count.astype(np.int16) for count in counts(x, y))
    return np.nan_to_num(2 * only_x * only_y / (both * neither + only_x * only_y))
