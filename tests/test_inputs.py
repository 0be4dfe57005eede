"""What the library accepts, and how it refuses the rest."""

import math
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse

import pairspec
from arguments import required, skip_if_lacking
from pairspec_reference import METRICS

GOOD = np.array([[0.5, 1.0], [1.0, 0.0], [0.25, 0.5]])
BIG = 2**60


def with_entry(value, rows=3):
    x = np.ones((rows, 2))
    x[-1, 1] = value
    return x


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("rows", [3, 400])
@pytest.mark.parametrize(
    ("value", "word"), [(math.nan, "NaN"), (math.inf, "inf"), (-math.inf, "-inf")]
)
def test_non_finite_values_are_located(backend, metric, rows, value, word):
    skip_if_lacking(backend, metric)
    if word == "NaN" and METRICS[metric].space.takes_missing:
        pytest.skip("it is a missing value")
    bad, good = with_entry(value, rows), np.ones((rows, 2))
    where = (
        f"series {rows - 1}, step 1, channel 0" if metric == "dtw" else f"row {rows - 1}, column 1"
    )
    options = {"metric": metric, "backend": backend, **required(metric, 2)}
    calls = [
        ("x", lambda: pairspec.cdist(bad, good, **options)),
        ("y", lambda: pairspec.cdist(good[:1], bad, **options)),
        ("y", lambda: pairspec.cdist(good[:0], bad, **options)),
        ("x", lambda: pairspec.cdist(bad, **options)),
        ("x", lambda: pairspec.pdist(bad, **options)),
        ("y", lambda: pairspec.paired(good, bad, **options)),
        ("y", lambda: pairspec.nearest(good, bad, 1, **options)),
        ("y", lambda: pairspec.within(good, bad, 0.1, **options)),
    ]
    for name, call in calls:
        with pytest.raises(ValueError, match=f"{name}, {where}: found {word},"):
            call()


FRAME = pd.DataFrame(GOOD, columns=["a", "b"])
REFUSALS = {
    "None": ([[1, None]], GOOD, {}, ValueError, "x, row 0, column 1: the entry is missing"),
    "NA": (
        pd.DataFrame({"a": pd.array([True, None]), "b": [1, 2]}),
        None,
        {},
        ValueError,
        "x, row 1, column 0: .*missing",
    ),
    "polars null": (
        pl.DataFrame({"a": [1, None]}),
        None,
        {},
        ValueError,
        "x, row 1, column 0: .*missing",
    ),
    "missing label": (
        [["a", None]],
        None,
        {"metric": "hamming"},
        ValueError,
        "x, row 0, column 1: .*missing",
    ),
    "NaN among strings": (
        [["a", math.nan]],
        None,
        {"metric": "hamming"},
        ValueError,
        "column 1: .*NaN",
    ),
    "masked": (GOOD, np.ma.masked_equal(GOOD, 0), {}, ValueError, "y, row 1, column 1: .*masked"),
    "masked rows": (
        list(np.ma.masked_equal(GOOD, 0)),
        None,
        {},
        ValueError,
        "x, row 1, column 1: .*masked",
    ),
    "complex": (GOOD * 1j, GOOD, {}, TypeError, "x holds complex numbers"),
    "sparse rows in a list": (
        GOOD,
        [scipy.sparse.csr_array(GOOD)],
        {},
        TypeError,
        "taken only as a whole x or y",
    ),
    "strings": ([[1, "2"]], GOOD, {}, TypeError, "x, row 0, column 1: '2' is a str"),
    "times": (np.zeros((1, 2), "M8[s]"), None, {}, TypeError, "x has dtype datetime64"),
    "times in a frame": (
        pd.DataFrame({"t": pd.to_datetime([1]), "v": [1]}),
        None,
        {},
        TypeError,
        "column 0: .*datetime64",
    ),
    "endless integer": ([[10**40 + 1]], None, {}, ValueError, "too long to be held exactly"),
    "columns": (GOOD, GOOD[:, :1], {}, ValueError, "x has 2 and y has 1"),
    "no columns": (GOOD[:, :0], GOOD[:, :0], {}, ValueError, "x has no columns"),
    "1-D": (GOOD, GOOD[0], {}, ValueError, r"y is 1-D.*\[y\] for one row"),
    "3-D": (GOOD[None], None, {}, ValueError, "x must be 2-D"),
    "ragged": ([[1, 2], [3]], None, {}, ValueError, "the rows of x differ in length"),
    "metric": (GOOD, GOOD, {"metric": "euclidian"}, ValueError, "did you mean 'euclidean'"),
    "metric type": (GOOD, GOOD, {"metric": abs}, TypeError, "metric must be a name"),
    "parameter": (
        GOOD,
        GOOD,
        {"metric": "haversine", "degree": True},
        TypeError,
        "did you mean 'degrees'",
    ),
    "no parameters": (GOOD, GOOD, {"p": 2}, TypeError, "unknown euclidean parameter 'p'"),
    "no p": (GOOD, GOOD, {"metric": "minkowski"}, TypeError, "requires the parameter p"),
    "p of 0": (
        GOOD,
        GOOD,
        {"metric": "minkowski", "p": 0},
        ValueError,
        "p must be a number above 0",
    ),
    "p of NaN": (
        GOOD,
        GOOD,
        {"metric": "minkowski", "p": math.nan},
        ValueError,
        "p must be .*not nan",
    ),
    "p of True": (
        GOOD,
        GOOD,
        {"metric": "minkowski", "p": True},
        TypeError,
        "p must be .*not True",
    ),
    "no degrees": (
        GOOD,
        GOOD,
        {"metric": "haversine"},
        TypeError,
        "requires the parameter degrees",
    ),
    "pole": (
        GOOD * 91,
        GOOD,
        {"metric": "haversine", "degrees": True},
        ValueError,
        "x, row 1, column 0: latitude 91.0 is beyond the pole",
    ),
    "three columns": (
        np.ones((1, 3)),
        None,
        {"metric": "haversine", "degrees": True},
        ValueError,
        "x has 3 columns",
    ),
    "longitude first": (
        FRAME.set_axis(["pickupLng", "pickup_lat"], axis=1),
        None,
        {"metric": "haversine", "degrees": True},
        ValueError,
        "longitude first",
    ),
    "column names": (FRAME, FRAME[["b", "a"]], {}, ValueError, "column names of x and y differ"),
    "negative weight": (GOOD, GOOD, {"w": [-1, 1]}, ValueError, "w must be .* none negative"),
    "weights of 0": (GOOD, GOOD, {"w": [0, 0]}, ValueError, "w must be .* not all 0"),
    "NaN weight": (GOOD, GOOD, {"w": [1, math.nan]}, ValueError, "w must be one finite"),
    "masked weight": (GOOD, GOOD, {"w": np.ma.masked_equal([1, 2], 2)}, ValueError, "w has a miss"),
    "one weight": (GOOD, GOOD, {"w": 2}, ValueError, r"w must be .* has shape \(\)"),
    "few weights": (GOOD, GOOD, {"w": [1]}, ValueError, "w is for 1 columns, but the rows have 2"),
    "weights as text": (GOOD, GOOD, {"w": ["1", "2"]}, TypeError, "w must be"),
    "no weights": (GOOD, GOOD, {"metric": "ruzicka", "w": [1, 2]}, TypeError, "parameter 'w'"),
    "similarity": (GOOD, GOOD, {"metric": "dot"}, ValueError, "use 'negative_inner_product'"),
    "huge Decimal": ([[Decimal("1e400")]], None, {}, ValueError, "too large for float64"),
    "out shape": (
        GOOD,
        GOOD,
        {"out": np.empty((3, 2))},
        ValueError,
        r"out has shape \(3, 2\).*\(3, 3\)",
    ),
    "out dtype": (
        GOOD,
        GOOD,
        {"out": np.empty((3, 3), "f4")},
        TypeError,
        "out has dtype float32.*float64",
    ),
    "out overlap": (GOOD[:2], GOOD[1:], {"out": GOOD[:2]}, ValueError, "out overlaps x"),
    "out read-only": (
        GOOD,
        GOOD,
        {"out": np.broadcast_to(0.0, (3, 3))},
        ValueError,
        "out is read-only",
    ),
    "workers": (GOOD, GOOD, {"workers": 0}, ValueError, "workers must be a positive integer"),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_refusal(backend, name):
    x, y, options, error, message = REFUSALS[name]
    with pytest.raises(error, match=message):
        pairspec.cdist(x, y, backend=backend, **options)


@pytest.mark.parametrize("backend", ["numba", "numpy"])
@pytest.mark.parametrize(
    ("x", "y", "params", "message"),
    [
        (
            [[1, 2]],
            [[1, 2, 3, 4, 5]],
            {"slope": 2},
            r"no warping path joins series 0 of x \(length 2\)",
        ),
        ([[1, 2], []], None, {}, "series 1 of x has shape"),
        ([1, 2, 3], None, {}, "x is 1-D"),
        (np.ones((1, 4, 2)), np.ones((1, 4, 3)), {}, "channels: 2 and 3"),
        ([np.ones((4, 2)), np.ones(4)], None, {}, "series 0 has 2 and series 1 has 1"),
        ([[1]], None, {"p": 3}, "p must be 1 or 2"),
        ([[1]], None, {"window": -1}, "window must be an integer of at least 0"),
        ([[1]], None, {"slope": 0.5}, "slope must be a finite number of at least 1"),
    ],
)
def test_refusal_of_series(backend, x, y, params, message):
    with pytest.raises(ValueError, match=message):
        pairspec.cdist(x, y, "dtw", backend=backend, **params)


def test_refusal_of_backends_and_arguments():
    with pytest.raises(ValueError, match="did you mean 'numba'"):
        pairspec.cdist(GOOD, backend="numbs")
    with pytest.raises(ValueError, match="the scipy backend does not support dtw"):
        pairspec.cdist(GOOD, metric="dtw", backend="scipy")
    with pytest.raises(ValueError, match=r"k=4 .* y has only 3 rows"):
        pairspec.nearest(GOOD, GOOD, 4)
    with pytest.raises(ValueError, match=r"k=3 .* only 2 others"):
        pairspec.nearest(GOOD, None, 3)
    with pytest.raises(ValueError, match="threshold must be at least 0"):
        pairspec.within(GOOD, GOOD, math.nan)
    with pytest.raises(ValueError, match="x has 3 and y has 2"):
        pairspec.paired(GOOD, GOOD[:2])
    with pytest.raises(ValueError, match="u must be one 1-D vector"):
        pairspec.distance(GOOD, GOOD)


def test_a_result_too_large_is_refused_at_once():
    x = np.zeros((3_000_000, 1))
    with pytest.raises(MemoryError, match=r"72,000.0 GB.*nearest or within.*memory-mapped"):
        pairspec.cdist(x)
    with pytest.raises(MemoryError, match="pairs within the threshold"):
        pairspec.within(x, x, 1)


def test_bad_input_leaves_out_untouched(backend):
    out = np.full((400, 400), 7.0)
    with pytest.raises(ValueError, match="NaN"):
        pairspec.cdist(with_entry(math.nan, 400), out=out, backend=backend)
    assert (out == 7).all()


def test_out_may_not_map_the_file_of_an_input(tmp_path):
    x = np.memmap(tmp_path / "x", float, "w+", shape=(4, 4))
    with pytest.raises(ValueError, match="out overlaps x"):
        pairspec.cdist(x, out=np.memmap(tmp_path / "x", float, "r+", shape=(4, 4)))


@pytest.mark.parametrize(
    ("x", "y"),
    [
        ([[BIG + 3, 4.5]], [[BIG, 0.5]]),
        (pd.DataFrame({"id": [BIG + 3], "v": [4.5]}), pd.DataFrame({"id": [BIG], "v": [0.5]})),
        (pl.DataFrame({"id": [BIG + 3], "v": [4.5]}), pl.DataFrame({"id": [BIG], "v": [0.5]})),
        (np.array([[2**63 + 2, 4]], "uint64"), np.array([[2**63 - 1, 0]], "int64")),
        ([[2**63 + 3, -1]], [[2**63, 3]]),
        ([[2**70 + 3, 4]], [[2**70, 0]]),
        (np.array([[BIG + 3, 4]]), np.array([[float(BIG), 0]])),
        (np.array([[3, 4]], ">f8"), np.array([[0, 0]], "u1")),
        (np.array([[3, 4]], np.longdouble), ((False, False),)),
        (np.ma.array([[3, 4]]), np.zeros((1, 2), "f2")),
    ],
)
def test_no_value_is_rounded_on_the_way_in(backend, x, y):
    assert pairspec.cdist(x, y, backend=backend).tolist() == [[5]]
    assert pairspec.cdist(x, y, "hamming", backend=backend).tolist() == [[1]]


def test_any_name_may_be_a_columns():
    frame = pd.DataFrame({"nnz": [0, 3], "column_names": [0, 4]})
    assert pairspec.pdist(frame).tolist() == [5]


def test_labels_of_any_kind(backend):
    frame = pd.DataFrame(
        {"c": pd.Categorical(["a", "b"]), "n": [1, 1], "s": ["1", "1"], "z": [0.0, -0.0]}
    )
    assert pairspec.cdist(frame, metric="hamming", backend=backend)[0, 1] == 1 / 4
    assert pairspec.cdist([[1, "a"]], [["1", "a"]], "hamming", backend=backend).item() == 1 / 2
    assert pairspec.distance("karolin", "kathrin", "hamming", backend=backend) == 3 / 7


@pytest.mark.parametrize(
    ("first", "second", "result"),
    [
        ("f4", "f2", "f4"),
        ("f2", "f2", "f4"),
        ("f4", "f8", "f8"),
        ("f4", "u1", "f8"),
        ("?", "?", "f8"),
    ],
)
@pytest.mark.parametrize("metric", ["euclidean", "hamming", "jaccard", "haversine"])
def test_result_dtype(backend, metric, first, second, result):
    for n in 0, 3:
        got = pairspec.cdist(
            GOOD[:n].astype(first),
            GOOD.astype(second),
            metric,
            backend=backend,
            **required(metric, 2),
        )
        assert (got.dtype, got.shape) == (np.dtype(result), (n, 3))
