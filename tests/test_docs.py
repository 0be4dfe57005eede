"""Every example in the docs runs as written, page by page, in an empty folder.

A block with a title is a file. `python` and `pycon` blocks share one session. A line of an `sh`
block must exit with 0, unless its comment says otherwise; installing is left out.
"""

import doctest
import importlib.util
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r'^```(\w+)(?: title="(.*?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))
    if any(
        language in ("python", "pycon", "sh") for language, *_ in BLOCK.findall(page.read_text())
    )
]
SLOW = ("ci", "protocol", "benchmarks")
"""Other tests make the same calls on less input."""
NEEDS = {"COBRA": "kfc_procedure", "Embeddings": "sentence_transformers", "UMAP": "umap"}
"""Sections that run only where a package is installed. The gate has the first; `peers` has all."""
SLOW_SECTIONS = ("Embeddings", "UMAP")


def run_line(line):
    if line.startswith("pip ") or ("node " in line and not shutil.which("node")):
        return
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(line, shell=True, env=environment, capture_output=True, text=True)
    assert done.returncode == int(line.partition("# exits ")[2] or 0), (
        line + done.stdout + done.stderr
    )


@pytest.mark.parametrize(
    "page",
    [pytest.param(p, id=p.stem, marks=[pytest.mark.slow] if p.stem in SLOW else []) for p in PAGES],
)
def test_the_examples(page, tmp_path, monkeypatch, full):
    from pairspec import DistanceFactory

    monkeypatch.setattr(DistanceFactory, "_classes", dict(DistanceFactory._classes))
    monkeypatch.chdir(tmp_path)
    session = {"__name__": "__main__"}
    text = page.read_text()
    for title, package in NEEDS.items():
        if not importlib.util.find_spec(package) or (title in SLOW_SECTIONS and not full):
            text = re.sub(rf"^## {title}$.*?(?=^## |\Z)", "", text, flags=re.MULTILINE | re.DOTALL)
    for language, title, code in BLOCK.findall(text):
        code = re.sub("<!-- file: (.*?) -->", lambda match: (ROOT / match[1]).read_text(), code)
        if title:
            Path(title).write_text(code)
        elif language == "python":
            exec(code, session)
        elif language == "pycon":
            example = doctest.DocTestParser().get_doctest(code, session, page.name, None, 0)
            assert not doctest.DocTestRunner().run(example, clear_globs=False).failed
            session |= example.globs
        elif language == "sh":
            for line in code.splitlines():
                run_line(line)
