"""Scikit-learn and Dask, for real. COBRA's examples in the docs are run by test_docs.py."""

import os
import pickle
import signal
import time

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, futures_of, wait
from sklearn.cluster import DBSCAN
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.manifold import TSNE, Isomap
from sklearn.metrics import silhouette_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsTransformer
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import pairspec
from pairspec.engine.measure import Measure
from pairspec.sklearn import NeighborsTransformer


@parametrize_with_checks([NeighborsTransformer(n_neighbors=2), NeighborsTransformer(radius=1.0)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("options", [{}, {"n_neighbors": 3, "radius": 1}])
def test_exactly_one_of_the_two(options):
    with pytest.raises(ValueError, match="exactly one of n_neighbors and radius"):
        NeighborsTransformer(**options).fit([[0], [1]])


def test_a_metric_that_goes_negative_is_refused():
    with pytest.raises(ValueError, match="scikit-learn rejects a graph with negative distances"):
        NeighborsTransformer(n_neighbors=1, metric="negative_dot").fit([[0], [1]])


def test_the_graph_is_scikit_learns():
    x = np.random.default_rng(0).normal(size=(40, 3))
    ours, theirs = (
        kind(n_neighbors=4).fit_transform(x)
        for kind in (NeighborsTransformer, KNeighborsTransformer)
    )
    assert (ours.indices == theirs.indices).all()
    np.testing.assert_allclose(ours.data, theirs.data)


@pytest.mark.parametrize(("load", "eps"), [(load_digits, 20), (load_breast_cancer, 40)])
def test_labels_are_those_of_the_exact_distances(load, eps):
    x, labels = load(return_X_y=True)
    exact = np.sqrt([((x.astype(np.longdouble) - row) ** 2).sum(1) for row in x]).astype(float)
    knn, dbscan = KNeighborsClassifier(metric="precomputed"), DBSCAN(eps, metric="precomputed")
    # Scikit-learn breaks ties in a dense matrix at will, so a nudge hands it the order by index.
    nudged = exact[:, ::2] * (1 + 1e-14 * np.arange(len(x[::2])))
    want = knn.fit(nudged[::2], labels[::2]).predict(nudged[1::2])
    pipeline = make_pipeline(NeighborsTransformer(n_neighbors=5), knn).fit(x[::2], labels[::2])
    assert (pipeline.predict(x[1::2]) == want).all()
    want = dbscan.fit_predict(exact)
    assert len(set(want)) > 2
    assert (make_pipeline(NeighborsTransformer(radius=eps), dbscan).fit_predict(x) == want).all()
    assert silhouette_score(pairspec.cdist(x), labels, metric="precomputed") == pytest.approx(
        silhouette_score(x, labels)
    )


def test_series_labels_and_frames_reach_the_metric_whole():
    series = [[0, 1, 0], [0, 0, 1, 0], [5, 5], [5, 6, 5, 5, 5]]
    graph = NeighborsTransformer(n_neighbors=1, metric="dtw").fit_transform(series)
    assert graph.indices.tolist() == [0, 1, 0, 1, 2, 3, 3, 2]
    words = pd.DataFrame({"a": ["x", "y"], "b": ["u", "u"]})
    assert NeighborsTransformer(radius=1, metric="hamming").fit_transform(words)[0, 1] == 0.5
    ids = pd.DataFrame({"id": [2**60, 2**60 + 3], "v": [0.5, 4.5]})
    assert NeighborsTransformer(n_neighbors=1).fit_transform(ids)[0, 1] == 5


def test_cobra_names_register_where_they_are_unpickled():
    pytest.importorskip("kfc_procedure")
    from kfc_procedure.cobra.core.distances import DistanceFactory

    theirs, names = DistanceFactory.get_class("euclidean"), pairspec.cobra.register()
    assert pairspec.cobra.register() == names
    assert DistanceFactory.get_class("euclidean") is theirs
    DistanceFactory.unregister("pairspec_l2")
    assert (
        type(DistanceFactory.create(pickle.loads(pickle.dumps(names["l2"]))))
        is pairspec.EuclideanDistance
    )


RNG = np.random.default_rng(0)
X, Y = (
    RNG.integers(3, size=(23, 4)).astype("float32"),
    RNG.integers(3, size=(31, 4)).astype("float32"),
)


@pytest.mark.parametrize("chunks", [(5, 3), (1, -1), (-1, 1), -1])
@pytest.mark.parametrize(
    "options", [{}, {"metric": "cosine"}, {"metric": "dtw", "window": 1}], ids=str
)
def test_dask_however_it_is_chunked(chunks, options):
    x, y = da.from_array(X, chunks), da.from_array(Y, ((2, 0, 20, 9), 2))
    for lazy, plain in ((x, y), (X, Y)), ((X, y), (X, Y)), ((x, None), (X, None)):
        matrix = pairspec.cdist(*lazy, **options)
        assert isinstance(matrix, da.Array)
        assert matrix.dtype == "float32"
        np.testing.assert_allclose(matrix, pairspec.cdist(*plain, **options), atol=1e-6)
        for got, want in zip(
            pairspec.nearest(*lazy, 7, **options),
            pairspec.nearest(*plain, 7, **options),
            strict=True,
        ):
            assert got.dtype == want.dtype
            assert (got.compute() == want).all()
    assert (matrix == matrix.T).all().compute()
    assert (
        (pairspec.paired(x, y[:23], **options) == pairspec.paired(X, Y[:23], **options))
        .all()
        .compute()
    )


def test_dask_unknown_sizes_no_rows_and_refusals():
    x = da.from_array(X, 5)
    assert (
        (pairspec.nearest(x[x[:, 0] > 0], Y, 2)[1] == pairspec.nearest(X[X[:, 0] > 0], Y, 2)[1])
        .all()
        .compute()
    )
    assert pairspec.cdist(x[:0], Y).compute().shape == (0, 31)
    with pytest.raises(ValueError, match="x has 4 and y has 3"):
        pairspec.cdist(x, Y[:, :3])
    with pytest.raises(ValueError, match="x is 1-D"):
        pairspec.cdist(x[0], Y)
    lazy = pairspec.cdist(da.where(da.arange(23, chunks=5)[:, None] == 12, np.nan, x), Y)
    with pytest.raises(ValueError, match=r"x, row 2, column 0: found NaN.*count from 10 in x"):
        lazy.compute()


def test_dask_within_and_pdist_never_hold_more_than_a_chunk(monkeypatch):
    want = pairspec.within(X, Y, 1.5), pairspec.within(X, threshold=1.5), pairspec.pdist(X)
    rows_read, read = [], Measure.read

    def counted(measure, data, argument):
        rows_read.append(len(data))
        return read(measure, data, argument)

    monkeypatch.setattr(Measure, "read", counted)
    x, y = da.from_array(X, (5, 3)), da.from_array(Y, 7)
    for got, graph in zip(
        (pairspec.within(x, y, 1.5), pairspec.within(x, None, 1.5)), want[:2], strict=True
    ):
        assert got.dtype == graph.dtype
        np.testing.assert_equal(*((g.indptr, g.indices, g.data) for g in (got, graph)))
    assert (pairspec.pdist(x) == want[2]).all()
    assert max(rows_read) == 7


def slowly(block):
    time.sleep(0.1)
    return block


@pytest.mark.slow
def test_dask_survives_the_loss_of_a_worker():
    x, y = RNG.normal(size=(2, 1500, 8))
    local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        Client(cluster) as client,
    ):
        victim = next(iter(client.run(os.getpid).values()))
        lazy = da.from_array(x, 50).map_blocks(slowly, meta=x)
        matrix, indices = client.persist(
            [pairspec.cdist(lazy, y), pairspec.nearest(lazy, da.from_array(y, 400), 5)[1]]
        )
        parts = futures_of([matrix, indices])
        wait(parts, return_when="FIRST_COMPLETED")
        assert not all(part.done() for part in parts)
        os.kill(victim, signal.SIGKILL)
        assert (indices.compute() == pairspec.nearest(x, y, 5)[1]).all()
        np.testing.assert_allclose(matrix, pairspec.cdist(x, y), rtol=1e-14)


@pytest.mark.slow
def test_dask_within_runs_on_the_cluster(monkeypatch):
    x, y = RNG.normal(size=(2, 1500, 8))
    want = pairspec.within(x, y, 2)
    monkeypatch.setattr("pairspec.engine.backend.within", None)  # In this process alone.
    local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster, Client(cluster):
        got = pairspec.within(da.from_array(x, 500), da.from_array(y, 400), 2)
    np.testing.assert_equal((got.indices, got.data), (want.indices, want.data))


@pytest.mark.parametrize("estimator", [Isomap(n_neighbors=9), TSNE(perplexity=2, init="random")])
def test_further_estimators_take_the_graph(estimator):
    pipeline = make_pipeline(
        NeighborsTransformer(n_neighbors=9), estimator.set_params(metric="precomputed")
    )
    assert np.isfinite(pipeline.fit_transform(np.random.default_rng(0).random((40, 3)))).all()
