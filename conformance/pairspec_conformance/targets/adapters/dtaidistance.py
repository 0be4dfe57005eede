"""Dtaidistance."""

import importlib
from typing import Any, ClassVar

import numpy as np

from pairspec_conformance.targets.adapters.adapter import Adapter, ReadyCall


class Dtaidistance(Adapter):
    module, distribution = "dtaidistance.dtw_ndim", "dtaidistance"
    supported: ClassVar = {"dtw": ("float64",)}
    takes: ClassVar = {"dtw": ("window",)}

    def bind(self, x: Any, y: Any, metric: str, **params: Any) -> ReadyCall:
        y = x if y is None else y
        series = [np.array(s, order="C") for s in (*x, *y)]
        n, m = len(x), len(y)
        one_channel = all(s.ndim == 1 for s in series)
        module = importlib.import_module("dtaidistance.dtw") if one_channel else self.library
        # Its window excludes the edge.
        options = {"window": params["window"] + 1} if params.get("window") is not None else {}
        block = (0, n), (n, n + m)
        return lambda: np.reshape(
            module.distance_matrix_fast(series, block=block, compact=True, **options), (n, m)
        )
