"""For a distance with no reference, the laws are all the evidence."""

import numpy as np
import pytest

from pairspec_conformance import CannotJudge, check_laws
from zoo import differences, right


def around_a_ring(x, y):
    """Neighbouring columns interact, so it survives every rotation and the reversal."""
    gaps = np.abs(differences(x, y))
    return gaps.sum(-1) + np.minimum(gaps, np.roll(gaps, 1, -1)).sum(-1)


def by_octave(x, y):
    """It scales by powers of two alone."""
    mantissas, exponents = np.frexp(right(x, y))
    return np.ldexp(mantissas**2, exponents)


def capped_far_out(x, y):
    return np.minimum(right(x, y), 1e5)


def with_a_floor(x, y):
    return np.where(right(x, y) < 1e-6, 0, right(x, y))


def modulo_three(x, y):
    return right(x % 3, y % 3)


def saturating(x, y):
    return right(np.clip(x, -500, 500), np.clip(y, -500, 500))


def of_the_spreads(x, y):
    """Blind to a shift only if it is the same in every column."""
    return right(np.ptp(x, 1)[:, None], np.ptp(y, 1)[:, None])


def first_64_columns(x, y):
    return right(x[:, :64], y[:, :64])


def one_remainder_short(x, y):
    return right(x[:, :-1], y[:, :-1]) if x.shape[1] % 32 == 11 < x.shape[1] else right(x, y)


def lopsided_on_many_rows(x, y):
    return right(x, y) * (1 + 1e-3 * (len(x) > 64))


@pytest.mark.parametrize(
    ("target", "law"),
    [
        *((first_64_columns, law) for law in ("identity", "permutation")),
        (one_remainder_short, "permutation"),
        (lopsided_on_many_rows, "symmetry"),
        (around_a_ring, "permutation"),
        *((target, "scale") for target in (by_octave, capped_far_out, with_a_floor)),
        *((target, "translation") for target in (modulo_three, saturating, of_the_spreads)),
        (modulo_three, "uniform_translation"),
    ],
)
def test_a_law_that_holds_for_one_change_only(target, law, seed):
    (result,) = check_laws(target, [law], seed=seed, isolate=False).failures
    assert result.failure.fault.kind == "broken law"
    with pytest.raises(AssertionError, match="broke the law"):
        exec(result.failure.snippet, {})


@pytest.mark.parametrize("dtype", ["float64", "float32", "int64"])
def test_true_claims_hold(dtype, seed):
    def three_halves(x, y):
        return (np.abs(differences(x, y)) ** 1.5).sum(-1) ** (1 / 1.5)

    laws = ["permutation", "scale", "translation", "uniform_translation"]
    assert check_laws(three_halves, laws, dtype=dtype, seed=seed, isolate=False).passed
    assert check_laws(around_a_ring, laws[1:], dtype=dtype, seed=seed, isolate=False).passed


def test_an_infinite_upper_limit_allows_no_error():
    assert not check_laws(lopsided_on_many_rows, ["symmetry"], at_most=np.inf, isolate=False).passed
    with pytest.raises(CannotJudge, match="above 0"):
        check_laws(right, ["symmetry"], at_most=np.nan)


def test_basic_allows_for_cancellation():
    def centred(x, y):
        return right(x - x.mean(1, keepdims=True), y - y.mean(1, keepdims=True))

    laws = ["scale", "uniform_translation", "permutation"]
    assert check_laws(centred, laws, level="basic", isolate=False).passed


def test_it_reads_the_known_failures_that_it_wrote(tmp_path):
    def judged(factor, **options):
        def target(x, y):
            return right(x, y) * np.where(x[:, :1] > y[:, 0], factor, 1)

        path = tmp_path / "known.toml"
        return check_laws(target, ["symmetry"], at_most=9, known_failures=path, **options)

    assert judged(1 + 1e-8, update_known_failures=True).passed
    assert judged(1 + 1e-8).passed
    assert [result.id for result in judged(2).failures] == ["own.symmetry"]
