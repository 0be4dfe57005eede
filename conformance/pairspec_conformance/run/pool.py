"""Sharing a run among the cores.

The work comes in batches: all checks of all targets on one metric and dtype, so that one process
works out their exact values. This process takes batches itself, and so does a helper for each
further core, which has its own copy of each target. No result depends on who took its batch.
"""

import os
import pickle
import queue
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any

import psutil

from pairspec_conformance.errors import Fault
from pairspec_conformance.run.candidate import Candidate, Task, Turn
from pairspec_conformance.run.examiner import Examiner
from pairspec_conformance.run.results import Result
from pairspec_conformance.targets import sending
from pairspec_conformance.targets.child import Child
from pairspec_conformance.targets.links import pickled
from pairspec_conformance.targets.worker import open_pipes, reply

Progress = Callable[[int, int, str], None]
"""Told how many checks are done, how many there are, and which is next."""

_BYTES_FOR_A_TARGET = 2**29
"""About what one takes on the largest inputs, if it broadcasts."""


def default_jobs(targets: int) -> int:
    """One for each core that this process may use, as far as the memory reaches."""
    room = psutil.virtual_memory().available // ((targets + 1) * _BYTES_FOR_A_TARGET)
    return max(1, min(os.process_cpu_count() or 1, int(room)))


class _Pool:
    def __init__(self, batches: Sequence[Sequence[Turn]], progress: Progress | None) -> None:
        self._batches, self._progress = batches, progress
        self._waiting: queue.SimpleQueue[int] = queue.SimpleQueue()
        for number in range(len(batches)):
            self._waiting.put(number)
        self.results: list[list[Result]] = [[] for _ in batches]

    def _next(self) -> int | None:
        try:
            return self._waiting.get_nowait()
        except queue.Empty:
            return None

    def work(self, examine: Callable[[Turn], Result]) -> None:
        """Take batches until none waits. One that cannot be finished is left for another."""
        total = sum(map(len, self._batches))
        while (number := self._next()) is not None:
            try:
                for index, task in self._batches[number]:
                    if self._progress:
                        done = sum(map(len, self.results))
                        self._progress(done, total, f"{task.id} on {task.dtype}")
                    self.results[number].append(examine((index, task)))
            except BaseException:
                self.results[number].clear()
                self._waiting.put(number)
                raise


def _help(pool: _Pool, helper: Child, greeting: Any) -> None:
    """If the helper fails, say since no second copy of the target starts, the others carry on."""

    def examine(turn: Turn) -> Result:
        result: Result = helper.ask(pickled((turn[0], turn[1].by_name())), None)
        return result

    try:
        helper.ask(pickled(greeting), None)
        pool.work(examine)
    except Fault:
        pass


def examine_all(
    examiner: Examiner,
    candidates: Sequence[Candidate],
    batches: Sequence[Sequence[Turn]],
    jobs: int,
    progress: Progress | None,
) -> list[list[Result]]:
    """The results of each batch."""
    pool, helpers, threads = _Pool(batches, progress), [], []

    def examine(turn: Turn) -> Result:
        return candidates[turn[0]].result(examiner, turn[1])

    try:
        if jobs > 1:
            greeting = sys.path, sending.dumps((examiner, candidates))
            for _ in range(jobs - 1):
                helpers.append(Child([sys.executable, "-P", "-m", __name__]))
                threads.append(
                    threading.Thread(target=_help, args=(pool, helpers[-1], greeting), daemon=True)
                )
                threads[-1].start()
        pool.work(examine)
        while list(map(len, pool.results)) != list(map(len, batches)):
            for thread in threads:
                thread.join(0.02)
            pool.work(examine)
    finally:
        for helper in helpers:
            helper.close()
    return pool.results


def main() -> None:
    """The helper's side."""
    requests, replies = open_pipes()
    sys.path[:], state = pickle.load(requests)
    examiner, candidates = pickle.loads(state)
    reply(replies, "ready")
    while requests.peek(1):
        index, task = pickle.load(requests)
        reply(replies, candidates[index].result(examiner, Task.named(*task)))


if __name__ == "__main__":
    main()
