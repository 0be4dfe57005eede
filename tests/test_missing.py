"""Missing values and mixed tables, as people pass them."""

import datetime
import math
import pickle

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.metrics.pairwise import nan_euclidean_distances
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline

import pairspec
import pairspec_reference as reference
from pairspec.sklearn import NeighborsTransformer
from pairspec_conformance import CannotJudge, check

NAN = math.nan
ROWS = [[1, None, 3, 4], [2, 5, None, 8], [0, 1, 7, 2]]
MARKED = {
    "None": ROWS,
    "NaN": np.array(ROWS, float),
    "masked": np.ma.array([[1, 99, 3, 4], [2, 5, 99, 8], ROWS[2]], mask=np.equal(ROWS, None)),
    "masked infinity": np.ma.masked_invalid(np.nan_to_num(np.array(ROWS, float), nan=np.inf)),
    "NA": pd.DataFrame(ROWS).astype("Int64"),
    "NA among objects": pd.DataFrame(ROWS).astype("Int64").astype(object),
    "null": pl.DataFrame(ROWS, orient="row"),
    "Arrow": pl.DataFrame(ROWS, orient="row").to_arrow(),
    "Dask": da.from_array(np.array(ROWS, float), chunks=2),
}
PARAMS = {"nan_euclidean": {}, "nan_correlation": {"min_shared": 2}, "gower": {}}
both_backends = pytest.mark.parametrize("backend", ["numba", "numpy"])


def with_gaps(shape, seed=0):
    rng = np.random.default_rng(seed)
    return np.where(rng.random(shape) < 0.2, NAN, rng.normal(size=shape))


@pytest.mark.parametrize("metric", PARAMS)
@pytest.mark.parametrize("kind", MARKED)
def test_every_mark_of_a_missing_value_reads_alike(metric, kind):
    got = pairspec.cdist(MARKED[kind], metric=metric, **PARAMS[metric])
    want = reference.matrix(ROWS, None, metric, **PARAMS[metric])
    np.testing.assert_allclose(np.asarray(got), want, atol=1e-15)


@pytest.mark.parametrize("metric", ["euclidean", "hamming", "jaccard", "braycurtis"])
@pytest.mark.parametrize("kind", ["None", "NaN", "NA"])
def test_the_other_metrics_say_which_take_them(metric, kind):
    with pytest.raises(ValueError, match=r"row 0, column 1.*nan_euclidean, nan_correlation, gower"):
        pairspec.cdist(MARKED[kind], metric=metric)


@both_backends
def test_the_peers_agree_on_well_conditioned_rows(backend):
    x = with_gaps((150, 300))
    got = pairspec.cdist(x, metric="nan_euclidean", backend=backend)
    np.testing.assert_allclose(got, nan_euclidean_distances(x), rtol=1e-12)
    got = pairspec.cdist(x, metric="nan_correlation", backend=backend)
    np.testing.assert_allclose(got, 1 - pd.DataFrame(x.T).corr(), atol=1e-14)


@both_backends
def test_large_integers_beside_a_gap_stay_exact(backend):
    frame = pd.DataFrame({"time": pd.array([2**62, 2**62 + 3, None]), "size": [0, 4, 4]})
    assert pairspec.pdist(frame, "nan_euclidean", backend=backend).tolist() == [5, 32**0.5, 0]
    assert pairspec.pdist(frame, "gower", backend=backend).tolist() == [1, 1, 0]


@both_backends
@pytest.mark.parametrize("metric", PARAMS)
@pytest.mark.parametrize("rows", [8, 400])
def test_rows_at_infinity_come_last_by_index(backend, metric, rows):
    x = with_gaps((rows, 6))
    x[3], x[5:, :3], x[:3, 3:] = NAN, NAN, NAN
    full = pairspec.cdist(x, metric=metric, backend=backend)
    assert (full[3] == np.inf).all()
    np.fill_diagonal(full, NAN)
    distances, indices = pairspec.nearest(x, None, 6, metric, backend=backend)
    np.testing.assert_allclose(distances, np.sort(full)[:, :6], atol=1e-12)
    assert (indices[:4] == full.argsort(kind="stable")[:4, :6])[distances[:4] == np.inf].all()
    lazy = pairspec.nearest(da.from_array(x, chunks=(rows // 2, 6)), None, 6, metric)
    assert (lazy[1].compute()[3] == indices[3]).all()


@pytest.mark.parametrize("how", [{"n_neighbors": 2}, {"radius": math.inf}])
def test_the_transformer_leaves_out_rows_at_infinity(how):
    x = [[0, None], [None, 1], [3, None]]
    graph = NeighborsTransformer(metric="nan_euclidean", **how).fit_transform(x)
    assert (graph.indptr.tolist(), graph.indices.tolist()) == ([0, 2, 3, 5], [0, 2, 1, 2, 0])
    assert graph.data.tolist() == [0, 18**0.5, 0, 0, 18**0.5]


def test_the_harness_takes_data_with_gaps_for_these_metrics_alone():
    x = with_gaps((40, 9))
    report = check("numpy", "nan_euclidean", dtype="float64", data=x, isolate=False)
    assert [result.status for result in report.results if result.check == "data"] == ["passed"]
    with pytest.raises(CannotJudge, match="NaN at row"):
        check("numpy", ["nan_euclidean", "euclidean"], data=x)


# Gower

COLUMNS = {
    "age": [20, 30, None, 60],
    "town": ["Ayr", None, "Ayr", "Ely"],
    "member": [True, False, True, None],
    "code": [1, 2, 100, 2],
}
LINES = list(zip(*COLUMNS.values(), strict=True))
RANGES = [40, None, None, None]


def in_pandas(**changed):
    return pd.DataFrame(COLUMNS | changed).astype({"code": "category"})


FRAMES = {
    "pandas": in_pandas(),
    "pandas, nullable": in_pandas().convert_dtypes(),
    "pandas, ordered": in_pandas().astype({"code": pd.CategoricalDtype([1, 2, 100], True)}),
    "polars": pl.DataFrame(COLUMNS).cast({"code": pl.String}).cast({"town": pl.Categorical}),
    "Arrow, with an index": pa.table(in_pandas().set_axis([7, 1, 4, 90])),
    "Arrow": pa.table(COLUMNS | {"code": pa.array(COLUMNS["code"]).dictionary_encode()}),
}


@both_backends
@pytest.mark.parametrize("kind", FRAMES)
@pytest.mark.parametrize("w", [None, [2, 1, 0, 5]])
def test_a_frames_dtypes_say_what_is_a_category(backend, kind, w):
    want = reference.matrix(LINES, LINES, "gower", ranges=RANGES, w=w)
    got = pairspec.cdist(FRAMES[kind], metric="gower", w=w, backend=backend)
    np.testing.assert_allclose(got, want, rtol=1e-15)


def test_categories_of_two_inputs_compare_by_value():
    x = pd.DataFrame({"a": pd.Categorical(["b", "c"]), "n": pd.Categorical([7, 2**60])})
    y = pl.DataFrame({"a": ["a", "b", "z"], "n": [2**60, 7, 2**60 + 1]})
    want = [[1, 0, 1], [0.5, 1, 1]]
    assert pairspec.cdist(x, y, "gower", ranges=[None, None]).tolist() == want
    assert pairspec.cdist(y, x, "gower", ranges=[None, None]).T.tolist() == want
    numbers, words = [[1.0, 0], [NAN, 2]], [[1, 1], ["1", 2]]
    assert pairspec.cdist(numbers, words, "gower", ranges=[0, 2]).tolist() == [[0.25, 1], [0.5, 0]]
    assert pairspec.cdist(words, numbers, "gower", ranges=[0, 2]).tolist() == [[0.25, 0.5], [1, 0]]


@both_backends
def test_a_range_of_minus_zero_is_zero(backend):
    assert pairspec.distance([1], [2], "gower", ranges=[-0.0], backend=backend) == 1


def test_ranges_may_be_a_series_with_the_columns_names():
    ranges = pd.Series(RANGES, list(COLUMNS))
    got = pairspec.cdist(in_pandas(), in_pandas(), "gower", ranges=ranges)
    assert (got == pairspec.cdist(in_pandas(), metric="gower")).all()
    with pytest.raises(ValueError, match="column names of ranges and x differ"):
        pairspec.cdist(in_pandas(), metric="gower", ranges=ranges[::-1])


@pytest.mark.parametrize(
    ("frame", "params", "error", "message"),
    [
        (in_pandas(), {"ranges": [NAN, 0, 0, 0]}, ValueError, "ranges must be"),
        (in_pandas(), {"ranges": [-1, 0, 0, 0]}, ValueError, "ranges must be"),
        (in_pandas(), {"ranges": [40, 1, 0, 0]}, TypeError, "row 0, column 1: 'Ayr' is a str"),
        (in_pandas(age=[1, 2, math.inf, 3]), {}, ValueError, "row 2, column 0: found inf"),
        (in_pandas(age=[1e308, -1e308, 0, 0]), {}, ValueError, r"\('age'\) spans more"),
        (in_pandas(age=[datetime.date(2020, 1, 1)] * 4), {}, TypeError, r"\('age'\) holds times"),
        (in_pandas(age=pd.date_range("2020", periods=4)), {}, TypeError, r"\('age'\) holds times"),
        (in_pandas(), {"ranges": [(20, 60), None]}, ValueError, r"ranges\[0\] is \(20, 60\)"),
        (in_pandas(age=pd.period_range("2020", periods=4)), {}, TypeError, "holds times"),
        (in_pandas(age=[20, 21, "?", None]), {}, TypeError, r"\('age'\) mixes numbers"),
        (
            in_pandas(),
            {"y": in_pandas(code=list("1212")), "ranges": RANGES},
            TypeError,
            "text in y",
        ),
    ],
)
def test_what_gower_refuses(frame, params, error, message):
    with pytest.raises(error, match=message):
        pairspec.cdist(frame, metric="gower", **params)


def test_a_pipeline_keeps_the_ranges_of_its_training_rows():
    graph = NeighborsTransformer(n_neighbors=1, metric="gower")
    model = make_pipeline(graph, KNeighborsRegressor(1, metric="precomputed"))
    model = pickle.loads(pickle.dumps(model.fit(in_pandas(), [0, 1, 2, 3])))
    new = pd.DataFrame({"age": [56], "town": ["Ely"], "member": [False], "code": [2]})
    assert model.predict(new).tolist() == [3]
    assert model[0].transform(new).data[0] == pytest.approx(0.1 / 3)
