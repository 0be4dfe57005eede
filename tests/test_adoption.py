"""Another package adopts the harness: through pytest, and through the entry point."""

import importlib
import runpy
import sys

import numpy as np
import pytest
from scipy.sparse import csr_array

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


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs source code as the backend `theirs`, and gives its module."""

    def installed(source):
        (tmp_path / "theirs.py").write_text(source)
        (info := tmp_path / "theirs-1.dist-info").mkdir()
        (info / "METADATA").write_text("Name: theirs\nVersion: 1\n")
        (info / "entry_points.txt").write_text("[pairspec.backends]\ntheirs = theirs:BACKEND\n")
        monkeypatch.syspath_prepend(tmp_path)
        return importlib.import_module("theirs")

    yield installed
    find_backend.cache_clear()
    sys.modules.pop("theirs", None)


# Its distances are twice the true ones, which shows whose values come back.
DOUBLING = """
import pairspec

class Backend:
    def dtypes(self, metric):
        return ["float64"] if metric == "euclidean" else []

    def cdist(self, x, y, metric, **params):
        return 2 * pairspec.cdist(x, y, backend="numpy")

BACKEND = Backend()
"""
ROWS = np.random.default_rng(0).normal(size=(400, 2))


def test_every_function_is_built_on_a_backends_cdist(install):
    install(DOUBLING)
    x, y, options = ROWS, ROWS[::-1] + 0.01, {"backend": "theirs"}
    np.testing.assert_allclose(pairspec.paired(x, y, **options), 2 * pairspec.paired(x, y))
    np.testing.assert_allclose(pairspec.pdist(x, **options), 2 * pairspec.pdist(x))
    assert pairspec.distance([0.0, 0.0], [3.0, 4.0], **options) == 10
    got, want = pairspec.nearest(x, y, 3, **options), pairspec.nearest(x, y, 3)
    assert (got[1] == want[1]).all()
    np.testing.assert_allclose(got[0], 2 * want[0])
    got, want = pairspec.within(x, y, 0.4, **options), pairspec.within(x, y, 0.2)
    np.testing.assert_allclose(got.toarray(), 2 * want.toarray())


def test_a_backends_own_operations_are_used_on_valid_input(install):
    backend = install(DOUBLING).BACKEND
    x, y, options = ROWS[:9], ROWS[9:18], {"backend": "theirs"}
    calls = {"pdist": (x,), "paired": (x, y), "nearest": (x, None, 2), "within": (x, y, 1.0)}
    for name, arguments in calls.items():
        function, seen = getattr(pairspec, name), []

        def own(*given, function=function, seen=seen):
            seen.append(given[-1])
            return function(*given)

        setattr(backend, name, own)
        got, want = function(*arguments, **options), function(*arguments)
        assert seen == ["euclidean"]
        np.testing.assert_equal(*(r.toarray() if name == "within" else r for r in (got, want)))
        with pytest.raises(ValueError, match="NaN"):
            function(x * np.nan, *arguments[1:], **options)


def test_a_backend_gets_weights_only_if_it_names_or_declares_them(install):
    backend = install(DOUBLING).BACKEND
    with pytest.raises(TypeError, match="the theirs backend does not take w for euclidean"):
        pairspec.cdist(ROWS, w=[1, 2], backend="theirs")
    report = check(backend, level="basic", isolate=False)
    assert report.not_exercised == [("euclidean", "w"), ("euclidean", "sparse")]
    assert "Not exercised: w of euclidean." in str(report)
    assert "weights" not in {result.check for result in report.results}

    backend.cdist = lambda x, y, metric, w=None: pairspec.cdist(x, y, w=w)
    backend.pdist = lambda x, metric, **params: pairspec.pdist(x)
    assert pairspec.pdist([[0.0, 0.0], [3.0, 4.0]], w=[4, 0], backend="theirs").item() == 6
    assert check(backend, isolate=False).passed
    backend.parameters = lambda metric: ["w"]
    assert [result.check for result in check(backend, isolate=False).failures] == ["pdist"]


def test_a_backend_gets_sparse_rows_only_if_it_declares_them(install):
    backend, rows, seen = install(DOUBLING).BACKEND, csr_array([[0.0, 0], [3, 4]]), []
    with pytest.raises(TypeError, match=r"does not declare the form 'sparse'.*x.toarray\(\)"):
        pairspec.cdist(rows, backend="theirs")

    def cdist(x, y, metric):
        seen.append(type(x))
        return pairspec.cdist(x, y)

    backend.cdist, backend.forms, backend.index = cdist, lambda metric: ["sparse"], "no method"
    assert pairspec.Index(rows, backend="theirs").nearest()[0].tolist() == [[5], [5]]
    assert set(seen) == {csr_array}
    report = check(backend, level="basic", isolate=False)
    judged = {result.check for result in report.results if result.cases}
    assert report.passed
    assert judged & {"sparse", "index"} == {"sparse"}


def test_an_entry_point_is_all_that_a_backend_needs(install, monkeypatch):
    install(BACKEND)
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
        pytest.param("kfc-procedure", "euclidean", "float64", "basic", marks=pytest.mark.slow),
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


def test_a_target_may_use_deferred_annotations_and_lazy_imports(tmp_path):
    (tmp_path / "modern.py").write_text(
        "lazy from scipy.spatial import distance\n"
        "lazy import not_installed\n"
        "from dataclasses import dataclass\n"
        "@dataclass\n"
        "class Settings:\n"
        "    device: OnlyForTypeCheckers = None\n"
        "def minkowski(x: OnlyForTypeCheckers, y: not_installed.ndarray, p):\n"
        "    return on_any_device(x, y, p, Settings().device)\n"
        "def on_any_device(x: not_installed.ndarray, y, p, on_gpu=False):\n"
        "    return (not_installed if on_gpu else distance).cdist(x, y, 'minkowski', p=p)\n"
    )
    function = runpy.run_path(str(tmp_path / "modern.py"))["minkowski"]
    report = check(function, "minkowski", dtype="float64", level="basic", jobs=1)
    assert report.passed, str(report)
    assert ("minkowski", "p") not in report.not_exercised
