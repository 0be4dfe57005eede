"""Surviving a fork while another thread is busy.

The child has none of the other threads, so a lock that one of them held would never be released,
and a module that one was importing would never be finished. A fork therefore waits for them.
"""

import functools
import importlib
import os
import threading
from typing import Any

IMPORTING = threading.RLock()
"""Held by whatever may import a module in the middle of a call."""

_LOCKS: list[Any] = [IMPORTING]
_held: list[Any] = []


def wait_for(lock: Any) -> None:
    """From now on a fork waits for this lock, whose holder must need none of the others."""
    _LOCKS.append(lock)


def _acquire() -> None:
    for lock in _LOCKS:
        lock.acquire()
        _held.append(lock)


def _release() -> None:
    held = _held[::-1]
    _held.clear()
    for lock in held:
        lock.release()


if hasattr(os, "register_at_fork"):
    # These take a lock before a fork too, which a busy thread may need. The last to register is
    # the first to run, so they must come before us.
    for module in "logging", "concurrent.futures.thread":
        importlib.import_module(module)
    os.register_at_fork(before=_acquire, after_in_parent=_release, after_in_child=_release)


@functools.cache
def imported(name: str) -> Any:
    """A module that takes too long to import with the library itself."""
    with IMPORTING:
        return importlib.import_module(name)
