"""Distance objects and their factory."""

import inspect
import pickle

import numpy as np
import pytest
from sklearn.base import clone

import pairspec
from pairspec import BaseDistance, DistanceFactory, EuclideanDistance, MinkowskiDistance
from pairspec_conformance import check, check_laws
from pairspec_reference import METRICS

X = np.array([[0.0, 1.0], [1.0, 0.5], [-1.0, 0.25]])


@pytest.fixture
def registry(monkeypatch):
    monkeypatch.setattr(DistanceFactory, "_classes", dict(DistanceFactory._classes))


class Weighted(BaseDistance):
    def __init__(self, weight=1.0, power=1):
        if weight <= 0:
            raise ValueError("weight must be positive")
        super().__init__(weight=weight, power=power)

    def matrix(self, x, y):
        return self.weight * pairspec.cdist(x, y, "manhattan") ** self.power


@pytest.mark.parametrize("metric", METRICS)
def test_each_metric_has_a_class_that_pickles_and_clones(metric):
    distance = DistanceFactory.create(
        f" {metric.upper()} ", **{"degrees": True} if metric == "haversine" else {}
    )
    assert type(distance) is getattr(pairspec, type(distance).__name__)
    assert type(distance).__name__ in pairspec.__all__
    assert type(distance).__doc__ == METRICS[metric].summary
    arguments = inspect.signature(type(distance)).parameters
    assert all(parameter.name in arguments for parameter in METRICS[metric].parameters)
    rows = np.array([[1, 2], [4, 6], [0, 5]])
    for copy in pickle.loads(pickle.dumps(distance)), clone(distance):
        assert copy.params == distance.params
        assert (copy.matrix(rows) == pairspec.cdist(rows, None, metric, **distance.params)).all()


def test_parameters():
    distance = MinkowskiDistance()
    assert (distance.p, distance.params, EuclideanDistance().params) == (3, {"p": 3}, {})
    distance.get_params()["p"] = 9
    assert distance.set_params(p=1) is distance
    assert (distance.p, distance.params) == (1, {"p": 1})
    distance.p = 2
    assert distance.matrix([[0, 0]], [[3, 4]]).item() == 5
    assert repr(MinkowskiDistance(4, backend="numpy")) == "MinkowskiDistance(p=4, backend='numpy')"


@pytest.mark.parametrize(
    ("distance", "change", "error"),
    [
        (MinkowskiDistance(), {"p": 0}, ValueError),
        (MinkowskiDistance(), {"q": 1}, TypeError),
        (Weighted(), {"weight": 0}, ValueError),
    ],
)
def test_a_refused_change_changes_nothing(distance, change, error):
    before = dict(vars(distance), params=distance.get_params())
    with pytest.raises(error):
        distance.set_params(**change)
    assert vars(distance) == before


def test_weights_may_be_given_at_any_time():
    given, later, assigned = EuclideanDistance([4, 0]), EuclideanDistance(), EuclideanDistance()
    later.set_params(w=[4, 0])
    assigned.w = [4, 0]
    for distance in given, later, assigned, clone(given):
        assert distance.matrix([[0, 0]], [[3, 4]]).item() == 6
    assert given.set_params(w=None).matrix([[0, 0]], [[3, 4]]).item() == 5


def test_matrix_is_abstract():
    with pytest.raises(TypeError, match="abstract"):
        BaseDistance()


def test_the_factory(registry):
    assert DistanceFactory.register(" Mine", "MY")(Weighted) is Weighted
    assert DistanceFactory.create("mine", weight=2).weight == 2
    assert {"mine", "my", "l2", "cityblock"} <= set(DistanceFactory.available())
    info = DistanceFactory.info("L1")
    assert (info["class"], info["aliases"]) == ("ManhattanDistance", ["cityblock", "manhattan"])
    with pytest.raises(KeyError, match="'l2' is already registered"):
        DistanceFactory.register("fresh", "L2")(Weighted)
    assert "fresh" not in DistanceFactory.available()
    with pytest.raises(KeyError, match="did you mean 'cosine'"):
        DistanceFactory.create("cosin")


def test_the_harness_reads_an_objects_metric_and_parameters():
    assert check(MinkowskiDistance(p=1.5), dtype="float64", level="robust").passed
    assert check(MinkowskiDistance, dtype="float64", level="robust", isolate=False).passed


def test_a_distance_of_ones_own_is_held_to_its_claims():
    assert check_laws(Weighted(2.5)).passed
    report = check_laws(Weighted(power=2), at_most=1, isolate=False)
    assert {result.id for result in report.failures} == {"own.triangle", "own.range"}
    for result in report.failures:
        with pytest.raises(AssertionError, match="broke the law"):
            exec(result.failure.snippet, {"target": Weighted(power=2)})
