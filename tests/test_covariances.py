"""Parameters that are estimated from the rows, and Mahalanobis on correlated columns."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
import threadpoolctl
from scipy.spatial.distance import pdist
from sklearn.datasets import load_breast_cancer

import pairspec
import pairspec_reference as reference
from pairspec.sklearn import NeighborsTransformer
from pairspec_reference.matrices import SAMPLES

X = np.random.default_rng(0).normal(size=(60, 3)) @ [[1, 2, 0], [0, 30, 1], [0, 0, 0.1]]
FRAME = pd.DataFrame(X, columns=["a", "b", "c"])
GIVEN = {
    "seuclidean": {"V": X.var(0, ddof=1)},
    "mahalanobis": {"VI": np.linalg.inv(np.cov(X.T))},
    "gower": {"ranges": np.ptp(X, axis=0)},
}
each_metric = pytest.mark.parametrize("metric", GIVEN)


@each_metric
def test_one_set_of_rows_supplies_the_parameter_once(metric):
    want = pairspec.cdist(X, X, metric, **GIVEN[metric])
    fitted = NeighborsTransformer(radius=np.inf, metric=metric).fit(X)
    for got in (
        reference.matrix(X, None, metric),
        pairspec.cdist(X, metric=metric),
        pairspec.cdist(da.from_array(X, chunks=(7, 3)), metric=metric).compute(),
        pairspec.within(X, threshold=np.inf, metric=metric).toarray(),
        np.vstack([fitted.transform(part).toarray() for part in (X[:1], X[1:])]),
    ):
        np.testing.assert_allclose(got, want, rtol=1e-10)
    assert (pairspec.nearest(X, metric=metric)[1][:, 0] == want.argsort()[:, 1]).all()
    assert pairspec.cdist(X[:0], metric=metric).shape == (0, 0)


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_the_estimate_is_scipys(metric):
    np.testing.assert_allclose(pairspec.pdist(X, metric), pdist(X, metric), rtol=1e-10)


@each_metric
@pytest.mark.parametrize("offset", [2**52, 2**62])
def test_an_offset_does_not_disturb_the_estimate(metric, offset):
    whole = np.rint(X * 20).astype(np.int64)
    got = pairspec.pdist(whole + offset, metric)
    np.testing.assert_allclose(got, pairspec.pdist(whole, metric), rtol=1e-10)


@each_metric
def test_two_inputs_require_it(metric):
    (name,) = GIVEN[metric]
    for call in (
        lambda: pairspec.cdist(X, X, metric),
        lambda: pairspec.cdist(da.from_array(X), X, metric),
        lambda: pairspec.paired(X, X, metric),
        lambda: pairspec.distance(X[0], X[1], metric),
        lambda: pairspec.nearest(X, X, 1, metric),
    ):
        with pytest.raises(TypeError, match=f"with two inputs, {metric} requires .* {name}:"):
            call()


@pytest.mark.parametrize(
    ("rows", "metric", "message"),
    [
        (FRAME.assign(b=0.1), "seuclidean", r"column 1 \('b'\) is constant"),
        (FRAME.assign(b=0.1), "mahalanobis", r"column 1 \('b'\) is constant"),
        (FRAME.assign(d=FRAME.a + FRAME.c), "mahalanobis", r"singular: .*'a'.*2 \('c'\).*'d'"),
        (FRAME.assign(d=FRAME.a / 3 + 100).astype("float32"), "mahalanobis", "singular"),
        (FRAME[:3], "mahalanobis", "singular: 3 columns need at least 4 rows"),
        (FRAME[:1], "seuclidean", "from 1 sample"),
        (FRAME * 1e200, "seuclidean", "too large or too small"),
    ],
)
def test_what_cannot_be_estimated_is_refused_by_name(rows, metric, message):
    with pytest.raises(ValueError, match=message):
        pairspec.pdist(rows, metric)


def test_the_labels_of_a_matrix_must_be_the_columns_names():
    matrix = pd.DataFrame(GIVEN["mahalanobis"]["VI"], FRAME.columns, FRAME.columns)
    assert pairspec.cdist(FRAME, FRAME, "mahalanobis", VI=matrix).shape == (60, 60)
    for wrong in matrix.iloc[::-1, ::-1], matrix.iloc[::-1]:
        with pytest.raises(ValueError, match=r"column names of VI and .* differ"):
            pairspec.cdist(FRAME, FRAME, "mahalanobis", VI=wrong)


def test_variances_as_frames_give_them():
    want, numbered = pairspec.cdist(X, metric="seuclidean"), FRAME.set_axis([7, 3, 5], axis=1)
    for frame in numbered, pl.from_pandas(FRAME):
        np.testing.assert_allclose(pairspec.cdist(frame, frame, "seuclidean", V=frame.var()), want)
    with pytest.raises(ValueError, match="column names of V and x differ"):
        pairspec.cdist(numbered, numbered, "seuclidean", V=numbered.var().sort_index())


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_a_pseudo_inverse_is_semidefinite_up_to_rounding(backend, dtype):
    rows = np.column_stack([X, X.sum(1), np.ones(60)]).repeat(4, 0)
    matrix = np.linalg.pinv(np.cov(rows.T)).astype(dtype)
    got = pairspec.cdist(rows, metric="mahalanobis", VI=matrix, backend=backend)
    want = reference.matrix(rows[:1], rows, "mahalanobis", VI=matrix)
    np.testing.assert_allclose(got[:1], want, rtol=1e-9)


def correlated(kind):
    if kind == "breast cancer":
        rows = load_breast_cancer().data
        return rows, np.linalg.inv(np.cov(rows.T))
    rng, width = np.random.RandomState(0), 300 if kind == "a full matrix" else 40
    matrix = SAMPLES[kind](rng, width).astype(float)
    values, vectors = np.linalg.eigh(matrix + matrix.T)
    rows = rng.normal(size=(200, width)) / np.sqrt(np.maximum(values, 1e-7)) @ vectors.T
    rows[100:] = rows[:100] + rows[100:] * 10 ** rng.uniform(-12, 0, (100, 1))
    return rows + 1000, matrix


@pytest.mark.parametrize("kind", [*SAMPLES, "breast cancer"])
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_whitened_rows_keep_the_bound(kind, dtype):
    rows, matrix = correlated(kind)
    rows, options = rows.astype(dtype), {"metric": "mahalanobis", "VI": matrix}
    got = pairspec.cdist(rows, rows, **options)[:40]
    z = rows[:40, None].astype(float) - rows
    square, size = ((z @ matrix) * z).sum(-1), ((abs(z) @ abs(matrix)) * abs(z)).sum(-1)
    allowed = 30 * (len(matrix) + 4) * np.finfo(dtype).eps / 2 * size
    assert (abs(got.astype(float) ** 2 - np.maximum(square, 0)) <= allowed).all()
    decided = pairspec.paired(rows[:9].repeat(len(rows), 0), np.tile(rows, (9, 1)), **options)
    found = pairspec.nearest(rows, rows, 5, **options)[0][:9]
    assert (found == np.sort(decided.reshape(9, -1))[:, :5]).all()


@pytest.mark.parametrize("outliers", [0, 10])
def test_strongly_correlated_columns_are_not_taken_pair_by_pair(outliers, monkeypatch):
    from pairspec.backends.numba.mahalanobis import Mahalanobis

    rng, listed, pairs = np.random.default_rng(0), [], Mahalanobis.pairs
    turn = np.linalg.qr(rng.normal(size=(40, 40)))[0]
    rows = rng.normal(size=(300, 40)) * np.logspace(0, -4, 40) @ turn
    matrix = np.linalg.inv(np.cov(rows.T))
    rows[:: 300 // max(outliers, 1)][:outliers] *= 1e4
    monkeypatch.setattr(Mahalanobis, "pairs", lambda s, i, j: listed.extend(i) or pairs(s, i, j))
    pairspec.cdist(rows[:150], rows[150:], "mahalanobis", VI=matrix)
    assert len(listed) < 100


def test_blas_gets_its_threads_back_from_callers_at_once():
    rows = np.random.default_rng(0).normal(size=(200, 70))
    with threadpoolctl.threadpool_limits(2, "blas"), ThreadPoolExecutor(4) as pool:
        before = threadpoolctl.ThreadpoolController().select(user_api="blas")
        threads = [library["num_threads"] for library in before.info()]
        list(pool.map(lambda _: pairspec.pdist(rows, "mahalanobis"), range(16)))
        assert [library["num_threads"] for library in before.info()] == threads


def test_small_calls_do_not_keep_every_matrix():
    rows, identity = np.eye(2, 400), np.eye(400)
    pairspec.cdist(rows, rows, "mahalanobis", VI=identity)
    tracemalloc.start()
    for scale in range(2, 60):
        pairspec.cdist(rows, rows, "mahalanobis", VI=identity * scale)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 64e6
