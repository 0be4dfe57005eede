"""The seams: generic code knows no metric, and a new one needs only what the guide says."""

import ast
import os
import pydoc
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pairspec
from pairspec_reference import METRICS, spaces

ROOT = Path(__file__).parents[1]
PACKAGES = ("reference", "impls", "conformance")
MAY_KNOW_A_METRIC = ("pairspec_reference/metrics", "pairspec/metrics", "pairspec/backends/numba")
NAMES = {name for metric in METRICS.values() for name in (metric.name, *metric.aliases)}
SPACES = {*spaces.__all__, *(type(space).__name__ for space in spaces.SPACES)} - {"Space"}


def questions_about_a_metric(source):
    """The lines that compare with a metric's name, or ask which space something is."""
    for node in ast.walk(ast.parse(source)):
        is_isinstance = isinstance(node, ast.Call) and ast.unparse(node.func) == "isinstance"
        if isinstance(node, ast.Compare | ast.MatchValue) or is_isinstance:
            parts = list(ast.walk(node))
            strings = {part.value for part in parts if isinstance(part, ast.Constant)}
            words = set(re.findall(r"\w+", ast.unparse(node)))
            if strings & NAMES or (words & SPACES and words & {"space", "spaces"}):
                yield node.lineno


@pytest.mark.parametrize(
    "line",
    [
        'm.name == "dtw"',
        'name in ("l1", "other")',
        "m.space is spaces.SETS",
        "isinstance(m.space, Places)",
    ],
)
def test_such_a_question_is_noticed(line):
    assert list(questions_about_a_metric(line)) == [1]


def test_generic_code_asks_none():
    files = [path for package in PACKAGES for path in (ROOT / package).rglob("*.py")]
    assert len(files) > 100
    assert not [
        f"{path}:{line}"
        for path in files
        if not path.parent.as_posix().endswith(MAY_KNOW_A_METRIC)
        for line in questions_about_a_metric(path.read_text(encoding="utf-8"))
    ]


def test_help_lists_the_metrics_with_their_parameters():
    shown = pydoc.render_doc(pairspec.cdist)
    assert all(f"{name}(" in shown for name in METRICS)
    assert "minkowski(p, w=None), or lp" in shown
    assert "dtw(p=2, window=None, slope=None, channels_first=None)" in shown


USING_IT = """
import numpy as np, pairspec, pairspec_reference as reference
from pairspec_conformance.benchmarks.workloads import WORKLOADS

x = np.random.default_rng(0).integers(9, size=(300, 5))
options = {"metric": "negative_overlap", "width": [1, 2, 3, 0, 8]}
want = reference.matrix(x[:5], x, **options)
assert want.min() == -14
assert (pairspec.cdist(x, **options)[:5] == want).all()
assert (pairspec.NegativeOverlapDistance(options["width"]).matrix(x[:5], x) == want).all()
assert (pairspec.nearest(x[:5], x, 9, **options)[1] == want.argsort(kind="stable")[:, :9]).all()
assert pairspec.within(x[:5], x, -9, **options).nnz == (want <= -9).sum()
assert "negative_overlap(width)" in pairspec.cdist.__doc__
timed = [w.all_params() for w in WORKLOADS.values() if w.metric == "negative_overlap"]
assert [list(params) for params in timed] == [["width"]] * 2
"""


def follow_the_guide(root):
    """A `py` block is a new file. A `diff` block adds its marked lines among the others."""
    guide = (ROOT / "docs/reference/contributing.md").read_text(encoding="utf-8")
    blocks = re.findall(r'^```(py|diff) title="(.*?)"\n(.*?)^```', guide, re.MULTILINE | re.DOTALL)
    for language, path, code in blocks:
        if language == "diff":
            lines, text = code.splitlines(keepends=True), (root / path).read_text(encoding="utf-8")
            before = "".join(line[1:] for line in lines if not line.startswith("+"))
            assert text.count(before) == 1, path
            code = text.replace(before, "".join(line[1:] for line in lines))
        (root / path).write_text(code, encoding="utf-8")
    return re.search(r"^\$ pairspec (.*)", guide, re.MULTILINE)[1].split()


def test_the_guide_to_adding_a_metric(tmp_path):
    for package in PACKAGES:
        shutil.copytree(ROOT / package, tmp_path / package, ignore=lambda *_: ["__pycache__"])
    arguments = follow_the_guide(tmp_path)
    path = os.pathsep.join(str(tmp_path / package) for package in PACKAGES)

    def python(*words):
        environment = os.environ | {"PYTHONPATH": path}
        done = subprocess.run(
            [sys.executable, *words], env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    report = python("-m", "pairspec_conformance", *arguments, "--timeout", "120")
    assert "Level robust holds for numba" in report
    assert "Level robust holds for numpy" in report
    python("-c", USING_IT)
    python("-m", "pairspec_conformance", "explain", "negative_overlap.non_negative")
