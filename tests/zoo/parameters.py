"""Faults in the handling of parameters and weights."""

import math

import numpy as np

from zoo.animals import FAULTY, Animal, faulty
from zoo.formulas import (
    differences,
    each_pair,
    floats,
    right,
    warp,
)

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


@faulty("minkowski", "none", dtype="float64")
def unrolled_sixth_power_is_the_fifth(x, y, p):
    return right(x, y, "minkowski", p=5 if p == 6 else p)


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
