"""Every function against the reference, for every metric and backend, with ties and duplicates."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist
from sklearn.datasets import load_digits

import pairspec
import pairspec_reference as reference
from pairspec.engine import trees
from pairspec_reference.metrics.dtw import allowed
from pairspec_reference.model import NoPathError

PARAMS = {
    "minkowski": st.fixed_dictionaries({"p": st.sampled_from([3, 1.5, 0.5, 2.7, 1, math.inf])}),
    "haversine": st.just({"degrees": True}),
    "dtw": st.fixed_dictionaries(
        {"p": st.sampled_from([1, 2]), "window": st.none() | st.integers(0, 2)}
    ),
}


def entries(graph):
    coo = graph.tocoo()
    return dict(
        zip(zip(coo.row.tolist(), coo.col.tolist(), strict=True), coo.data.tolist(), strict=True)
    )


@pytest.mark.parametrize("metric", reference.METRICS)
@settings(max_examples=30)
@given(data=st.data())
def test_every_function_on_small_integers(backend, metric, data):
    if (backend, metric) == ("scipy", "dtw"):
        pytest.skip("SciPy has no DTW")
    dtype = data.draw(st.sampled_from(["float64", "float32", "int8"]))
    d = 2 if metric == "haversine" else data.draw(st.integers(1, 4))
    x, y = (
        data.draw(arrays(dtype, (n, d), elements=st.integers(-2, 2), fill=st.nothing()))
        for n in (4, 7)
    )
    y[5], y[6] = y[1], x[0]
    params, k = data.draw(PARAMS.get(metric, st.just({}))), data.draw(st.integers(1, 3))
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


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("kind", ["offset", "tiny", "huge", "outlier", "zero row", "clusters"])
def test_a_coarse_shortlist_loses_no_neighbour(metric, kind):
    rng = np.random.default_rng(0)
    rows = rng.integers(-20, 20, (1800, 15)).astype(float)
    rows[5] *= {"outlier": 1e6, "zero row": 0}.get(kind, 1)
    rows *= {"tiny": 2.0**-35, "huge": 2.0**30}.get(kind, 1)
    rows += {"offset": 3e15, "clusters": 1e4 * rng.normal(size=(600, 15)).repeat(3, 0)}.get(kind, 0)
    x, y = rows[::2], rows[1::2]
    distances, indices = pairspec.nearest(x, y, 5, metric, backend="numpy")
    assert (pairspec.nearest(x, y, 5, metric)[1] == indices).all()
    threshold = distances[:, -1].min() * (1 + 1e-9)
    got, want = (pairspec.within(x, y, threshold, metric, backend=b) for b in ("numba", "numpy"))
    assert entries(got).keys() == entries(want).keys()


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


@pytest.mark.parametrize(
    "options",
    [
        *({"metric": name} for name in ("euclidean", "sqeuclidean", "manhattan", "chebyshev")),
        {"metric": "minkowski", "p": 3},
        {"metric": "haversine", "degrees": True, "radius": 6371},
    ],
    ids=str,
)
@pytest.mark.parametrize("scale", [1, 2.0**-600])
@pytest.mark.parametrize("itself", [False, True])
def test_the_tree_gives_what_scoring_every_pair_gives(options, scale, itself, monkeypatch):
    x, y = np.random.default_rng(0).integers(-60, 60, (2, 600, 2)) * scale
    y = None if itself else y
    threshold = pairspec.distance([0, 0], [3 * scale, 0], **options)
    results = []
    for pays in True, False:
        monkeypatch.setattr(trees, "_pays", lambda job, k, pays=pays: pays)
        distances, indices = pairspec.nearest(x, y, 6, **options)
        results.append(
            (
                distances.tolist(),
                indices.tolist(),
                entries(pairspec.within(x, y, threshold, **options)),
            )
        )
    assert results[0] == results[1]


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_near_duplicate_embeddings_rank_rightly(backend, dtype):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 96)).astype(dtype)
    gaps = np.geomspace(1e-2, 3e-6 if dtype == "float32" else 1e-12, 12)[:, None]
    y = np.concatenate(
        [x[0] + gaps * rng.normal(size=(12, 96)), rng.normal(size=(300, 96))]
    ).astype(dtype)
    exact = reference.matrix(x[:1], y[:12], "cosine")[0]
    for rows in x[:1], x:
        np.testing.assert_allclose(
            pairspec.cdist(rows, y, "cosine", backend=backend)[0, :12], exact, rtol=2e-3
        )
    assert (
        pairspec.nearest(x, y, 12, "cosine", backend=backend)[1][0].tolist()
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
