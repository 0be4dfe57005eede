"""Backends and peers, each bound to a workload as a call that takes no arguments."""

import functools
import importlib.util
import inspect
from typing import Any, cast

import pairspec
from pairspec_conformance.benchmarks.workloads import Workload
from pairspec_conformance.errors import CannotJudge
from pairspec_conformance.targets.adapters import ADAPTERS
from pairspec_conformance.targets.adapters.adapter import Adapter, ReadyCall
from pairspec_conformance.targets.loading import built_in_backends, load
from pairspec_conformance.targets.worker import why_not_loaded
from pairspec_reference import METRICS
from pairspec_reference.signatures import declared_forms, taken_by_backend


def installed_peers() -> list[str]:
    packages = {name: adapter.module.partition(".")[0] for name, adapter in ADAPTERS.items()}
    return [name for name, package in packages.items() if importlib.util.find_spec(package)]


@functools.cache
def contestant(name: str) -> Any:
    try:
        backend = load(name)
    except Exception as error:
        raise CannotJudge(why_not_loaded(error)) from None
    if not (hasattr(backend, "cdist") and hasattr(backend, "dtypes")):
        raise CannotJudge(f"{name} is no backend: it needs the methods dtypes and cdist")
    return backend() if inspect.isclass(backend) else backend


def bind(name: str, workload: Workload, x: Any, y: Any, **options: Any) -> ReadyCall | None:
    """The call that users would make, or None if the contestant has none for this workload."""
    metric, params = workload.metric, workload.all_params()
    if name in ADAPTERS and workload.dtype not in ADAPTERS[name].supported.get(metric, ()):
        return None  # Known without importing it, which can take seconds.
    backend = contestant(name)
    arguments = (x, y, metric) if workload.operation == "cdist" else (x, y, workload.k, metric)
    if workload.dtype not in backend.dtypes(metric):
        return None
    if workload.form and workload.form not in declared_forms(backend, metric):
        return None
    taken = taken_by_backend(backend, "cdist", metric, METRICS[metric].keywords)
    if any(name not in taken for name in workload.per_column):
        return None
    if isinstance(backend, Adapter):
        params = {key: value for key, value in params.items() if key in taken}
        binders: dict[str, Any] = {
            "cdist": backend.bind,
            "nearest": backend.bind_nearest,
            "index": backend.bind_index,
        }
        return cast(ReadyCall | None, binders[workload.operation](*arguments, **params))
    if workload.operation == "index":
        if name in built_in_backends():
            index = pairspec.Index(y, metric, backend=name, **options, **params)
        elif hasattr(backend, "index"):
            index = backend.index(y, metric, **params)
        else:
            return None
        return functools.partial(index.nearest, x, workload.k)
    if name in built_in_backends():  # Through the public function, whose dispatch counts too.
        function = getattr(pairspec, workload.operation)
        return functools.partial(function, *arguments, backend=name, **options, **params)
    method = getattr(backend, workload.operation, None)
    return method and functools.partial(method, *arguments, **params)
