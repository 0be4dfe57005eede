"""A broken target is a finding; the run goes on, and no process is left."""

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

from pairspec_conformance import CannotJudge, check
from pairspec_conformance.checks.trial import Trial
from pairspec_conformance.run.support import paces
from pairspec_conformance.targets.links import Worker
from pairspec_conformance.targets.subjects import Request
from pairspec_reference import METRICS
from zoo import right


def flood():
    while True:
        os.write(1, b"spam" * 4096)


@pytest.mark.parametrize(
    ("misdeed", "kind", "message"),
    [
        (lambda: ctypes.string_at(0), "crash", "signal 11"),
        pytest.param(os.abort, "crash", "signal 6", marks=pytest.mark.slow),
        pytest.param(lambda: os._exit(3), "crash", "exit code 3", marks=pytest.mark.slow),
        (lambda: time.sleep(1000), "hang", "no reply within 3 s"),
        (flood, "flood", "printed more than"),
        (lambda: sys.exit(0), "error", "SystemExit"),
        (input, "error", "EOFError"),
    ],
)
def test_a_misdeed_is_a_finding_with_its_input(misdeed, kind, message):
    def target(x, y):
        if x.shape[1] == 65:
            misdeed()
        return right(x, y)

    report = check(target, "euclidean", dtype="float64", timeout=3 if kind == "hang" else 60)
    assert [result.check for result in report.failures] == ["formula", "widths"]
    told = report.failures[0].failure.fault.message
    assert message in told
    if message == "signal 11":
        assert " in target" in told
    for result in report.failures:
        assert (result.failure.fault.kind, result.failure.case.shape[2]) == (kind, 65)
    assert sum(r.status == "passed" for r in report.results) == len(report.results) - 2


def test_a_death_that_does_not_recur_is_a_finding(tmp_path):
    def target(x, y):
        if x.shape[1] == 200 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.abort()
        return right(x, y)

    (result,) = check(target, "euclidean", dtype="float64").failures
    assert result.failure.fault.kind == "crash"


@pytest.mark.parametrize("misdeed", [os.abort, lambda: 1 / 0], ids=["crash", "error"])
def test_a_function_of_two_vectors_gets_few_pairs_even_if_it_fails(misdeed):
    def target(u, v):
        if len(u) == 3:
            misdeed()
        return np.abs(u - v).sum()

    with contextlib.closing(Worker(Request(target, {"manhattan": ()}, True, True), 60)) as link:
        assert paces(Trial(link, METRICS["manhattan"], "float64"))[None].loops_over_pairs


def test_a_target_that_always_dies_does_not_take_for_ever():
    report = check(lambda x, y: os.abort(), "euclidean", dtype="float64")
    assert report.exit_code == 1
    assert {result.status for result in report.results} == {"failed", "not run"}


def test_what_a_target_prints_does_no_harm(capfd):
    assert check(lambda x, y: print("hello") or right(x, y), "euclidean", dtype="uint8").passed
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import no_such_module", "No module named 'no_such_module'"),
        ("def f(:", "SyntaxError"),
        ("g = 1", "no attribute 'f'"),
        ("f = 1", "neither a function"),
        ("import os; os.abort()", "signal 6"),
    ],
)
def test_a_target_that_cannot_be_loaded(source, cause, tmp_path):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(CannotJudge, match=cause):
        check(f"{tmp_path}/mine.py:f", "euclidean")


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_process_is_left_behind(sent, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import os, time\ndef f(x, y):\n    if x.shape[1] == 1:\n"
        "        open(f'busy{os.getpid()}', 'w')\n        time.sleep(1000)\n    return x @ y.T"
    )
    command = [sys.executable, "-m", "pairspec_conformance", "check", "mine.py:f", "--metric", "l2"]
    command += ["--jobs", "2"]
    with subprocess.Popen(
        command, cwd=tmp_path, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as harness:
        while len(list(tmp_path.glob("busy*"))) < 2 and harness.poll() is None:
            time.sleep(0.05)
        started = psutil.Process(harness.pid).children(recursive=True)
        assert len(started) == 3  # A worker, and a helper with its own.
        harness.send_signal(sent)
        assert harness.wait(30) == (-9 if sent == signal.SIGKILL else 130)
    alive = psutil.wait_procs(started, timeout=4)[1]
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)


def test_a_refused_dtype_is_unsupported_and_never_passed():
    def floats_only(x, y):
        if x.dtype != np.float64 or y.dtype != np.float64:
            raise TypeError("float64 only")
        return right(x, y)

    report = check(floats_only, "euclidean", isolate=False)
    assert report.passed
    assert [dtype for _, dtype, _ in report.unsupported] == ["float32", "uint8", "int64"]
    assert {result.dtype for result in report.results} == {"float64"}
    assert check(floats_only, "euclidean", dtype=["float64", "uint8"], isolate=False).exit_code == 2
    nothing = check(lambda x, y: 1 / 0, "euclidean", isolate=False)
    assert nothing.exit_code == 2
    assert "ZeroDivisionError" in str(nothing)
