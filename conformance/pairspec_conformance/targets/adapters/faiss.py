"""Faiss."""

import functools
import math
from typing import Any, ClassVar

import numpy as np

from pairspec_conformance.targets.adapters.adapter import (
    Adapter,
    ReadyCall,
    negated,
    one_minus,
    share_of_columns,
)
from pairspec_reference.bits import Bits

_NAMES = {
    "euclidean": "L2",
    "sqeuclidean": "L2",
    "manhattan": "L1",
    "chebyshev": "Linf",
    "negative_inner_product": "INNER_PRODUCT",
    "cosine": "INNER_PRODUCT",
    "canberra": "Canberra",
    "braycurtis": "BrayCurtis",
    "tanimoto": "Jaccard",
    "jensenshannon": "JensenShannon",
    "nan_euclidean": "NaNEuclidean",
}


def _root(powers: Any, x: Any, p: float = 2) -> Any:
    """It leaves out the root. A negative square stays negative."""
    return powers if p == math.inf else np.copysign(np.abs(powers) ** (1 / p), powers)


_ON_BITS = ("hamming",)
_ON_UNIT_ROWS = ("cosine",)
_ON_SHARES = ("jensenshannon",)
"""For these it expects rows that sum to 1."""


def _rows(x: Any, y: Any, metric: str) -> list[Any]:
    both = x, x if y is None else y
    return [rows / rows.sum(1, keepdims=True) if metric in _ON_SHARES else rows for rows in both]


def _words(rows: Any) -> Any:
    """Bits or booleans as bytes, in whole 64-bit words."""
    packed = rows.packed if isinstance(rows, Bits) else np.packbits(rows, axis=1)
    return np.ascontiguousarray(np.pad(packed, [(0, 0), (0, -packed.shape[1] % 8)]))


class Faiss(Adapter):
    module, distribution = "faiss", "faiss-cpu"
    supported: ClassVar = {
        **dict.fromkeys([*_NAMES, "minkowski"], ("float32",)),
        "hamming": ("bool",),
    }
    translations: ClassVar = {
        "euclidean": _root,
        "minkowski": _root,
        "jensenshannon": _root,
        "nan_euclidean": _root,
        "tanimoto": one_minus,
        "cosine": one_minus,
        "hamming": share_of_columns,
        "negative_inner_product": negated,
    }

    def _metric(self, metric: str, p: float = 0) -> tuple[int, float]:
        name = _NAMES.get(metric, "Lp" if p < math.inf else "Linf")
        return getattr(self.library, f"METRIC_{name}"), p

    def forms(self, metric: str) -> list[str]:
        return ["bits"] if metric in _ON_BITS else []

    def _scaled(self, rows: Any, metric: str) -> Any:
        """Its cosine is the inner product of rows of length 1."""
        if metric in _ON_UNIT_ROWS:
            self.library.normalize_L2(rows := np.array(rows, order="C"))
        return rows

    def _count_bits(self, x: Any, y: Any) -> Any:
        counts = np.empty((len(x), len(y)), np.int32)
        ours, theirs, result = map(self.library.swig_ptr, (x, y, counts))
        self.library.hammings(ours, theirs, len(x), len(y), x.shape[1], result)
        return counts

    def bind(self, x: Any, y: Any, metric: str, **params: Any) -> ReadyCall:
        x, y = _rows(x, y, metric)
        if metric in _ON_BITS:
            return lambda: self._count_bits(_words(x), _words(y))
        kind, matrix = self._metric(metric, **params), self.library.pairwise_distances
        return lambda: matrix(self._scaled(x, metric), self._scaled(y, metric), *kind)

    def bind_nearest(self, x: Any, y: Any, k: int, metric: str, **params: Any) -> ReadyCall:
        x, y = _rows(x, y, metric)
        if metric in _ON_BITS:
            return functools.partial(self.library.knn_hamming, _words(x), _words(y), k)
        kind, search = self._metric(metric, **params), self.library.knn
        return lambda: search(self._scaled(x, metric), self._scaled(y, metric), k, *kind)

    def bind_index(self, x: Any, y: Any, k: int, metric: str, **params: Any) -> ReadyCall:
        x, y = _rows(x, y, metric)
        if metric in _ON_BITS:
            x, y = _words(x), _words(y)
            index = self.library.IndexBinaryFlat(8 * y.shape[1])
        else:
            kind, p = self._metric(metric, **params)
            index = self.library.IndexFlat(y.shape[1], kind)
            index.metric_arg = p
        index.add(self._scaled(y, metric))
        return lambda: index.search(self._scaled(x, metric), k)
