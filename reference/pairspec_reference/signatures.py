"""Which of a metric's parameters somebody else's code may be given.

The library and the harness follow one rule. Code gets a parameter that it names. `**params` stands
for single numbers, but never for a parameter of the columns, which it would most likely ignore.
"""

import inspect
from annotationlib import Format
from collections.abc import Iterable
from typing import Any, NamedTuple

from pairspec_reference.names import unknown


class Keyword(NamedTuple):
    """A parameter, as far as a caller needs to know it."""

    name: str
    must_be_named: bool


def arguments_of(function: Any) -> list[inspect.Parameter]:
    try:
        # Annotations may name what is imported only for a type checker.
        signature = inspect.signature(function, annotation_format=Format.FORWARDREF)
    except TypeError, ValueError:  # Some compiled functions have no signature.
        return []
    return list(signature.parameters.values())


def taken_by_function(function: Any, keywords: Iterable[Keyword], rows: int = 0) -> tuple[str, ...]:
    """Its first arguments may be `rows`, whatever their names: `f(p, q)` takes no parameter p."""
    arguments = arguments_of(function)
    named = {
        argument.name
        for place, argument in enumerate(arguments)
        if argument.kind is argument.KEYWORD_ONLY
        or (argument.kind is argument.POSITIONAL_OR_KEYWORD and place >= rows)
    }
    takes_any = any(argument.kind is argument.VAR_KEYWORD for argument in arguments)
    return tuple(
        name
        for name, must_be_named in keywords
        if name in named or (takes_any and not must_be_named)
    )


def taken_by_backend(
    backend: Any, operation: str, metric: str, keywords: Iterable[Keyword]
) -> tuple[str, ...]:
    """Those that its method `parameters` declares, or else those of the operation's signature."""
    if hasattr(backend, "parameters"):
        declared = backend.parameters(metric)
        return tuple(name for name, _ in keywords if name in declared)
    return taken_by_function(getattr(backend, operation), keywords)


FORMS = ("sparse", "bits")
"""How rows may be held other than in a dense array. Code gets only those that it declares."""


def declared_forms(target: Any, metric: str) -> tuple[str, ...]:
    """By its `forms`: a method of the metric's name, or the names themselves."""
    forms = getattr(target, "forms", ())
    forms = forms(metric) if callable(forms) else forms
    names = (forms,) if isinstance(forms, str) else tuple(forms)
    for name in names:
        if name not in FORMS:
            raise ValueError(unknown("form", name, FORMS))
    return names
