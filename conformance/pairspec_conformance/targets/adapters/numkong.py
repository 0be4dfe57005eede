"""NumKong, whose interface is that of SimSIMD."""

import functools
from typing import Any

from pairspec_conformance.targets.adapters.adapter import ReadyCall
from pairspec_conformance.targets.adapters.simsimd import SimSIMD

_NAMES = {"cosine": "angular"}


class NumKong(SimSIMD):
    module = distribution = "numkong"
    bits = "uint1"

    def bind_matrix(self, x: Any, y: Any, metric: str, **options: Any) -> ReadyCall:
        return functools.partial(self.library.cdist, x, y, _NAMES.get(metric, metric), **options)
