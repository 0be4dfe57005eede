"""The reference obeys its own laws, gives the worked values, and agrees with SciPy."""

import math
import re
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import haversine_distances

import pairspec_reference as reference
from arguments import NOT_IN_SCIPY, WEIGHTED, required
from pairspec_conformance.strategies import pairs
from pairspec_reference import METRICS, Level
from pairspec_reference.claims import Inapplicable
from pairspec_reference.parameters import for_columns
from pairspec_reference.spaces.series import NoPathError
from pairspec_reference.tolerances import lowest_level
from pairspec_reference.verification import put_to_reference

LAWS = {metric.law_id(law): (metric, law) for metric in METRICS.values() for law in metric.laws}


@pytest.mark.parametrize("law_id", [name for name, (_, law) in LAWS.items() if law.holds])
def test_a_declared_law_holds(law_id, full):
    metric, law = LAWS[law_id]
    applied, every = [], [parameter.name for parameter in metric.parameters]

    @settings(max_examples=40 if full else 20)
    @given(pairs(metric.name, vary=every, max_rows=2, max_columns=4))
    def holds(drawn):
        x, y, params = drawn
        try:
            claim = put_to_reference(metric, law, x, y, params)
        except Inapplicable:
            return
        applied.append(claim)
        assert not claim.broken.any()

    holds()
    assert applied


def test_half_a_circumference_is_in_range_at_any_radius():
    for radius in range(1000, 1100):
        params = {"degrees": True, "radius": radius}
        half = reference.matrix([[0, 0]], [[0, 180]], "haversine", **params).item()
        assert max(half, np.pi * radius) == METRICS["haversine"].range(params)[1]


@pytest.mark.parametrize("law_id", [name for name, (_, law) in LAWS.items() if not law.holds])
def test_a_counterexample_breaks_its_law(law_id):
    metric, law = LAWS[law_id]
    rows = law.counterexample
    assert put_to_reference(metric, law, rows.x, rows.y, rows.params).broken.any()


@pytest.mark.parametrize(
    ("metric", "u", "v", "params", "expected"),
    [
        (" L2 ", [1, 2], [4, 6], {}, 5),
        ("sqeuclidean", [1, 2], [4, 6], {}, 25),
        ("cityblock", [1, 2], [4, 6], {}, 7),
        ("linf", [1, 2], [4, 6], {}, 4),
        ("lp", [0, 0, 0], [3, 4, 5], {"p": 3}, 6),
        ("minkowski", [0, 0], [1, 4], {"p": 0.5}, 9),
        ("minkowski", [0, 0], [0, 7], {"p": 1e-300}, 7),
        ("minkowski", [0, 0], [1, 7], {"p": 1e-300}, math.inf),
        ("minkowski", [0, 0], [2, 8], {"p": 1e-300, "w": [0.5, 0.5]}, 4),
        ("euclidean", [0, math.nan, "a"], [3, None, 1], {"w": [4, 0, 0]}, 6),
        ("pearson", [1, 2, 3], [9, 7, 5], {}, 2),
        ("correlation", [1, 2, 3, 9], [0, 1, 0, 0], {"w": [1, 1, 1, 0]}, 1),
        ("negative_dot", [1, 2], [4, 6], {}, -16),
        ("negative_dot", [1e200], [1e200], {}, -math.inf),
        ("cosine", [1, 0], [-2, 0], {}, 2),
        ("cosine", [1, 0], [1, 1e-100], {}, 5e-201),
        ("hamming", "karolin", "kathrin", {}, 3 / 7),
        ("hamming", [0.0, 1, "1"], [-0.0, 1.0, 1], {}, 1 / 3),
        ("jaccard", [1, 1, 0], [5, 0, -1], {}, 2 / 3),
        ("dice", [1, 1, 0], [5, 0, -1], {}, 1 / 2),
        ("jaccard", [1, 1, 0], [5, 0, -1], {"w": [5, 1, 2]}, 3 / 8),
        ("ruzicka", [4, 0, 1], [2, 1, 1], {}, 1 / 2),
        ("jensenshannon", [1, 0], [1, 1e-200], {}, math.sqrt(math.log(2) / 2) * 1e-100),
        ("mahalanobis", [1, 1], [0, 0], {"VI": [[2, 7], [-7, 2]]}, 2),
        ("nan_euclidean", [1, None, 3], [4, 9, math.nan], {}, math.sqrt(27)),
        ("nan_correlation", [1, 2, None, 3], [9, 7, 0, 5], {}, 2),
        ("nan_correlation", [1, 2, None], [9, 7, 0], {}, math.inf),
        ("nan_correlation", [1, 2, None], [9, 7, 0], {"min_shared": 2}, 2),
        ("nan_correlation", [1, 2, 3, *[None] * 4], [1] * 7, {}, math.inf),
        ("gower", [0, "a", 1], [9, "a", None], {"ranges": [4, None, 1], "w": [1, 3, 9]}, 1 / 4),
        ("haversine", [0, 0], [90, 33], {"degrees": True, "radius": 2}, math.pi),
        ("haversine", [10, 0], [10, 720], {"degrees": True}, 0),
        ("dtw", [0, 10], [3, 10, 10, 14], {"p": 1}, 7),
        ("dtw", [[0, 0], [1, 1]], [[3, 4], [1, 1]], {"p": 1}, 5),
        ("dtw", [0, 1, 0], [0, 0, 1], {"slope": 1}, math.sqrt(2)),
        ("euclidean", [1.7e308], [-1.7e308], {}, math.inf),
        # Halfway between two floats, and a hair above: rounding twice would get one wrong.
        ("euclidean", [2**53 + 1, 0], [0, 0], {}, 2.0**53),
        ("euclidean", [2**53 + 1, 1e-200], [0, 0], {}, 2.0**53 + 2),
    ],
)
def test_worked_examples(metric, u, v, params, expected):
    assert reference.distance(u, v, metric, **params) == expected


@pytest.mark.parametrize(
    "metric",
    [
        name
        for name in METRICS
        if name not in (*NOT_IN_SCIPY, "haversine", "negative_inner_product")
    ],
)
def test_agrees_with_scipy_on_well_conditioned_input(metric):
    x, y = np.random.default_rng(0).normal(size=(2, 5, 9))
    if METRICS[metric].space.only_counts:
        x, y = x > 0, y > 0
    elif metric in ("braycurtis", "jensenshannon"):
        x, y = abs(x), abs(y)
    params = required(metric, 9)
    theirs = cdist(x, y, metric.replace("manhattan", "cityblock"), **params)
    np.testing.assert_allclose(reference.matrix(x, y, metric, **params), theirs, rtol=1e-13)
    if metric in WEIGHTED:
        params["w"] = [0, 0.5, 1, 2, 3, 0.1, 7, 0, 1]
        theirs = cdist(x, y, metric.replace("manhattan", "cityblock"), **params)
        np.testing.assert_allclose(reference.matrix(x, y, metric, **params), theirs, rtol=1e-13)


def test_haversine_agrees_with_scikit_learn():
    x = np.random.default_rng(0).uniform(-1, 1, (6, 2))
    ours = reference.matrix(x, None, "haversine", degrees=False)
    np.testing.assert_allclose(ours, haversine_distances(x), rtol=1e-13)


@given(*[st.lists(st.integers(-5, 5), min_size=1, max_size=5)] * 2)
def test_dtw_is_the_least_cost_of_all_paths(a, b):
    def costs(i, j):
        here = abs(a[i] - b[j])
        steps = [(r, c) for r, c in ((i - 1, j), (i, j - 1), (i - 1, j - 1)) if min(r, c) >= 0]
        return [here + cost for step in steps for cost in costs(*step)] or [here]

    assert reference.distance(a, b, "dtw", p=1) == min(costs(len(a) - 1, len(b) - 1))


def test_scalar_product_and_norm_are_exact():
    assert reference.scalar_product([1e30, 1, -1e30], [1, 0.1, 1]) == float(Fraction(0.1))
    assert reference.norm([3e200, 4e200]) == reference.distance([3e200, 4e200], [0, 0])


def test_operations():
    x = [[0], [1], [1], [3]]
    assert reference.pdist(x).tolist() == [1, 1, 3, 0, 2, 2]
    assert reference.paired(x, x[::-1]).tolist() == [3, 0, 0, 3]
    assert reference.nearest(x, None, 2)[1].tolist() == [[1, 2], [2, 0], [1, 0], [1, 2]]
    assert reference.within([[0]], x, 1) == {(0, 0): 0, (0, 1): 1, (0, 2): 1}


@pytest.mark.parametrize(
    ("u", "v", "metric", "params", "error"),
    [
        ([math.nan], [1], "euclidean", {}, ValueError),
        ([1, 2], [1], "euclidean", {}, ValueError),
        (["1"], ["2"], "euclidean", {}, TypeError),
        ([1, -1], [1, 1], "tanimoto", {}, ValueError),
        ([math.inf], [1], "nan_euclidean", {}, ValueError),
        ([1], [2], "seuclidean", {}, TypeError),
        ([91, 0], [0, 0], "haversine", {"degrees": True}, ValueError),
        ([1], [1, 2, 3], "dtw", {"slope": 2}, NoPathError),
    ],
)
def test_what_has_no_distance_is_refused(u, v, metric, params, error):
    with pytest.raises(error):
        reference.distance(u, v, metric, **params)


@pytest.mark.parametrize(
    ("rows", "params", "ordinary"),
    [
        ([[1e29], [1e-29]], {"p": 2}, True),
        ([[1e31], [0]], {"p": 2}, False),
        (np.float32([[1e10], [0]]), {"p": 2}, False),
        ([[90.0], [0]], {"p": 200}, False),
        ([[2**53 + 1], [0]], {"p": 2}, False),
    ],
)
def test_ordinary_magnitude(rows, params, ordinary):
    metric = METRICS["minkowski"]
    level = lowest_level(metric, list(np.asarray(rows)), metric.read_params(params))
    assert (level < Level.ROBUST) is ordinary


FLOATS = st.floats(allow_nan=False, allow_infinity=False)


@given(st.lists(st.tuples(FLOATS, FLOATS), min_size=1, max_size=4))
@example([(0.0, 0.2), (0.0, 0.7)])
@example([(0.2, 0.7)])
def test_minkowski_rounds_as_the_named_norms_do(columns):
    u, v = zip(*columns, strict=True)
    for p, named in (1, "manhattan"), (2, "euclidean"), (math.inf, "chebyshev"):
        assert reference.distance(u, v, "minkowski", p=p) == reference.distance(u, v, named)


@pytest.mark.parametrize("odd", [2**53 + 1, 2**53 + 3])
def test_minkowski_is_rounded_once_at_a_midpoint(odd):
    """Each exact value lies halfway between two floats, or a hair above."""

    def norm(row, p, **params):
        return reference.distance(row, [0] * len(row), "minkowski", p=p, **params)

    for row, p, exact in [
        ([odd, odd], 0.5, 4 * odd),
        ([odd] * 8, 3, 2 * odd),
        ([Fraction(n * odd, 6) for n in (3, 4, 5)], 3, odd),
        ([odd], 1e6, odd),
    ]:
        assert norm(row, p) == float(exact)
        assert norm([*row, 1e-300], p) == float(exact + Fraction(1, 2))
    assert norm([odd], 1.5, w=[8]) == float(4 * odd)


def test_columns_carry_their_parameters():
    params = {"p": 3, "w": [1, 2, 3], "matrix": [[1, 2, 3], [2, 4, 5], [3, 5, 6]]}
    taken = for_columns(params, np.array([2, 0]))
    assert (taken["p"], taken["w"].tolist()) == (3, [3, 1])
    assert taken["matrix"].tolist() == [[6, 3], [3, 1]]


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        *(("euclidian", "euclidean"), ("Manhatten", "manhattan"), ("jacard", "jaccard")),
        *(("weuclidean", None), ("nan_cosine", None), ("wminkowski", None), ("ddtw", None)),
        *(("kulsinski", None), ("spearman", None), ("l3", None), ("dot", None), ("", None)),
    ],
)
def test_only_near_misspellings_get_a_suggestion(name, meant):
    with pytest.raises(ValueError, match=re.escape(repr(name))) as refusal:
        reference.find_metric(name)
    assert re.findall("did you mean '(.*?)'", str(refusal.value)) == ([meant] if meant else [])


def test_levels_are_ordered_and_named():
    assert Level.named(" Robust") > Level.named("accurate") > Level.named("basic")
