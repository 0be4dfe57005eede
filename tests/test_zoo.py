"""The harness finds every fault of the zoo, at its level, and raises no false alarm."""

import pytest

from pairspec_conformance import check
from pairspec_reference import METRICS
from zoo import FAULTY, HONEST


def judged(animal, seed, **options):
    options |= animal.options
    return check(animal.target, animal.metric, level="robust", seed=seed, isolate=False, **options)


def test_the_zoo_is_large_enough():
    assert len(FAULTY) >= 40
    assert len(HONEST) >= 12


def test_every_metric_has_a_faulty_and_an_honest_animal():
    for animals in FAULTY, HONEST:
        assert {animal.metric for animal in animals.values()} == METRICS.keys()


@pytest.mark.parametrize("name", FAULTY)
def test_a_fault_is_caught_at_its_level(name, seed, every_dtype):
    """One dtype that shows the fault is enough. On all, none may show a worse one."""
    animal = FAULTY[name]
    for dtypes in [None] if every_dtype else ["float64", "float32", None]:
        report = judged(animal, seed, dtype=dtypes)
        if report.exit_code == 1 and report.reached() == animal.reaches:
            break
    assert report.exit_code == 1
    assert report.reached() == animal.reaches, str(report)


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_implementation_passes(name, seed, every_dtype):
    report = judged(HONEST[name], seed, dtype=None if every_dtype else "float32")
    assert report.reached() in (HONEST[name].reaches, "robust"), str(report)
