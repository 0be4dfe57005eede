"""Threads, forks, interrupts, memory and `out`."""

import multiprocessing
import signal
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pairspec
from arguments import slow

X, Y = np.random.default_rng(0).normal(size=(2, 700, 60))


def test_import_is_light():
    heavy = {"numba", "scipy", "hypothesis", "sklearn", "dask", "narwhals", "pandas", "torch"}
    code = f"import sys, pairspec; print(*{heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_the_number_of_threads_changes_no_bit(metric):
    one = pairspec.cdist(X, Y, metric, workers=1)
    assert all((pairspec.cdist(X, Y, metric, workers=n) == one).all() for n in (2, 3, 16))


def test_many_callers_at_once(backend):
    want = pairspec.cdist(X, Y, backend=backend)
    with ThreadPoolExecutor(8) as pool:
        assert all(
            pool.map(lambda _: (pairspec.cdist(X, Y, backend=backend) == want).all(), range(16))
        )


@pytest.mark.filterwarnings("ignore:.*fork.*")
def test_after_a_fork():
    want = pairspec.cdist(X, Y, workers=2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert (pool.apply_async(pairspec.cdist, (X, Y), {"workers": 2}).get(60) == want).all()


@pytest.mark.parametrize(
    "call",
    [
        "pairspec.nearest(x, x, 3, 'minkowski', p=2.7)",
        "pairspec.cdist(x[:20_000], None, 'minkowski', p=2.7, backend='numpy')",
        "pairspec.cdist(x.reshape(4, -1), None, 'dtw')",
    ],
)
def test_ctrl_c_ends_a_call_that_would_take_hours(call):
    code = f"""
import signal, threading, numpy as np, pairspec
signal.signal(signal.SIGINT, signal.default_int_handler)
x = np.random.default_rng(0).normal(size=(200_000, 50))
print(flush=True)
try:
    {call}
except KeyboardInterrupt:
    print("stopped")
"""
    with subprocess.Popen(
        [sys.executable, "-c", code], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            process.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(4)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[0].strip() == "stopped"
        finally:
            process.kill()


@pytest.mark.parametrize("y", [Y, None], ids=["y", "itself"])
def test_out_of_any_layout(backend, y, tmp_path):
    want = pairspec.cdist(X, y, backend=backend)
    mapped = np.lib.format.open_memmap(tmp_path / "d.npy", "w+", float, want.shape)
    for out in (
        mapped,
        np.empty(want.shape, order="F"),
        np.empty((700, 1400))[::-1, ::2],
        np.empty((700, 800))[::-1, :700],
    ):
        assert pairspec.cdist(X, y, out=out, backend=backend) is out
        assert (out == want).all()


def test_out_of_pdist_and_paired():
    condensed, pairs = np.empty(700 * 699 // 2), np.empty(700)
    assert pairspec.pdist(X, out=condensed) is condensed
    assert (condensed == pairspec.cdist(X)[np.triu_indices(700, 1)]).all()
    np.testing.assert_allclose(pairspec.paired(X, Y, out=pairs), np.linalg.norm(X - Y, axis=1))


def test_no_path_is_found_before_out_is_touched(backend):
    if backend == "scipy":
        pytest.skip("SciPy has no DTW")
    x, out = [*X[:299], X[0, :5]], np.full((300, 300), 7.0)
    with pytest.raises(ValueError, match="no warping path joins series"):
        pairspec.cdist(x, Y[:300], "dtw", slope=2, out=out, backend=backend)
    with pytest.raises(ValueError, match="no warping path joins series 299 of x"):
        pairspec.paired(x, Y[:300], "dtw", slope=2, out=out[0], backend=backend)
    assert (out == 7).all()
    pairspec.paired(x, x, "dtw", slope=2, out=out[0], backend=backend)
    assert not out[0].any()


def test_progress(capsys):
    assert (pairspec.cdist(X, Y, progress=True) == pairspec.cdist(X, Y)).all()
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize(
    "options",
    [{"metric": "correlation"}, {"metric": "negative_dot"}, {"w": np.linspace(1, 2, 256)}],
    ids=["correlation", "inner product", "weights"],
)
def test_the_memory_rule_on_a_large_input(backend, options):
    y = np.asfortranarray(np.random.default_rng(0).standard_normal((60_000, 256)))
    pairspec.nearest(y[:8], y[:999], 3, backend=backend, **options)
    tracemalloc.start()
    try:
        pairspec.nearest(y[:8], y, 3, backend=backend, **options)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak <= 2 * y.nbytes + 64 * 2**20


@pytest.mark.parametrize("operation", ["nearest", "within", "pdist", "cdist"])
@pytest.mark.parametrize("data", [*slow("noise"), "equal"])
def test_the_memory_rule(backend, operation, data):
    x = np.random.default_rng(0).normal(size=(4500, 16)) * (data == "noise")
    threshold = 4.5 if data == "noise" else 0.5
    call = {
        "nearest": lambda: pairspec.nearest(x, None, 5, backend=backend)[0],
        "within": lambda: pairspec.within(
            x, x[:: 1 if data == "noise" else 4], threshold, backend=backend
        ),
        "pdist": lambda: pairspec.pdist(x, backend=backend),
        "cdist": lambda: pairspec.cdist(x, backend=backend),
    }[operation]
    call()
    tracemalloc.start()
    try:
        result = call()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    if operation == "within":
        assert result.nnz > 2_000_000
        size = result.data.nbytes + result.indices.nbytes + result.indptr.nbytes
    else:
        size = result.nbytes
    assert peak <= size + 4 * x.nbytes + 64 * 2**20
