"""The harness finds every fault of the zoo, at its level, and raises no false alarm."""

import pytest

from pairspec_conformance import check
from zoo import FAULTY, HONEST


def judged(animal, seed, **options):
    options |= animal.options
    return check(animal.target, animal.metric, level="robust", seed=seed, isolate=False, **options)


def test_the_zoo_is_large_enough():
    assert len(FAULTY) >= 40
    assert len(HONEST) >= 12


@pytest.mark.parametrize("name", FAULTY)
def test_a_fault_is_caught_at_its_level(name, seed):
    animal = FAULTY[name]
    # No further dtype can lower a level of none, so one that shows it spares the others.
    report = judged(animal, seed, dtype="float64") if animal.reaches == "none" else None
    if report is None or report.reached() != "none":
        report = judged(animal, seed)
    assert report.exit_code == 1
    assert report.reached() == animal.reaches, str(report)


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_implementation_passes(name, seed):
    report = judged(HONEST[name], seed)
    assert report.reached() in (HONEST[name].reaches, "robust"), str(report)
