"""Every kind of input through every public function: a guard that one has, all have."""

import sys
from collections import deque, namedtuple
from decimal import Decimal
from fractions import Fraction
from types import SimpleNamespace

import dask.array as da
import ml_dtypes
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import pairspec
from pairspec.sklearn import NeighborsTransformer

BIG = 2**60


def transformed(x, y, metric="euclidean", **params):
    transformer = NeighborsTransformer(radius=np.inf, metric=metric, metric_params=params)
    return transformer.fit(y).transform(x).toarray()


def by_nearest(x, y, m, **options):
    distances, indices = map(np.asarray, pairspec.nearest(x, y, m, **options))
    return np.take_along_axis(distances, indices.argsort(1), 1)


def as_object(x, y, metric="euclidean", **params):
    return pairspec.DistanceFactory.create(metric, **params).matrix(x, y)


# Each takes two inputs of two rows, and gives the distance from the first of x to the last of y.
TWO_INPUTS = {
    "cdist": lambda x, y, **options: np.asarray(pairspec.cdist(x, y, **options))[0, 1],
    "nearest": lambda x, y, **options: by_nearest(x, y, 2, **options)[0, 1],
    "within": lambda x, y, **options: pairspec.within(x, y, np.inf, **options)[0, 1],
    "transformer": lambda x, y, **options: transformed(x, y, **options)[0, 1],
    "object": lambda x, y, **options: as_object(x, y, **options)[0, 1],
}


def beside_dask(function, side):
    """The input on one side, and its plain values as a Dask array on the other."""

    def call(data, plain, **options):
        lazy = da.from_array(plain, chunks=1)
        return function(data, lazy, **options) if side == "x" else function(lazy, data, **options)

    return call


def first_of_paired(x, y, **options):
    return np.asarray(pairspec.paired(x, y, **options))[0]


def every_way(data, plain, **options):
    """For an input of two rows, and the same as a plain array: each way to their distance."""
    for name, function in TWO_INPUTS.items():
        yield name, lambda f=function: f(data, data, **options)
    yield "cdist, y omitted", lambda: pairspec.cdist(data, **options)[0, 1]
    yield "pdist", lambda: pairspec.pdist(data, **options)[0]
    yield "nearest, y omitted", lambda: pairspec.nearest(data, **options)[0][0, 0]
    yield "within, y omitted", lambda: pairspec.within(data, threshold=np.inf, **options)[0, 1]
    yield "paired, as x", lambda: first_of_paired(data, plain[::-1], **options)
    yield "paired, as y", lambda: first_of_paired(plain[::-1], data, **options)
    for side in "xy":
        for name in "cdist", "nearest":
            call = beside_dask(TWO_INPUTS[name], side)
            yield f"{name}, as {side} beside Dask", lambda c=call: c(data, plain, **options)
        call = beside_dask(first_of_paired, side)
        yield f"paired, as {side} beside Dask", lambda c=call: c(data, plain[::-1], **options)


def assert_read(data, plain, distance, **options):
    got = {name: float(call()) for name, call in every_way(data, plain, **options)}
    assert got == dict.fromkeys(got, distance)


def assert_refused(data, plain, message, **options):
    for name, call in every_way(data, plain, **options):
        with pytest.raises(ValueError, match=message):
            pytest.fail(f"{name} gave {float(call())}")


PLAIN = np.array([[1.0, 2.0], [4.0, 6.0]])
LISTS = PLAIN.tolist()
COLUMNS = {"a": [1, 4], "b": [2.0, 6.0]}
READ = {
    "tuples": tuple(map(tuple, LISTS)),
    "deque of deques": deque(map(deque, LISTS)),
    "Decimal": [[Decimal("1.5"), Decimal(2)], [Decimal("4.5"), Decimal(6)]],
    "Fraction": [[Fraction(3, 2), 2], [Fraction(9, 2), 6.0]],
    "bfloat16": PLAIN.astype(ml_dtypes.bfloat16),
    "bfloat16 rows": list(PLAIN.astype(ml_dtypes.bfloat16)),
    "nothing masked": np.ma.array(PLAIN, mask=False),
    "pandas": pd.DataFrame(COLUMNS),
    "pandas, nullable": pd.DataFrame(COLUMNS).convert_dtypes(),
    "pandas, categories": pd.DataFrame(COLUMNS).astype("category"),
    "pandas rows": [row for _, row in pd.DataFrame(COLUMNS).iterrows()],
    "polars": pl.DataFrame(COLUMNS),
    "polars, Decimal": pl.DataFrame(COLUMNS).cast(pl.Decimal(10, 2)),
    "Arrow": pa.table(COLUMNS),
    "Arrow batch": pa.record_batch(COLUMNS),
    "Arrow, categories": pa.table({k: pa.array(v).dictionary_encode() for k, v in COLUMNS.items()}),
    "pandas column of lists": pd.Series(LISTS, index=["first", "second"]),
    "pandas column of arrays": pd.Series(list(PLAIN)),
    "pandas column of tuples": pd.Series(list(map(tuple, LISTS))),
    "pandas frame of one such column": pd.DataFrame({"e": list(PLAIN)}),
    "pandas column in Arrow": pd.Series(LISTS, dtype=pd.ArrowDtype(pa.list_(pa.float64()))),
    "polars column of lists": pl.Series(LISTS),
    "polars column of arrays": pl.Series(PLAIN),
    "polars frame of one such column": pl.DataFrame({"e": LISTS}),
    "Arrow column of lists": pa.array(LISTS),
    "Arrow column in chunks": pa.chunked_array([LISTS[:1], LISTS[1:]]),
    "Arrow column of fixed size": pa.array(LISTS, pa.list_(pa.float32(), 2)),
    "Dask column of arrays": da.from_array(pd.Series(list(PLAIN)).to_numpy(), 1),
    "Dask": da.from_array(PLAIN, 1),
}


@pytest.mark.filterwarnings("ignore:.*feature names")
@pytest.mark.parametrize("kind", READ)
def test_ordinary_input_is_read(kind):
    plain = PLAIN + [0.5, 0] if kind in ("Decimal", "Fraction") else PLAIN  # noqa: RUF005
    assert_read(READ[kind], plain, 5)


EXACT = {
    "deque": deque([[BIG, 0.5], [BIG + 1, 0.5]]),
    "Fraction": [[Fraction(BIG), 0.5], [Fraction(BIG + 1), 0.5]],
    "Decimal": [[Decimal(BIG), Decimal("0.5")], [Decimal(BIG + 1), Decimal("0.5")]],
    "rows of two dtypes": [np.array([float(BIG), 0.5]), deque([BIG + 1, 0.5])],
    "column of lists": pd.Series([[BIG, 0.5], [BIG + 1, 0.5]]),
    "nullable frame": pd.DataFrame({"a": pd.array([BIG, BIG + 1]), "b": [0.5, 0.5]}),
    "categories": pa.table({"a": pa.array([BIG, BIG + 1]).dictionary_encode(), "b": [0.5, 0.5]}),
    "128 bits": pl.DataFrame({"a": pl.Series([BIG, BIG + 1], dtype=pl.Int128), "b": [0.5, 0.5]}),
}


@pytest.mark.parametrize("kind", EXACT)
def test_no_large_integer_is_rounded(kind):
    assert_read(EXACT[kind], np.array([[BIG, 0.5], [BIG + 1, 0.5]], object), 1)


MASKED = np.ma.masked_equal(PLAIN, 6)
MISSING = {
    "Arrow category": pa.table({"a": [1, 4], "b": pa.array([2, None]).dictionary_encode()}),
    "Arrow category that is null": pa.table(
        {"a": [1, 4], "b": pa.array([2, None]).dictionary_encode("encode")}
    ),
    "Arrow category in a batch": pa.record_batch(
        {"a": [1, 4], "b": pa.array([2, None]).dictionary_encode()}
    ),
    "Arrow category in a row": [
        [1, 2],
        pa.chunked_array([pa.array([4, None]).dictionary_encode()]),
    ],
    "Arrow category in pandas": pa.table(
        {"a": [1, 4], "b": pa.array([2, None]).dictionary_encode()}
    ).to_pandas(types_mapper=pd.ArrowDtype),
    "Arrow integer": pa.table({"a": [1, 4], "b": [2, None]}),
    "polars boolean": pl.DataFrame({"a": [1, 4], "b": [True, None]}),
    "pandas category": pd.DataFrame({"a": [1, 4], "b": pd.Categorical([2, None])}),
    "inside a vector": pl.Series([[1, 2], [4, None]]),
    "a whole vector": pa.array([[1.0, 2.0], None]),
    "a whole vector in pandas": pd.Series([PLAIN[0], np.nan]),
    "masked": MASKED,
    "masked rows in a deque": deque(MASKED),
    "masked rows in a column": pd.Series(list(MASKED)),
    "masked Dask": da.from_array(MASKED, 1),
    "masked Dask rows": list(da.from_array(MASKED, 1)),
    "Decimal": [[Decimal(1), Decimal(2)], [Decimal(4), Decimal("sNaN")]],
}


@pytest.mark.parametrize("kind", MISSING)
@pytest.mark.parametrize("metric", ["euclidean", "hamming", "jaccard", "dtw"])
def test_a_missing_entry_is_refused(kind, metric):
    assert_refused(MISSING[kind], PLAIN, "missing", metric=metric)


@pytest.mark.parametrize(
    "row",
    [
        MASKED[1],
        da.from_array(MASKED, 1)[1],
        pa.chunked_array([pa.array([4, None]).dictionary_encode()]),
        pd.Series([4, None], dtype="Int64"),
    ],
    ids=lambda row: type(row).__name__,
)
def test_a_missing_entry_in_one_row_is_refused(row):
    for call in pairspec.distance, pairspec.dtw_path:
        for arguments in (row, [1, 2]), ([1, 2], row):
            with pytest.raises(ValueError, match="missing"):
                call(*arguments)


@pytest.mark.parametrize("kind", [kind for kind in MISSING if "whole" not in kind])
def test_a_column_of_weight_0_is_left_out_whatever_it_holds(kind):
    assert_read(MISSING[kind], PLAIN, 6, w=[4, 0])


def test_text_beside_numbers_may_be_left_out():
    frame = pd.DataFrame({"name": ["u", "v"], "a": [1.0, 4.0], "b": [2.0, np.nan]})
    assert_read(frame, np.array([[0, 1, 0], [0, 4, 0]]), 6, w=[0, 4, 0])
    with pytest.raises(ValueError, match="x, row 1, column 2: "):
        pairspec.cdist(frame, w=[0, 1, 1])


@pytest.mark.parametrize(
    ("u", "v", "distance"),
    [
        (deque([BIG, 0.5]), deque([BIG + 1, 0.5]), 1),
        ([Fraction(BIG)], [Fraction(BIG + 1)], 1),
        ([Decimal("0.5")], [Decimal(BIG) / BIG], 0.5),
        (pl.Series([1, 2]), pa.array([1, 5]), 3),
        (pd.Series([1, 2], index=[1, 0]), pd.Series([1, 5]), 3),
    ],
)
def test_one_row_is_read_alike(u, v, distance):
    assert pairspec.distance(u, v) == pairspec.dtw_path(u, v, window=0)[0] == distance


class StandInTensor:
    """What the reader relies on in a tensor, for where torch is not installed."""

    def __init__(self, values, requires_grad=False):
        self.values, self.dtype, self.requires_grad = values, values.dtype, requires_grad

    def __array__(self, dtype=None, copy=None):
        if self.requires_grad or self.dtype == ml_dtypes.bfloat16:
            raise RuntimeError("not for NumPy")
        return self.values

    def __getitem__(self, i):
        return StandInTensor(self.values[i], self.requires_grad)

    def detach(self):
        return StandInTensor(self.values)

    def float(self):
        return StandInTensor(self.values.astype("float32"), self.requires_grad)

    def is_floating_point(self):
        return True

    def element_size(self):
        return self.values.itemsize


@pytest.fixture(params=["torch", "stand-in"])
def tensor(request, monkeypatch):
    if request.param == "torch":
        torch = pytest.importorskip("torch")
        return lambda dtype: torch.tensor(LISTS, dtype=getattr(torch, dtype), requires_grad=True)
    stand_in = SimpleNamespace(Tensor=StandInTensor, float16=np.dtype("float16"))
    monkeypatch.setitem(sys.modules, "torch", stand_in)
    return lambda dtype: StandInTensor(PLAIN.astype(dtype), requires_grad=True)


@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
def test_tensors_that_require_gradients(tensor, dtype):
    rows = tensor(dtype)
    for data in rows, [rows[0], rows[1]]:
        assert_read(data, PLAIN, 5)
        assert pairspec.cdist(data).dtype == "float32"
    assert pairspec.distance(rows[0], rows[1]) == 5
    assert pairspec.dtw_path(rows[0], rows[1], window=0)[0] == 5


def test_labels_and_ragged_series_beside_dask():
    words = np.array([["a", "b"], ["a", "c"]])
    for frame in pd.DataFrame(words), pl.DataFrame(words):
        assert_read(frame, words, 0.5, metric="hamming")
    assert_read(
        [[0, 10], [3, 10, 10, 14]], np.array([[0, 10, 10, 10], [3, 10, 10, 14]]), 5, metric="dtw"
    )


# Column names

FRAME = pd.DataFrame(PLAIN, columns=["a", "b"])
NUMBERED = pd.DataFrame(PLAIN)
Row, Swapped = namedtuple("Row", "a b"), namedtuple("Swapped", "b a")
REORDERED = {
    "pandas": (FRAME, FRAME[["b", "a"]]),
    "numbered": (NUMBERED, NUMBERED[[1, 0]]),
    "polars and Arrow": (pl.DataFrame(COLUMNS), pa.table(COLUMNS).select(["b", "a"])),
    "in another case": (FRAME, FRAME.set_axis(["B ", "A"], axis=1)),
    "lists of Series": ([FRAME.iloc[0]] * 2, [FRAME.iloc[0][::-1]] * 2),
    "named tuples": ([Row(1, 2)] * 2, [Swapped(2, 1)] * 2),
}


@pytest.mark.parametrize("kind", REORDERED)
@pytest.mark.parametrize(
    "function", [*TWO_INPUTS.values(), pairspec.paired], ids=[*TWO_INPUTS, "paired"]
)
def test_reordered_columns_are_refused(kind, function):
    with pytest.raises(ValueError, match=r"names .*(differ.*by position|should match)"):
        function(*REORDERED[kind])


def test_reordered_columns_of_one_row_or_series_are_refused():
    swapped = FRAME[["b", "a"]]
    calls = [
        lambda: pairspec.distance(FRAME.iloc[0], swapped.iloc[0]),
        lambda: pairspec.distance(Row(1, 2), Swapped(2, 1)),
        lambda: pairspec.pdist([FRAME.iloc[0], swapped.iloc[0]]),
        lambda: pairspec.distance(FRAME, swapped, "dtw"),
        lambda: pairspec.dtw_path(FRAME, swapped),
        lambda: pairspec.pdist([FRAME, swapped], "dtw"),
        lambda: pairspec.cdist(FRAME, swapped, "dtw"),
        lambda: pairspec.paired([FRAME], [swapped], "dtw"),
        *(lambda f=f: f([FRAME] * 2, [swapped] * 2, metric="dtw") for f in TWO_INPUTS.values()),
    ]
    for call in calls:
        with pytest.raises(ValueError, match=r"column names .* differ"):
            call()


def test_the_index_of_time_steps_or_of_vectors_is_no_name():
    early, late = pd.Series([0, 1], ["mon", "tue"]), pd.Series([0, 1], ["tue", "mon"])
    assert pairspec.distance(early, late, "dtw") == pairspec.pdist([early, late], "dtw") == 0
    vectors = pd.Series(LISTS, ["u", "v"])
    assert pairspec.paired(vectors, vectors[::-1]).tolist() == [5, 5]


def test_names_with_nothing_in_common_are_matched_by_position_row_by_row():
    pickup = FRAME.set_axis(["pickup_x", "pickup_y"], axis=1)
    dropoff = FRAME[::-1].set_axis(["dropoff_x", "dropoff_y"], axis=1)
    assert pairspec.paired(pickup, dropoff).tolist() == [5, 5]
    assert pairspec.distance(pickup.iloc[0], dropoff.iloc[0]) == 5
    assert pairspec.paired(pickup, dropoff, w=pd.Series([4, 0], pickup.columns)).tolist() == [6, 6]
    with pytest.raises(ValueError, match="column names of x and y differ"):
        pairspec.cdist(pickup, dropoff)
    for function in TWO_INPUTS.values():
        assert function(pickup, dropoff, metric="haversine", degrees=True) == 0


def test_names_that_repeat_or_are_nan():
    for names in ["a", "a"], [1.0, np.nan]:
        frame = pd.DataFrame(COLUMNS).set_axis(names, axis=1)
        assert pairspec.cdist(frame, frame.copy())[0, 1] == 5


def test_the_labels_of_weights_must_be_those_of_the_columns():
    assert_read(FRAME, PLAIN, 6, w=pd.Series({"a": 4, "b": 0}))
    assert_refused(FRAME, PLAIN, "column names of w and . differ", w=pd.Series({"b": 0, "a": 4}))


PLACES = np.array([[48.8566, 2.3522], [51.5074, -0.1278]])
DEGREES = {"metric": "haversine", "degrees": True, "radius": 6371}


@pytest.mark.parametrize(
    "names",
    ["lon lat", "startlon startlat", "XLONG XLAT", "pickupLng y", "x Latitude", "londeg latdeg"],
)
def test_longitude_first_is_refused(names):
    frame = pd.DataFrame(PLACES[:, ::-1], columns=names.split())
    assert_refused(frame, PLACES, "longitude first", **DEGREES)
    with pytest.raises(ValueError, match="longitude first"):
        pairspec.distance(frame.iloc[0], frame.iloc[1], **DEGREES)


@pytest.mark.parametrize(
    "names",
    [
        *("lat lon", "XLAT XLONG", "salon_lat salon_lon", "londonlat londonlon"),
        *("long_trip_lat long_trip_lon", "avalon_north avalon_east", "flat_y flat_x"),
    ],
)
def test_latitude_first_is_not(names):
    assert round(pairspec.pdist(pd.DataFrame(PLACES, columns=names.split()), **DEGREES)[0]) == 344


# The layout of series

CHANNELS_FIRST = np.array([[[0, 0, 1, 0]], [[0, 1, 0, 0]]])


@pytest.mark.parametrize(
    "data", [CHANNELS_FIRST, CHANNELS_FIRST.tolist(), da.from_array(CHANNELS_FIRST, 1)]
)
def test_fewer_steps_than_channels_need_the_layout_stated(data):
    assert_refused(
        data, CHANNELS_FIRST, "channels_first=True .* channels_first=False", metric="dtw"
    )
    assert_read(data, CHANNELS_FIRST, 0, metric="dtw", channels_first=True)
    assert_read(data, CHANNELS_FIRST, 2**0.5, metric="dtw", channels_first=False)
    for call in (
        lambda **o: pairspec.distance(*data, "dtw", **o),
        lambda **o: pairspec.dtw_path(*data, **o)[0],
    ):
        assert call(channels_first=True) == 0
        with pytest.raises(ValueError, match="channels_first=True"):
            call()


def test_the_layout_is_decided_once_for_all_chunks_and_queries():
    long, short = np.ones((1, 5, 3)), [np.ones((2, 3)), np.ones((5, 3))]
    assert not pairspec.cdist(da.from_array(long[:, :2]), short, "dtw").compute().any()
    fitted = NeighborsTransformer(n_neighbors=1, metric="dtw").fit(long)
    assert fitted.transform(short[:1]).nnz == 1
    ragged = [np.zeros((2, 5)), np.zeros((2, 7))]
    lazy = pairspec.cdist(ragged, da.ones((1, 2, 1)), "dtw", p=2, channels_first=True)
    assert lazy.compute().ravel().tolist() == [10**0.5, 14**0.5]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pairspec.paired(PLAIN, None), "paired needs y"),
        (lambda: pairspec.cdist(PLAIN, "cosine"), "write metric='cosine'"),
        (lambda: pairspec.nearest(PLAIN, "cosine"), "write metric='cosine'"),
        (lambda: pairspec.nearest(PLAIN, 3), "did you mean k=3"),
        (lambda: pairspec.within(PLAIN, 0.5), "did you mean threshold=0.5"),
        (lambda: pairspec.within(PLAIN), "needs a threshold"),
        (lambda: pairspec.pdist(PLAIN, PLAIN), "for two, use cdist"),
        (lambda: pairspec.cdist(PLAIN, channels_first=True), "unknown euclidean parameter"),
        (lambda: pairspec.cdist(PLAIN, metric="dtw", channels_first="no"), "True or False"),
    ],
)
def test_a_slip_in_the_arguments_is_named(call, message):
    with pytest.raises(TypeError, match=message):
        call()


def test_names_are_followed_into_every_layout_of_series():
    swapped, options = FRAME[["b", "a"]], {"metric": "dtw", "channels_first": True}
    for x, y in (FRAME.T, swapped.T), (FRAME, swapped):  # The channels, then the steps.
        calls = [
            lambda x=x, y=y: pairspec.distance(x, y, **options),
            lambda x=x, y=y: pairspec.pdist([x, y], **options),
            lambda x=x, y=y: transformed([x], [y], **options),
        ]
        for call in calls:
            with pytest.raises(ValueError, match=r"column names .* differ"):
                call()
    with pytest.raises(ValueError, match=r"column names .* differ"):
        transformed(FRAME, swapped, "dtw")
    assert pairspec.pdist([FRAME[["a"]], FRAME[["b"]]], "dtw", p=1).item() == 3


def test_names_in_several_levels_and_in_other_containers():
    columns = pd.MultiIndex.from_tuples([("lon", "mean"), ("lat", "mean")])
    grouped = pd.DataFrame(PLACES[:, ::-1], columns=columns)
    index = pd.MultiIndex.from_arrays(PLACES.T[::-1], names=["lon", "lat"])
    with pytest.raises(ValueError, match="longitude first"):
        pairspec.distance(grouped.iloc[0], grouped.iloc[1], **DEGREES)
    with pytest.raises(ValueError, match="longitude first"):
        pairspec.pdist(index, **DEGREES)
    spaced = FRAME.set_axis(["sepal length", "sepal width"], axis=1)
    assert pairspec.cdist(list(spaced.itertuples(index=False)), spaced)[0, 1] == 5


def test_labels_are_compared_by_value():
    assert (
        pairspec.distance(pd.Series([(1, 2), (1, 3)]), pd.Series([(1, 2), (1, 4)]), "hamming")
        == 0.5
    )
    assert pairspec.pdist([list(pa.array([1, 2])), [1, 3]], "hamming").item() == 0.5
    with pytest.raises(ValueError, match="missing"):
        pairspec.pdist([list(pa.array([1, None])), [1, 3]], "hamming")


def test_no_vectors_and_long_whole_numbers():
    for empty in pa.array([], pa.list_(pa.float32(), 2)), pl.Series(PLAIN)[:0]:
        assert pairspec.cdist(empty, PLAIN).shape == (0, 2)
    with pytest.raises(ValueError, match="does not tell its number of columns"):
        pairspec.cdist(pl.Series(LISTS)[:0], PLAIN)
    assert pairspec.distance([Decimal("1.989e30"), 0], [0, 1], "cosine") == 1
