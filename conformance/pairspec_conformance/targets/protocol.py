"""Targets in any language: one JSON object to a line, over standard input and output."""

import base64
import json
import math
import shlex
from typing import IO, Any, cast

import numpy as np

from pairspec_conformance.errors import CannotJudge, Fault
from pairspec_conformance.storage import plain_numbers
from pairspec_conformance.targets.calls import Call, Description, Outcome, Support
from pairspec_conformance.targets.child import Exchange
from pairspec_conformance.targets.host import perform
from pairspec_conformance.targets.links import Supervisor
from pairspec_conformance.targets.subjects import Request
from pairspec_reference import find_metric

PROTOCOL_VERSION = 1
_LINE_BYTES = 2**16
"""What a reply may take besides the entries of its matrix."""


def _encoded(batch: Any) -> Any:
    if isinstance(batch, list):
        return [_encoded(series) for series in batch]
    if batch.dtype.kind == "U":
        return {"dtype": "str", "shape": batch.shape, "data": batch.ravel().tolist()}
    data = base64.b64encode(batch.astype(batch.dtype.newbyteorder("<")).tobytes()).decode()
    return {"dtype": batch.dtype.name, "shape": batch.shape, "data": data}


def _decoded(matrix: Any) -> Any:
    dtype = {"float32": "<f4", "float64": "<f8"}[matrix["dtype"]]
    return np.frombuffer(base64.b64decode(matrix["data"], validate=True), dtype).reshape(
        matrix["shape"]
    )


def _exchange(request: dict[str, Any], longest: int) -> Exchange:
    def exchange(requests: IO[bytes], replies: IO[bytes]) -> dict[str, Any]:
        requests.write(json.dumps(plain_numbers(request)).encode() + b"\n")
        requests.flush()
        line = replies.readline(longest + 1)
        if not line:
            raise EOFError
        if len(line) > longest:
            raise Fault("bad reply", f"sent a reply of more than the {longest} bytes allowed")
        try:
            reply = json.loads(line)
            if reply["id"] != request["id"]:
                raise ValueError(f"its id is {reply['id']!r}, not {request['id']}")
            if request["op"] == "cdist" and "error" not in reply:
                reply["result"] = _decoded(reply["result"])
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise Fault(
                "bad reply",
                f"sent a malformed reply ({type(error).__name__}: {error}): {line[:120]!r}",
            ) from None
        return cast(dict[str, Any], reply)

    return exchange


class Command:
    def __init__(self, command: str, request: Request, timeout: float) -> None:
        try:
            words = shlex.split(command)
        except ValueError as error:
            raise CannotJudge(f"the command cannot be read: {error}") from None
        if not words:
            raise CannotJudge("the command is empty")
        hello = {"id": 0, "op": "hello", "version": PROTOCOL_VERSION}
        self._supervisor = Supervisor(words, _exchange(hello, _LINE_BYTES), timeout)
        self._last_id = 0
        reply = self._supervisor.start()
        try:
            self.description = self._describe(command, request, reply)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            self.close()
            raise CannotJudge(
                f"the reply to hello is wrong: {type(error).__name__}: {error}"
            ) from None

    @staticmethod
    def _describe(command: str, request: Request, reply: dict[str, Any]) -> Description:
        if reply["version"] != PROTOCOL_VERSION:
            raise ValueError(f"it speaks version {reply['version']!r}, not {PROTOCOL_VERSION}")
        offered = {find_metric(name).name: entry for name, entry in reply["metrics"].items()}
        supports = {}
        for metric, keywords in request.metrics.items():
            entry = offered.get(metric, {"dtypes": ()})
            accepted = tuple(name for name, _ in keywords if name in entry.get("params", ()))
            dtypes = tuple(map(str, entry["dtypes"]))
            supports[metric] = Support(dtypes, accepted, request.fixed_for(metric))
        name = str(reply.get("name", command))
        return Description(name, supports, "command", extra=request.extra, expression=repr(command))

    def _invoke(self, call: Call, x: Any, y: Any) -> Any:
        y = x if y is None else y
        self._last_id += 1
        request = {
            "id": self._last_id,
            "op": "cdist",
            "metric": call.metric,
            "params": {**self.description.extra, **call.params},
            "x": _encoded(x),
            "y": _encoded(y),
        }
        # Base64 takes 11 bytes for an entry; a writer that escapes every slash, up to twice that.
        reply = self._supervisor.ask(
            _exchange(request, _LINE_BYTES + 22 * math.prod(map(len, (x, y))))
        )
        if "error" in reply:
            raise RuntimeError(reply["error"])
        return reply["result"]

    def call(self, call: Call) -> Outcome:
        return perform(self._invoke, call)

    def close(self) -> None:
        self._supervisor.close()
