"""Whichever first pass finds the candidates of a search, it loses none."""

from types import SimpleNamespace

import numpy as np
import pytest

import pairspec
from arguments import entries
from pairspec.backends.numba import coarse
from pairspec.engine import trees
from pairspec.engine.backend import Backend
from pairspec.engine.kernel import Use
from pairspec.engine.supplier import Supplier


@pytest.fixture
def first_passes(monkeypatch):
    """How each search of a test found its candidates: "tree", "coarse" or "scores"."""
    seen = []

    def kernel(backend, job, use):
        found = Supplier.kernel(backend, job, use)
        if use is Use.SCORES:
            plan = getattr(getattr(found, "inner", found), "tiles", None)
            is_coarse = plan and plan.recipe in (coarse.SQUARES, coarse.PRODUCTS)
            seen.append("coarse" if is_coarse else "scores")
        return found

    def over(y, embedding, build=trees._Tree.over):
        seen.append("tree")
        return build(y, embedding)

    monkeypatch.setattr(Backend, "kernel", kernel)
    monkeypatch.setattr(trees._Tree, "over", over)
    return seen


_ALL_BUT_OFFSET = {"noise", "tiny", "huge", "outlier", "zero row", "clusters"}
COARSE = {
    "euclidean": ({}, {*_ALL_BUT_OFFSET, "offset"}),
    "sqeuclidean": ({"w": np.arange(1, 16)}, {*_ALL_BUT_OFFSET, "offset"}),
    "cosine": ({}, _ALL_BUT_OFFSET),
    "correlation": ({"w": np.arange(1, 16)}, {*_ALL_BUT_OFFSET, "offset"}),
    "negative_inner_product": ({}, _ALL_BUT_OFFSET),
}
"""For each metric its parameters, and the kinds of data on which 16 bits are enough."""


@pytest.mark.parametrize("metric", COARSE)
@pytest.mark.parametrize(
    "kind", ["noise", "offset", "tiny", "huge", "outlier", "zero row", "clusters"]
)
def test_a_coarse_shortlist_loses_no_neighbour(metric, kind, first_passes, monkeypatch):
    monkeypatch.setattr(coarse, "processor", SimpleNamespace(VECTOR_BYTES=32))
    params, suited = COARSE[metric]
    rng = np.random.default_rng(0)
    rows = rng.integers(-20, 20, (1800, 15)).astype(float)
    rows[5] *= {"outlier": 1e6, "zero row": 0}.get(kind, 1)
    rows *= {"tiny": 2.0**-35, "huge": 2.0**30}.get(kind, 1)
    rows += {"offset": 3e15, "clusters": 1e4 * rng.normal(size=(600, 15)).repeat(3, 0)}.get(kind, 0)
    x, y = rows[::2], rows[1::2]
    # Rounding orders such cosines, on each backend in its own way.
    oracle = "numba" if metric == "cosine" and kind == "offset" else "numpy"
    k = len(y) if oracle == "numba" else 5  # So high that none is ruled out.
    distances, indices = (
        a[:, :5] for a in pairspec.nearest(x, y, k, metric, backend=oracle, **params)
    )
    threshold = distances[:, -1].min()
    threshold += abs(threshold) * 1e-9
    pairs = entries(pairspec.within(x, y, threshold, metric, backend=oracle, **params)).keys()
    first_passes.clear()
    got = pairspec.nearest(x, y, 5, metric, **params)
    if metric == "negative_inner_product" and kind == "offset":  # Float64 cannot order these.
        np.testing.assert_allclose(got[0], distances, rtol=1e-15)
    else:
        assert (got[1] == indices).all()
    assert entries(pairspec.within(x, y, threshold, metric, **params)).keys() == pairs
    if kind in suited:
        assert first_passes == ["coarse", "coarse"]


@pytest.mark.parametrize(
    "options",
    [
        *({"metric": name} for name in ("euclidean", "sqeuclidean", "manhattan", "chebyshev")),
        {"metric": "minkowski", "p": 3},
        {"metric": "minkowski", "p": 3, "w": [5, 0.25]},
        {"metric": "sqeuclidean", "w": [3, 7]},
        {"metric": "haversine", "degrees": True, "radius": 6371},
    ],
    ids=str,
)
@pytest.mark.parametrize("scale", [1, 2.0**-600])
@pytest.mark.parametrize("itself", [False, True])
def test_the_tree_gives_what_scoring_every_pair_gives(
    options, scale, itself, first_passes, monkeypatch
):
    x, y = np.random.default_rng(0).integers(-60, 60, (2, 600, 2)) * scale
    y = None if itself else y
    threshold = pairspec.distance([0, 0], [3 * scale, 0], **options)
    results = []
    for pays in True, False:
        monkeypatch.setattr(trees, "_pays", lambda *_, pays=pays: pays)
        distances, indices = pairspec.nearest(x, y, 6, **options)
        results.append(
            (
                distances.tolist(),
                indices.tolist(),
                entries(pairspec.within(x, y, threshold, **options)),
            )
        )
    assert results[0] == results[1]
    if scale == 1 or options["metric"] in ("manhattan", "chebyshev"):
        assert first_passes == ["tree", "tree", "scores", "scores"]
    else:  # Tiny powers underflow, so all pairs lie within the margin and the tree is dropped.
        assert first_passes == ["tree", "scores", "tree", "scores", "scores", "scores"]
