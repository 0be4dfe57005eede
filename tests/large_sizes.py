"""The memory rule at sizes too large for the gate. `.ci/sweep` runs this, and it prints times."""

import time
import tracemalloc

import numpy as np
import pytest

import pairspec


def measured(label, call):
    tracemalloc.start()
    start = time.perf_counter()
    result = call()
    seconds, peak = time.perf_counter() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"\n{label}: {seconds:.2f} s, {peak / 2**20:.0f} MB")
    return result, peak


@pytest.mark.parametrize("n", [10_000, 30_000, 100_000])
def test_nearest(n):
    x, y = np.random.default_rng(0).standard_normal((2, n, 32), "float32")
    pairspec.nearest(x[:2000], y[:2000], 10)
    (distances, indices), peak = measured(f"nearest, {n} rows", lambda: pairspec.nearest(x, y, 10))
    assert peak <= distances.nbytes + indices.nbytes + 4 * x.nbytes + 64 * 2**20
    assert (indices[::997] == pairspec.nearest(x[::997], y, 10, backend="numpy")[1]).all()


@pytest.mark.parametrize("n", [2320, 7000, 23_200])
def test_cdist_into_a_file(n, tmp_path):
    x, y = np.random.default_rng(0).standard_normal((2, n, 32))
    pairspec.cdist(x[:2000], y[:2000])
    out = np.lib.format.open_memmap(tmp_path / "d.npy", "w+", float, (n, n))
    _, peak = measured(f"cdist, {out.nbytes / 1e9:.2f} GB", lambda: pairspec.cdist(x, y, out=out))
    assert peak <= 4 * x.nbytes + 64 * 2**20
    np.testing.assert_allclose(out[::997], pairspec.cdist(x[::997], y, backend="numpy"), rtol=1e-12)
    (tmp_path / "d.npy").unlink()
