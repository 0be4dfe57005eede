"""Python targets of every shape, described and invoked alike."""

import inspect
import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from pairspec_conformance.errors import CannotJudge
from pairspec_conformance.targets.calls import Call, Description, Support
from pairspec_conformance.targets.loading import load
from pairspec_reference.model import Metric

OPTIONAL_OPERATIONS = ("pdist", "paired", "nearest", "within")


class Backend(Protocol):
    """What an entry point of the group `pairspec.backends` gives. No base class is needed.

    The methods `pdist(x, metric, **params)`, `paired(x, y, metric, **params)`,
    `nearest(x, y, k, metric, **params)` and `within(x, y, threshold, metric, **params)` are
    optional, and judged where present.
    """

    def dtypes(self, metric: str) -> Collection[str]:
        """The names of the dtypes that it takes for a metric. Empty means unsupported."""

    def cdist(self, x: Any, y: Any, metric: str, **params: Any) -> Any:
        """The matrix of x against y, or against itself if y is None."""


@dataclass(frozen=True)
class Request:
    """A target as the user named it."""

    target: Any
    metrics: Mapping[str, tuple[str, ...]]
    """The metrics to judge, each with the names of its parameters."""
    named: bool = False
    """Whether the user chose the metrics."""
    pairwise: bool = False
    fixed: Mapping[str, Any] = field(default_factory=dict)

    @staticmethod
    def parameters_of(metrics: Collection[Metric]) -> dict[str, tuple[str, ...]]:
        return {m.name: tuple(parameter.name for parameter in m.parameters) for m in metrics}


def _signature(function: Any) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):  # Some compiled functions have none.
        return []


def _accepted(function: Any, names: Collection[str]) -> tuple[str, ...]:
    """Those that it names, or all if it takes any keyword."""
    parameters = _signature(function)
    named = tuple(name for name in names if name in {parameter.name for parameter in parameters})
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
    return tuple(names) if takes_any else named


def _source(target: Any, found: Any) -> tuple[str, str, str]:
    """The target's name, and the import and the expression by which a program reaches it."""
    module, name = getattr(found, "__module__", ""), getattr(found, "__qualname__", "")
    if isinstance(target, str):
        module, colon, name = target.strip().rpartition(":")
        if not colon or module.lower().endswith(".py"):
            return (
                target,
                f"from pairspec_conformance import load\n\ntarget = load({target!r})",
                "target",
            )
    elif module == "__main__" or getattr(sys.modules.get(module), name, None) is not found:
        label = name or type(found).__name__
        return label, "# `target` is the object that was checked.", "target"
    return f"{module}:{name}", f"from {module} import {name.partition('.')[0]}", name


def _version(found: Any) -> str:
    declared = getattr(found, "version", None)
    if isinstance(declared, str):
        return declared
    package = str(getattr(found, "__module__", "")).partition(".")[0]
    return str(getattr(sys.modules.get(package), "__version__", ""))


class Subject:
    """A backend, an object or class with `matrix(x, y)`, or a plain function."""

    def __init__(self, request: Request) -> None:
        target = request.target
        self._found = found = load(target) if isinstance(target, str) else target
        if hasattr(found, "cdist") and hasattr(found, "dtypes"):
            kind = "backend"
            self._found = found() if isinstance(found, type) else found
        elif hasattr(found, "matrix"):
            kind = "class" if isinstance(found, type) else "object"
        elif callable(found):
            kind = "pairwise" if request.pairwise else "function"
        else:
            raise CannotJudge(
                f"the target is a {type(found).__name__}, which is neither a function, nor a "
                "backend with dtypes and cdist, nor an object with matrix"
            )
        if request.pairwise and kind != "pairwise":
            raise CannotJudge(f"--pairwise is for a function of two vectors, not for a {kind}")
        metrics = dict(request.metrics)
        if kind != "backend" and not (request.named and len(metrics) == 1):
            own = getattr(found, "metric", None)
            if request.named or not isinstance(own, str) or own not in metrics:
                raise CannotJudge("say which one metric this target computes, with --metric")
            metrics = {own: metrics[own]}
        supports = {
            metric: self._support(kind, metric, names, request.fixed)
            for metric, names in metrics.items()
        }
        parameters = {name for names in metrics.values() for name in names}
        second = _signature(found)[1:2] if kind == "function" else []
        name, setup, expression = _source(target, found)
        self.description = Description(
            name,
            supports,
            kind,
            _version(self._found),
            ("cdist", *(o for o in OPTIONAL_OPERATIONS if kind == "backend" and hasattr(found, o))),
            takes_none=kind == "backend" or any(p.default is None for p in second),
            extra={key: value for key, value in request.fixed.items() if key not in parameters},
            setup=setup,
            expression=expression + "()" * (self._found is not found),
        )

    def _support(
        self, kind: str, metric: str, names: tuple[str, ...], fixed: Mapping[str, Any]
    ) -> Support:
        found = self._found
        fixed = {name: value for name, value in fixed.items() if name in names}
        if kind == "backend":
            declared = hasattr(found, "parameters")
            accepted = found.parameters(metric) if declared else _accepted(found.cdist, names)
            dtypes = tuple(
                d if isinstance(d, str) else np.dtype(d).name for d in found.dtypes(metric)
            )
            convention = getattr(found, "conventions", {}).get(metric)
            return Support(dtypes, tuple(n for n in names if n in accepted), fixed, convention)
        if kind == "object":  # It was built with its parameters.
            own = {name: getattr(found, name) for name in names if hasattr(found, name)}
            return Support(None, (), own | fixed)
        accepted = _accepted(found, names)
        # A partial has bound these on purpose.
        bound = {n: v for n, v in getattr(found, "keywords", {}).items() if n in names}
        return Support(None, accepted, bound | fixed)

    def invoke(self, call: Call, x: Any, y: Any) -> Any:
        about, found = self.description, self._found
        params = {**about.extra, **call.params}
        if y is None and not about.takes_none:
            y = x
        match about.kind:
            case "backend":
                rows = (x,) if call.operation == "pdist" else (x, y)
                argument = () if call.argument is None else (call.argument,)
                return getattr(found, call.operation)(*rows, *argument, call.metric, **params)
            case "class":
                return found(**params).matrix(x, y)
            case "object":
                return found.matrix(x, y, **about.extra)
            case "pairwise":
                return [[found(u, v, **params) for v in y] for u in x]
        return found(x, y, **params)
