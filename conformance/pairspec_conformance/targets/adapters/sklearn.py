"""Scikit-learn."""

import functools
import importlib
from typing import Any, ClassVar

from pairspec_conformance.targets.adapters.adapter import FLOATS, USUAL, Adapter, ReadyCall, negated
from pairspec_conformance.targets.adapters.scipy import SciPy

_KERNELS = {"negative_inner_product": "linear"}
_ON_SPARSE_ROWS = ("euclidean", "cosine", "manhattan", *_KERNELS)
_LACKING = ("jensenshannon",)


class ScikitLearn(Adapter):
    module, distribution = "sklearn.metrics", "scikit-learn"
    supported: ClassVar = {
        **{name: dtypes for name, dtypes in SciPy.supported.items() if name not in _LACKING},
        **dict.fromkeys([*_KERNELS, "nan_euclidean"], USUAL),
        "haversine": FLOATS,
    }
    takes: ClassVar = {"minkowski": ("p",), "seuclidean": ("V",), "mahalanobis": ("VI",)}
    translations: ClassVar = dict.fromkeys(_KERNELS, negated)

    def forms(self, metric: str) -> list[str]:
        return ["sparse"] if metric in _ON_SPARSE_ROWS else []

    def bind(self, x: Any, y: Any, metric: str, **params: Any) -> ReadyCall:
        if metric in _KERNELS:
            return functools.partial(self.library.pairwise_kernels, x, y, _KERNELS[metric])
        return functools.partial(self.library.pairwise_distances, x, y, metric, **params)

    def _neighbours(self, k: int, metric: str, params: dict[str, Any]) -> Any:
        kind = importlib.import_module("sklearn.neighbors").NearestNeighbors
        return kind(n_neighbors=k, metric=metric, n_jobs=-1, **params)

    def bind_nearest(self, x: Any, y: Any, k: int, metric: str, **params: Any) -> ReadyCall | None:
        if metric in _KERNELS:
            return None
        return lambda: self._neighbours(k, metric, params).fit(y).kneighbors(x)

    def bind_index(self, x: Any, y: Any, k: int, metric: str, **params: Any) -> ReadyCall | None:
        if metric in _KERNELS:
            return None
        return functools.partial(self._neighbours(k, metric, params).fit(y).kneighbors, x)
