"""Every metric, found by its file in `metrics/`, and looked up by name or alias."""

import importlib
import pkgutil

from pairspec_reference import metrics
from pairspec_reference.model import Domain, Metric
from pairspec_reference.names import normalise, unknown

_DECLARED: list[Metric] = [
    importlib.import_module(f"{metrics.__name__}.{module.name}").METRIC
    for module in pkgutil.iter_modules(metrics.__path__)
]

METRICS: dict[str, Metric] = {
    metric.name: metric for domain in Domain for metric in _DECLARED if metric.domain is domain
}
_BY_NAME = {name: metric for metric in _DECLARED for name in (metric.name, *metric.aliases)}


def find_metric(name: str) -> Metric:
    """The metric of this name or alias, whatever its letter case."""
    metric = _BY_NAME.get(normalise(name, "metric"))
    if metric is None:
        raise ValueError(unknown("metric", name, _BY_NAME))
    return metric
