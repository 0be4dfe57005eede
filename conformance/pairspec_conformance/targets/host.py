"""The target's side of a call: it builds the layout, and watches what the target does."""

import contextlib
import sys
import threading
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
lazy import psutil

from pairspec_conformance.cases.forms import arrays_in
from pairspec_conformance.cases.layouts import lay_out
from pairspec_conformance.errors import Fault
from pairspec_conformance.targets.calls import Call, Outcome
from pairspec_reference.formats import Array
from pairspec_reference.parameters import column_values

Invoke = Callable[[Call, Any, Any], Any]
"""Makes a call on the x and y that it is given."""


def _arrays(*batches: Any) -> list[Array]:
    nested = (b if isinstance(b, list | tuple) else [b] for b in batches if b is not None)
    return [array for batch in nested for rows in batch for array in arrays_in(rows)]


def _contents(*batches: Any) -> list[Any]:
    return [(a.shape, a.dtype, a.flags.writeable, a.tobytes()) for a in _arrays(*batches)]


def _plain(result: Any, operation: str) -> Any:
    """A result as arrays of our own. In `within`, NaN stands for an entry that is not stored."""
    if operation == "nearest":
        distances, indices = result
        return np.array(distances), np.array(indices)
    if operation == "within":
        entries = result.tocoo()
        dense = np.full(entries.shape, np.nan, np.result_type(entries.dtype, np.float32))
        dense[entries.row, entries.col] = entries.data
        return dense
    array = np.asarray(result.toarray() if hasattr(result, "nnz") else result).copy()
    if array.dtype.kind not in "biufc":
        # Such as None, or a list of fractions. The target's own objects stay on its side.
        return array.astype(float) if result is not None else np.array(np.nan)
    return array


@contextlib.contextmanager
def peak_memory(peak: list[int]) -> Iterator[None]:
    """NumPy's allocations are traced; those of other runtimes show in the resident size."""
    process, done = psutil.Process(), threading.Event()
    resident = [process.memory_info().rss]

    def sample() -> None:
        while not done.wait(0.001):
            resident.append(process.memory_info().rss)

    sampler, traced = threading.Thread(target=sample), tracemalloc.is_tracing()
    sampler.start()
    tracemalloc.start()
    tracemalloc.reset_peak()
    before = tracemalloc.get_traced_memory()[0]
    try:
        yield
    finally:
        done.set()
        sampler.join()
        peak.append(max(tracemalloc.get_traced_memory()[1] - before, max(resident) - resident[0]))
        if not traced:
            tracemalloc.stop()


def _count_lines(run: Callable[[], Any]) -> int:
    """Unlike the time that a call takes, this is the same on every run."""
    count, before = 0, sys.gettrace()

    def trace(*_: Any) -> Any:
        nonlocal count
        count += 1
        return trace

    sys.settrace(trace)
    try:
        run()
    finally:
        sys.settrace(before)
    return count


def _reverse_rows(x: Any, y: Any) -> None:
    """Give the same buffers other valid values. Doing it again brings the first ones back."""
    for batch in x, y:
        for rows in _arrays(batch):
            rows[...] = rows[::-1].copy()


def _observe(invoke: Invoke, call: Call) -> Outcome:
    x, y = lay_out(call.x, call.layout, 0), lay_out(call.y, call.layout, 1)
    per_column = {name: values.copy() for name, values in column_values(call.params).items()}
    call = replace(call, params={**call.params, **per_column})
    before, violations, peak = _contents(x, y, *per_column.values()), [], [0]
    if call.watch == "repeats":  # A cache keyed by identity or shape would serve this result again.
        _reverse_rows(x, y)
        invoke(call, x, y)
        _reverse_rows(x, y)
    raw = invoke(call, x, y)
    result = _plain(raw, call.operation)
    if _contents(x, y, *per_column.values()) != before:
        violations.append("changed input")
    elif call.watch == "repeats":
        _reverse_rows(x, y)
        invoke(call, x, y)
        _reverse_rows(x, y)
        if _contents(_plain(raw, call.operation)) != _contents(result):
            violations.append("overwritten")
        if _contents(_plain(invoke(call, x, y), call.operation)) != _contents(result):
            violations.append("unrepeatable")
    elif call.watch == "memory":  # The first call was the warm-up.
        with peak_memory(peak):
            invoke(call, x, y)
    lines = _count_lines(lambda: invoke(call, x, y)) if call.watch == "lines" else 0
    return Outcome(result, None, tuple(violations), peak[-1], lines)


def perform(invoke: Invoke, call: Call) -> Outcome:
    try:
        with warnings.catch_warnings(action="ignore"):
            return _observe(invoke, call)
    except Fault:
        raise
    except (Exception, SystemExit) as error:
        return Outcome(error=f"{type(error).__name__}: {error}"[:2000])
