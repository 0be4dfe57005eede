"""The asv benchmarks, over every installed backend and peer.

The variable PAIRSPEC_BENCH, a list of names with commas between, narrows the contestants.
"""

import os
from typing import Any, ClassVar

from pairspec_conformance.benchmarks.contestants import bind, installed_peers
from pairspec_conformance.benchmarks.data import Unavailable
from pairspec_conformance.benchmarks.workloads import WORKLOADS, Workload, plain
from pairspec_conformance.cases.samplers import sampler_of
from pairspec_conformance.targets.host import peak_memory
from pairspec_conformance.targets.loading import built_in_backends, installed_backends
from pairspec_reference import METRICS

__all__ = ["Columns", "Memory", "Rows", "Speed", "StartUp", "Threads"]

_CHOSEN = list(filter(None, os.environ.get("PAIRSPEC_BENCH", "").split(",")))
_CONTESTANTS = _CHOSEN or [*sorted(installed_backends().names), *installed_peers()]
_BACKENDS = [name for name in _CONTESTANTS if name in installed_backends().names]


class _Timed:
    rounds, min_run_count, warmup_time, timeout = 2, 2, 0.02, 120
    repeat = (2, 8, 0.3)

    def bind(self, name: str, workload: Workload, **options: Any) -> None:
        try:
            call = bind(name, workload, *workload.inputs(), **options)
        except Unavailable:
            call = None
        if call is None:
            raise NotImplementedError  # How asv is told to skip.
        self.call = call
        if name in _BACKENDS:
            call()  # Any compilation happens here.


class Speed(_Timed):
    """The workloads of `pairspec bench`."""

    params = (list(WORKLOADS), _CONTESTANTS)
    param_names = ("workload", "contestant")

    def setup(self, workload: str, name: str) -> None:
        self.bind(name, WORKLOADS[workload])

    def time_call(self, workload: str, name: str) -> None:
        self.call()


class Memory(_Timed):
    """Every metric, on a shape whose n × m × d temporary would stand out."""

    params = ([*METRICS, "nearest"], _CONTESTANTS)
    param_names = ("metric", "contestant")

    def setup(self, metric: str, name: str) -> None:
        if metric not in METRICS:
            self.bind(name, next(w for w in WORKLOADS.values() if w.operation == "nearest"))
        else:
            shape = (
                (64, 64, 64) if sampler_of(METRICS[metric]).costs_the_square else (500, 500, 128)
            )
            self.bind(
                name, plain(METRICS[metric], shape, "float32" if name == "faiss" else "float64")
            )

    def peakmem_process(self, metric: str, name: str) -> None:
        self.call()

    def track_one_call(self, metric: str, name: str) -> float:
        """What one call allocates, its result included; in steps of 8 MB, to stay above noise."""
        peak: list[int] = []
        with peak_memory(peak):
            self.call()
        return 8 * (peak[0] // 2**23 + 1)

    track_one_call.unit = "MB"  # type: ignore[attr-defined]


class Rows(_Timed):
    params = ([10, 100, 1000, 4000], _CONTESTANTS)
    param_names = ("rows", "contestant")

    def setup(self, size: int, name: str) -> None:
        self.bind(name, plain(METRICS["euclidean"], (size, size, 32), "float32"))

    def time_growth(self, size: int, name: str) -> None:
        self.call()


class Columns(Rows):
    params = ([2, 16, 128, 1024], _CONTESTANTS)
    param_names = ("columns", "contestant")

    def setup(self, size: int, name: str) -> None:
        self.bind(name, plain(METRICS["euclidean"], (500, 500, size), "float32"))


class Threads(Rows):
    params = ([1, 2, 4], [name for name in _BACKENDS if name in built_in_backends()] or ["numba"])
    param_names = ("workers", "backend")

    def setup(self, size: int, name: str) -> None:
        self.bind(name, plain(METRICS["manhattan"], (1000, 1000, 64), "float64"), workers=size)


class StartUp:
    """Each in a new process, imports included."""

    rounds, repeat, number, timeout = 2, 2, 1, 120
    _CALL: ClassVar = "import pairspec; pairspec.cdist([[1.0] * 128] * 500)"

    def timeraw_import(self) -> str:
        return "import pairspec"

    def timeraw_first_call_from_cache(self) -> str:
        return self._CALL

    def timeraw_first_call_compiling(self) -> tuple[str, str]:
        setup = "import os, tempfile; cache = tempfile.TemporaryDirectory()"
        return self._CALL, f"{setup}; os.environ['NUMBA_CACHE_DIR'] = cache.name"
