"""Running tasks on every core, in a way that survives Ctrl-C, concurrent callers and a fork.

Numba's own `parallel=True` does not: its OpenMP layer kills a forked child, and its workqueue
layer aborts when two threads call at once. So kernels release the GIL and run on this pool.
"""

import contextlib
import functools
import numbers
import os
import threading
from collections.abc import Callable, Sequence, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from pairspec.forks import imported
from pairspec.interrupts import stopped_by


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="pairspec")


if hasattr(os, "register_at_fork"):  # A child inherits the pool but none of its threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)


def count_workers(workers: int | None) -> int:
    """The number of threads that the argument `workers` asks for."""
    if workers is None or workers == -1:
        return os.process_cpu_count() or 1
    if isinstance(workers, bool) or not isinstance(workers, numbers.Integral) or workers < 1:
        raise ValueError(f"workers must be a positive integer, or None for all, not {workers!r}")
    return int(workers)


def run[T](work: Callable[[T], Any], tasks: Sequence[T], workers: int, progress: bool) -> list[Any]:
    """`work(task)` for every task, in order, with floating-point warnings off."""
    if not progress:
        return _share(work, tasks, workers)
    console = imported("rich.console").Console(stderr=True)
    with imported("rich.progress").Progress(console=console, redirect_stdout=False) as bar:
        row = bar.add_task("pairspec", total=len(tasks))

        def counted(task: T) -> Any:
            result = work(task)
            bar.advance(row)
            return result

        return _share(counted, tasks, workers)


def _share[T](work: Callable[[T], Any], tasks: Sequence[T], workers: int) -> list[Any]:
    if workers == 1 or len(tasks) == 1:
        with np.errstate(all="ignore"):
            return [work(task) for task in tasks]
    results: list[Any] = [None] * len(tasks)
    failures: list[BaseException] = []
    queue, lock = enumerate(tasks), threading.Lock()

    def drain() -> None:
        try:
            with stopped_by(failures), np.errstate(all="ignore"):
                while not failures:
                    with lock:
                        claimed = next(queue, None)
                    if claimed is None:
                        return
                    results[claimed[0]] = work(claimed[1])
        except BaseException as error:
            failures.append(error)

    helpers: list[Future[None]] = []
    with contextlib.suppress(RuntimeError):  # While Python exits, the caller works alone.
        helpers.extend(_pool().submit(drain) for _ in range(min(workers, len(tasks)) - 1))
    try:
        drain()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    except BaseException as error:
        failures.append(error)
    if failures:
        raise failures[0]
    return results


def interruptibly[T](function: Callable[..., T], points: Sized, *arguments: Any) -> T:
    """A long call of compiled code, on a thread of its own, so that Ctrl-C need not wait for it."""
    if len(points) < 2**17:
        return function(points, *arguments)
    outcome: Future[T] = Future()

    def call() -> None:
        try:
            outcome.set_result(function(points, *arguments))
        except BaseException as error:
            outcome.set_exception(error)

    try:
        threading.Thread(target=call, name="pairspec", daemon=True).start()
    except RuntimeError:  # Python is exiting.
        call()
    return outcome.result()
