"""Our backends are judged like anyone's."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_digits

from arguments import NOT_IN_SCIPY, WEIGHTED, slow
from pairspec_conformance import check
from pairspec_reference import METRICS

# Each family of kernels meets float32 and integers, in one of its metrics at least.
FEW_DTYPES = {
    "euclidean": ["float64", "float32", "int64", "uint8"],
    "sqeuclidean": ["float16"],
    "chebyshev": ["uint64"],
    "seuclidean": ["float64"],
    "minkowski": ["float64", "int8"],
    "negative_inner_product": ["float32"],
    "cosine": ["float32"],
    "mahalanobis": ["float64", "float16"],
    "tanimoto": ["float32", "uint8"],
    "jensenshannon": ["float32", "int64"],
    "hamming": ["float64", "int64", "bool", "str"],
    "jaccard": ["bool"],
    "yule": ["bool", "int8"],
    **{name: ["uint8"] for name in ("dice", "rogerstanimoto", "russellrao", "sokalsneath")},
    "nan_euclidean": ["float32", "int64"],
    "haversine": ["float64", "float32"],
    "dtw": ["float64", "float32"],
}
ON_EVERY_BACKEND = {"euclidean", "cosine", "braycurtis", "mahalanobis", "yule", "gower", "dtw"}
"""Without --full. The others meet NumPy and SciPy on drawn pairs and the hard cases."""


@pytest.mark.parametrize("metric", METRICS)
def test_robust(metric, seed, full):
    """In one test, so that the backends share the exact values."""
    for backend in ["numba", "numpy", "scipy"] if full or metric in ON_EVERY_BACKEND else ["numba"]:
        few = FEW_DTYPES.get(metric, ["float64"])
        dtypes = () if full else few if backend == "numba" else few[0]
        report = check(
            backend, metric, dtype=dtypes, level="robust", seed=seed, timeout=120, jobs=1
        )
        if backend == "scipy" and metric in NOT_IN_SCIPY:
            assert (report.reached(), report.exit_code) == ("unsupported", 2)
            continue
        assert report.passed, str(report)
        assert report.reached() == "robust"
        weighted = [result for result in report.results if result.check == "weights"]
        assert bool(weighted) == (metric in WEIGHTED)
        assert all(result.cases for result in weighted)
        judged = {result.check for result in report.results if result.cases}
        assert "index" in judged
        can_be_sparse = metric != "dtw" and {r.dtype for r in report.results} != {"float16"}
        assert ("sparse_operations" in judged) == can_be_sparse


@pytest.mark.parametrize("load", [load_digits, *slow(load_breast_cancer)])
def test_real_data(load, tmp_path):
    np.save(tmp_path / "rows.npy", load().data)
    report = check(
        "numba", ["euclidean", "cosine"], dtype="float64", data=tmp_path / "rows.npy", timeout=120
    )
    assert report.passed, str(report)
    assert [result.cases > 0 for result in report.results if result.check == "data"] == [True, True]
