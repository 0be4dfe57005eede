"""Data that once sent every pair down a slow path. The work is counted, and never timed."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse

import pairspec
from arguments import WEIGHTED, required, skip_if_lacking
from pairspec.engine import blocks, trees
from pairspec.metrics.record import Record
from pairspec_conformance.benchmarks.workloads import WORKLOADS

AWKWARD = {w.data: w for w in WORKLOADS.values() if w.beside_noise}
K = 10


@pytest.fixture
def work(monkeypatch):
    """The pairs that were computed one by one, those that NumPy's formula took, and the trees."""
    counts = {"listed": [], "by formula": [], "trees": []}

    def count(owner, name, key, amount):
        original = getattr(owner, name)

        def counted(*arguments, **keywords):
            result = original(*arguments, **keywords)
            counts[key].append(amount(result))
            return result

        monkeypatch.setattr(owner, name, counted)

    count(blocks, "compute_pairs", "listed", len)
    count(Record, "listed", "by formula", len)
    count(trees, "nearest", "trees", bool)
    return counts


def by_sorting(x, y, metric):
    """From the distances that decide, with none ruled out."""
    return pairspec.nearest(x, y, len(y), metric, backend="numpy")[1][:, :K]


@pytest.mark.parametrize("data", [data for data, w in AWKWARD.items() if w.operation == "nearest"])
def test_a_search_decides_few_pairs(data, work):
    workload = AWKWARD[data]
    x, y = replace(workload, shape=(2000, *workload.shape[1:])).inputs()
    if y.shape[1] <= 2:  # So many that a tree pays.
        x, y = workload.inputs()
    indices = pairspec.nearest(x, y, K, workload.metric)[1]
    assert len(x) <= sum(work["listed"]) < len(x) * len(y) / 50
    assert sum(work["by formula"]) < 3 * len(x) * K
    assert work["trees"] == [y.shape[1] <= 2]
    assert (indices[:12] == by_sorting(x[:12], y, workload.metric)).all()


@pytest.mark.parametrize("metric", ["cosine", "euclidean", "jaccard"])
def test_sparse_rows_that_mostly_tie(metric, work):
    rng = np.random.default_rng(0)
    y = scipy.sparse.eye_array(4000, format="csr")[rng.integers(4000, size=6000)]
    indices = pairspec.nearest(y[:1000], y, K, metric)[1]
    assert 1000 <= sum(work["listed"]) < 1000 * 6000 / 50
    columns = y.indices
    assert (indices == np.argsort(columns[:1000, None] != columns, 1, kind="stable")[:, :K]).all()


@pytest.mark.parametrize(
    ("dtype", "scale"), [("float32", 2.0**-73), ("float32", 2.0**70), ("float64", 2.0**-540)]
)
def test_a_matrix_whose_squares_leave_the_range(dtype, scale, work):
    x = np.random.default_rng(0).standard_normal((300, 64), dtype)
    got = pairspec.cdist(x[:100] * scale, x[100:] * scale)
    assert sum(work["by formula"]) < got.size / 100
    np.testing.assert_allclose(got / scale, pairspec.cdist(x[:100], x[100:]), rtol=1e-5)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", "correlation"])
@pytest.mark.parametrize(
    "values", [(18, 90), (1950, 2025), (9000, 30_000)], ids=["age", "year", "price"]
)
def test_sparse_rows_beside_a_column_of_large_numbers(metric, values, work):
    rng = np.random.default_rng(0)
    words = scipy.sparse.random_array((4000, 300), density=0.05, rng=rng)
    y = scipy.sparse.hstack([words, rng.integers(*values, (4000, 1))], format="csr")
    indices = pairspec.nearest(y[:100], y, K, metric)[1]
    assert 100 <= sum(work["listed"]) < 100 * 4000 / 50
    assert (indices[:5] == by_sorting(y[:5].toarray(), y.toarray(), metric)).all()


@pytest.mark.parametrize("metric", ["cosine", "correlation"])
@pytest.mark.parametrize("queries", [1, 200])
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_rows_that_a_timestamp_makes_nearly_parallel(metric, queries, dtype, work):
    y = np.random.default_rng(0).standard_normal((17_000, 64), dtype)
    y[:, 0] = 1.7e9 + np.arange(len(y))
    found = pairspec.Index(y, metric).nearest(y[:queries], K)[1]
    assert queries <= sum(work["listed"]) < queries * len(y) / 50
    assert (found[:3] == by_sorting(y[: min(queries, 3)], y, metric)).all()


@pytest.mark.parametrize("metric", ["cosine", "correlation"])
@pytest.mark.parametrize("dtype", ["float64", "float32", "int64"])
@pytest.mark.parametrize("size", [1e4, 1e9, 1e17])
def test_nearly_parallel_rows_among_others_lose_no_neighbour(metric, dtype, size, backend):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(700, 12)) * 5
    rows[:, 0] += size * rng.uniform(1, 1.001, len(rows))
    rows[1::50], rows[2::50], rows[3::50], rows[4::50, 0] = 0, rows[0], -rows[5], 1
    x, y = np.split(rows.astype(dtype), [100])
    how = {"metric": metric, "backend": backend, "w": rng.random(12) if size == 1e4 else None}
    # So few queries are scored as they are, and with k = len(y) no score rules a pair out.
    in_order = [pairspec.nearest(some, y, len(y), **how) for some in np.split(x, 4)]
    distances, indices = map(np.concatenate, zip(*in_order, strict=True))
    assert (pairspec.nearest(x, y, 20, **how)[1] == indices[:, :20]).all()
    for threshold in distances[0, 30], 1:
        counts = np.diff(pairspec.within(x, y, threshold, **how).indptr)
        fewer = [pairspec.within(some, y, threshold, **how) for some in np.split(x, 4)]
        assert counts.sum() > 30
        assert (counts == np.diff(scipy.sparse.vstack(fewer).indptr)).all()


def test_places_that_a_tree_cannot_tell_apart(work):
    poles = np.column_stack([np.full(50_000, 90.0), np.linspace(-180, 180, 50_000)])
    distances, indices = pairspec.nearest(poles[:900], poles, K, "haversine", degrees=True)
    assert sum(work["listed"]) < 900 * 50_000 / 50
    assert not distances.any()
    assert (indices == np.arange(K)).all()


def test_rows_with_one_entry_in_the_same_column_are_at_0(backend):
    y = np.outer(np.random.default_rng(0).random(300), [1, 0, 0, 0])
    assert pairspec.within(y[:1], y, 0, "cosine", backend=backend).nnz == 300


@pytest.mark.parametrize("metric", ["cosine", "correlation"])
@pytest.mark.parametrize(("columns", "scale"), [(1024, 1), (128, 127), (2048, 9)])
def test_small_angles_of_small_integers_tie_exactly(metric, columns, scale, backend):
    x = np.random.default_rng(0).integers(2, size=(1, columns)) * scale
    y = np.repeat(x, 20, 0)
    y[np.arange(20), np.flatnonzero(x)[:20]] = 0
    distances, indices = pairspec.nearest(x, y, 20, metric, backend=backend)
    assert (indices == np.arange(20)).all()
    assert len(set(distances[0])) == 1


@pytest.mark.parametrize(
    "options",
    [{"metric": "correlation"}, {"metric": "nan_correlation"}, {"metric": "minkowski", "p": 2.7}],
    ids=str,
)
@pytest.mark.parametrize("offset", [5000, 10**6, 2**52])
def test_an_offset_of_integers_changes_no_tie(options, offset, backend):
    skip_if_lacking(backend, options["metric"])
    x, y = np.split(np.random.default_rng(0).integers(4, size=(1064, 5)), [64])
    near_zero = pairspec.nearest(x, y, 25, backend=backend, **options)
    far_off = pairspec.nearest(x + offset, y + offset, 25, backend=backend, **options)
    assert np.array_equal(far_off, near_zero)


@pytest.mark.parametrize("columns", [100, 3001, 16_384])
@pytest.mark.parametrize("weighted", [False, True])
def test_copies_tie_whatever_is_computed_beside_them(columns, weighted):
    rng = np.random.default_rng(0)
    x, row = rng.integers(4, size=(2, 1, columns)) * rng.random(columns)
    y, params = np.repeat(row, 101, 0), {"w": rng.random(columns)} if weighted else {}
    for metric in WEIGHTED if weighted else [*WEIGHTED, "nan_correlation", "nan_euclidean"]:
        how = {"metric": metric, "backend": "numpy", **required(metric, columns), **params}
        alone = pairspec.nearest(x, row, **how)[0]
        assert (pairspec.nearest(x, y, len(y), **how)[0] == alone).all(), metric
