"""What people write by hand: NumPy's matrix product, for cosine on rows of length 1."""

from typing import Any, ClassVar

import numpy as np

from pairspec_conformance.targets.adapters.adapter import (
    FLOATS,
    Adapter,
    ReadyCall,
    are_few,
    k_least,
    negated,
    one_minus,
)

_ON_UNIT_ROWS = ("cosine",)


def _scaled(rows: Any, metric: str) -> Any:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True) if metric in _ON_UNIT_ROWS else rows


class NumPyProduct(Adapter):
    module = distribution = "numpy"
    supported: ClassVar = dict.fromkeys(["cosine", "negative_inner_product"], FLOATS)
    translations: ClassVar = {"cosine": one_minus, "negative_inner_product": negated}

    def bind(self, x: Any, y: Any, metric: str, **params: Any) -> ReadyCall:
        def product() -> Any:
            ours = _scaled(x, metric)
            return ours @ (ours if y is None else _scaled(y, metric)).T

        return product

    def bind_index(self, x: Any, y: Any, k: int, metric: str, **params: Any) -> ReadyCall | None:
        if not are_few(x, y):
            return None
        theirs = _scaled(y, metric)
        return lambda: k_least(-_scaled(x, metric) @ theirs.T, k)
