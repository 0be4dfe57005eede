"""The paths that the Numba backend takes only on large input, each against the numpy backend."""

import os
import subprocess
import sys

import numpy as np
import pytest

import pairspec
from arguments import slow
from pairspec.backends.numba import BACKEND, cosine, norms, processor
from pairspec.engine.kernel import Use
from pairspec_reference import METRICS, Level
from pairspec_reference.tolerances import enclose


def rows(kind, count, d, seed):
    rng = np.random.default_rng(seed)
    noise, shared = rng.normal(size=(count, d)), np.random.default_rng(0).normal(size=(7, d))
    centres = shared[rng.integers(7, size=count)]
    if kind == "outliers":
        noise[[3, 50, 70, 90]] *= [[1e18], [1e-22], [0], [1e30]]
    return {
        "offset": noise + 1e3,
        "clusters": centres + noise * 0.05,
        "tight clusters": centres + noise * 1e-5,
        "duplicates": centres,
        "integers": np.abs(noise * 40).round() % 128,
    }.get(kind, noise)


def job_of(x, y, metric, **params):
    return BACKEND.parts(BACKEND.read(x, y, metric, params)).whole()


def assert_within_bound(x, y, metric, **params):
    declared = METRICS[metric]
    got = pairspec.cdist(x, y, metric, **params)
    other = x if y is None else y
    want = pairspec.cdist(x.astype(float), other.astype(float), metric, backend="numpy", **params)
    with np.errstate(over="ignore"):
        ends = enclose(
            declared, want, x, other, declared.read_params(params), x.dtype.name, Level.ROBUST
        )
        low, high = (end.astype(got.dtype) for end in ends)
    assert ((low <= got) & (got <= high)).all()
    assert (got[want == 0] == 0).all()
    if y is None:
        assert (got == got.T).all()
    if metric == "cosine" and not params:
        np.testing.assert_allclose(got, want, rtol=1e-3, atol=1e-30)


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    "kind", ["noise", "offset", "clusters", "tight clusters", "duplicates", "outliers"]
)
@pytest.mark.parametrize("d", [19, 300])
def test_products_and_their_guards(metric, dtype, kind, d, monkeypatch):
    monkeypatch.setattr(processor, "ADDS_ARE_FREE", False)
    n = 700 if d == 19 else 170
    x, y = rows(kind, n + 1, d, 1).astype(dtype), rows(kind, n - 22, d, 2).astype(dtype)
    assert_within_bound(x, y, metric)
    assert_within_bound(x, None, metric)


@pytest.mark.parametrize(
    ("kind", "metric", "recipe"),
    [
        ("noise", "euclidean", norms.ROOT_BY_PRODUCT),
        ("offset", "euclidean", norms.ROOT_BY_PRODUCT),
        ("clusters", "euclidean", norms.ROOT_OF_SQUARES),
        ("noise", "manhattan", norms.BY_MINIMA),
        ("offset", "correlation", cosine.BY_NORMS),
        ("noise", "cosine", cosine.BY_NORMS),
        ("offset", "cosine", cosine.UNITS_BY_PRODUCT),
        ("clusters", "cosine", cosine.UNITS),
    ],
)
@pytest.mark.parametrize("w", [None, np.linspace(0.5, 2, 300)], ids=["plain", "weighted"])
def test_the_plan_suits_the_data(kind, metric, recipe, w):
    job = job_of(rows(kind, 400, 300, 1), rows(kind, 400, 300, 2), metric, w=w)
    kernel = BACKEND.kernel(job, Use.BLOCKS)
    assert getattr(kernel, "inner", kernel).tiles.recipe is recipe


@pytest.mark.parametrize(("scale", "trusted"), [(1, True), (1e-160, False)])
def test_zeros_of_duplicates_are_trusted_unless_a_square_can_underflow(scale, trusted):
    x, y = (rows("duplicates", 1100, 5, seed) * scale for seed in (1, 2))
    kernel = BACKEND.kernel(job_of(x, y, "euclidean"), Use.BLOCKS)
    assert (kernel.tiles.trusted_from == 0) == trusted
    assert_within_bound(x, y, "euclidean")


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", "correlation"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("kind", ["noise", "offset", "tight clusters", "duplicates", "outliers"])
def test_weighted_shortcuts_and_their_guards(metric, dtype, kind):
    x, y = rows(kind, 301, 100, 1).astype(dtype), rows(kind, 283, 100, 2).astype(dtype)
    w = 10 ** np.random.default_rng(0).uniform(-3, 3, 100)
    assert_within_bound(x, y, metric, w=w)
    assert_within_bound(x, None, metric, w=w)


@pytest.mark.parametrize("dtype", ["uint8", "int8", "int32", "float64"])
@pytest.mark.parametrize("metric", ["sqeuclidean", "manhattan"])
def test_integers_are_exact(dtype, metric):
    x, y = ((rows("integers", 150, 1100, seed) * 2).astype(int).astype(dtype) for seed in (1, 2))
    assert (pairspec.cdist(x, y, metric) == pairspec.cdist(x, y, metric, backend="numpy")).all()


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int64"])
@pytest.mark.parametrize("labels", [(-128, 0, 127), (0, 1, 256), (0, 0.5, 1), (1000, 1128, 1255)])
def test_labels_are_narrowed_only_where_none_merge(dtype, labels):
    x, y = np.random.default_rng(0).choice(labels, (2, 90, 21)).astype(dtype)
    np.testing.assert_allclose(pairspec.cdist(x, y, "hamming"), (x[:, None] != y).mean(-1), 1e-7)


@pytest.mark.parametrize("p", [0.05, 0.26, 1.5, 2.7, 3, 33.3, 1e9, *slow(0.2, 0.5, 6.5, 8, 1e5)])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("d", [*slow(2), 300])
def test_vector_powers(p, dtype, d):
    x, y = (rows("outliers", 95, d, seed).astype(dtype) for seed in (1, 2))
    assert_within_bound(x, y, "minkowski", p=p)
    for decades in 0.3, 5, 11:
        assert_within_bound(x, y, "minkowski", p=p, w=np.logspace(-decades, decades, d))


@pytest.mark.parametrize(
    "params", [{}, {"window": 3}, {"slope": 2.5, "p": 1}, {"window": 0, "slope": 4}], ids=str
)
@pytest.mark.parametrize("channels", [1, 3])
def test_series_of_many_lengths_share_a_vector(params, channels):
    rng = np.random.default_rng(0)
    x, y = ([rng.normal(size=(rng.integers(12, 24), channels)) for _ in range(n)] for n in (9, 41))
    want = pairspec.cdist(x, y, "dtw", backend="numpy", **params)
    np.testing.assert_allclose(pairspec.cdist(x, y, "dtw", **params), want, rtol=1e-14)


def test_long_series_are_warped_in_parts():
    x, y = np.random.default_rng(0).normal(size=(2, 2, 3300))
    np.testing.assert_allclose(
        pairspec.cdist(x, y, "dtw"), pairspec.cdist(x, y, "dtw", backend="numpy"), rtol=1e-13
    )


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
@pytest.mark.parametrize("n", [1, 8])
def test_float32_sums_stay_accurate_at_a_million_columns(backend, metric, n):
    x, y = np.full((n, 10**6), 0.1, "float32"), np.full((n, 10**6), 0.7, "float32")
    y[:, ::2] = -0.3
    want = pairspec.distance(x[0, :2].astype(float), y[0, :2].astype(float), metric)
    want *= {"euclidean": 500_000**0.5, "manhattan": 500_000, "cosine": 1}[metric]
    np.testing.assert_allclose(pairspec.cdist(x, y, metric, backend=backend), want, rtol=1e-5)


PROGRAM = """
import numpy as np, pairspec
from pairspec.backends.numba import drivers, processor
{patch}
x = np.random.default_rng(0).normal(size=(150, 300))
for metric, dtype, params in {work}:
    rows = x.astype(dtype)
    got = pairspec.cdist(rows, None, metric, workers=1, **params)
    want = pairspec.cdist(rows, None, metric, backend="numpy", **params)
    assert np.allclose(got, want, rtol=1e-5)
print(processor.VECTOR_BYTES, sum(drivers.mirror(x.dtype).stats.cache_hits.values()))
"""
SEVERAL = [
    ("euclidean", "f4", {}),
    ("cosine", "f8", {}),
    ("minkowski", "f8", {"p": 2.7}),
    ("correlation", "f4", {"w": [1, 2, 3] * 100}),
    ("hamming", "i1", {}),
    ("dice", "?", {}),
]


def run(tmp_path, work=(("manhattan", "f8", {}),), patch="", **variables):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)} | variables
    program = PROGRAM.format(work=work, patch=patch)
    done = subprocess.run(
        [sys.executable, "-c", program], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_a_generic_processor(tmp_path):
    assert run(tmp_path, SEVERAL, NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="")[0] == "16"


def test_the_tiles_of_avx512_on_any_processor(tmp_path):
    assert run(tmp_path, SEVERAL, "processor.VECTOR_BYTES, processor.REGISTERS = 64, 32")[0] == "64"


def test_a_later_process_loads_the_cache_unless_a_source_changed(tmp_path):
    assert [run(tmp_path)[1], run(tmp_path)[1]] == ["0", "1"]
    assert run(tmp_path, patch="processor._fingerprint = lambda: 'edited'")[1] == "0"


def test_no_writable_folder_for_the_cache(tmp_path):
    (tmp_path / "file").touch()
    only = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator"}
    assert run(tmp_path / "file" / "cache", **only)[1] == "0"


@pytest.mark.parametrize("scale", [1, 1e-55, 1e55, 1e-300, 1e307])
@pytest.mark.parametrize("weighted", [False, True])
def test_canberra_shares_its_divisions_only_where_that_is_safe(scale, weighted):
    x, y = (rows("integers", 300, 100, seed) % 7 * scale for seed in (1, 2))
    x[5] = y[9]
    assert_within_bound(x, y, "canberra", **{"w": np.linspace(0.1, 9, 100)} if weighted else {})
