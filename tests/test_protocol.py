"""Targets behind `--command`."""

import shlex
import shutil
import sys
from pathlib import Path

import pytest

from pairspec_conformance import CannotJudge, check

EXAMPLE = Path(__file__).parents[1] / "examples/node/impl.js"
PROGRAM = """
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    if request["op"] == "hello":
        print(json.dumps({hello}), flush=True)
    else:
        print({reply}, flush=True)
"""
HELLO = {"id": 0, "version": 1, "metrics": {"l1": {"dtypes": ["uint8"]}}}


def command(reply="''", hello=HELLO):
    return shlex.join([sys.executable, "-S", "-c", PROGRAM.format(hello=hello, reply=reply)])


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_the_node_example_is_robust(full):
    part = {} if full else {"metric": "minkowski", "dtype": "float64"}
    report = check(command=shlex.join(["node", str(EXAMPLE)]), level="robust", **part)
    assert report.passed, str(report)
    assert report.reached("minkowski") == "robust"


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ("'not json'", "malformed reply"),
        ("'[]'", "malformed reply"),
        ("json.dumps({'id': -1})", "its id is -1"),
        (
            "json.dumps({'id': request['id'], 'result': "
            "{'dtype': 'float64', 'shape': [9, 9], 'data': ''}})",
            "cannot reshape",
        ),
        ("'x' * 10**7", "bytes allowed"),
        ("sys.exit(4)", "exit code 4"),
        ("input()", "no reply within"),
        ("json.dumps({'id': request['id'], 'error': 'no luck'})", "no luck"),
    ],
)
def test_a_bad_reply_is_a_finding(reply, message):
    report = check(command=command(reply), timeout=0.5 if reply == "input()" else 60)
    assert report.exit_code == 1
    assert message in report.failures[0].failure.fault.message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("no-such-program-anywhere", "could not be started"),
        ("'unclosed", "cannot be read"),
        (command(hello=HELLO | {"version": 2}), "speaks version 2"),
        (command(hello={"id": 0, "version": 1}), "KeyError: 'metrics'"),
        (command(hello=7), "malformed reply"),
    ],
    ids=range(5),
)
def test_a_command_that_does_not_start_well(text, cause):
    with pytest.raises(CannotJudge, match=cause):
        check(command=text)
