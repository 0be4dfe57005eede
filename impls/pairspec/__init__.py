"""Pairwise distances that are right on every input, and fast."""

import importlib
from typing import TYPE_CHECKING

from pairspec.distances import (
    BrayCurtisDistance,
    CanberraDistance,
    ChebyshevDistance,
    CorrelationDistance,
    CosineDistance,
    DiceDistance,
    DTWDistance,
    EuclideanDistance,
    GowerDistance,
    HammingDistance,
    HaversineDistance,
    JaccardDistance,
    JensenShannonDistance,
    MahalanobisDistance,
    ManhattanDistance,
    MinkowskiDistance,
    NanCorrelationDistance,
    NanEuclideanDistance,
    NegativeInnerProductDistance,
    RogersTanimotoDistance,
    RussellRaoDistance,
    SEuclideanDistance,
    SokalSneathDistance,
    SqEuclideanDistance,
    TanimotoDistance,
    YuleDistance,
)
from pairspec.factory import BaseDistance, DistanceFactory
from pairspec.functions import cdist, distance, dtw_path, nearest, paired, pdist, within
from pairspec.index import Index
from pairspec_reference.bits import Bits

__all__ = [
    "BaseDistance",
    "Bits",
    "BrayCurtisDistance",
    "CanberraDistance",
    "ChebyshevDistance",
    "CorrelationDistance",
    "CosineDistance",
    "DTWDistance",
    "DiceDistance",
    "DistanceFactory",
    "EuclideanDistance",
    "GowerDistance",
    "HammingDistance",
    "HaversineDistance",
    "Index",
    "JaccardDistance",
    "JensenShannonDistance",
    "MahalanobisDistance",
    "ManhattanDistance",
    "MinkowskiDistance",
    "NanCorrelationDistance",
    "NanEuclideanDistance",
    "NegativeInnerProductDistance",
    "RogersTanimotoDistance",
    "RussellRaoDistance",
    "SEuclideanDistance",
    "SokalSneathDistance",
    "SqEuclideanDistance",
    "TanimotoDistance",
    "YuleDistance",
    "cdist",
    "distance",
    "dtw_path",
    "nearest",
    "paired",
    "pdist",
    "within",
]

__version__ = "0.4.0"

# A type checker must not see `__getattr__`, or it would accept any misspelt name.
if TYPE_CHECKING:
    from pairspec import cobra as cobra
    from pairspec import sklearn as sklearn
else:

    def __getattr__(name):
        """The integrations are imported when they are first used."""
        if name in ("sklearn", "cobra"):
            return importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
