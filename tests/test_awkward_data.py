"""Data that once sent every pair down a slow path. The work is counted, and never timed."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse

import pairspec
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
