"""The memory rule for every dtype and form, as growth in resident memory. `.ci/sweep` runs this.

The gate's large inputs have 60,000 rows, and these have ten times as many. Each case gets a process
of its own, so that no freed pages of an earlier one hide its growth.
"""

import multiprocessing
import threading
from concurrent.futures import ProcessPoolExecutor

import ml_dtypes
import numpy as np
import pandas as pd
import psutil
import pytest
import scipy.sparse

import pairspec
from arguments import skip_if_lacking

ROWS, COLUMNS, MB = 600_000, 64, 2**20
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
CASES = [
    *((dtype, "euclidean") for dtype in ("float64", "float32", "float16", "bfloat16", *INTEGERS)),
    *((dtype, "cosine") for dtype in ("float32", "float16", "bfloat16", "int8")),
    *((dtype, "hamming") for dtype in ("uint8", "float16", "bool", "bits")),
    *((form, "jaccard") for form in ("bool", "bits", "sparse")),
    *((form, "euclidean") for form in ("sparse", "fortran", "frame", "huge integers", "points")),
    *(("sparse", metric) for metric in ("cosine", "manhattan")),
    *(("uint8", metric) for metric in ("manhattan", "correlation", "braycurtis")),
    ("series", "dtw"),
]


def rows_of(form, count):
    rng = np.random.default_rng(count)
    if form == "sparse":
        return scipy.sparse.random_array((count, 2**20), density=20 / 2**20, format="csr", rng=rng)
    if form == "points":
        return rng.random((10 * count, 2), "float32")
    values = rng.integers(120, size=(count, COLUMNS), dtype=np.uint8)
    match form:
        case "bits":
            return pairspec.Bits(values)
        case "bool":
            return values > 60
        case "bfloat16":
            return values.astype(ml_dtypes.bfloat16)
        case "fortran":
            return values.astype("float32", order="F")
        case "frame":
            return pd.DataFrame(values.astype("float32"))
        case "huge integers":
            return values.astype(np.int64) + 2**62
        case "series":
            return values[:, :8].astype("float32")
    return values.astype(form)


def size_of(value):
    if isinstance(value, tuple):
        return sum(map(size_of, value))
    if scipy.sparse.issparse(value):
        return size_of((value.data, value.indices, value.indptr))
    return np.asarray(getattr(value, "packed", value)).nbytes


def growth(call):
    process, done = psutil.Process(), threading.Event()
    resident = [process.memory_info().rss]

    def sample():
        while not done.wait(0.001):
            resident.append(process.memory_info().rss)

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        result = call()
        resident.append(process.memory_info().rss)
    finally:
        done.set()
        sampler.join()
    return max(resident) - resident[0], result


def shares_of_the_allowance(form, metric, backend):
    how, queries = {"metric": metric, "backend": backend}, 200 if backend == "numba" else 4

    def calls(y):
        x = y[:queries]
        radius = float(pairspec.nearest(y[:1], y[:2000], 3, **how)[0].max()) * 0.999

        def index():
            built = pairspec.Index(y, **how)
            return built.nearest(y[:1], 10), built.nearest(x, 10)

        return {
            "nearest": lambda: pairspec.nearest(x, y, 10, **how),
            "reversed": lambda: pairspec.nearest(y, y[:4], 1, **how),
            "within": lambda: pairspec.within(x, y, radius, **how),
            "cdist": lambda: pairspec.cdist(y[:4], y, **how),
            "paired": lambda: pairspec.paired(y, y, **how),
            "index": index,
        }

    for warm_up in calls(rows_of(form, ROWS // 20)).values():
        warm_up()
    y, shares = rows_of(form, ROWS), {}
    for name, call in calls(y).items():
        grown, result = growth(call)
        allowed = size_of(result) + 2 * size_of(y) + 64 * MB
        if name == "paired":
            allowed += 2 * size_of(y)
        elif name == "index":
            allowed += 2 * size_of(y) + 64 * y.shape[0]
        shares[name] = round(grown / allowed, 2)
    return shares


@pytest.mark.parametrize(("form", "metric"), CASES)
def test_the_memory_rule(form, metric, backend):
    skip_if_lacking(backend, metric)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        shares = pool.submit(shares_of_the_allowance, form, metric, backend).result()
    print(f"\n{form}, {metric}, {backend}: {shares}")
    assert max(shares.values()) <= 1
