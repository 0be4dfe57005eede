"""The rows that workloads are timed on: noise, noise that is made awkward, and real data."""

import ast
import functools
import importlib
import os
import sysconfig
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from pairspec_reference.formats import Array

_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


class Unavailable(Exception):
    """Real data needs a package or a download that cannot be had."""


def _one_outlier(rng: Generator, rows: Array) -> Array:
    rows[-len(rows) // 3, 0] = 999_999
    return rows


def _row_numbers(rng: Generator, rows: Array) -> Array:
    rows[:, 0] = np.arange(len(rows))
    return rows


def _clustered(rng: Generator, rows: Array) -> Array:
    centres = rng.standard_normal((10, rows.shape[1]))
    return np.asarray(rows + 10 * centres[rng.integers(10, size=len(rows))])


def _one_hot(rng: Generator, rows: Array) -> Array:
    """Four categories side by side."""
    levels = rows.shape[1] // 4
    return np.asarray(np.eye(levels)[rng.integers(levels, size=(len(rows), 4))]).reshape(rows.shape)


def _timestamps(rng: Generator, rows: Array) -> Array:
    """The nanoseconds of one day."""
    return 1_700_000_000 * 10**9 + rng.integers(86_400 * 10**9, size=rows.shape)


FROM_NOISE: dict[str, Callable[[Generator, Array], Array]] = {
    "noise": lambda rng, rows: rows,
    "fortran": lambda rng, rows: rows,
    "offset": lambda rng, rows: rows + 100,
    "clustered": _clustered,
    "duplicates": lambda rng, rows: rows[rng.integers(50, size=len(rows))],
    "one outlier": _one_outlier,
    "row numbers": _row_numbers,
    "rare counts": lambda rng, rows: rng.poisson(0.04, rows.shape),
    "one-hot": _one_hot,
    "a fifth at 0": lambda rng, rows: rows * (rng.random((len(rows), 1)) > 0.2),
    "grid": lambda rng, rows: rng.integers(100, size=rows.shape),
    "timestamps": _timestamps,
    "near 1e-22": lambda rng, rows: rows * 1e-22,
}


def _needed(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise Unavailable(f"it needs {module.partition('.')[0]}, of the extra peers") from None


@functools.cache
def _docstrings() -> list[str]:
    """Those of Python's standard library, then of NumPy and SciPy, without their tests."""
    library = Path(sysconfig.get_path("stdlib"))
    folders = [library, *(Path(_needed(name).__file__).parent for name in ("numpy", "scipy"))]
    documented = ast.Module | ast.ClassDef | ast.FunctionDef
    texts = []
    for folder in folders:
        for path in sorted(folder.rglob("*.py")):
            if not {"site-packages", "test", "tests"} & set(path.relative_to(folder).parts):
                nodes = ast.walk(ast.parse(path.read_bytes()))
                texts += [ast.get_docstring(node) for node in nodes if isinstance(node, documented)]
    return [text for text in texts if text and len(text) > 40]


def _texts(count: int) -> list[str]:
    texts = _docstrings()
    if len(texts) < count:
        raise Unavailable(f"it needs {count} docstrings, and only {len(texts)} are installed")
    return [texts[at] for at in np.random.default_rng(0).permutation(len(texts))[:count]]


def _tfidf(count: int, columns: int) -> Any:
    text = _needed("sklearn.feature_extraction.text")
    words = text.HashingVectorizer(n_features=columns, alternate_sign=False, norm=None)
    return text.TfidfTransformer().fit_transform(words.transform(_texts(count)))


def _embeddings(count: int, columns: int) -> Array:
    """They take minutes, and asv asks for them in many processes, so they are kept on disk."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "pairspec")
    path = folder / f"embeddings-{count}.npy"
    if not path.exists():
        try:
            model = _needed("sentence_transformers").SentenceTransformer(_MODEL)
        except OSError as error:
            raise Unavailable(f"{_MODEL} cannot be downloaded: {error}") from None
        vectors = model.encode([text[:100] for text in _texts(count)])
        folder.mkdir(parents=True, exist_ok=True)
        np.save(unfinished := folder / f"{os.getpid()}.npy", vectors)
        unfinished.replace(path)
    return np.asarray(np.load(path))


REAL: dict[str, Callable[[int, int], Any]] = {
    "digits": lambda count, columns: _needed("sklearn.datasets").load_digits().data[:count],
    "tf-idf": _tfidf,
    "embeddings": _embeddings,
}
"""Each takes the numbers of rows and of columns."""
