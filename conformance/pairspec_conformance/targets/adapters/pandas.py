"""Pandas, whose `corr` correlates the columns of one frame with each other."""

from typing import Any, ClassVar

import numpy as np

from pairspec_conformance.targets.adapters.adapter import FLOATS, Adapter, ReadyCall
from pairspec_reference.spaces.gaps import fewest_to_correlate

_ROWS_A_FRAME = 128
"""Of x and of y. A frame of both also correlates each with itself, which is waste."""


def _distances(correlations: Any, x: Any, min_shared: int | None = None) -> Any:
    return 1 - correlations


class Pandas(Adapter):
    module = distribution = "pandas"
    supported: ClassVar = {"nan_correlation": FLOATS}
    takes: ClassVar = {"nan_correlation": ("min_shared",)}
    translations: ClassVar = {"nan_correlation": _distances}

    def bind(self, x: Any, y: Any, metric: str, **params: Any) -> ReadyCall:
        fewest = fewest_to_correlate(x.shape[1], params.get("min_shared"))

        def correlations(rows: Any) -> Any:
            return self.library.DataFrame(rows.T).corr(min_periods=fewest).to_numpy()

        def between() -> Any:
            result = np.empty((len(x), len(y)))
            for i in range(0, len(x), _ROWS_A_FRAME):
                for j in range(0, len(y), _ROWS_A_FRAME):
                    ours, theirs = x[i : i + _ROWS_A_FRAME], y[j : j + _ROWS_A_FRAME]
                    block = correlations(np.concatenate([ours, theirs]))[: len(ours), len(ours) :]
                    result[i : i + len(ours), j : j + len(theirs)] = block
            return result

        return (lambda: correlations(x)) if y is None else between
