"""Implementations with one subtle fault each, and honest ones that differ in rounding and method.

Each entry states the level that it reaches. The harness must find exactly that level: a higher one
is a missed fault, and a lower one a false alarm.
"""

import itertools
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

import pairspec


@dataclass(frozen=True)
class Animal:
    target: Any
    metric: str
    reaches: str
    options: dict = field(default_factory=dict)


FAULTY, HONEST = {}, {}


def _into(table):
    def declare(metric, reaches, **options):
        def register(target):
            table[target.__name__] = Animal(target, metric, reaches, options)
            return target

        return register

    return declare


faulty, honest = _into(FAULTY), _into(HONEST)


def right(x, y, metric="euclidean", **params):
    if metric == "dtw":
        params["channels_first"] = False
    return pairspec.cdist(x, y, metric, backend="numpy", workers=1, **params)


def floats(a):
    return a if a.dtype.kind == "f" else a.astype(float)


def differences(x, y):
    return floats(x)[:, None] - floats(y)[None]


def shortcut(x, y):
    x, y = floats(x), floats(y)
    return np.maximum((x * x).sum(1)[:, None] + (y * y).sum(1) - 2 * x @ y.T, 0)


def guarded(x, y, guard):
    x, y = floats(x), floats(y)
    squares = shortcut(x, y)
    i, j = np.nonzero(squares <= guard * np.add.outer((x * x).sum(1), (y * y).sum(1)))
    squares[i, j] = ((x[i] - y[j]) ** 2).sum(1)
    return np.sqrt(squares)


def haversine_term(x, y):
    (lat1, lon1), (lat2, lon2) = floats(x).T[:, :, None], floats(y).T[:, None, :]
    along, across = np.sin((lat1 - lat2) / 2), np.sin((lon1 - lon2) / 2)
    return along**2 + np.cos(lat1) * np.cos(lat2) * across**2


def each_pair(x, y, function):
    """For slow functions of two series: equal pairs are computed once."""
    seen = {}

    def once(a, b):
        key = (a.shape, a.tobytes(), b.shape, b.tobytes())
        if key not in seen:
            seen[key] = function(*(np.asarray(s, float).reshape(len(s), -1) for s in (a, b)))
        return seen[key]

    return np.array([[once(a, b) for b in y] for a in x])


def warp(a, b, p=2, reach=None, diagonal=1.0):
    costs = (np.sqrt(((a[:, None] - b[None]) ** 2).sum(-1)) ** p).tolist()
    before = [0.0] + [math.inf] * len(b)
    for i, row in enumerate(costs):
        now = [math.inf]
        for j, cost in enumerate(row):
            best = min(before[j] + diagonal * cost, before[j + 1] + cost, now[j] + cost)
            now.append(best if reach is None or reach(i, j) else math.inf)
        before = now
    return before[-1] ** (1 / p)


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


# Degenerate rows and bad input


@faulty("jaccard", "accurate")
def empty_sets_at_one(x, y):
    return np.where(np.outer(~x.any(1), ~y.any(1)), 1, right(x, y, "jaccard"))


@faulty("cosine", "accurate")
def zero_vector_gives_nan(x, y):
    return np.where(np.outer(x.any(1), y.any(1)), right(x, y, "cosine"), np.nan)


@faulty("cosine", "accurate")
def equal_rows_an_ulp_apart(x, y):
    return np.where(
        np.outer(x.any(1), y.any(1)),
        np.maximum(right(x, y, "cosine"), 1e-17),
        right(x, y, "cosine"),
    )


@faulty("euclidean", "accurate")
def no_rows_raise(x, y):
    return right(x, y) + 0 * len([x[0], y[0]])


@faulty("chebyshev", "accurate")
def nan_is_skipped(x, y):
    return right(np.nan_to_num(x), np.nan_to_num(y), "chebyshev")


@faulty("euclidean", "accurate")
def nan_spoils_every_entry(x, y):
    sound = np.isfinite(x).all() and np.isfinite(y).all()
    return right(x, y) if sound else np.full((len(x), len(y)), np.nan)


@faulty("manhattan", "accurate")
def extra_columns_are_ignored(x, y):
    d = min(x.shape[1], y.shape[1])
    return right(x[:, :d], y[:, :d], "manhattan")


@faulty("euclidean", "accurate")
def holds_an_n_m_d_temporary(x, y):
    np.ones((len(x), len(y), x.shape[1]), "float32")
    return right(x, y)


@faulty("hamming", "accurate", dtype="float64")
def holds_an_n_m_d_mask(x, y):
    np.ones((len(x), len(y), x.shape[1]), bool)
    return right(x, y, "hamming")


# Shapes and sizes


@faulty("euclidean", "none")
def one_row_is_squeezed(x, y):
    return right(x, y).squeeze()


@faulty("euclidean", "none")
def square_means_symmetric(x, y):
    d = right(x, y)
    return np.triu(d) + np.triu(d, 1).T if len(x) == len(y) else d


@faulty("manhattan", "none")
def tail_of_an_unrolled_loop(x, y):
    d = x.shape[1] - (x.shape[1] % 16 == 15)
    return right(x[:, :d], y[:, :d], "manhattan")


@faulty("euclidean", "none", dtype="float32")
def tail_of_a_long_row(x, y):
    return right(x[:, :4096], y[:, :4096])


@faulty("chebyshev", "none", dtype="float32")
def one_column_is_skipped(x, y):
    kept = np.arange(x.shape[1]) != 777
    return right(x[:, kept], y[:, kept], "chebyshev")


@faulty("cosine", "none")
def seam_of_a_tile(x, y):
    d = right(x, y, "cosine")
    d[127::128, 255::256] *= 1.001
    return d


@faulty("euclidean", "none")
def last_partial_block_is_stale(x, y):
    d = right(x, y)
    if len(y) > 2048:
        d[:, 2048:] = d[:, : len(y) - 2048]
    return d


@faulty("euclidean", "none", dtype="float64")
def python_loop_stops_at_2048(x, y):
    out = np.zeros((len(x), len(y)))
    out[:, :2048] = loop_over_pairs(x, y[:2048])
    return out


@faulty("euclidean", "none")
def row_index_of_16_bits(x, y):
    return right(x[np.arange(len(x)).astype("uint16")], y)


@faulty("manhattan", "none")
def one_thread_loses_its_last_row(x, y):
    d = right(x, y, "manhattan")
    if d.size > 1e6:
        d[len(d) // 2 - 1] = 0
    return d


@faulty("euclidean", "none")
def lower_triangle_unfilled_when_large(x, y):
    return np.triu(right(x, y)) if x is y and len(x) > 512 else right(x, y)


# Behaviour


@faulty("euclidean", "none")
def assumes_c_order(x, y):
    return right(x.ravel("K").reshape(x.shape), y)


@faulty("euclidean", "none")
def ignores_the_row_pitch(x, y):
    if x.base is not None and x.strides[1] == x.itemsize and x.strides[0] > 0:
        x = np.lib.stride_tricks.as_strided(x, strides=(x.shape[1] * x.itemsize, x.itemsize))
    return right(x, y)


@faulty("euclidean", "accurate")
def ignores_the_byte_order(x, y):
    return right(x.view(x.dtype.newbyteorder("=")), y)


@faulty("euclidean", "none")
def needs_to_write(x, y):
    x += 0
    return right(x, y)


@faulty("cosine", "none")
def normalises_in_place(x, y):
    d = right(x, y, "cosine")
    if y.flags.writeable and y.dtype.kind == "f" and len(y) > 100:
        y /= np.linalg.norm(y, axis=1, keepdims=True)
    return d


_BUFFERS, _RESULTS, _CALLS = {}, {}, itertools.count()


@faulty("euclidean", "none")
def reuses_its_result_buffer(x, y):
    d = right(x, y)
    buffer = _BUFFERS.setdefault((d.shape, d.dtype), d)
    buffer[...] = d
    return buffer


@faulty("euclidean", "none")
def caches_by_identity(x, y):
    if _RESULTS.get("x") is not x or _RESULTS.get("y") is not y:
        _RESULTS.update(x=x, y=y, d=right(x, y))
    return _RESULTS["d"].copy()


@faulty("euclidean", "none")
def last_bit_varies(x, y):
    d = right(x, y)
    return np.where(d > 0, np.nextafter(d, np.inf), d) if next(_CALLS) % 3 == 0 else d


# Parameters


@faulty("minkowski", "none")
def p_near_two_is_two(x, y, p):
    return right(x, y, "minkowski", p=2 if math.isclose(p, 2, rel_tol=1e-5) else p)


@faulty("minkowski", "none")
def large_p_is_infinity(x, y, p):
    return right(x, y, "minkowski", p=math.inf if p >= 100 else p)


@faulty("minkowski", "none")
def no_root_below_one(x, y, p):
    return right(x, y, "minkowski", p=p) ** min(p, 1)


@faulty("minkowski", "none")
def odd_p_without_abs(x, y, p):
    if p == 7:
        return np.abs((differences(x, y) ** 7).sum(-1)) ** (1 / 7)
    return right(x, y, "minkowski", p=p)


@faulty("haversine", "none")
def pi_to_eight_digits(x, y, degrees):
    scale = 3.14159265 / 180 if degrees else 1
    return right(floats(x) * scale, floats(y) * scale, "haversine", degrees=False)


@faulty("haversine", "none")
def radius_is_truncated(x, y, radius):
    return right(x, y, "haversine", degrees=False, radius=max(int(radius), 1))


@faulty("haversine", "basic")
def longitudes_are_clipped(x, y):
    x, y = (np.clip(floats(a), -np.pi, np.pi) for a in (x, y))
    return right(x, y, "haversine", degrees=False)


@faulty("dtw", "none")
def window_is_exclusive(x, y, window=None):
    return right(x, y, "dtw", window=window and window - 1)


@faulty("dtw", "none")
def window_zero_is_no_window(x, y, window=None):
    return right(x, y, "dtw", window=window or None)


@faulty("dtw", "none")
def hidden_window_on_long_series(x, y):
    return right(x, y, "dtw", window=100)


@faulty("dtw", "none", dtype="float64")
def window_widened_on_both_sides(x, y, window=None):
    def one(a, b):
        reach = window is not None and window + abs(len(a) - len(b))
        return warp(a, b, reach=None if window is None else lambda i, j: abs(i - j) <= reach)

    return each_pair(x, y, one)


@faulty("dtw", "none", dtype="float64")
def slope_from_one_end_only(x, y, slope=None):
    def reach(i, j):
        return slope is None or (j + 1 <= slope * (i + 1) and i + 1 <= slope * (j + 1))

    return each_pair(x, y, lambda a, b: warp(a, b, reach=reach))


@faulty("dtw", "none", dtype="float64")
def diagonal_steps_count_twice(x, y):
    return each_pair(x, y, lambda a, b: warp(a, b, diagonal=2))


@faulty("dtw", "none", dtype="float64")
def channels_warp_apart(x, y):
    return each_pair(
        x,
        y,
        lambda a, b: math.hypot(
            *(warp(s[:, None], t[:, None]) for s, t in zip(a.T, b.T, strict=True))
        ),
    )


# Weights


@faulty("minkowski", "none", dtype="float64")
def weights_dropped_at_p_2(x, y, p, w=None):
    return right(x, y, "minkowski", p=p, w=None if p == 2 else w)


@faulty("minkowski", "none", dtype="float64")
def weights_on_the_differences(x, y, p, w=None):
    return right(x, y, "minkowski", p=p, w=w if w is None or p > 4 else w**p)


@faulty("chebyshev", "none")
def weights_scale_the_largest_gap(x, y, w=None):
    return (np.abs(differences(x, y)) * (1 if w is None else w)).max(-1)


@faulty("euclidean", "basic", dtype="float64")
def rows_scaled_before_subtracting(x, y, w=None):
    roots = 1 if w is None else np.sqrt(w)
    return right(x * roots, y * roots)


@faulty("manhattan", "none", dtype="float64")
def weights_restart_with_each_chunk(x, y, w=None):
    return right(x, y, "manhattan", w=w if w is None else np.resize(w[:256], len(w)))


@faulty("manhattan", "none", dtype="float64")
def weights_in_float32(x, y, w=None):
    return right(x, y, "manhattan", w=w if w is None else w.astype("float32"))


@faulty("hamming", "none", dtype="int64")
def weighted_count_over_the_columns(x, y, w=None):
    return ((x[:, None] != y) * (1 if w is None else w)).mean(-1)


@faulty("manhattan", "accurate", dtype="float64")
def zero_weight_times_nan(x, y, w=None):
    d = right(x, y, "manhattan", w=w)
    return d if np.isfinite(x).all() else d * np.nan


@faulty("cosine", "none", dtype="float64")
def normalises_the_weights_in_place(x, y, w=None):
    d = right(x, y, "cosine", w=w)
    if w is not None:
        w /= w.sum()
    return d


def _weights_ignored_if(condition):
    def target(x, y, w=None):
        return right(x, y, w=None if w is None or condition(x, w) else w)

    return target


for _name, _condition in {
    "a_mask_is_ignored": lambda x, w: np.isin(w, (0, 1)).all(),
    "weights_near_1_are_ignored": lambda x, w: np.allclose(w, 1),
    "weights_are_ignored_on_many_rows": lambda x, w: len(x) > 1000,
    "weights_are_ignored_in_fortran_order": lambda x, w: not x.flags.c_contiguous,
}.items():
    FAULTY[_name] = Animal(
        _weights_ignored_if(_condition), "euclidean", "none", {"dtype": "float64"}
    )


@faulty("euclidean", "none", dtype="float64")
def shares_are_scaled_up(x, y, w=None):
    return right(x, y, w=w * len(w) if w is not None and np.isclose(w.sum(), 1) else w)


@faulty("manhattan", "basic", dtype="float64")
def small_weights_count_as_0(x, y, w=None):
    if w is not None and w.max() <= 1e-8:
        return 0 * right(x, y, "manhattan", w=w)
    return right(x, y, "manhattan", w=w)


@faulty("cosine", "accurate", dtype="float64")
def zero_vectors_found_before_columns_are_left_out(x, y, w=None):
    d = right(x, y, "cosine", w=w)
    if w is not None:
        hidden = [a.any(1) & ~a[:, w > 0].any(1) for a in (x, y)]
        d[np.ix_(*hidden)] = 1
    return d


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


# The optional operations


class Complete:
    def dtypes(self, metric):
        return ["float64"] if metric == "euclidean" else []

    def cdist(self, x, y, metric):
        return right(x, y)


@faulty("euclidean", "none")
class PdistInColumnOrder(Complete):
    def pdist(self, x, metric):
        return right(x, None)[np.tril_indices(len(x), -1)]


@faulty("euclidean", "basic")
class TiesToTheHigherIndex(Complete):
    def nearest(self, x, y, k, metric):
        y = y if y is None else y[::-1]
        distances, indices = pairspec.nearest(x, y, k, backend="numpy")
        return distances, indices if y is None else len(y) - 1 - indices


@faulty("euclidean", "basic")
class ThresholdIsExclusive(Complete):
    def within(self, x, y, threshold, metric):
        return pairspec.within(x, y, np.nextafter(threshold, 0), backend="numpy")


@faulty("euclidean", "basic")
class ZerosAreNotStored(Complete):
    def within(self, x, y, threshold, metric):
        graph = pairspec.within(x, y, threshold, backend="numpy")
        graph.eliminate_zeros()
        return graph


# Honest implementations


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
