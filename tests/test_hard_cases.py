"""Small inputs that public libraries get wrong: alone, and embedded in a large batch."""

import json
from pathlib import Path

import numpy as np
import pytest

import pairspec
import pairspec_reference as reference
from pairspec_reference.levels import Level
from pairspec_reference.tolerances import enclose

CASES = json.loads((Path(__file__).parent / "data/hard_cases.json").read_text())
pytestmark = [
    pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES]),
    pytest.mark.filterwarnings("error"),
]


def inputs(case):
    return np.array(case["x"], case["dtype"]), np.array(case["y"], case["dtype"])


def embedded(rows, count, at):
    filler = np.random.default_rng(count).uniform(0, 1.4, (count, rows.shape[1])).astype(rows.dtype)
    return np.concatenate([filler[:at], rows, filler[at:]])


def test_the_reference(case):
    got = reference.matrix(*inputs(case), case["metric"], **case["params"])
    assert got.tolist() == case["expected"]


@pytest.mark.parametrize("batch", [0, 700])
def test_a_backend(case, backend, batch):
    if (backend, case["metric"]) == ("scipy", "dtw"):
        pytest.skip("SciPy has no DTW")
    metric, expected, (x, y) = (
        reference.METRICS[case["metric"]],
        np.array(case["expected"]),
        inputs(case),
    )
    batch //= 5 if metric.name == "dtw" else 1
    i, j = batch // 2, batch // 3
    with np.errstate(all="raise"):
        got = pairspec.cdist(
            embedded(x, batch, i),
            embedded(y, batch, j),
            metric.name,
            backend=backend,
            **case["params"],
        )
    got = got[i : i + len(x), j : j + len(y)]
    params = metric.read_params(case["params"])
    low, high = enclose(metric, expected, x, y, params, case["dtype"], Level.ROBUST)
    assert ((low <= got) & (got <= high)).all(), got
    assert (got[expected == 0] == 0).all()
