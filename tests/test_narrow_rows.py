"""Packed bits and narrow dtypes, which are converted a part at a time or not at all."""

import tracemalloc

import dask.array as da
import ml_dtypes
import numpy as np
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import pairspec
from pairspec.engine import parts
from pairspec.sklearn import NeighborsTransformer

RNG = np.random.default_rng(0)
BOOLEANS = RNG.random((90, 21)) < 0.3
BITS = pairspec.Bits(np.packbits(BOOLEANS, 1), 21)


@pytest.mark.parametrize("other", [BOOLEANS, 3.0 * BOOLEANS, da.from_array(BOOLEANS, 40)])
def test_bits_beside_other_rows(other):
    want = pairspec.cdist(BOOLEANS, BOOLEANS, "jaccard")
    assert (np.asarray(pairspec.cdist(BITS, other, "jaccard")) == want).all()


def test_one_fingerprint_against_another():
    assert (
        pairspec.distance(pairspec.Bits(b"\xf0\x01"), pairspec.Bits([0xF0, 0]), "hamming") == 1 / 16
    )
    assert pairspec.distance(BITS[0], BITS[1], "dice") == pairspec.distance(*BOOLEANS[:2], "dice")


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: pairspec.Bits(BOOLEANS), TypeError, "numpy.packbits"),
        (lambda: pairspec.Bits([[256]]), ValueError, "from 0 to 255"),
        (lambda: pairspec.Bits([[0, 0]], 8), ValueError, "from 9 to 16 columns, not 8"),
        (lambda: pairspec.Bits([[0], [1]], 7), ValueError, "row 1 has a bit set beyond"),
        (lambda: pairspec.cdist(BITS), TypeError, "hamming"),
        (
            lambda: pairspec.cdist(BITS, pairspec.Bits(BITS.packed), "hamming"),
            ValueError,
            "x has 21 and y has 24",
        ),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize(
    ("metric", "dtype"),
    [("euclidean", "uint8"), ("cosine", "float16"), ("manhattan", ml_dtypes.bfloat16)],
)
def test_in_parts_as_in_one(metric, dtype, backend, monkeypatch):
    rng, how = np.random.default_rng(1), {"metric": metric, "backend": backend}
    x, y = rng.integers(3, size=(2, 70, 6)).astype(dtype)

    def results():
        graph = pairspec.within(x, y, 0.3 if metric == "cosine" else 2, **how)
        return (
            *(pairspec.cdist(x, y, **how), pairspec.cdist(x, **how), pairspec.pdist(x, **how)),
            pairspec.paired(x, y, **how),
            *(*pairspec.nearest(x, y, 30, **how), *pairspec.nearest(x, k=3, **how)),
            *(graph.indptr, graph.indices, graph.data),
        )

    whole = results()
    monkeypatch.setattr(parts.Parts, "_rows_a_part", lambda self, rows: 24)
    for got, want in zip(results(), whole, strict=True):
        np.testing.assert_allclose(got, want, atol=1e-6)


def test_a_bad_value_in_a_later_part_is_named_and_leaves_out_whole(monkeypatch):
    monkeypatch.setattr(parts.Parts, "_rows_a_part", lambda self, rows: 24)
    x, out = np.ones((700, 6), "float16"), np.full((700, 700), 7, "float32")
    x[666, 2] = np.inf
    with pytest.raises(ValueError, match="x, row 666, column 2"):
        pairspec.cdist(x, out=out)
    assert (out == 7).all()


@pytest.mark.parametrize("form", ["uint8", "float16", "bfloat16", "bits"])
def test_a_corpus_is_not_converted_as_a_whole(form, backend):
    values, metric = RNG.integers(256, size=(100_000, 128), dtype=np.uint8), "euclidean"
    if form == "bits":
        y, size, metric = pairspec.Bits(values[:, :32].copy()), values.nbytes // 4, "hamming"
    else:
        y = values.astype(ml_dtypes.bfloat16 if form == "bfloat16" else form)
        size = y.nbytes
    pairspec.nearest(y[:2], y[:9000], 3, metric, backend=backend)
    tracemalloc.start()
    try:
        indices = pairspec.nearest(y[-2:], y, 3, metric, backend=backend)[1]
        assert tracemalloc.get_traced_memory()[1] <= 2 * size + 64 * 2**20
    finally:
        tracemalloc.stop()
    assert indices[:, 0].tolist() == [99_998, 99_999]


def test_scikit_learn_can_split_bits():
    steps = (
        NeighborsTransformer(n_neighbors=3, metric="dice"),
        KNeighborsClassifier(3, metric="precomputed"),
    )
    got, want = (
        cross_val_score(make_pipeline(*steps), x, BOOLEANS[:, 0]) for x in (BITS, BOOLEANS)
    )
    assert got.tolist() == want.tolist()
