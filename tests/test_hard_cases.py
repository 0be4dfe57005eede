"""Small inputs that public libraries get wrong: alone, and embedded in a large batch."""

import json
from pathlib import Path

import numpy as np
import pytest

import pairspec
import pairspec_reference as reference
from arguments import skip_if_lacking
from pairspec_reference.levels import Level
from pairspec_reference.tolerances import enclose

CASES = json.loads((Path(__file__).parent / "data/hard_cases.json").read_text())
pytestmark = [
    pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES]),
    pytest.mark.filterwarnings("error"),
]


def inputs(case):
    return (np.array(case[side], object).astype(case["dtype"]) for side in "xy")


def embedded(rows, count, at):
    filler = np.random.default_rng(count).uniform(0, 1.4, (count, rows.shape[1])).astype(rows.dtype)
    return np.concatenate([filler[:at], rows, filler[at:]])


def test_the_reference(case):
    if case["expected"] == "refused":
        with pytest.raises(ValueError, match=r"must be|negative|no distribution"):
            reference.matrix(*inputs(case), case["metric"], **case["params"])
    else:
        got = reference.matrix(*inputs(case), case["metric"], **case["params"])
        assert got.tolist() == np.array(case["expected"], float).tolist()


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
