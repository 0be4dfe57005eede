"""Our backends are judged like anyone's."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_digits

from pairspec_conformance import check
from pairspec_reference import METRICS


@pytest.mark.parametrize("metric", METRICS)
def test_robust(backend, metric, seed):
    report = check(backend, metric, level="robust", seed=seed, timeout=120)
    if (backend, metric) == ("scipy", "dtw"):
        assert (report.reached(), report.exit_code) == ("unsupported", 2)
    else:
        assert report.passed, str(report)
        assert report.reached() == "robust"
        weighted = [result for result in report.results if result.check == "weights"]
        assert bool(weighted) == bool(METRICS[metric].column_parameters)
        assert all(result.cases for result in weighted)


@pytest.mark.parametrize("load", [load_digits, load_breast_cancer])
def test_real_data(load, tmp_path):
    np.save(tmp_path / "rows.npy", load().data)
    report = check(
        "numba", ["euclidean", "cosine"], dtype="float64", data=tmp_path / "rows.npy", timeout=120
    )
    assert report.passed, str(report)
    assert [result.cases > 0 for result in report.results if result.check == "data"] == [True, True]
