"""PyTorch, on the CPU."""

import functools
from typing import Any, ClassVar

import numpy as np

from pairspec_conformance.targets.adapters.adapter import (
    FLOATS,
    NORMS,
    Adapter,
    ReadyCall,
    negated,
    share_of_columns,
)


def _cosine(torch: Any, a: Any, b: Any) -> Any:
    u = torch.nn.functional.normalize(a)
    return (u @ (u if b is a else torch.nn.functional.normalize(b)).T).neg_().add_(1)


_PRODUCTS = {"cosine": _cosine, "negative_inner_product": lambda torch, a, b: a @ b.T}
_EXPONENTS = {**NORMS, "hamming": 0}


class Torch(Adapter):
    module = distribution = "torch"
    supported: ClassVar = dict.fromkeys([*_EXPONENTS, "minkowski", *_PRODUCTS], FLOATS)
    translations: ClassVar = {"hamming": share_of_columns, "negative_inner_product": negated}
    conventions: ClassVar = {
        "cosine": (1, 1, "torch.nn.functional.normalize documents that it divides by max(‖v‖, ε).")
    }

    def bind(self, x: Any, y: Any, metric: str, **params: Any) -> ReadyCall:
        torch = self.library
        a = torch.from_numpy(np.array(x, order="C"))
        b = a if y is None else torch.from_numpy(np.array(y, order="C"))
        if metric in _PRODUCTS:
            return functools.partial(_PRODUCTS[metric], torch, a, b)
        return functools.partial(torch.cdist, a, b, params.get("p", _EXPONENTS.get(metric)))
