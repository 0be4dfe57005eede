"""`pairspec bench`: a target and its peers on the same workloads, side by side in one run."""

import math
import os
import platform
import re
import time
import warnings
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import threadpoolctl

from pairspec_conformance.api import check
from pairspec_conformance.benchmarks.contestants import bind, contestant, installed_peers
from pairspec_conformance.benchmarks.data import Unavailable
from pairspec_conformance.benchmarks.figures import geometric_mean
from pairspec_conformance.benchmarks.workloads import WORKLOADS, Workload
from pairspec_conformance.errors import CannotJudge
from pairspec_conformance.run.pool import Progress
from pairspec_conformance.targets.adapters.adapter import ReadyCall
from pairspec_conformance.targets.host import peak_memory
from pairspec_reference import SPEC_VERSION, find_metric

BENCH_VERSION = 1
_PAUSE = 0.12
"""Seconds for one library's threads to stop spinning before the next is timed."""
_ROUNDS, _ROUND_SECONDS = 3, 0.12


def _round(call: ReadyCall, seconds: float) -> float:
    """The best time of the calls that fit in about so many seconds."""
    time.sleep(_PAUSE)
    best, batch, end = math.inf, 1, time.perf_counter() + seconds
    while best == math.inf or time.perf_counter() < end:
        start = time.perf_counter()
        for _ in range(batch):
            call()
        best = min(best, (time.perf_counter() - start) / batch)
        batch = max(1, int(1e-3 / best))
    return best


def _race(calls: dict[str, ReadyCall], target: str, kept: str | None) -> dict[str, float]:
    """Rounds alternate, so that a slow spell hits all alike. Peers far behind drop out early."""
    for call in calls.values():
        call()
    seconds = {name: _round(call, 0.02) for name, call in calls.items()}
    for _ in range(_ROUNDS):
        fastest = min((t for name, t in seconds.items() if name != target), default=math.inf)
        for name, call in calls.items():
            if name in (target, kept) or seconds[name] < 2 * fastest:
                seconds[name] = min(seconds[name], _round(call, _ROUND_SECONDS))
    return seconds


def _seconds_on_noise(workload: Workload, target: str) -> float:
    noise = replace(workload, data="noise")
    call = bind(target, noise, *noise.inputs())
    assert call, "it takes the same rows with other values"
    return _race({target: call}, target, None)[target]


def _measure(workload: Workload, target: str, peers: Sequence[str]) -> dict[str, Any] | None:
    x, y = workload.inputs()
    if (own := bind(target, workload, x, y)) is None:
        return None
    calls = {target: own} | {name: call for name in peers if (call := bind(name, workload, x, y))}
    yardstick = workload.yardstick if workload.yardstick in calls.keys() - {target} else None
    seconds = _race(calls, target, yardstick)
    rival = yardstick or min(seconds.keys() - {target}, key=seconds.__getitem__, default=None)
    memory: list[int] = []
    for name in filter(None, (target, rival)):
        with peak_memory(memory):
            calls[name]()
    # An allocator that is not traced may reuse pages, and then shows less than its own result.
    n, m, _ = workload.shape
    result = n * ((m or n) if workload.operation == "cdist" else workload.k)
    seen = [peak if peak >= 4 * result else None for peak in memory]
    cell = {key: getattr(workload, key) for key in ("name", "kind", "metric", "dtype", "target")}
    ratio = seconds[rival] / seconds[target] if rival else None
    cell |= {"in_mean": workload.is_matrix, "rival": rival, "ratio": ratio, "seconds": seconds}
    if workload.beside_noise:
        cell["slowdown"] = seconds[target] / _seconds_on_noise(workload, target)
    return cell | {"bytes": dict(zip((target, rival), seen, strict=False))}


def _levels(name: str, cells: list[dict[str, Any]]) -> dict[str, str]:
    """The level that a contestant reaches on each metric and dtype on which it was timed."""
    wanted = {(cell["metric"], cell["dtype"]) for cell in cells if name in cell["seconds"]}
    if not wanted:
        return {}
    metrics, dtypes = (sorted(set(names)) for names in zip(*wanted, strict=True))
    report = check(name, metrics, dtype=dtypes)
    return {f"{metric} {dtype}": report.reached(metric, dtype) for metric, dtype in sorted(wanted)}


def slowing_variables() -> list[str]:
    """Those that are set of the variables that can keep the peers' BLAS from its best kernels."""
    return [name for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE") if os.environ.get(name)]


def _machine() -> dict[str, Any]:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    pools = threadpoolctl.threadpool_info()
    kernels = {
        f"{p['internal_api']} {p.get('architecture') or ''}".strip()
        for p in pools
        if p["user_api"] == "blas"
    }
    return {
        "cpu": model[1] if model else platform.processor(),
        "cores": os.cpu_count(),
        "blas": sorted(kernels),
        "peers_slowed_by": slowing_variables(),
        "python": platform.python_version(),
        **{package: version(package) for package in ("numpy", "numba", "pairspec")},
    }


def run(
    target: str, peers: Sequence[str] | None, metrics: Sequence[str], match: str, progress: Progress
) -> dict[str, Any]:
    """The figures, as `--json` stores them."""
    try:
        metrics = [find_metric(name).name for name in metrics]
    except ValueError as error:
        raise CannotJudge(str(error)) from None
    peers = [name for name in peers or installed_peers() if name != target]
    versions = {name: str(getattr(contestant(name), "version", "")) for name in (target, *peers)}
    chosen = [
        w for w in WORKLOADS.values() if match in w.name and w.metric in (metrics or [w.metric])
    ]
    cells, left_out, steps = [], {}, len(chosen) + len(versions)
    for done, workload in enumerate(chosen):
        progress(done, steps, workload.name)
        try:
            with warnings.catch_warnings(action="ignore"):
                if cell := _measure(workload, target, peers):
                    cells.append(cell)
        except Unavailable as error:
            left_out[workload.name] = str(error)
    if not cells:
        why = next(iter(left_out.values()), f"{target} supports none of the chosen workloads")
        raise CannotJudge(f"nothing was timed: {why}")
    levels = {}
    for done, name in enumerate(versions, len(chosen)):
        progress(done, steps, "checking conformance")
        levels[name] = _levels(name, cells)
    return {
        "format": "pairspec-bench",
        "version": BENCH_VERSION,
        "spec_version": SPEC_VERSION,
        "target": target,
        "machine": _machine(),
        "versions": versions,
        "levels": levels,
        "cells": cells,
        "left_out": left_out,
        "geometric_mean": geometric_mean(cells),
    }
