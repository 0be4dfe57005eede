"""Objects that earlier releases pickled, beside what they gave then."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from pairspec.sklearn import NeighborsTransformer

STORED, FORMAT_3, INDEXES = (
    pickle.loads((Path(__file__).parent / f"data/{name}.pickle").read_bytes())
    for name in ("objects-1", "transformers-3", "indexes-1")
)


@pytest.mark.parametrize("name", STORED["distances"])
def test_a_distance_object(name):
    distance, matrix, params = STORED["distances"][name]
    for copy in distance, clone(distance), pickle.loads(pickle.dumps(distance)).set_params():
        assert copy.get_params() == params
        np.testing.assert_allclose(copy.matrix(STORED["rows"], STORED["rows"]), matrix, rtol=1e-14)


@pytest.mark.parametrize("name", STORED["transformers"])
def test_a_fitted_transformer(name):
    transformer, rows, graph = STORED["transformers"][name]
    if name == "frame":
        rows = pd.DataFrame(rows, columns=["a", "b"])
        with pytest.raises(ValueError, match="feature names"):
            transformer.transform(rows[["b", "a"]])
    for copy in transformer, pickle.loads(pickle.dumps(transformer)):
        np.testing.assert_allclose(copy.transform(rows).toarray(), graph, rtol=1e-14)


def test_a_transformer_from_a_later_release_is_refused():
    state = NeighborsTransformer(radius=1).fit([[0]]).__getstate__()
    with pytest.raises(ValueError, match="has format 5"):
        NeighborsTransformer().__setstate__(state | {"format": 5})


def test_a_transformer_of_format_2_has_no_estimates():
    state = NeighborsTransformer(radius=9).fit([[0, 0]]).__getstate__()
    del state["index_"]
    loaded = NeighborsTransformer()
    loaded.__setstate__(state | {"format": 2, "rows_": np.zeros((1, 2)), "names_": {}})
    assert loaded.transform([[3, 4]]).data.tolist() == [5]


@pytest.mark.parametrize("name", FORMAT_3)
def test_a_transformer_of_format_3(name):
    transformer, rows, graph = FORMAT_3[name]
    for copy in transformer, pickle.loads(pickle.dumps(transformer)):
        got = copy.transform(pd.DataFrame(rows) if isinstance(rows, dict) else rows)
        np.testing.assert_allclose(got.toarray(), graph, rtol=1e-14)


@pytest.mark.parametrize("name", INDEXES)
def test_an_index(name):
    index, matrix = INDEXES[name]
    np.testing.assert_allclose(index.cdist(), matrix, rtol=1e-6)
