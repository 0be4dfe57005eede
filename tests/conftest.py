import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

pytest_plugins = ["pytester"]


def pytest_configure():
    # The tests run side by side, and the idle threads of each one's BLAS would spin on the cores.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"


def pytest_addoption(parser):
    parser.addoption("--seeds", default="0", help="the harness's seeds, with commas between")
    parser.addoption("--full", action="store_true", help="every dtype, and the slowest tests too")
    parser.addoption("--search", type=float, default=60, help="the seconds of each full search")


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        seeds = metafunc.config.getoption("seeds").split(",")
        metafunc.parametrize("seed", list(map(int, seeds)))


@pytest.fixture
def full(request):
    return request.config.getoption("full")


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not item.config.getoption("full"):
        pytest.skip("it runs with --full")


@pytest.fixture(params=["numba", "numpy", "scipy"])
def backend(request):
    return request.param
