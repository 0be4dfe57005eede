"""Keeping the threads of NumPy's BLAS asleep.

Once woken they spin for longer than most calls take, on the cores that our own threads need next.
"""

import contextlib
import functools
import threading
from collections.abc import Iterator
from typing import Any

from pairspec import forks

_MAY_WAKE_THREADS = 2**17
_LOCK = threading.Lock()
"""The limit is the whole process's, so two that overlapped would restore each other's."""

forks.wait_for(_LOCK)


@functools.cache
def _libraries() -> Any:
    return forks.imported("threadpoolctl").ThreadpoolController().select(user_api="blas")


@contextlib.contextmanager
def on_one_thread(multiplications: int) -> Iterator[None]:
    """For linear algebra of about this size, which precedes a kernel."""
    if multiplications < _MAY_WAKE_THREADS:
        yield
    else:
        libraries = _libraries()
        with _LOCK, libraries.limit(limits=1):
            yield
