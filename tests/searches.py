"""A search raises no false alarm. It takes its full time here, so `.ci/sweep` runs this."""

import pytest

from pairspec_conformance import check
from zoo import HONEST


@pytest.fixture
def seconds(request):
    return request.config.getoption("search")


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_implementation(name, seconds, seed):
    animal = HONEST[name]
    options = {"level": animal.reaches, "search": seconds, "seed": seed, **animal.options}
    report = check(animal.target, animal.metric, isolate=False, **options)
    assert report.passed, str(report)
    assert all(result.cases for result in report.results if result.check == "search")
