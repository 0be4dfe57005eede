"""Finding the object that a target's name stands for."""

import importlib
import importlib.util
import operator
import sys
from importlib.metadata import EntryPoints, entry_points
from pathlib import Path
from typing import Any

from pairspec_conformance.errors import CannotJudge
from pairspec_conformance.targets.adapters import ADAPTERS
from pairspec_reference.names import normalise, unknown


def installed_backends() -> EntryPoints:
    return entry_points(group="pairspec.backends")


def built_in_backends() -> list[str]:
    """The backends that were installed together with the harness."""
    return sorted(e.name for e in installed_backends() if e.dist and e.dist.name == "pairspec")


def _module_from_file(path: Path) -> Any:
    if not path.is_file():
        raise CannotJudge(f"there is no file {path}")
    sys.path.insert(0, str(path.resolve().parent))  # As if it were run: its siblings import.
    name = path.stem if path.stem not in sys.modules else f"{path.stem}_under_test"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec
    assert spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def load(name: str) -> Any:
    """What is named: a backend, an adapter, `module:attribute` or `file.py:attribute`."""
    place, colon, attribute = name.strip().rpartition(":")
    if colon:
        if place.lower().endswith(".py"):
            return operator.attrgetter(attribute)(_module_from_file(Path(place)))
        if "" not in sys.path:
            sys.path.append("")
        return operator.attrgetter(attribute)(importlib.import_module(place))
    key, installed = normalise(name, "target"), installed_backends()
    for entry in installed:
        if entry.name.lower() == key:
            return entry.load()
    if key in ADAPTERS:
        return ADAPTERS[key]()
    raise CannotJudge(
        unknown("target", name, [*installed.names, *ADAPTERS])
        + " Name a function as module:attribute or file.py:attribute."
    )
