"""Every function against the reference, for every metric and backend, with ties and duplicates."""

import math

import dask.array as da
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import load_digits

import pairspec
import pairspec_reference as reference
from arguments import WEIGHTED, entries, required, skip_if_lacking, slow
from pairspec.metrics import dtw
from pairspec_conformance.cases.samplers import sampler_of
from pairspec_reference import Level
from pairspec_reference.metrics.dtw import allowed
from pairspec_reference.spaces.series import NoPathError

PARAMS = {
    "minkowski": st.fixed_dictionaries({"p": st.sampled_from([3, 1.5, 0.5, 2.7, 1, math.inf])}),
    "haversine": st.just({"degrees": True}),
    "dtw": st.fixed_dictionaries(
        {"p": st.sampled_from([1, 2]), "window": st.none() | st.integers(0, 2)}
    ),
}


@pytest.mark.parametrize("metric", reference.METRICS)
@settings(max_examples=30)
@given(data=st.data())
def test_every_function_on_small_integers(backend, metric, full, data):
    skip_if_lacking(backend, metric)
    every_dtype = full or metric in ("euclidean", "cosine", "hamming", "dtw")
    dtype = data.draw(st.sampled_from(["float64", "float32", "int8"][: 3 if every_dtype else 1]))
    d = 2 if metric == "haversine" else data.draw(st.integers(1, 4))
    x, y = (
        data.draw(arrays(dtype, (n, d), elements=st.integers(-2, 2), fill=st.nothing()))
        for n in (4, 7)
    )
    sampler = sampler_of(reference.METRICS[metric])
    x, y = (sampler.made_valid(rows, {"degrees": True}, Level.ROBUST) for rows in (x, y))
    if reference.METRICS[metric].space.takes_missing and dtype != "int8":
        x[x == -2], y[y == 2] = np.nan, np.nan
    y[5], y[6] = y[1], x[0]
    params = data.draw(PARAMS.get(metric, st.just(required(metric, d))))
    k = data.draw(st.integers(1, 3))
    if metric in WEIGHTED:
        weights = st.lists(st.integers(0, 3), min_size=d, max_size=d).filter(any)
        params = {**params, "w": data.draw(st.none() | weights)}
    options = {"metric": metric, "backend": backend, **params}
    tolerance = 1e-6 if dtype == "float32" else 1e-14

    def close(got, want):
        np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance)

    exact = reference.matrix(x, y, metric, **params)
    close(pairspec.cdist(x, y, **options), exact)
    close(pairspec.pdist(y, **options), reference.pdist(y, metric, **params))
    close(pairspec.paired(x, y[:4], **options), exact.diagonal())
    close(pairspec.distance(x[0], y[0], **options), exact[0, 0])
    for other in y, None:
        got, want = (
            pairspec.nearest(x, other, k, **options),
            reference.nearest(x, other, k, metric, **params),
        )
        close(got[0], want[0])
        assert got[1].tolist() == want[1].tolist()
    threshold = data.draw(st.sampled_from(exact.ravel().tolist()))
    got, want = (
        entries(pairspec.within(x, y, threshold, **options)),
        reference.within(x, y, threshold, metric, **params),
    )
    assert list(got) == list(want)
    close(list(got.values()), list(want.values()))


def brute_force(squares, k):
    order = np.argsort(squares, axis=1, kind="stable")[:, :k]
    return np.sqrt(np.take_along_axis(squares, order, 1)), order


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_ties_on_the_digits_are_exact(backend, dtype):
    x = load_digits().data
    squares = (x * x).sum(1)[:, None] + (x * x).sum(1) - 2 * x @ x.T
    graph = pairspec.within(x.astype(dtype) + 1000, None, 20, backend=backend)
    assert entries(graph).keys() == set(map(tuple, np.argwhere(squares <= 400).tolist()))
    np.fill_diagonal(squares, np.inf)
    got, want = (
        pairspec.nearest(x.astype(dtype) + 1000, None, 12, backend=backend),
        brute_force(squares, 12),
    )
    assert (got[1] == want[1]).all()
    assert (got[0] == want[0].astype(dtype)).all()


@pytest.mark.parametrize("shape", [(3, 40_000, 5), (700, 9000, 3), (300, 20_000, 40)])
@pytest.mark.parametrize("k", [1, 25])
def test_neighbours_across_blocks_and_threads(backend, shape, k):
    n, m, d = shape
    x, y = (
        np.random.default_rng(rows).integers(4, size=(rows, d)).astype("float32") for rows in (n, m)
    )
    squares = (x * x).sum(1)[:, None] + (y * y).sum(1) - 2 * x @ y.T
    assert (
        pairspec.nearest(x, y, k, backend=backend, workers=3)[1] == brute_force(squares, k)[1]
    ).all()
    limit = np.quantile(squares[:3], k / 1000, method="lower")
    graph = pairspec.within(x, y, limit, "sqeuclidean", backend=backend, workers=3)
    assert np.array_equal(np.transpose(graph.tocoo().coords), np.argwhere(squares <= limit))


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("metric", ["cosine", "correlation"])
def test_near_duplicate_embeddings_rank_rightly(backend, dtype, metric):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 96)).astype(dtype)
    gaps = np.geomspace(1e-2, 3e-6 if dtype == "float32" else 1e-12, 12)[:, None]
    y = np.concatenate(
        [x[0] + gaps * rng.normal(size=(12, 96)), rng.normal(size=(300, 96))]
    ).astype(dtype)
    exact = reference.matrix(x[:1], y[:12], metric)[0]
    # Centring float32 rows rounds them once more, which the closest of these can feel.
    tolerance = 1e-2 if (metric, dtype) == ("correlation", "float32") else 2e-3
    for rows in x[:1], x:
        np.testing.assert_allclose(
            pairspec.cdist(rows, y, metric, backend=backend)[0, :12], exact, rtol=tolerance
        )
    assert (
        pairspec.nearest(x, y, 12, metric, backend=backend)[1][0].tolist()
        == np.argsort(exact).tolist()
    )


@pytest.mark.parametrize("n", [1, 2, 50, 1100])
def test_pdist_is_in_scipys_order(backend, n):
    x = np.random.default_rng(n).normal(size=(n, 6))
    np.testing.assert_allclose(pairspec.pdist(x, backend=backend), pdist(x), rtol=1e-14)
    if n > 1:
        assert (linkage(pairspec.pdist(x, backend=backend))[:, :2] == linkage(x)[:, :2]).all()


SERIES = st.lists(st.integers(-4, 4), min_size=1, max_size=9)


@given(
    SERIES,
    SERIES,
    PARAMS["dtw"],
    st.sampled_from([None, 1, 1.2, 1.5, 3]),
    st.sampled_from([1, 2.0**600, 2.0**-600]),
)
def test_dtw_path_is_allowed_and_optimal(a, b, params, slope, scale):
    u, v = np.array(a) * scale, np.array(b) * scale
    try:
        exact = reference.distance(a, b, "dtw", slope=slope, **params)
    except NoPathError:
        with pytest.raises(ValueError, match="no warping path"):
            pairspec.dtw_path(u, v, slope=slope, **params)
        return
    total, path = pairspec.dtw_path(u, v, slope=slope, **params)
    assert total / scale == pytest.approx(exact, rel=1e-14)
    assert (path[0], path[-1]) == ((0, 0), (len(a) - 1, len(b) - 1))
    assert set(map(tuple, np.diff(path, axis=0))) <= {(0, 1), (1, 0), (1, 1)}
    assert all(allowed(i + 1, j + 1, len(a), len(b), params["window"], slope) for i, j in path)
    assert sum(abs(a[i] - b[j]) ** params["p"] for i, j in path) == round(exact ** params["p"])


@given(st.integers(1, 12), st.sampled_from([None, 0, 1, 3]), st.floats(1, 4))
def test_the_lengths_alone_tell_whether_there_is_a_path(n, window, slope):
    def has_path(m):
        try:
            return reference.distance([0] * n, [0] * m, "dtw", window=window, slope=slope) == 0
        except NoPathError:
            return False

    lengths = np.arange(1, 13)
    assert dtw._have_paths(n, lengths, window, slope).tolist() == list(map(has_path, range(1, 13)))


def test_y_and_k_may_be_left_out():
    x = [[0], [1], [3], [7]]
    assert pairspec.nearest(x)[1].tolist() == [[1], [0], [1], [2]]
    assert pairspec.nearest(x, k=3)[1][0].tolist() == [1, 2, 3]
    assert pairspec.within(x, threshold=1).nnz == 6


def test_negative_distances(backend):
    options = {"metric": "negative_inner_product", "backend": backend}
    x = np.random.default_rng(0).integers(-3, 4, (600, 5))
    want = -x @ x.T
    assert (pairspec.cdist(x, **options) == want).all()
    assert not np.signbit(pairspec.cdist(x, **options)[want == 0]).any()
    graph = pairspec.within(x, threshold=-12, **options)
    assert np.array_equal(np.transpose(graph.tocoo().coords), np.argwhere(want <= -12))
    ranked = np.argsort(want + 1000 * np.eye(600), axis=1, kind="stable")
    assert (pairspec.nearest(x, k=7, **options)[1] == ranked[:, :7]).all()
    lazy = pairspec.cdist(da.from_array(x, 250), **options)
    assert (lazy.compute() == want).all()


@pytest.mark.parametrize("rows", [2, 700])
def test_the_inner_product_decides_in_float64(backend, rows):
    x = np.tile(np.float32([[1e8, 1, -1e8]]), (rows, 1))
    y = np.float32([[0, 0.5, 0], [1, 1, 1], *[[1, 0, 1]] * rows])
    distances, indices = pairspec.nearest(x, y, 2, "negative_dot", backend=backend)
    assert (indices == [1, 0]).all()
    assert (distances == [-1, -0.5]).all()


SCIPY_WEIGHTED = [
    *("braycurtis", "canberra", "chebyshev", "cityblock", "correlation", "cosine", "dice"),
    *("euclidean", "hamming", "jaccard", "minkowski", "rogerstanimoto", "russellrao"),
    *("sokalsneath", "sqeuclidean", "yule"),
]


@pytest.mark.parametrize(
    ("metric", "weighted"),
    [
        *((name, weighted) for name in SCIPY_WEIGHTED for weighted in (False, True)),
        *((name, False) for name in ("jensenshannon", "mahalanobis", "seuclidean")),
    ],
)
@pytest.mark.parametrize("rows", [*slow(3), 30, 150])
def test_scipys_names_give_scipys_values(backend, metric, weighted, rows):
    rng, space = np.random.default_rng(0), reference.find_metric(metric).space
    x, y = rng.normal(size=(2, rows, 40)).round(0 if metric == "hamming" else 9)
    if metric in ("braycurtis", "jensenshannon"):
        x, y = np.maximum(x, 0), np.maximum(y, 0)
    elif space.only_counts and metric != "hamming":
        x, y = x > 0, y > 0
    options = required(metric, 40) | ({"w": rng.choice([0, 0.3, 1, 7.5], 40)} if weighted else {})
    for params in [{"p": p} for p in (1, 2, 2.7, 3, math.inf)] if metric == "minkowski" else [{}]:
        got = pairspec.cdist(x, y, metric, backend=backend, **options | params)
        want = cdist(x[:40], y, metric, **options | params)
        np.testing.assert_allclose(got[:40], want, rtol=1e-12)


def test_weights_that_change_between_small_calls_are_seen():
    x, w = np.array([[0.0, 0.0], [3.0, 4.0]]), np.array([1.0, 1.0])
    assert pairspec.pdist(x, w=w).item() == 5
    w[:] = 4, 0
    assert pairspec.pdist(x, w=w).item() == 6
