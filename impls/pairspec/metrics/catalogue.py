"""Every metric's record, by the metric's name."""

import importlib
import pkgutil

from pairspec import metrics
from pairspec.metrics.record import Record

_FILES = [
    importlib.import_module(f"{metrics.__name__}.{module.name}")
    for module in pkgutil.iter_modules(metrics.__path__)
    if module.name != "catalogue"
]

RECORDS: dict[str, Record] = {
    record.metric.name: record for file in _FILES for record in getattr(file, "RECORDS", ())
}
