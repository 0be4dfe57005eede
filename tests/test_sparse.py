"""Sparse rows, at the sizes and in the states that the harness does not reach."""

import tracemalloc

import dask.array as da
import numpy as np
import pytest
import scipy.sparse
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import pairspec
from arguments import skip_if_lacking
from pairspec.sklearn import NeighborsTransformer

RNG = np.random.default_rng(0)
DENSE = RNG.poisson(0.1, (300, 90)).astype(float)
DENSE[np.arange(300), RNG.integers(90, size=300)] += 1
SPARSE = scipy.sparse.csr_array(DENSE)


def spread_out(width):
    columns = np.linspace(0, width - 1, 90).astype(np.int64)[SPARSE.indices]
    return scipy.sparse.csr_array((SPARSE.data, columns, SPARSE.indptr), shape=(300, width))


@pytest.mark.parametrize("width", [2**20, 2**40])
@pytest.mark.parametrize(
    "metric", ["euclidean", "cosine", "manhattan", "chebyshev", "jaccard", "tanimoto"]
)
def test_the_width_costs_nothing(metric, width, backend):
    skip_if_lacking(backend, metric)
    wide, how = spread_out(width), {"metric": metric, "backend": backend}
    want = pairspec.nearest(DENSE[:40], DENSE, 5, metric, backend="numpy")
    np.testing.assert_allclose(pairspec.nearest(wide[:40], wide, 5, **how), want, atol=1e-14)
    tracemalloc.start()
    try:
        matrix = pairspec.cdist(wide[:40], wide, **how)
        assert tracemalloc.get_traced_memory()[1] < 2**25
    finally:
        tracemalloc.stop()
    want = pairspec.cdist(DENSE[:40], DENSE, metric, backend="numpy")
    np.testing.assert_allclose(matrix, want, atol=1e-14)


def test_shared_zeros_count_without_being_stored():
    wide = spread_out(2**40)[:20]
    differing = (DENSE[:20, None] != DENSE[:20]).sum(-1)
    assert (pairspec.cdist(wide, metric="hamming") == differing / 2**40).all()


def test_a_dense_query_does_not_make_a_wide_corpus_dense():
    wide = spread_out(2**20)
    query = wide[:1].toarray()
    pairspec.nearest(query, wide, 3)
    tracemalloc.start()
    try:
        found = pairspec.nearest(query, wide, 3)
        assert tracemalloc.get_traced_memory()[1] < 2**25
    finally:
        tracemalloc.stop()
    np.testing.assert_equal(found, pairspec.nearest(DENSE[:1], DENSE, 3))


@pytest.mark.parametrize("kind", ["csr", "csc", "coo", "lil", "dok", "bsr", "dia"])
def test_every_format_in_every_function(kind):
    x, plain = SPARSE[:9, :40].asformat(kind), DENSE[:9, :40]
    np.testing.assert_allclose(pairspec.pdist(x), pairspec.pdist(plain))
    np.testing.assert_allclose(pairspec.paired(x, plain[::-1]), pairspec.paired(plain, plain[::-1]))
    assert pairspec.within(x, threshold=2).nnz == pairspec.within(plain, threshold=2).nnz


def test_one_row_against_another():
    want = pairspec.distance(DENSE[0], DENSE[1])
    assert pairspec.distance(SPARSE[0], SPARSE[1]) == want
    assert pairspec.distance(scipy.sparse.csr_matrix(SPARSE)[0], DENSE[1]) == want


def test_repeated_entries_add_up_in_the_order_of_toarray():
    values = np.tile([1e17, 1.0, -1e17, 3.0], 20)
    x = scipy.sparse.coo_array((values, (np.zeros(80, int), np.arange(80) // 4 % 2)), shape=(1, 2))
    assert pairspec.cdist(x, x.toarray(), "manhattan").item() == 0


def test_a_matrix_that_wrongly_remembers_being_sorted():
    x = scipy.sparse.csr_array([[3.0, 0, 4]])
    assert x.has_canonical_format
    x.indices[:], x.data[:] = x.indices[::-1].copy(), x.data[::-1].copy()
    assert pairspec.cdist(x, scipy.sparse.csr_array([[3.0, 0, 4]]), "manhattan").item() == 0


@pytest.mark.parametrize(
    ("rows", "metric", "error", "message"),
    [
        ([[1, 0, 0], [0, 0, np.nan]], "euclidean", ValueError, "x, row 1, column 2: found NaN"),
        ([[1, 0, 0], [0, -1, 0]], "braycurtis", ValueError, "x, row 1, column 1: .*negative"),
        ([[1, 0, 0], [0, 0, 0]], "jensenshannon", ValueError, "row 1"),
        ([[1j, 0, 0]], "euclidean", TypeError, "x has dtype complex"),
        ([[1, 0, 0]], "dtw", TypeError, "sparse"),
    ],
)
def test_refusals(rows, metric, error, message):
    with pytest.raises(error, match=message):
        pairspec.cdist(scipy.sparse.csr_array(rows), scipy.sparse.eye_array(3), metric)


def test_beside_a_dask_array():
    indices = pairspec.nearest(da.from_array(DENSE[:50], 20), SPARSE, 4, "manhattan")[1]
    assert (indices.compute() == pairspec.nearest(DENSE[:50], DENSE, 4, "manhattan")[1]).all()


def test_in_a_pipeline():
    labels = DENSE.argmax(1) % 3
    steps = NeighborsTransformer(n_neighbors=5), KNeighborsClassifier(metric="precomputed")
    got, want = (make_pipeline(*steps).fit(x, labels).predict(x) for x in (SPARSE, DENSE))
    assert (got == want).all()
