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


def pytest_addoption(parser):
    parser.addoption("--seeds", default="0", help="the harness's seeds, with commas between")
    parser.addoption("--every-dtype", action="store_true", help="judge on all dtypes, not a few")
    parser.addoption("--search", type=float, default=60, help="the seconds of each full search")


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        seeds = metafunc.config.getoption("seeds").split(",")
        metafunc.parametrize("seed", list(map(int, seeds)))


@pytest.fixture
def every_dtype(request):
    return request.config.getoption("every_dtype")


@pytest.fixture(params=["numba", "numpy", "scipy"])
def backend(request):
    return request.param
