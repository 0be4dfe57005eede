"""Every metric, found by its file in `metrics/`, and looked up by name or alias."""

import importlib
import pkgutil
from collections.abc import Collection

from pairspec_reference import metrics
from pairspec_reference.declaration import Metric
from pairspec_reference.names import normalise, unknown
from pairspec_reference.spaces import SPACES

_DECLARED: list[Metric] = [
    importlib.import_module(f"{metrics.__name__}.{module.name}").METRIC
    for module in pkgutil.iter_modules(metrics.__path__)
]

METRICS: dict[str, Metric] = {
    metric.name: metric for metric in sorted(_DECLARED, key=lambda m: SPACES.index(m.space))
}
_BY_NAME = {name: metric for metric in _DECLARED for name in (metric.name, *metric.aliases)}
_OPPOSITES = {name: metric for metric in _DECLARED for name in metric.not_aliases}


def unknown_metric(name: str, known: Collection[str] = _BY_NAME) -> str:
    """The message for a name that no metric has."""
    if opposite := _OPPOSITES.get(normalise(name, "metric")):
        return (
            f"{name!r} is a similarity, which is largest for the best match; use "
            f"{opposite.name!r}, which has the opposite sign, so that the best match is the nearest"
        )
    return unknown("metric", name, known)


def find_metric(name: str) -> Metric:
    """The metric of this name or alias, whatever its letter case."""
    metric = _BY_NAME.get(normalise(name, "metric"))
    if metric is None:
        raise ValueError(unknown_metric(name))
    return metric
