"""Faiss."""

import functools
import math
from typing import Any, ClassVar

import numpy as np

from pairspec_conformance.targets.adapters.adapter import Adapter, ReadyCall, negated

_NAMES = {
    "euclidean": "L2",
    "sqeuclidean": "L2",
    "manhattan": "L1",
    "chebyshev": "Linf",
    "negative_inner_product": "INNER_PRODUCT",
    "canberra": "Canberra",
    "braycurtis": "BrayCurtis",
    "tanimoto": "Jaccard",
    "jensenshannon": "JensenShannon",
    "nan_euclidean": "NaNEuclidean",
}


def _root(powers: Any, x: Any, p: float = 2) -> Any:
    """It leaves out the root. A negative square stays negative."""
    return powers if p == math.inf else np.copysign(np.abs(powers) ** (1 / p), powers)


_ON_SHARES = ("jensenshannon",)
"""For these it expects rows that sum to 1."""


def _rows(x: Any, y: Any, metric: str) -> list[Any]:
    both = x, x if y is None else y
    return [rows / rows.sum(1, keepdims=True) if metric in _ON_SHARES else rows for rows in both]


class Faiss(Adapter):
    module, distribution = "faiss", "faiss-cpu"
    supported: ClassVar = dict.fromkeys([*_NAMES, "minkowski"], ("float32",))
    translations: ClassVar = {
        "euclidean": _root,
        "minkowski": _root,
        "jensenshannon": _root,
        "nan_euclidean": _root,
        "tanimoto": lambda similarity, x: 1 - similarity,
        "negative_inner_product": negated,
    }

    def _metric(self, metric: str, p: float = 0) -> tuple[int, float]:
        name = _NAMES.get(metric, "Lp" if p < math.inf else "Linf")
        return getattr(self.library, f"METRIC_{name}"), p

    def bind(self, x: Any, y: Any, metric: str, **params: Any) -> ReadyCall:
        kind = self._metric(metric, **params)
        return functools.partial(self.library.pairwise_distances, *_rows(x, y, metric), *kind)

    def bind_nearest(self, x: Any, y: Any, k: int, metric: str, **params: Any) -> ReadyCall:
        return functools.partial(
            self.library.knn, *_rows(x, y, metric), k, *self._metric(metric, **params)
        )
