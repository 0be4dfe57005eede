"""The process in which a Python target runs: `python -m pairspec_conformance.targets.worker`."""

import faulthandler
import io
import os
import pickle
import sys
import threading
import time
import traceback
from typing import IO, Any

from pairspec_conformance.errors import CannotJudge
from pairspec_conformance.targets.calls import Call, Outcome
from pairspec_conformance.targets.host import perform
from pairspec_conformance.targets.subjects import Subject

_MOMENT = 0.05
"""Seconds. Beside it, a time-out on several calls is one on the last that was started."""


def why_not_loaded(error: BaseException) -> str:
    if isinstance(error, CannotJudge):
        return str(error)
    return (
        "the target could not be loaded: " + "".join(traceback.format_exception_only(error)).strip()
    )


def _follow_parent(parent: int) -> None:
    """Even if the harness is killed outright, a target that hangs must not live on."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def reply(replies: IO[bytes], message: Any) -> None:
    pickle.dump(message, replies, pickle.HIGHEST_PROTOCOL)
    replies.flush()


def _outcomes(subject: Subject, calls: list[Call]) -> list[Outcome]:
    """Of the first call, and of as many more as start within a moment."""
    deadline, outcomes = time.monotonic() + _MOMENT, []
    for call in calls:
        outcomes.append(perform(subject.invoke, call))
        if time.monotonic() > deadline:
            break
    return outcomes


def open_pipes() -> tuple[io.BufferedReader, IO[bytes]]:
    """Requests and replies, on descriptors out of reach of what the target prints or reads."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    faulthandler.enable(all_threads=False, c_stack=False)
    threading.Thread(target=_follow_parent, args=(os.getppid(),), daemon=True).start()
    return requests, replies


def main() -> None:
    requests, replies = open_pipes()
    sys.path[:], request = pickle.load(requests)
    try:
        subject = Subject(pickle.loads(request))
    except (Exception, SystemExit) as error:
        reply(replies, why_not_loaded(error))
        return
    reply(replies, subject.description)
    while requests.peek(1):
        reply(replies, _outcomes(subject, pickle.load(requests)))


if __name__ == "__main__":
    main()
