"""Faults on unusual input, in how a call behaves, and in the optional operations."""

import itertools

import numpy as np

import pairspec
from zoo.animals import faulty
from zoo.formulas import (
    right,
)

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
