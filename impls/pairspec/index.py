"""The public index."""

import copy
from typing import Any

lazy from scipy.sparse import csr_array

from pairspec import functions
from pairspec.arrays import Data, Distances, Indices
from pairspec.dispatch import find_backend
from pairspec.engine.index import KeptRows
from pairspec.engine.measure import Measure
from pairspec.engine.threads import count_workers
from pairspec.rows import stored
from pairspec.rows.reader import is_dask_array

_FORMAT = 1
"""Of a pickled index."""


class Index:
    """Rows that are prepared once, and then searched many times. Its answers are the functions'.

    It takes a copy of y, and is safe to call from many threads. The first search of each kind
    builds what it needs, such as a tree. That takes at most one more compact copy and 64 bytes a
    row, and is left out of a pickle.

    Args:
        y: The rows, in any form that [`cdist`][pairspec.cdist] takes.
        metric: A metric's name or alias.
        backend: As for [`cdist`][pairspec.cdist].
        workers: As for [`cdist`][pairspec.cdist].
        **params: The metric's parameters. `V`, `VI` and `ranges` are estimated from y if they are
            left out, and the layout of series is settled here.
    """

    def __init__(
        self,
        y: Data,
        metric: str = "euclidean",
        *,
        backend: str | None = None,
        workers: int | None = None,
        **params: Any,
    ) -> None:
        count_workers(workers)
        self._backend, self._workers, self._params = backend, workers, copy.deepcopy(params)
        self._kept = find_backend(backend).index(y, metric, **self._params)
        measure = self._kept.measure
        for estimated in measure.record.metric.to_be_estimated(self._params):
            self._params[estimated.name] = measure.params[estimated.name]
        self._params |= measure.options

    def __len__(self) -> int:
        return len(self._kept.y)

    def __repr__(self) -> str:
        return f"<pairspec.Index of {len(self)} rows, by {self._metric}>"

    @property
    def _metric(self) -> str:
        return self._kept.measure.record.metric.name

    def nearest(
        self, x: Data | None = None, k: int = 1, *, progress: bool = False
    ) -> tuple[Distances, Indices]:
        """As [`nearest`][pairspec.nearest]. With no x, the stored rows against each other."""
        functions.refuse_a_number(x, "k", "x")
        if is_dask_array(x):
            return self._by_function(functions.nearest, x, k=k, progress=progress)  # type: ignore[no-any-return]
        return self._kept.nearest(x, k, workers=self._workers, progress=progress)

    def within(
        self, x: Data | None = None, threshold: float | None = None, *, progress: bool = False
    ) -> csr_array:
        """As [`within`][pairspec.within]. With no x, the stored rows against each other."""
        functions.refuse_a_number(x, "threshold", "x")
        if threshold is None:
            raise TypeError("within needs a threshold, as in index.within(x, 0.5)")
        if is_dask_array(x):
            return self._by_function(functions.within, x, threshold=threshold, progress=progress)
        return self._kept.within(x, threshold, workers=self._workers, progress=progress)

    def cdist(
        self, x: Data | None = None, *, out: Distances | None = None, progress: bool = False
    ) -> Distances:
        """As [`cdist`][pairspec.cdist]. With no x, the stored rows against each other."""
        if is_dask_array(x):
            return self._by_function(functions.cdist, x, out=out, progress=progress)  # type: ignore[no-any-return]
        return self._kept.cdist(x, out, workers=self._workers, progress=progress)

    def _by_function(self, function: Any, x: Any, **keywords: Any) -> Any:
        how = {"metric": self._metric, "backend": self._backend, "workers": self._workers}
        return function(x, self._kept.y.table, **how, **keywords, **self._params)

    def __getstate__(self) -> dict[str, Any]:
        return {
            "format": _FORMAT,
            "rows": stored.as_stored(self._kept.y.table),
            "metric": self._metric,
            "params": self._params,
            "backend": self._backend,
            "workers": self._workers,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["format"] > _FORMAT:
            raise ValueError(
                f"this index has format {state['format']}; pairspec reads up to {_FORMAT}"
            )
        self._backend, self._workers, self._params = (
            state[key] for key in ("backend", "workers", "params")
        )
        measure = Measure.named(state["metric"], self._params)
        table = stored.restored(state["rows"], measure.for_plain_rows().read)
        self._kept = KeptRows(lambda: find_backend(state["backend"]), measure, table)
