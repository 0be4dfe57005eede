"""The strategies, and `--search`."""

import numpy as np
import pytest
from hypothesis import HealthCheck, find, given, settings
from hypothesis import strategies as st

import pairspec
import pairspec_reference as reference
from arguments import skip_if_lacking
from pairspec_conformance import Case, check, check_laws, replay
from pairspec_conformance.cases.samplers import sampler_of
from pairspec_conformance.cli import main
from pairspec_conformance.strategies import pairs
from pairspec_reference import METRICS, Level
from zoo import right, unguarded_shortcut


def wrong_on_a_band_of_values(x, y):
    return right(x, y) * (1 + 1e-3 * ((x > 2000) & (x < 2100) & (x % 1 > 0.5)).any())


def wrong_at_unswept_widths(x, y):
    return right(x[:, :-1], y[:, :-1]) if 1700 < x.shape[1] < 1780 else right(x, y)


def whole_numbers_wrap_at_the_end_of_int16(x, y):
    if (x % 1 == 0).all() and np.abs(x).max(initial=0) == 2**15:
        return right(x.astype(int).astype("int16"), y)
    return right(x, y)


def judged(target, **options):
    return check(target, "euclidean", dtype="float64", isolate=False, **options)


@pytest.mark.parametrize(
    "target",
    [wrong_on_a_band_of_values, wrong_at_unswept_widths, whole_numbers_wrap_at_the_end_of_int16],
)
def test_it_finds_what_the_corpus_misses(target, seed):
    assert judged(target, seed=seed).passed
    (result,) = judged(target, seed=seed, search=120).failures
    assert result.id == "euclidean.search"
    assert result.failure.case.shape[:2] <= (2, 2)
    with pytest.raises(AssertionError):
        exec(result.failure.snippet, {})


def test_what_it_finds_is_pinned_and_replayed_without_it(tmp_path):
    def target(x, y):
        return right(x, y) * (1 + 1e-3 * (300 < len(x) < 380))

    path = tmp_path / "known.toml"
    assert judged(target, search=6, known_failures=path, update_known_failures=True).passed
    assert 'id = "euclidean.search"' in path.read_text()
    for seconds in 0, 2:
        report = judged(target, search=seconds, known_failures=path)
        assert (report.passed, report.reached()) == (True, "none")
    assert "now passes" in str(judged(lambda x, y: right(x, y), known_failures=path))


def test_what_it_finds_at_two_levels_is_pinned_at_the_lower(tmp_path, monkeypatch):
    def target(x, y):
        return right(x, y) + ((x == 4321.5).any() or (x == 1234.5).any())

    drawn = [
        (level, Case(np.array([[value]]), np.ones((1, 1))))
        for level, value in ((Level.ACCURATE, 4321.5), (Level.BASIC, 1234.5))
    ]
    rounds = [(lambda *_: st.just(drawn), settings(max_examples=1))]
    monkeypatch.setattr("pairspec_conformance.run.search._ROUNDS", rounds)
    monkeypatch.setattr("pairspec_conformance.run.search._SECONDS_TO_SHRINK", 0)
    options = {"search": 3, "known_failures": tmp_path / "known.toml"}
    assert judged(target, update_known_failures=True, **options).passed
    report = judged(target, **options)
    assert (report.passed, report.reached()) == (True, "none")


def test_it_passes_over_what_is_known(tmp_path):
    path = tmp_path / "known.toml"
    judged(unguarded_shortcut, known_failures=path, update_known_failures=True)
    assert judged(unguarded_shortcut, known_failures=path, search=3).passed


def test_it_says_why_a_failure_is_not_a_known_one(tmp_path):
    def target(x, y):
        return right(x, y) * (1 + 1e-9 + 1e-3 * (1700 < x.shape[1] < 1780))

    path = tmp_path / "known.toml"
    judged(target, known_failures=path, update_known_failures=True)
    (result,) = judged(target, known_failures=path, search=120).failures
    assert result.note == "No known failure covers its 'wrong value' of 0.001."
    assert result.failure.case.shape[2] > 1700


def test_it_hunts_for_broken_claims():
    def target(x, y):
        return right(x, y) + np.outer((x > 2000).any(1), np.ones(len(y)))

    assert check_laws(target, ["symmetry"], isolate=False).passed
    assert not check_laws(target, ["symmetry"], isolate=False, search=120).passed


def test_it_leaves_no_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    arguments = ["--metric", "cosine", "--dtype", "int8", "--dtype", "bool", "--search", "1"]
    assert main(["check", "numpy", *arguments]) == 0
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("metric", METRICS)
def test_a_backend_is_right_on_drawn_pairs(backend, metric, full):
    skip_if_lacking(backend, metric)
    every = [parameter.name for parameter in METRICS[metric].parameters]
    dtypes = ["float64", "float32", "uint8", "int64"] if full else ["float64", "int64"]

    @settings(max_examples=60 if full else 20)
    @given(st.one_of([pairs(metric, dtype, level="robust", vary=every) for dtype in dtypes]))
    def holds(drawn):
        replay(backend, f"{metric}.search", Case(*drawn), level="robust")

    holds()


def test_the_largest_integers_become_places():
    rows = np.full((1, 2), np.iinfo(np.int64).max)
    valid = sampler_of(METRICS["haversine"]).made_valid(rows, {"degrees": True}, Level.ROBUST)
    assert valid.tolist() == [[2**63 % 90, 2**63 - 1]]


def test_pairs_takes_its_options():
    @given(pairs("lp", np.float32, params={"p": 3}, max_rows=2, max_columns=4))
    def holds(drawn):
        x, y, params = drawn
        assert (x.dtype, y.dtype, params) == ("float32", "float32", {"p": 3})
        assert max(len(x), len(y)) <= 2
        assert x.shape[1] == y.shape[1] <= 4
        want = reference.matrix(x, y, "lp", **params)
        np.testing.assert_allclose(pairspec.cdist(x, y, "lp", **params), want, rtol=1e-4)

    holds()
    x, y, params = find(pairs("cosine", vary=["w"]), lambda drawn: "w" in drawn[2])
    assert (x.shape, y.shape, params["w"].shape) == ((1, 1), (1, 1), (1,))
    assert find(pairs("hamming", "str"), lambda drawn: drawn[0].size)[0].dtype.kind == "U"


@pytest.mark.parametrize(
    ("metric", "options"),
    [("dtw", {}), ("l2", {"max_columns": 4096, "max_rows": 20}), ("lp", {"params": {"p": 40}})],
)
def test_what_pairs_draws_is_accepted(metric, options):
    @settings(max_examples=50, suppress_health_check=[HealthCheck.too_slow])
    @given(pairs(metric, "float32", **options))
    def holds(drawn):
        x, y, params = drawn
        assert pairspec.cdist(x, y, metric, backend="numpy", **params).shape == (len(x), len(y))

    holds()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"metric": "correlation", "max_columns": 1}, "no input"),
        ({"metric": "cosine", "params": {"w": [1, 2]}}, "w cannot be fixed"),
        ({"metric": "lp", "dtype": "float32", "params": {"p": 1500}}, "no input"),
        ({"metric": "cosin"}, "did you mean 'cosine'"),
        ({"metric": "cosine", "dtype": "str"}, "defined on numbers"),
        ({"metric": "cosine", "params": {"p": 2}}, "parameter to fix"),
        ({"metric": "minkowski", "params": {"p": 0}}, "above 0"),
        ({"metric": "dtw", "vary": ["windows"]}, "did you mean 'window'"),
        ({"metric": "dtw", "max_rows": 0}, "at least 1"),
        ({"metric": "dtw", "max_rows": 2.5}, "integers"),
        ({"metric": "dtw", "vary": 3}, "parameter to vary"),
    ],
)
def test_pairs_names_what_is_wrong(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        pairs(**arguments)


def test_pairs_takes_params_as_a_mapping():
    with pytest.raises(TypeError, match="a mapping"):
        pairs("dtw", params=[3])
