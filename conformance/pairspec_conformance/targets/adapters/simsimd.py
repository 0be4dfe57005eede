"""SimSIMD."""

import functools
import os
from typing import Any, ClassVar

import numpy as np

from pairspec_conformance.targets.adapters.adapter import (
    FLOATS,
    Adapter,
    ReadyCall,
    are_few,
    k_least,
    share_of_columns,
)
from pairspec_reference.bits import Bits


class SimSIMD(Adapter):
    module = distribution = "simsimd"
    supported: ClassVar = {
        **dict.fromkeys(["euclidean", "sqeuclidean", "cosine"], (*FLOATS, "float16", "int8")),
        **dict.fromkeys(["hamming", "jaccard"], ("bool",)),
    }
    translations: ClassVar = {"hamming": share_of_columns}
    bits = "bin8"

    def bind_matrix(self, x: Any, y: Any, metric: str, **options: Any) -> ReadyCall:
        threads = (os.cpu_count() or 1) if x.size * len(y) > 2**16 else 1
        return functools.partial(self.library.cdist, x, y, metric, threads=threads, **options)

    def forms(self, metric: str) -> list[str]:
        return ["bits"] if "bool" in self.dtypes(metric) else []

    def bind(self, x: Any, y: Any, metric: str, **params: Any) -> ReadyCall:
        if isinstance(x, Bits):
            x, y = (np.ascontiguousarray(rows.packed) for rows in (x, x if y is None else y))
            return self.bind_matrix(x, y, metric, dtype=self.bits)
        x, y = np.array(x, order="C"), np.array(x if y is None else y, order="C")
        if x.dtype != bool:
            return self.bind_matrix(x, y, metric)
        return lambda: self.bind_matrix(
            np.packbits(x, 1), np.packbits(y, 1), metric, dtype=self.bits
        )()

    def bind_index(self, x: Any, y: Any, k: int, metric: str, **params: Any) -> ReadyCall | None:
        if not are_few(x, y):
            return None
        matrix = self.bind(x, y, metric)
        return lambda: k_least(np.asarray(matrix()), k)
