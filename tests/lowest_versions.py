"""One call through each dependency. `.ci/sweep` runs this at the lowest declared versions."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest

import pairspec
import pairspec_reference as reference
from arguments import required
from pairspec_conformance.cli import main

X = np.random.default_rng(0).uniform(size=(40, 2))


@pytest.mark.parametrize("metric", reference.METRICS)
def test_each_metric(metric):
    params = required(metric, 2)
    want = reference.matrix(X[:4], X, metric, **params)
    np.testing.assert_allclose(pairspec.cdist(X, X, metric, **params)[:4], want, atol=1e-13)


def test_each_function(backend):
    full = pairspec.cdist(X, backend=backend, w=[1, 2], progress=True)
    assert (pairspec.nearest(X, X, 3, backend=backend, w=[1, 2])[1] == full.argsort()[:, :3]).all()
    assert pairspec.within(X, threshold=0.3, backend=backend, w=[1, 2]).nnz == (full <= 0.3).sum()
    assert pairspec.dtw_path([0, 10], [3, 10, 10, 14])[0] == 5


def test_a_mixed_frame():
    frame = pd.DataFrame({"a": pd.array([0, 4, None]), "b": pd.Categorical([1, 2, 9])})
    assert pairspec.pdist(frame, "gower").tolist() == [1, 1, 1]


def test_frames_dask_and_scikit_learn():
    frame = pd.DataFrame(
        {"a": pd.array([0, 3]), "b": pd.Categorical([0, 4]), "c": np.float16([1, 1])}
    )
    assert pairspec.distance(frame.iloc[0], frame.iloc[1]) == 5
    assert pairspec.cdist(frame, da.ones((1, 3))).compute()[0, 0] == 2**0.5
    assert pairspec.sklearn.NeighborsTransformer(radius=5).fit_transform(frame)[0, 1] == 5
    with pytest.raises(ValueError, match="missing"):
        pairspec.pdist(frame.assign(a=pd.array([0, None])))


def test_the_harness(tmp_path):
    known = ["--known-failures", str(tmp_path / "known.toml"), "--update-known-failures"]
    options = ["--metric", "euclidean", "--dtype", "float64", "--level", "robust"]
    assert main(["check", "numpy", *options]) == 0
    assert main(["check", "numpy", *options, "--search", "2"]) == 0
    assert main(["check", "scipy-raw", *options]) == 1
    assert main(["check", "scipy-raw", *options, *known]) == 0
