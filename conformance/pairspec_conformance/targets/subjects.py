"""Python targets of every shape, described and invoked alike."""

import copy
import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from pairspec_conformance.cases.forms import arrays_in
from pairspec_conformance.errors import CannotJudge
from pairspec_conformance.targets.calls import Call, Description, Support
from pairspec_conformance.targets.loading import load
from pairspec_reference.signatures import (
    Keyword,
    arguments_of,
    declared_forms,
    taken_by_backend,
    taken_by_function,
)

OPTIONAL_OPERATIONS = ("pdist", "paired", "nearest", "within", "index")


class Backend(Protocol):
    """What an entry point of the group `pairspec.backends` gives. No base class is needed.

    The methods `pdist(x, metric, **params)`, `paired(x, y, metric, **params)`,
    `nearest(x, y, k, metric, **params)` and `within(x, y, threshold, metric, **params)` are
    optional, and judged where present. So is `index(y, metric, **params)`, whose result has the
    methods `cdist(x)`, `nearest(x, k)` and `within(x, threshold)`. It gets sparse rows or bits
    only if it declares them by `forms(metric)`, and the weights `w` only if it names them, or
    declares them by a method `parameters(metric)`.
    """

    def dtypes(self, metric: str) -> Collection[str]:
        """The names of the dtypes that it takes for a metric. Empty means unsupported."""

    def cdist(self, x: Any, y: Any, metric: str, **params: Any) -> Any:
        """The matrix of x against y, or against itself if y is None."""


@dataclass(frozen=True)
class Request:
    """A target as the user named it."""

    target: Any
    metrics: Mapping[str, tuple[Keyword, ...]]
    """The metrics to judge, each with its parameters."""
    named: bool = False
    """Whether the user chose the metrics."""
    pairwise: bool = False
    fixed: Mapping[str, Any] = field(default_factory=dict)
    forms: tuple[str, ...] = ()
    """Those that the user declares for it."""

    def fixed_for(self, metric: str) -> dict[str, Any]:
        """The fixed arguments that are parameters of this metric."""
        return {name: self.fixed[name] for name, _ in self.metrics[metric] if name in self.fixed}

    @property
    def extra(self) -> dict[str, Any]:
        """The fixed arguments that are the target's own."""
        parameters = {name for metric in self.metrics for name in self.fixed_for(metric)}
        return {name: value for name, value in self.fixed.items() if name not in parameters}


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
        if kind != "backend" and not (request.named and len(request.metrics) == 1):
            own = getattr(found, "metric", None)
            if request.named or not isinstance(own, str) or own not in request.metrics:
                raise CannotJudge("say which one metric this target computes, with --metric")
            request = replace(request, metrics={own: request.metrics[own]})
        name, setup, expression = _source(target, found)
        if self._found is not found:
            expression += "()"
        if kind == "backend":
            offered = [name for name in OPTIONAL_OPERATIONS if callable(getattr(found, name, None))]
            operations = ("cdist", *offered)
            supports = {m: self._backend_support(m, request, operations) for m in request.metrics}
            takes_none = True
        else:
            operations = ("cdist",)
            supports = {metric: self._support(kind, metric, request) for metric in request.metrics}
            second = arguments_of(found)[1:2]
            takes_none = kind == "function" and any(p.default is None for p in second)
        self.description = Description(
            name,
            supports,
            kind,
            _version(self._found),
            operations,
            takes_none,
            request.extra,
            setup,
            expression,
        )

    def _backend_support(
        self, metric: str, request: Request, operations: tuple[str, ...]
    ) -> Support:
        found, keywords = self._found, request.metrics[metric]
        accepted = taken_by_backend(found, "cdist", metric, keywords)
        lacking = {
            operation: tuple(
                name
                for name, must_be_named in keywords
                if must_be_named
                and name not in taken_by_backend(found, operation, metric, keywords)
            )
            for operation in operations
        }
        dtypes = tuple(d if isinstance(d, str) else np.dtype(d).name for d in found.dtypes(metric))
        convention = getattr(found, "conventions", {}).get(metric)
        return Support(
            dtypes,
            accepted,
            request.fixed_for(metric),
            convention,
            lacking,
            self._forms(metric, request),
        )

    def _support(self, kind: str, metric: str, request: Request) -> Support:
        found, keywords = self._found, request.metrics[metric]
        if kind == "object":  # It was built with its parameters.
            accepted: tuple[str, ...] = ()
            own = {name: getattr(found, name) for name, _ in keywords if hasattr(found, name)}
        else:
            accepted = taken_by_function(found, keywords, rows=0 if kind == "class" else 2)
            bound = getattr(found, "keywords", {})  # A partial has bound these on purpose.
            own = {name: bound[name] for name, _ in keywords if name in bound}
        return Support(
            None, accepted, own | request.fixed_for(metric), forms=self._forms(metric, request)
        )

    def _forms(self, metric: str, request: Request) -> tuple[str, ...]:
        try:
            return tuple(dict.fromkeys([*declared_forms(self._found, metric), *request.forms]))
        except ValueError as error:
            raise CannotJudge(f"the target's forms: {error}") from None

    def _ask_index(self, call: Call, x: Any, y: Any, params: dict[str, Any]) -> Any:
        """Its array is overwritten once it is built, and it has answered before."""
        stored = copy.deepcopy(x if y is None else y)
        index = self._found.index(stored, call.metric, **params)
        for rows in stored if isinstance(stored, list) else [stored]:
            arrays_in(rows)[0][...] = np.zeros((), arrays_in(rows)[0].dtype)
        index.nearest(x, 1)
        argument = () if call.argument is None else (call.argument,)
        return getattr(index, call.operation)(None if y is None else x, *argument)

    def invoke(self, call: Call, x: Any, y: Any) -> Any:
        about, found = self.description, self._found
        params = {**about.extra, **call.params}
        if call.indexed:
            return self._ask_index(call, x, y, params)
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
