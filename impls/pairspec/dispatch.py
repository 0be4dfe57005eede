"""Finding the backend that a call names."""

import functools
import threading
from importlib.metadata import entry_points
from typing import Any

import numpy as np

from pairspec.engine import Engine
from pairspec.inputs import Array
from pairspec.job import Job
from pairspec.kernel import Kernel, Use
from pairspec_reference.catalogue import METRICS
from pairspec_reference.names import normalise, unknown

DEFAULT_BACKEND = "numba"


class _Foreign(Kernel):
    """Another package's `cdist` as a kernel, so that every function works on every backend."""

    def __init__(self, backend: Any, lock: Any, job: Job, use: Use) -> None:
        super().__init__(job, use)
        self._backend, self._lock = backend, lock
        x, y = job.given
        self._x, self._y = x, x if y is None else y
        supported = backend.dtypes(job.metric.name)
        for batch in self._x, self._y:
            for dtype in {a.dtype for a in batch} if isinstance(batch, list) else [batch.dtype]:
                if ("str" if dtype.kind in "UO" else dtype.name) not in supported:
                    raise TypeError(
                        f"this backend takes {', '.join(supported)} for {job.metric.name}, "
                        f"not {dtype}"
                    )

    def fill(self, rows: slice, columns: slice, out: Array) -> bool:
        x, y, job = self._x[rows], self._y[columns], self.job
        with self._lock:  # Nothing says that it is safe in threads.
            out[...] = self._backend.cdist(x, y, job.metric.name, **job.params)
        return bool(np.isnan(out).any())


@functools.cache
def find_engine(name: str | None) -> Engine:
    """The installed backend of this name."""
    name = normalise(DEFAULT_BACKEND if name is None else name, "backend")
    installed = entry_points(group="pairspec.backends")
    if name not in installed.names:
        raise ValueError(unknown("backend", name, installed.names))
    backend = installed[name].load()
    if isinstance(backend, Engine):
        return backend
    kernel = functools.partial(_Foreign, backend, threading.RLock())
    return Engine(name, {metric: kernel for metric in METRICS if backend.dtypes(metric)})
