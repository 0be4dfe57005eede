"""An index gives what the functions give, and keeps its promises of safety and memory."""

import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import dask.array as da
import ml_dtypes
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import pairspec
from pairspec.backends.numba import scan
from pairspec.engine import trees

RNG = np.random.default_rng(0)
COUNTS = RNG.poisson(0.7, (60, 11))

FORMS = {
    "array": (COUNTS.astype(float), "euclidean", {"w": np.arange(11)}),
    "frame": (pd.DataFrame(COUNTS).add_prefix("c"), "manhattan", {}),
    "sparse": (scipy.sparse.csr_array(COUNTS), "cosine", {}),
    "bits": (pairspec.Bits(np.packbits(COUNTS > 0, 1), 11), "jaccard", {}),
    "bfloat16": (COUNTS.astype(ml_dtypes.bfloat16), "euclidean", {}),
    "labels": (COUNTS.astype(str), "hamming", {}),
    "huge integers": (COUNTS + 2**62, "euclidean", {}),
    "gaps": (np.where(COUNTS == 2, np.nan, COUNTS), "nan_euclidean", {}),
    "ragged series": ([row[: 5 + i % 6] for i, row in enumerate(COUNTS)], "dtw", {}),
    "channels first": (COUNTS[:, :10].reshape(60, 2, 5), "dtw", {"channels_first": True}),
}


@pytest.mark.parametrize("form", FORMS)
def test_it_answers_as_the_functions_do_and_so_does_its_pickle(form):
    y, metric, params = FORMS[form]
    how = {"metric": metric, "backend": "numpy", **params}
    built = pairspec.Index(y, **how)
    for index in built, pickle.loads(pickle.dumps(built)):
        for x, rows in (y[:7], (y[:7], y)), (None, (y, None)):
            np.testing.assert_equal(index.nearest(x, 4), pairspec.nearest(*rows, 4, **how))
            np.testing.assert_equal(index.cdist(x), pairspec.cdist(*rows, **how))
            got, want = index.within(x, 0.9), pairspec.within(*rows, 0.9, **how)
            np.testing.assert_equal((got.indices, got.data), (want.indices, want.data))


def test_later_changes_to_its_arguments_do_not_reach_it():
    y, w, matrix = COUNTS.astype(float), np.ones(11), scipy.sparse.csr_array(COUNTS)
    indexes = pairspec.Index(y, w=w), pairspec.Index(matrix)
    y[:], w[:5], matrix.data[:], matrix.indices[:] = 0, 0, 0, 0
    for index in indexes:
        np.testing.assert_equal(index.nearest(COUNTS, 3), pairspec.nearest(COUNTS, COUNTS, 3))


def test_it_refuses_bad_rows_when_it_is_built_and_bad_queries_later():
    with pytest.raises(ValueError, match="y, row 1, column 0: found NaN"):
        pairspec.Index([[0.0], [np.nan]])
    index = pickle.loads(pickle.dumps(pairspec.Index(pd.DataFrame({"a": [1], "b": [2]}))))
    with pytest.raises(ValueError, match="column"):
        index.nearest(pd.DataFrame({"b": [2], "a": [1]}))
    with pytest.raises(ValueError, match="y has only 1 rows"):
        index.nearest([[0, 0]], 2)
    with pytest.raises(TypeError, match="did you mean k=3"):
        index.nearest(3)
    assert index.cdist([[4, 6]]).tolist() == [[5]]


def test_parameters_are_estimated_from_its_own_rows():
    index = pickle.loads(pickle.dumps(pairspec.Index(COUNTS, "seuclidean")))
    want = pairspec.cdist(COUNTS[:2], COUNTS, "seuclidean", V=COUNTS.var(0, ddof=1))
    np.testing.assert_allclose(index.cdist(COUNTS[:2]), want, rtol=1e-14)


def test_dask_queries_stay_lazy():
    indices = pairspec.Index(COUNTS).nearest(da.from_array(COUNTS, 25), 3)[1]
    assert (indices.compute() == pairspec.nearest(COUNTS, COUNTS, 3)[1]).all()


def test_one_from_a_later_release_is_refused():
    state = pairspec.Index([[0]]).__getstate__() | {"format": 2}
    with pytest.raises(ValueError, match="has format 2"):
        pairspec.Index.__new__(pairspec.Index).__setstate__(state)


def calls_of(monkeypatch, owner, name):
    results, original = [], getattr(owner, name)

    def recorded(*arguments):
        results.append(original(*arguments))
        return results[-1]

    monkeypatch.setattr(owner, name, recorded)
    return results


def test_its_tree_is_built_once_and_is_not_pickled(monkeypatch):
    y, built = RNG.uniform(-60, 60, (100_000, 2)), calls_of(monkeypatch, trees._Tree, "over")
    index = pairspec.Index(y, "haversine", degrees=True)
    for i in range(3):
        assert index.nearest(y[i : i + 1], 2)[1][0, 0] == i
        assert index.within(y[i : i + 1], 0).indices.tolist() == [i]
    assert len(built) == 1
    assert len(pickle.dumps(index)) < y.nbytes + 2000


@pytest.mark.parametrize(
    ("metric", "dtype"),
    [
        ("euclidean", "float32"),
        ("sqeuclidean", "int8"),
        ("cosine", "float16"),
        ("correlation", "float64"),
        ("negative_inner_product", "float32"),
    ],
)
def test_one_query_scans_a_compact_copy_and_is_exact(metric, dtype, monkeypatch):
    """Beside the query lie copies, rows that 8 bits cannot tell from it, and an outlier."""
    rng, built = np.random.default_rng(1), calls_of(monkeypatch, scan._Compact, "of")
    y = 20 * rng.standard_normal((9000, 131))
    y[100:140] = y[7] + rng.standard_normal((40, 131)) / 20
    y[8000:8003], y[50], y[51, 0] = y[7], 0, 127 if dtype == "int8" else 60_000
    y = y.astype(dtype)
    index = pairspec.Index(y, metric)
    for i in 7, 51, 120:
        want = pairspec.nearest(y[i : i + 1].astype(float), y, 20, metric, backend="numpy")
        distances, indices = index.nearest(y[i : i + 1], 20)
        assert (indices == want[1]).all()
        np.testing.assert_allclose(distances, want[0], rtol=1e-6, atol=1e-12)
        radius = want[0][0, 9:11].mean()
        graph = pairspec.within(y[i : i + 1].astype(float), y, radius, metric, backend="numpy")
        assert index.within(y[i : i + 1], radius).indices.tolist() == graph.indices.tolist()
        assert graph.nnz >= 10
    assert len(built) == 1
    assert built[0] is not None


@pytest.mark.parametrize("columns", [2, 64])
def test_many_threads_may_make_its_first_search(columns):
    y = RNG.standard_normal((20_000, columns), "float32")
    queries = [y[i : i + size] for i, size in enumerate([1, 200, 1, 3] * 4)]
    index = pairspec.Index(y)
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda x: index.nearest(x, 5), queries))
    np.testing.assert_equal(found, [pairspec.nearest(x, y, 5) for x in queries])


@pytest.mark.parametrize(
    ("metric", "dtype"), [("cosine", "float32"), ("euclidean", "uint8"), ("cosine", "float16")]
)
def test_it_keeps_two_copies_and_64_bytes_a_row(metric, dtype):
    y = RNG.uniform(0, 200, (20_000, 128)).astype(dtype)

    def used():
        # Another thread would hold on to its last task for a moment after the index is gone.
        index = pairspec.Index(y, metric, workers=1)
        for x in y[:1], y[:150]:
            index.nearest(x, 3), index.cdist(x), index.within(x, 1e-3)
        return index

    used()
    tracemalloc.start()
    try:
        index = used()
        with_it = tracemalloc.get_traced_memory()[0]
        del index
        kept = with_it - tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert y.nbytes <= kept <= 2 * y.nbytes + 64 * len(y) + 2**20
