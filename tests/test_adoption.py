"""Another package adopts the harness: through pytest, and through the entry point."""

import importlib

import numpy as np
import pytest

import pairspec
from pairspec.dispatch import find_backend
from pairspec_conformance import CannotJudge, check, load
from pairspec_conformance.targets.adapters import ADAPTERS

TESTS = """
import numpy as np
from pairspec_conformance import conformance_tests

def gaps(x, y):
    return np.abs(x[:, None] - y[None])

@conformance_tests(lambda x, y: gaps(x, y).sum(-1), "manhattan", dtype=["float64", "uint8"])
def test_manhattan(check):
    check()
"""


@pytest.mark.parametrize("options", [[], ["-n", "2"], ["--import-mode", "importlib"]], ids=str)
def test_one_test_for_each_law(pytester, options):
    pytester.makepyfile(**{"suite/test_mine": TESTS})
    result = pytester.runpytest_subprocess(
        "-k", "symmetry or supported or non_finite or bad_shapes-float64", *options
    )
    result.assert_outcomes(passed=3, failed=1, xfailed=1)
    result.stdout.fnmatch_lines(["*FAILED manhattan.symmetry on uint8, at level accurate*"])


def test_a_suite_that_checks_nothing_is_red(pytester):
    pytester.makepyfile(TESTS.replace("gaps(x, y).sum(-1)", "1 / 0"))
    outcomes = pytester.runpytest_subprocess().parseoutcomes()
    assert (outcomes["failed"], outcomes.get("passed")) == (1, None)


BACKEND = """
import numpy as np

class Backend:
    def dtypes(self, metric):
        return ["float64"] if metric == "chebyshev" else []

    def cdist(self, x, y, metric):
        return np.abs(x[:, None] - (x if y is None else y)[None]).max(-1)

BACKEND = Backend()
"""


def test_an_entry_point_is_all_that_a_backend_needs(tmp_path, monkeypatch):
    (tmp_path / "theirs.py").write_text(BACKEND)
    (info := tmp_path / "theirs-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: theirs\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[pairspec.backends]\ntheirs = theirs:BACKEND\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert check("theirs").reached() == "accurate"
    x = np.random.default_rng(0).normal(size=(30, 3))
    for function, arguments in (
        (pairspec.cdist, (x, None)),
        (pairspec.nearest, (x, x, 2)),
        (pairspec.pdist, (x,)),
    ):
        np.testing.assert_equal(
            function(*arguments, "linf", backend="theirs"), function(*arguments, "linf")
        )
    with pytest.raises(TypeError, match="takes float64 for chebyshev, not float32"):
        pairspec.cdist(x.astype("f4"), None, "linf", backend="theirs")
    find_backend.cache_clear()
    monkeypatch.delenv("PAIRSPEC_BENCH", raising=False)
    suite = importlib.reload(importlib.import_module("pairspec_conformance.benchmarks.suite"))
    assert "theirs" in suite.Speed.params[1]


@pytest.mark.parametrize(
    ("name", "metric", "dtype", "level"),
    [
        ("scipy-raw", "euclidean", "float64", "accurate"),
        ("scipy-raw", "dice", "float64", "none"),
        ("scipy-raw", "correlation", "float64", "accurate"),
        ("sklearn", "negative_inner_product", "float64", "accurate"),
        ("sklearn", "haversine", "float64", "basic"),
        ("kfc-procedure", "euclidean", "float64", "basic"),
    ],
)
def test_adapters(name, metric, dtype, level):
    pytest.importorskip(ADAPTERS[name].module)
    assert check(name, metric, dtype=dtype).reached() == level


def test_a_missing_library_says_what_to_install(monkeypatch):
    monkeypatch.setattr(ADAPTERS["faiss"], "module", "not_installed_at_all")
    with pytest.raises(CannotJudge, match="pip install faiss-cpu"):
        load("faiss")


@pytest.mark.parametrize(("at_zero", "status"), [(1, "differs by convention"), (0.5, "failed")])
def test_a_documented_convention_is_told_from_a_wrong_value(at_zero, status):
    class Backend:
        def __init__(self):
            self.conventions = {"cosine": (1, 1, "See its manual.")}

        def dtypes(self, metric):
            return ["float32"]

        def cdist(self, x, y, metric):
            both_zero = np.outer(~x.any(1), ~(x if y is None else y).any(1))
            return np.where(
                both_zero, np.float32(at_zero), pairspec.cdist(x, y, metric, backend="numpy")
            )

    report = check(Backend(), "cosine", level="robust", isolate=False)
    assert [(result.check, result.status) for result in report.failures] == [("degenerate", status)]
