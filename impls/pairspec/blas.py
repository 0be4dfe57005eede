"""Keeping the threads of NumPy's BLAS asleep.

Once woken they spin for longer than most calls take, on the cores that our own threads need next.
"""

import contextlib
import functools
import os
import threading
from collections.abc import Iterator
from typing import Any

_MAY_WAKE_THREADS = 2**17
_LOCK = threading.Lock()
"""The limit is the whole process's, so two that overlapped would restore each other's."""

if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_LOCK.acquire, after_in_parent=_LOCK.release, after_in_child=_LOCK.release
    )


@functools.cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextlib.contextmanager
def on_one_thread(multiplications: int) -> Iterator[None]:
    """For linear algebra of about this size, which precedes a kernel."""
    if multiplications < _MAY_WAKE_THREADS:
        yield
    else:
        with _LOCK, _libraries().limit(limits=1):
            yield
