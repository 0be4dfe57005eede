"""Our backends are judged like anyone's."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_digits

from pairspec_conformance import check, read_reports
from pairspec_conformance.cli import main
from pairspec_reference import METRICS


@pytest.mark.parametrize("metric", METRICS)
def test_robust(metric, seed, tmp_path):
    options = ["--level", "robust", "--seed", str(seed), "--timeout", "120", "--jobs", "1"]
    main(["check", "--metric", metric, *options, "--json", str(tmp_path / "reports.json")])
    reports = read_reports(tmp_path / "reports.json")
    assert [report.target for report in reports] == ["numba", "numpy", "scipy"]
    for report in reports:
        if (report.target, metric) == ("scipy", "dtw"):
            assert (report.reached(), report.exit_code) == ("unsupported", 2)
            continue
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
