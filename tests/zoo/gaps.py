"""The metrics that take missing values."""

import numpy as np

from zoo.animals import faulty, honest
from zoo.formulas import differences, floats, right


def shared(x, y):
    return ~np.isnan(differences(x, y))


@honest("nan_euclidean", "accurate")
def mean_square_of_what_is_shared(x, y):
    return np.sqrt(np.nanmean(differences(x, y) ** 2, -1) * x.shape[1])


@faulty("nan_euclidean", "basic")
def squares_added_and_taken_off(x, y):
    in_x, in_y, a, b = ~np.isnan(x), ~np.isnan(y), *(np.nan_to_num(floats(r)) for r in (x, y))
    squares = (a * a) @ in_y.T + in_x @ (b * b).T - 2 * a @ b.T
    return np.sqrt(np.maximum(squares, 0) * x.shape[1] / shared(x, y).sum(-1))


@faulty("nan_euclidean", "accurate")
def nothing_shared_is_nan(x, y):
    return np.where(shared(x, y).any(-1), right(x, y, "nan_euclidean"), np.nan)


@faulty("nan_euclidean", "none")
def nothing_shared_is_at_zero(x, y):
    return np.where(shared(x, y).any(-1), right(x, y, "nan_euclidean"), 0)


@honest("nan_correlation", "accurate")
def two_passes_for_each_pair(x, y):
    present = shared(x, y)
    a, b = (np.where(present, rows, np.nan) for rows in (floats(x)[:, None], floats(y)[None]))
    a, b = (np.nan_to_num(rows - np.nanmean(rows, -1, keepdims=True)) for rows in (a, b))
    result = np.clip(1 - (a * b).sum(-1) / np.sqrt((a * a).sum(-1) * (b * b).sum(-1)), 0, 2)
    return np.where(present.sum(-1) >= max(3, x.shape[1] / 2), result, np.nan)


@faulty("nan_correlation", "none")
def means_of_the_whole_rows(x, y):
    a, b = (np.nan_to_num(r - np.nanmean(r, 1, keepdims=True)) for r in (floats(x), floats(y)))
    return right(a, b, "cosine")


@faulty("nan_correlation", "none")
def half_of_the_columns_rounded_down(x, y, min_shared=None):
    return right(x, y, "nan_correlation", min_shared=min_shared or max(3, x.shape[1] // 2))


@honest("gower", "accurate")
def mean_of_capped_terms(x, y, ranges):
    sizes = abs(differences(x, y))
    terms = np.where(ranges > 0, np.minimum(sizes / ranges, 1), np.sign(sizes))
    return np.nanmean(terms, -1)


@faulty("gower", "none")
def missing_columns_count_as_equal(x, y, ranges):
    return right(x, y, "gower", ranges=ranges) * shared(x, y).mean(-1)


@faulty("gower", "basic")
def divided_by_the_ranges_first(x, y, ranges):
    units = np.where(ranges > 0, ranges, 1)
    return right(x / units, y / units, "gower", ranges=np.sign(ranges))
