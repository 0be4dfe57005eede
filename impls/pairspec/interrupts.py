"""Stopping the other threads of a call, once one of them has failed or met Ctrl-C."""

import contextlib
import threading
from collections.abc import Iterator

_current = threading.local()


class _Stopped(Exception):
    """Another thread of the same call failed or was interrupted."""


@contextlib.contextmanager
def stopped_by(failures: list[BaseException]) -> Iterator[None]:
    """In this block, `checkpoint` raises once the list holds anything."""
    _current.failures = failures
    try:
        yield
    finally:
        _current.failures = None


def checkpoint() -> None:
    """Long tasks call this often, so that they end soon after their call has failed."""
    if getattr(_current, "failures", None):
        raise _Stopped
