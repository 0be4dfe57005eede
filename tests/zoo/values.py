"""Faults that depend on the values."""

import math

import numpy as np
from scipy.spatial.distance import cdist

from zoo.animals import faulty
from zoo.formulas import (
    differences,
    floats,
    guarded,
    haversine_term,
    right,
    shortcut,
)

# Cancellation


@faulty("euclidean", "basic")
def unguarded_shortcut(x, y):
    return np.sqrt(shortcut(x, y))


@faulty("euclidean", "basic")
def centred_shortcut(x, y):
    centre = floats(x).mean(0).round(-3)
    return np.sqrt(shortcut(x - centre, y - centre))


@faulty("euclidean", "basic")
def guard_too_weak(x, y):
    return guarded(x, y, 1e-5)


@faulty("euclidean", "basic")
def shortcut_above_25_rows(x, y):
    return np.sqrt(shortcut(x, y)) if max(len(x), len(y)) > 25 else right(x, y)


@faulty("euclidean", "basic")
def shortcut_for_many_long_queries(x, y):
    return np.sqrt(shortcut(x, y)) if x.size >= 128_000 and x.shape[1] >= 128 else right(x, y)


@faulty("euclidean", "basic")
def shortcut_when_every_side_is_large(x, y):
    return np.sqrt(shortcut(x, y)) if min(len(x), len(y), 2 * x.shape[1]) >= 256 else right(x, y)


@faulty("sqeuclidean", "basic")
def shortcut_on_fortran_order(x, y):
    return shortcut(x, y) if not x.flags.c_contiguous else right(x, y, "sqeuclidean")


@faulty("haversine", "basic")
def arcsine_at_the_antipode(x, y):
    return 2 * np.arcsin(np.sqrt(np.clip(haversine_term(x, y), 0, 1)))


@faulty("cosine", "basic")
def cosine_unclamped(x, y):
    x, y = (floats(a) / np.linalg.norm(floats(a), axis=1, keepdims=True) for a in (x, y))
    return 1 - x @ y.T


@faulty("cosine", "basic")
def cosine_above_two(x, y):
    return np.maximum(cosine_unclamped(x, y), 0) * (1 + 2 * np.finfo(floats(x).dtype).eps)


# Magnitudes


@faulty("cosine", "basic")
def cosine_epsilon_floor(x, y):
    x, y = (
        floats(a) / np.maximum(np.linalg.norm(floats(a), axis=1), 1e-12)[:, None] for a in (x, y)
    )
    return np.clip(1 - x @ y.T, 0, 2)


@faulty("euclidean", "basic")
def small_distances_snap_to_zero(x, y):
    d = right(x, y)
    return np.where(d < 1e-20, 0, d)


@faulty("euclidean", "basic")
def epsilon_under_the_root(x, y):
    return np.sqrt((differences(x, y) ** 2).sum(-1) + 1e-36)


@faulty("manhattan", "basic")
def large_distances_saturate(x, y):
    return np.minimum(right(x, y, "manhattan"), 1e20)


@faulty("euclidean", "accurate")
def squares_overflow(x, y):
    d = right(x, y)
    return np.where(np.isinf(d * d), np.inf, d)


@faulty("euclidean", "accurate")
def squares_underflow(x, y):
    d = right(x, y)
    return np.where(d * d == 0, 0, d)


@faulty("euclidean", "accurate", dtype="float64")
def one_scale_for_the_batch(x, y):
    d = right(x, y)
    top = max(np.abs(x).max(initial=0), np.abs(y).max(initial=0))
    return np.where(d < top * 1e-160, 0, d)


@faulty("minkowski", "accurate", dtype="float64")
def powers_overflow_at_large_p(x, y, p):
    d = right(x, y, "minkowski", p=p)
    return np.where(np.isinf(d**p) & (50 < p < math.inf), np.inf, d)


@faulty("cosine", "basic", dtype="float16")
def float16_products_overflow(x, y):
    d = right(x, y, "cosine")
    return np.where(np.isinf(x @ y.T), np.nan, d)


@faulty("manhattan", "accurate")
def subnormals_flushed(x, y):
    flushed = (
        np.where(abs(a) < np.finfo(a.dtype).tiny, 0, a) if a.dtype.kind == "f" else a
        for a in (x, y)
    )
    return right(*flushed, "manhattan")


# Precision


@faulty("euclidean", "none")
def float64_computed_in_float32(x, y):
    return right(x.astype("float32"), y.astype("float32")).astype(float)


@faulty("manhattan", "none")
def rounded_to_twelve_digits(x, y):
    return right(x, y, "manhattan").round(12)


@faulty("euclidean", "none")
def result_in_the_input_dtype(x, y):
    return right(x, y).astype(x.dtype)


@faulty("chebyshev", "none")
def a_few_ulps_off(x, y):
    return right(x, y, "chebyshev").astype(float) * (1 + 2.0**-50)


@faulty("euclidean", "basic")
def y_cast_to_the_dtype_of_x(x, y):
    return right(x, y.astype(x.dtype))


# Integers


@faulty("manhattan", "basic")
def unsigned_wrap(x, y):
    return np.abs(x[:, None] - y[None]).sum(-1)


@faulty("sqeuclidean", "basic")
def int64_squares_wrap(x, y):
    if x.dtype.kind == "f" or y.dtype.kind == "f":
        return right(x, y, "sqeuclidean")
    return ((x.astype("int64")[:, None] - y.astype("int64")[None]) ** 2).sum(-1)


@faulty("chebyshev", "basic", dtype="int8")
def int8_difference_wraps(x, y):
    return np.abs((x[:, None] - y[None]).astype(int)).max(-1)


@faulty("sqeuclidean", "basic", dtype="uint8")
def int32_sum_wraps(x, y):
    return ((x.astype("int32")[:, None] - y[None]) ** 2).sum(-1, dtype="int32")


@faulty("manhattan", "accurate")
def int64_through_float64(x, y):
    return right(floats(x), floats(y), "manhattan")


@faulty("hamming", "accurate")
def identifiers_through_float64(x, y):
    return right(floats(x), floats(y), "hamming")


@faulty("hamming", "basic")
def identifiers_through_int32(x, y):
    return right(*(a.astype("int32") if a.dtype.kind == "i" else a for a in (x, y)), "hamming")


@faulty("hamming", "basic")
def counter_of_16_bits(x, y):
    return (x[:, None] != y[None]).sum(-1, dtype="uint16") / x.shape[1]


@faulty("jaccard", "none")
def counter_of_8_bits(x, y):
    a, b = (x != 0).astype("uint8"), (y != 0).astype("uint8")
    both = (a @ b.T).astype(float)
    return 1 - both / (a.sum(1)[:, None] + b.sum(1) - both)


# Labels and sets


@faulty("hamming", "basic")
def labels_close_enough(x, y):
    return (~np.isclose(x[:, None], y[None], rtol=1e-9, atol=0)).mean(-1)


@faulty("hamming", "basic", dtype="float64")
def labels_by_their_bits(x, y):
    return right(*(np.array(a, float, order="C").view("int64") for a in (x, y)), "hamming")


@faulty("hamming", "none", dtype="str")
def strings_cut_short(x, y):
    return right(x.astype("U8"), y.astype("U8"), "hamming")


@faulty("hamming", "none", dtype="str")
def strings_in_lower_case(x, y):
    return right(np.char.lower(x), np.char.lower(y), "hamming")


@faulty("jaccard", "none")
def only_positive_values_are_members(x, y):
    return right(x > 0, y > 0, "jaccard")


@faulty("dice", "none")
def dice_on_raw_counts(x, y):
    return cdist(x, y, "dice")


@faulty("jaccard", "basic")
def tiny_values_are_no_members(x, y):
    return right(abs(floats(x)) > 1e-8, abs(floats(y)) > 1e-8, "jaccard")


# Correlation and the inner product


@faulty("correlation", "basic", dtype="float64")
def correlation_in_one_pass(x, y):
    x, y = floats(x), floats(y)
    covariance = x @ y.T / x.shape[1] - np.outer(x.mean(1), y.mean(1))
    spreads = [np.sqrt((a * a).mean(1) - a.mean(1) ** 2) for a in (x, y)]
    return np.clip(1 - covariance / np.outer(*spreads), 0, 2)


@faulty("correlation", "accurate", dtype="float64")
def plain_mean_at_any_offset(x, y):
    return right(x - x.mean(1, keepdims=True), y - y.mean(1, keepdims=True), "cosine")


@faulty("correlation", "none", dtype="float64")
def mean_ignores_the_weights(x, y, w=None):
    if w is None:
        return right(x, y, "correlation")
    return right(x - x.mean(1, keepdims=True), y - y.mean(1, keepdims=True), "cosine", w=w)


@faulty("negative_inner_product", "none")
def inner_product_clipped_at_zero(x, y):
    return np.maximum(right(x, y, "negative_dot"), 0)


@faulty("negative_inner_product", "none")
def diagonal_forced_to_zero(x, y=None):
    d = right(x, y, "negative_dot")
    if y is None:
        np.fill_diagonal(d, 0)
    return d


@faulty("negative_inner_product", "basic")
def inner_product_by_polarisation(x, y):
    x, y = floats(x), floats(y)
    lengths = np.sqrt((x * x).sum(1)), np.sqrt((y * y).sum(1))
    uneven = np.abs(np.log10(np.divide.outer(*lengths))) > 6
    by_distances = (right(x, y, "sqeuclidean") - np.add.outer(lengths[0] ** 2, lengths[1] ** 2)) / 2
    return np.where(uneven, by_distances, -x @ y.T)
