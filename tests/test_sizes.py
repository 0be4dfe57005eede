"""The sweep of sizes: a lost column shows at every width, and large inputs are what they claim."""

import numpy as np
import pytest

import pairspec
from arguments import slow
from pairspec_conformance import Case, Growth, replay
from pairspec_conformance.cases import sizes
from pairspec_conformance.cases.builder import Builder
from pairspec_conformance.cases.growth import SPREADS
from pairspec_reference import METRICS, matrix

VECTORS = [
    *(("euclidean", {}), ("sqeuclidean", {}), ("manhattan", {}), ("chebyshev", {})),
    *(("minkowski", {"p": p}) for p in (0.5, 3, 7)),
    *(("cosine", {}), ("correlation", {}), ("negative_inner_product", {})),
    *(("hamming", {}), ("jaccard", {}), ("dice", {})),
    *((name, {}) for name in ("canberra", "braycurtis", "tanimoto", "jensenshannon", "yule")),
    *((name, {}) for name in ("russellrao", "nan_euclidean", "nan_correlation")),
]


def swept(metric, dtype, params, seed):
    builder = Builder(METRICS[metric], dtype, (), params, seed, 1, "widths")
    by_width = {}
    for _, case in sizes.widths(builder):
        by_width.setdefault(case.shape[2], []).append(case)
    return {width: cases for width, cases in by_width.items() if 3 < width <= 4096}


def is_caught(target, metric, cases):
    try:
        for case in cases:
            replay(target, f"{metric}.widths", case, level="basic")
    except AssertionError:
        return True
    return False


@pytest.mark.parametrize(("metric", "params"), VECTORS, ids=str)
@pytest.mark.parametrize("dtype", ["float32", *slow("uint8")])
def test_a_lost_column_shows_at_every_swept_width(metric, params, dtype, seed):
    rng, by_width = np.random.default_rng(seed), swept(metric, dtype, params, seed)
    assert {128, 384, 768, 1024, 1536, 3072, 4096} <= by_width.keys()
    for width, cases in by_width.items():
        lost = (0, rng.integers(width), width - 1)[(width + seed) % 3]

        def target(x, y, lost=lost):
            kept = (np.delete(rows, lost, 1) for rows in (x, y))
            return pairspec.cdist(*kept, metric, backend="numpy", workers=1, **params)

        assert is_caught(target, metric, cases), (width, lost)


@pytest.mark.parametrize("side", [0, 1])
def test_a_column_that_one_norm_loses_shows(side, seed):
    by_width = swept("cosine", "float32", {}, seed)
    for width in sizes.EMBEDDING_WIDTHS:
        lost = np.random.default_rng([seed, width]).integers(width)

        def target(*batches, lost=lost):
            x, y = (rows.astype(float) for rows in batches)
            norms = [np.linalg.norm(rows, axis=1) for rows in (x, y)]
            norms[side] = np.linalg.norm(np.delete((x, y)[side], lost, 1), axis=1)
            return np.clip(1 - x @ y.T / np.outer(*norms), 0, 2)

        assert is_caught(target, "cosine", by_width[width]), (width, lost)


@pytest.mark.parametrize("spread", SPREADS)
@pytest.mark.parametrize("size", [(3, 4, 25), (5, 2, 9), (2, 7, 4), (1, 1, 12), (4, 4, 1)])
def test_a_grown_input_has_the_distances_of_its_distinct_rows(spread, size):
    x, y = np.array([[1.0, 2.0], [4.0, -3.0]]), np.array([[-5.0, 0.5], [7.0, 1.0]])
    case = Case(x, y, {"w": [2.0, 3.0]}, growth=Growth(*size, spread))
    few = matrix(*case.distinct, "cosine", **case.full_params)
    assert (matrix(*case.inputs(), "cosine", **case.full_params) == few[np.ix_(*case.picks)]).all()


def test_exact_values_follow_the_metric_and_the_rows():
    case = Case(np.array([[0.0, 0.0]]), np.array([[3.0, 4.0]]))
    for metric in "euclidean", "manhattan":
        replay("numpy", f"{metric}.formula", case)
    case.y[0] = 5, 12
    replay("numpy", "euclidean.formula", case)
    with pytest.raises(AssertionError, match=r"got 5.0, exact 13.0"):
        replay(lambda x, y: np.full((1, 1), 5.0), "euclidean.formula", case)
