"""The `pairspec` command, its reports and its files."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest

import pairspec
import zoo
from arguments import NOT_IN_SCIPY, WEIGHTED, slow
from pairspec_conformance import Options, check, read_reports
from pairspec_conformance.benchmarks import contest
from pairspec_conformance.benchmarks.workloads import Workload
from pairspec_conformance.cli import _built_in_runs, main
from pairspec_conformance.reports import vectors
from pairspec_conformance.storage import restored_batch, restored_number
from pairspec_reference import METRICS

DATA = Path(__file__).parent / "data"
SKLEARN = ["check", "sklearn.metrics.pairwise:euclidean_distances", "--metric", "euclidean"]
QUICK = ["--dtype", "float64", "--no-isolate"]


def test_scikit_learn_is_basic_and_not_accurate(capsys, full):
    arguments = SKLEARN if full else [*SKLEARN, "--dtype", "float64"]
    assert main(arguments) == 1
    shown = capsys.readouterr().out
    for part in (
        "FAILED euclidean.offset",
        "euclidean_distances(x, y)",
        "got ",
        "exact ",
        "allowed ",
    ):
        assert part in shown
    assert main([*arguments, "--level", "basic"]) == 0


@pytest.mark.parametrize(
    "arguments",
    [
        ["scipy.spatial.distance:cdist", "--metric", "L1", "--param", "metric=cityblock"],
        [
            "scipy.spatial.distance:minkowski",
            "--metric",
            "minkowski",
            "--pairwise",
            "--param",
            "p=1.5",
        ],
        ["zoo:broadcast", "--metric", "minkowski", "--param", "p=2"],
        ["zoo:vincenty_on_a_sphere", "--metric", "haversine", "--param", "degrees=True"],
    ],
)
def test_functions_that_people_already_have(arguments):
    assert main(["check", *arguments, *QUICK]) == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["check", "numbas"], "did you mean 'numba'"),
        (["check", "numpy", "--metric", "cosin"], "did you mean 'cosine'"),
        (["check", "numpy", "--dtype", "float46"], "did you mean 'float"),
        (["check", "numpy", "--metric", "dot"], "use 'negative_inner_product'"),
        (["check", "numpy", "--metric", "l2", "--param", "w=[1, 2]"], "w cannot be fixed"),
        (["check", "scipy", "--metric", "dtw"], "does not support dtw"),
        (["check", "numpy", "--metric", "cosine", "--dtype", "str"], "Nothing was checked"),
        (["check", "zoo:broadcast"], "with --metric"),
        (["check", "zoo:broadcast", "--metric", "minkowski"], "--param p="),
        (
            ["check", "numpy", "--metric", "minkowski", "--param", "p=-1"],
            "p must be a number above 0",
        ),
        (["check", "numpy", "--command", "true"], "either a target or a command"),
        (["explain", "euclidean.triangel"], "did you mean 'euclidean.triangle'"),
    ],
)
def test_could_not_judge(arguments, cause, capsys):
    assert main(arguments) == 2
    assert cause in "".join(capsys.readouterr())


def test_list_and_explain(capsys):
    assert main(["list"]) == 0
    listed = capsys.readouterr().out
    for metric in METRICS.values():
        assert main(["explain", metric.name]) == 0
        for law in metric.laws:
            assert metric.law_id(law) in listed
            assert main(["explain", metric.law_id(law)]) == 0
    assert "it would need 4 ≤ 2" in capsys.readouterr().out


@pytest.mark.parametrize(
    "name",
    [
        "unguarded_shortcut",
        "seam_of_a_tile",
        "assumes_c_order",
        "nan_is_skipped",
        "window_is_exclusive",
        "no_rows_raise",
        "ZerosAreNotStored",
        "weights_dropped_at_p_2",
        "weights_restart_with_each_chunk",
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_every_snippet_shows_its_fault(name):
    animal = zoo.FAULTY[name]
    report = check(f"zoo:{name}", animal.metric, dtype="float64", level="robust", isolate=False)
    assert report.failures
    for result in report.failures:
        with pytest.raises(IndexError if result.failure.fault.kind == "error" else AssertionError):
            exec(result.failure.snippet, {})


def test_the_names_of_the_rows_are_no_parameters():
    def of_vectors(v, w):
        return np.abs(v - w).sum()

    def of_batches(p, q):
        return zoo.right(p, q)

    options = {"dtype": "int64", "level": "basic", "isolate": False}
    assert check(of_vectors, "manhattan", pairwise=True, **options).passed
    assert check(of_batches, "minkowski", params={"p": 2}, **options).passed


def test_counterexamples_are_shrunk():
    failures = {
        r.check: r.failure
        for r in check(zoo.shortcut_above_25_rows, "l2", dtype="float64", isolate=False).failures
    }
    growth = failures["large"].case.growth
    assert sorted([growth.n, growth.m]) == [1, 26]
    case = (
        check(zoo.unguarded_shortcut, "l2", dtype="float64", isolate=False).failures[0].failure.case
    )
    assert case.x.shape == case.y.shape == (1, 1)


def test_a_row_that_must_stay_long_is_emptied():
    report = check(
        lambda x, y: zoo.right(x[:, :60], y[:, :60]), "l2", dtype="float64", isolate=False
    )
    case = report.failures[0].failure.case
    assert len(case.x) == len(case.y) == 1
    assert np.count_nonzero([case.x, case.y]) <= 4


def test_a_check_that_names_nothing_takes_every_metric_on_few_dtypes():
    dtypes = {}
    for run in _built_in_runs(Options(isolate=False)):
        tasks = run.tasks(run.link.description)
        dtypes[run.link.description.name] = {task.dtype for task in tasks} - {"bool", "str"}
        assert {task.metric.name for task in tasks} >= METRICS.keys() - set(NOT_IN_SCIPY)
    assert dtypes == {"numba": {"float64"}, "numpy": {"float64"}, "scipy": {"float64"}}


def test_one_built_in_backend_may_lack_a_metric():
    assert main(["check", "--metric", "dtw", "--metric", "l1", "--dtype", "int8"]) == 0


def test_the_inputs_depend_on_the_seed_alone(tmp_path):
    def report(seed, preamble=""):
        arguments = ["check", "zoo:unguarded_shortcut", "--metric", "l2", "--seed", seed, *QUICK]
        code = f"{preamble}from pairspec_conformance.cli import main; main({arguments})"
        return subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)

    shutil.copytree(zoo.__path__[0], tmp_path / "zoo")
    (tmp_path / "constants.py").write_text(f"VALUES = {list(range(-200, 5000, 3))}")
    first = report("0")
    assert first == report("0", "import constants; ")
    assert first.splitlines()[1:] != report("1").splitlines()[1:]
    assert not (tmp_path / ".hypothesis").exists()


def test_a_targets_words_stay_text_in_every_report(tmp_path, capsys):
    words = "<b>&]]> [red] \x1b[2J\x00\ud800"
    source = f"""import zoo
def f(x, y):
    if len(x) == 1:
        raise ValueError({words!r})
    return zoo.right(x, y)
"""
    (tmp_path / "a<b>.py").write_text(source)
    files = {kind: tmp_path / "out" / kind for kind in ("json", "junit", "badge")}
    options = [part for kind, path in files.items() for part in (f"--{kind}", str(path))]
    assert (
        main(["check", f"{tmp_path}/a<b>.py:f", "--metric", "l2", "--dtype", "uint8", *options])
        == 1
    )
    shown, escaped = capsys.readouterr().out, r"<b>&]]> [red] \x1b[2J\x00\ud800"
    assert escaped in shown
    suite = ElementTree.parse(files["junit"]).find("testsuite")
    assert escaped in suite.find("testcase/failure").text
    assert ElementTree.parse(files["badge"]).find("{*}title").text == "pairspec 1.3: none"
    (report,) = read_reports(files["json"])
    assert words in report.failures[0].failure.fault.message
    assert str(report) == shown.rstrip("\n")
    assert int(suite.get("failures")) == len(report.failures)


def test_a_stored_report_of_version_1_opens_whole():
    (report,) = read_reports(DATA / "report-1.json")
    stored = json.loads((DATA / "report-1.json").read_text())["reports"][0]
    assert (report.reached(), report.passed, len(report.results)) == (
        "basic",
        False,
        len(stored["results"]),
    )
    for result in report.failures:
        with pytest.raises(AssertionError):
            exec(result.failure.snippet, {})


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: np.save(path, [[1.0, 2.0], [3.0, np.nan]]), "NaN at row 1, column 1"),
        (lambda path: np.save(path, [1.0, 2.0]), "has shape (2,)"),
        (lambda path: np.save(path, np.empty((0, 3))), "has shape (0, 3)"),
        (lambda path: np.save(path, np.array([[{}]])), "pickled objects"),
        (lambda path: np.save(path, [[1j]]), "dtype complex128"),
        (lambda path: np.save(path, [["a"]]), "suit none of the metrics"),
        (lambda path: path.write_text("1,2\n3,4\n"), "not a whole .npy file"),
        (lambda path: path.touch(), "not a whole .npy file"),
        (lambda path: None, "cannot be read"),
    ],
)
def test_bad_data(write, cause, tmp_path, capsys):
    write(tmp_path / "rows.npy")
    assert (
        main(
            [
                "check",
                "zoo:broadcast",
                "--metric",
                "l2",
                "--data",
                str(tmp_path / "rows.npy"),
                *QUICK,
            ]
        )
        == 2
    )
    assert cause in "".join(capsys.readouterr())


def test_data_finds_what_only_it_holds_and_is_sampled(tmp_path):
    def target(x, y):
        return zoo.right(x, y) + (x == 12345.678).any()

    np.save(tmp_path / "rows.npy", np.full((5, 3), 12345.678))
    report = check(target, "l2", dtype="float64", data=tmp_path / "rows.npy", isolate=False)
    assert [result.id for result in report.failures] == ["euclidean.data"]
    np.lib.format.open_memmap(
        tmp_path / "huge.npy", "w+", "float32", (10**9, 16)
    )  # 64 GB of holes.
    assert check(target, "l2", dtype="float32", data=tmp_path / "huge.npy", isolate=False).passed


def assert_meets(path, backend="numba"):
    content = json.loads(path.read_text())
    for vector in content["vectors"]:
        params = {name: restored_number(value) for name, value in vector["params"].items()}
        if content["metric"] == "dtw":
            params["channels_first"] = False
        got = pairspec.cdist(
            restored_batch(vector["x"]),
            restored_batch(vector["y"]),
            content["metric"],
            backend=backend,
            **params,
        )
        low, high = (np.array(vector[end], object).astype(float) for end in ("low", "high"))
        assert got.dtype == vector["result_dtype"]
        assert ((low <= got) & (got <= high)).all(), vector["id"]
        assert vector["catches"] in content["faults"]
    return content


def test_vectors(tmp_path, full, monkeypatch):
    backend = "numba" if full else "numpy"
    metrics = METRICS if full else ["euclidean", "yule", "mahalanobis", "gower", "dtw"]
    monkeypatch.setattr(vectors, "METRICS", {name: METRICS[name] for name in metrics})
    assert main(["vectors", str(tmp_path)]) == 0
    for metric in metrics:
        assert len(assert_meets(tmp_path / f"{metric}.json", backend)["vectors"]) > 100
        assert "w" not in (tmp_path / f"{metric}.json").read_text().split('"')
    weighted = {assert_meets(path, backend)["metric"] for path in tmp_path.glob("weights/*.json")}
    assert weighted == set(WEIGHTED) & set(metrics)
    assert assert_meets(DATA / "vectors-1.json")["version"] == 1


@pytest.mark.parametrize("slowed", [*slow(False), True])
def test_bench(slowed, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(contest, "os", SimpleNamespace(cpu_count=os.cpu_count, environ={}))
    if slowed:  # Only the benchmark sees this; OpenBLAS in the workers must not.
        contest.os.environ["OPENBLAS_CORETYPE"] = "Haswell"
    arguments = [
        "bench",
        "numpy",
        "--peer",
        "scipy-raw",
        "--match",
        "8x8x8",
        "--json",
        str(tmp_path / "b.json"),
    ]
    assert main(arguments) == 0
    figures = json.loads((tmp_path / "b.json").read_text())
    (cell,) = figures["cells"]
    assert cell["ratio"] == cell["seconds"]["scipy-raw"] / cell["seconds"]["numpy"]
    assert figures["levels"] == {
        "numpy": {"euclidean float64": "robust"},
        "scipy-raw": {"euclidean float64": "accurate"},
    }
    shown = capsys.readouterr().out
    assert "scipy-raw" in shown
    assert ("The peers were slowed by OPENBLAS_CORETYPE" in shown) == slowed
    assert bool(figures["machine"]["peers_slowed_by"]) == slowed


def test_bench_of_searches(capsys, monkeypatch):
    small = Workload("search", 1, "euclidean", (9, 99, 3), yardstick="sklearn")
    workloads = [
        replace(small, operation="index", data="grid", beside_noise=True),
        replace(small, operation="nearest", data="digits"),
    ]
    monkeypatch.setattr(contest, "WORKLOADS", {w.name: w for w in workloads})
    monkeypatch.setattr(contest, "_levels", lambda name, cells: {"euclidean float64": "none"})
    monkeypatch.setitem(sys.modules, "sklearn.datasets", None)
    assert main(["bench", "numpy", "--peer", "scipy-raw", "--peer", "sklearn"]) == 0
    shown = capsys.readouterr().out
    assert re.search("index euclidean 9x99x3 float64 grid .* sklearn .* its time on noise", shown)
    assert "Not timed: nearest euclidean 9x99x3 float64 digits, since it needs sklearn" in shown
