"""Small inputs that public libraries get wrong: alone, and embedded in a large batch."""

import json
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from scipy.sparse import csr_array

import pairspec
import pairspec_reference as reference
from arguments import skip_if_lacking
from pairspec_reference.levels import Level
from pairspec_reference.tolerances import enclose

pytestmark = pytest.mark.filterwarnings("error")


def each_case_of(name):
    cases = json.loads((Path(__file__).parent / "data" / name).read_text())
    return pytest.mark.parametrize("case", cases, ids=[case["id"] for case in cases])


def inputs(case):
    return (np.array(case[side], object).astype(case["dtype"]) for side in "xy")


def embedded(rows, count, at):
    filler = np.random.default_rng(count).uniform(0, 1.4, (count, rows.shape[1])).astype(rows.dtype)
    return np.concatenate([filler[:at], rows, filler[at:]])


@each_case_of("hard_cases.json")
def test_the_reference(case):
    if case["expected"] == "refused":
        with pytest.raises(ValueError, match=r"must be|negative|no distribution"):
            reference.matrix(*inputs(case), case["metric"], **case["params"])
    else:
        got = reference.matrix(*inputs(case), case["metric"], **case["params"])
        assert got.tolist() == np.array(case["expected"], float).tolist()


@each_case_of("hard_cases.json")
@pytest.mark.parametrize("batch", [0, 700])
def test_a_backend(case, backend, batch):
    skip_if_lacking(backend, case["metric"])
    metric, (x, y) = reference.METRICS[case["metric"]], inputs(case)
    batch //= 5 if metric.name == "dtw" else 1
    i, j = batch // 2, batch // 3

    def call():
        with np.errstate(all="raise"):
            rows = embedded(x, batch, i), embedded(y, batch, j)
            return pairspec.cdist(*rows, metric.name, backend=backend, **case["params"])

    if case["expected"] == "refused":
        with pytest.raises(ValueError, match=r"must be|negative|no distribution"):
            call()
        return
    got, expected = call()[i : i + len(x), j : j + len(y)], np.array(case["expected"], float)
    (x, y), params = metric.without_ignored_columns([x, y], metric.read_params(case["params"]))
    low, high = enclose(metric, expected, x, y, params, case["dtype"], Level.ROBUST)
    assert ((low <= got) & (got <= high)).all(), got
    assert (got[expected == 0] == 0).all()


def as_stored(case):
    if "x_csr" in case:
        stored = case["x_csr"]
        x = csr_array(
            (np.array(stored["data"], float), stored["indices"], stored["indptr"]), (1, 3)
        )
        x.indices, x.indptr = (a.astype(stored["index_dtype"]) for a in (x.indices, x.indptr))
        return x, csr_array(case["y"])
    if case.get("packed"):
        return pairspec.Bits(case["x"]), pairspec.Bits(case["y"])
    return (np.array(case[side], ml_dtypes.bfloat16) for side in "xy")


@each_case_of("hard_forms.json")
def test_sparse_rows_bits_and_bfloat16(case, backend):
    (x, y), expected = as_stored(case), np.array(case["expected"])
    how, rtol = {"metric": case["metric"], "backend": backend}, 1e-15
    matrix = pairspec.cdist(x, y, **how)
    if case["dtype"] == "bfloat16":
        assert matrix.dtype == "float32"
        rtol = 1e-4
    np.testing.assert_allclose(matrix, expected, rtol)
    distances, indices = pairspec.Index(y, **how).nearest(x, expected.shape[1])
    np.testing.assert_allclose(distances, np.sort(expected), rtol)
    assert (indices == expected.argsort(kind="stable")).all()
    if "x_csr" in case:
        assert [x.data.tolist(), x.indices.tolist()] == [
            case["x_csr"][k] for k in ("data", "indices")
        ]
