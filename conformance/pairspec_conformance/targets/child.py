"""A child process that may crash, hang or flood its output, and never outlives the harness."""

import contextlib
import os
import queue
import signal
import subprocess
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import IO, Any

import psutil

from pairspec_conformance.errors import Fault

FLOOD_BYTES = 2**24
"""A target that prints more than this during one call is stopped."""

_NO_SPINNING = {"OPENBLAS_THREAD_TIMEOUT": "4", "OMP_WAIT_POLICY": "PASSIVE"}
"""Idle threads sleep, and leave the cores to the other copies of the target."""

Exchange = Callable[[IO[bytes], IO[bytes]], Any]
"""Writes one request to the child's input, and reads the reply from its output."""


def _kill(process: subprocess.Popen[bytes]) -> None:
    descendants = []
    with contextlib.suppress(psutil.Error):  # A helper's own children lead groups of their own.
        if process.poll() is None:
            descendants = psutil.Process(process.pid).children(recursive=True)
    if hasattr(os, "killpg"):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    for descendant in descendants:
        with contextlib.suppress(psutil.Error):
            descendant.kill()
    process.wait()


class Child:
    def __init__(self, command: Sequence[str]) -> None:
        pipe = subprocess.PIPE
        # A process group of its own, so that whatever it starts can be ended with it.
        self._process = subprocess.Popen(
            command,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            start_new_session=True,
            env=_NO_SPINNING | dict(os.environ),
        )
        self._kill = weakref.finalize(self, _kill, self._process)
        self._printed, self._tail = 0, b""
        self._requests: queue.SimpleQueue[Exchange | None] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
        threading.Thread(target=self._talk, daemon=True).start()

    def _listen(self) -> None:
        assert self._process.stderr
        with self._process.stderr as output:
            while chunk := os.read(output.fileno(), 2**16):
                self._printed += len(chunk)
                self._tail = (self._tail + chunk)[-4000:]
                if self._printed > FLOOD_BYTES:
                    message = f"printed more than {FLOOD_BYTES >> 20} MB during one call"
                    self._replies.put(Fault("flood", message))
                    return

    def _talk(self) -> None:
        """Writing can block as well as reading, so both happen off the thread that keeps time."""
        assert self._process.stdin
        assert self._process.stdout
        with (
            contextlib.suppress(OSError),
            self._process.stdin as requests,
            self._process.stdout as replies,
        ):
            while exchange := self._requests.get():
                try:
                    self._replies.put(exchange(requests, replies))
                except Exception as error:
                    self._replies.put(error)

    def _ended(self) -> Fault:
        try:
            code = self._process.wait(2)
        except subprocess.TimeoutExpired:
            return Fault("bad reply", "closed its output without a reply")
        self._kill()
        self._listener.join(1)
        how = f"exit code {code}" if code >= 0 else f"signal {-code} ({signal.strsignal(-code)})"
        said = self._tail.decode(errors="replace").partition("Extension modules")[0].strip()
        said = said.partition('  File "' + os.path.dirname(__file__))[0].strip()[-600:]
        message = f"ended with {how} before it replied"
        return Fault("crash", f"{message}:\n{said}" if said else message)

    def ask(self, exchange: Exchange, timeout: float | None) -> Any:
        """The reply. On a `Fault`, the process is gone."""
        self._printed, self._tail = 0, b""
        self._requests.put(exchange)
        try:
            try:
                reply = self._replies.get(timeout=timeout)
            except queue.Empty:
                raise Fault("hang", f"gave no reply within {timeout:g} s") from None
            if isinstance(reply, Exception):
                raise reply if isinstance(reply, Fault) else self._ended()
        except BaseException:
            self.close()
            raise
        return reply

    def close(self) -> None:
        self._kill()
        self._requests.put(None)
        self._replies.put(EOFError())  # For another thread that may be waiting.
