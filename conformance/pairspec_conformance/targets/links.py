"""Where a target's side of a call lives: in this process, in a worker, or behind a command."""

import contextlib
import pickle
import sys
import time
from collections.abc import Sequence
from typing import IO, Any, Protocol, cast

import cloudpickle

from pairspec_conformance.errors import CannotJudge, Fault
from pairspec_conformance.targets import sending
from pairspec_conformance.targets.calls import Call, Description, Outcome
from pairspec_conformance.targets.child import Child, Exchange
from pairspec_conformance.targets.host import perform
from pairspec_conformance.targets.subjects import Request, Subject
from pairspec_conformance.targets.worker import why_not_loaded


class Link(Protocol):
    description: Description

    def call(self, call: Call) -> Outcome:
        """Raises `Fault` if the target does not survive the call."""

    def close(self) -> None: ...


class InProcess:
    """No protection from a crash, but a debugger works."""

    def __init__(self, request: Request) -> None:
        try:
            self._subject = Subject(request)
        except Exception as error:
            raise CannotJudge(why_not_loaded(error)) from error
        self.description = self._subject.description

    def call(self, call: Call) -> Outcome:
        return perform(self._subject.invoke, call)

    def close(self) -> None:
        pass


class Supervisor:
    """Keeps one child running: greets it, times it, and starts another when it is gone."""

    def __init__(self, command: Sequence[str], greeting: Exchange, timeout: float) -> None:
        self._command, self._greeting, self._timeout = command, greeting, timeout
        self._child: Child | None = None
        self._slowest, self._has_hung = 0.0, False

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy starts a child of its own when it is first asked."""
        return Supervisor, (self._command, self._greeting, self._timeout)

    def start(self) -> Any:
        """The reply to the greeting. A string says why the target did not load."""
        try:
            self._child = Child(self._command)
            return self._child.ask(self._greeting, max(self._timeout, 30))
        except OSError as error:
            raise CannotJudge(f"the target could not be started: {error}") from None
        except Fault as fault:
            hint = "; if it needs longer, raise --timeout" if fault.kind == "hang" else ""
            raise CannotJudge(f"the target could not be loaded: it {fault.message}{hint}") from None

    def ask(self, exchange: Exchange) -> Any:
        if self._child is None and isinstance(refusal := self.start(), str):
            self.close()
            raise CannotJudge(refusal)
        assert self._child
        # The first hang is waited out in full. Further ones need not each cost as much.
        patience = min(self._timeout, 2 + 10 * self._slowest) if self._has_hung else self._timeout
        started = time.monotonic()
        try:
            reply = self._child.ask(exchange, patience)
        except Fault as fault:
            self._child, self._has_hung = None, self._has_hung or fault.kind == "hang"
            raise
        self._slowest = max(self._slowest, time.monotonic() - started)
        return reply

    def close(self) -> None:
        if self._child:
            self._child.close()
        self._child = None


def pickled(message: Any) -> Exchange:
    def exchange(requests: IO[bytes], replies: IO[bytes]) -> Any:
        pickle.dump(message, requests, pickle.HIGHEST_PROTOCOL)
        requests.flush()
        return pickle.load(replies)

    return exchange


class Worker:
    """A Python target in a long-lived process that is spawned, never forked."""

    def __init__(self, request: Request, timeout: float) -> None:
        reply = self._start(request, timeout)
        home = sys.modules.get(getattr(request.target, "__module__", None) or "")
        if isinstance(reply, str) and "ModuleNotFoundError" in reply and home:
            # Its module cannot be imported by name, as under pytest's importlib mode.
            cloudpickle.register_pickle_by_value(home)
            try:
                reply = self._start(request, timeout)
            finally:
                with contextlib.suppress(ValueError):
                    cloudpickle.unregister_pickle_by_value(home)
        if isinstance(reply, str):
            raise CannotJudge(reply)
        self.description: Description = reply

    def _start(self, request: Request, timeout: float) -> Any:
        try:
            greeting = pickled((sys.path, sending.dumps(request)))
        except Exception as error:
            raise CannotJudge(
                f"the target cannot be sent to a worker process ({error}); name it as "
                "'module:attribute', or pass isolate=False"
            ) from error
        command = [sys.executable, "-P", "-m", "pairspec_conformance.targets.worker"]
        self._supervisor = Supervisor(command, greeting, timeout)
        reply = self._supervisor.start()
        if isinstance(reply, str):
            self.close()
        return reply

    def call(self, call: Call) -> Outcome:
        return self.call_several([call])[0]

    def call_several(self, calls: list[Call]) -> list[Outcome]:
        """The outcomes of the first few, in one exchange, which costs more than a small call."""
        return cast(list[Outcome], self._supervisor.ask(pickled(calls)))

    def close(self) -> None:
        self._supervisor.close()
