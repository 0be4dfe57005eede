"""The harness finds every fault of the zoo, at its level, and raises no false alarm."""

import pytest

from pairspec_conformance import Options, check
from pairspec_conformance.run.runner import Run
from pairspec_reference import METRICS, Level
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


def level_of_the_first_failure(animal, seed, highest):
    """It stops there, whereas a whole run goes on to shrink every other failure."""
    options = Options(animal.metric, level="robust", seed=seed, isolate=False, **animal.options)
    run = Run(animal.target, options)
    failures = (run.result(task).failure for task in run.supported_tasks())
    return next((found.level for found in failures if found and found.level <= highest), None)


@pytest.mark.parametrize("name", FAULTY)
def test_a_fault_is_caught_at_its_level(name, seed, full):
    animal = FAULTY[name]
    if full:  # Only a whole run shows that no other check fails it at a lower level.
        report = judged(animal, seed)
        assert (report.exit_code, report.reached()) == (1, animal.reaches), str(report)
    else:
        level = Level(1 + ["none", "basic", "accurate"].index(animal.reaches))
        assert level_of_the_first_failure(animal, seed, level) is level


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_implementation_passes(name, seed, full):
    spaces = {other: METRICS[animal.metric].space for other, animal in HONEST.items()}
    if not full and name != next(other for other in spaces if spaces[other] is spaces[name]):
        pytest.skip("without --full, one runs for each space of rows")
    report = judged(HONEST[name], seed, dtype=None if full else "float32")
    assert report.reached() in (HONEST[name].reaches, "robust"), str(report)
