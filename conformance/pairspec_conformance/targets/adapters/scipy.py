"""SciPy as it is."""

import functools
from typing import Any, ClassVar

from pairspec_conformance.targets.adapters.adapter import NORMS, USUAL, Adapter, ReadyCall

_ON_NUMBERS = (
    *NORMS,
    "sqeuclidean",
    "minkowski",
    "cosine",
    "correlation",
    "canberra",
    "braycurtis",
)
_COUNTING = ("hamming", "jaccard", "dice", "rogerstanimoto", "russellrao", "sokalsneath", "yule")
_UNWEIGHTED = {"seuclidean": ("V",), "mahalanobis": ("VI",), "jensenshannon": ()}
_NAMES = {"manhattan": "cityblock"}


def _suits_a_tree(x: Any, metric: str, params: dict[str, Any]) -> bool:
    return metric in NORMS and not params and x.shape[1] <= 12


class SciPy(Adapter):
    module, distribution = "scipy.spatial", "scipy"
    supported: ClassVar = {
        **dict.fromkeys([*_ON_NUMBERS, *_UNWEIGHTED], USUAL),
        **dict.fromkeys(_COUNTING, (*USUAL, "bool")),
    }
    takes: ClassVar = {
        **dict.fromkeys([*_ON_NUMBERS, *_COUNTING], ("w",)),
        **_UNWEIGHTED,
        "minkowski": ("p", "w"),
    }

    def bind(self, x: Any, y: Any, metric: str, **params: Any) -> ReadyCall:
        y, name = x if y is None else y, _NAMES.get(metric, metric)
        return functools.partial(self.library.distance.cdist, x, y, name, **params)

    def bind_nearest(self, x: Any, y: Any, k: int, metric: str, **params: Any) -> ReadyCall | None:
        if not _suits_a_tree(x, metric, params):
            return None
        return lambda: self.library.KDTree(y).query(x, k, p=NORMS[metric], workers=-1)

    def bind_index(self, x: Any, y: Any, k: int, metric: str, **params: Any) -> ReadyCall | None:
        if not _suits_a_tree(x, metric, params):
            return None
        workers = -1 if len(x) > 100 else 1
        return functools.partial(
            self.library.KDTree(y).query, x, k, p=NORMS[metric], workers=workers
        )
