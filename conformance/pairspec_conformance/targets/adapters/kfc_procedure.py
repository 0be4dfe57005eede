"""The distance classes of kfc-procedure."""

import functools
from typing import Any, ClassVar

from pairspec_conformance.targets.adapters.adapter import USUAL, Adapter, ReadyCall


class KfcProcedure(Adapter):
    module, distribution = "kfc_procedure.cobra.core.distances", "kfc-procedure"
    also_needs = " plotly"
    conventions: ClassVar = {"cosine": (1, 1, "CosineDistance documents an ε in its denominator.")}
    supported: ClassVar = dict.fromkeys(
        ["euclidean", "manhattan", "minkowski", "cosine", "hamming"], USUAL
    )

    def bind(self, x: Any, y: Any, metric: str, **params: Any) -> ReadyCall:
        distance = self.library.DistanceFactory.create(metric, **params)
        return functools.partial(distance.matrix, x, x if y is None else y)
