"""Pairwise distances that are right on every input, and fast."""

import importlib
from typing import Any

from pairspec import distances as _distances
from pairspec.distances import BaseDistance, DistanceFactory
from pairspec.functions import cdist, distance, dtw_path, nearest, paired, pdist, within

__all__ = [
    "BaseDistance",
    "DistanceFactory",
    "cdist",
    "distance",
    "dtw_path",
    "nearest",
    "paired",
    "pdist",
    "within",
]
globals().update(_distances.CLASSES, __all__=[*__all__, *_distances.CLASSES])


def __getattr__(name: str) -> Any:
    """The integrations are imported when they are first used."""
    if name in ("sklearn", "cobra"):
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
