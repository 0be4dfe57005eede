"""A counterexample as a program that can be pasted and run."""

import math
from typing import Any

import numpy as np

from pairspec_conformance.cases.case import Case
from pairspec_conformance.cases.forms import FORM_OF
from pairspec_conformance.checks import judges
from pairspec_conformance.checks.catalogue import Check
from pairspec_conformance.checks.trial import Trial
from pairspec_conformance.errors import Fault
from pairspec_conformance.storage import dtype_name
from pairspec_reference.levels import Level
from pairspec_reference.parameters import column_values


def _literal(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"np.array({_literal(value.tolist())})"
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {_literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, float) and not math.isfinite(value):
        return str(value).replace("inf", "np.inf").replace("nan", "np.nan")
    return repr(value)


def _array(batch: Any) -> str:
    if batch is None or isinstance(batch, list):
        return "None" if batch is None else f"[{', '.join(map(_array, batch))}]"
    if not batch.size:
        return f"np.empty({batch.shape}, dtype={dtype_name(batch.dtype)!r})"
    # The shortest digits that give the same value in the array's own dtype.
    values = batch.astype(str).astype(float) if batch.dtype.kind == "f" else batch
    values = values if np.array_equal(values.astype(batch.dtype), batch) else batch
    return f"np.array({_literal(values.tolist())}, dtype={dtype_name(batch.dtype)!r})"


def call_text(trial: Trial, case: Case, operation: str = "cdist") -> str:
    """The call that the target is given, as Python."""
    about, metric = trial.link.description, trial.metric.name
    params = {**about.extra, **trial.passed_params(case)}
    shown = {name: _literal(value) for name, value in params.items()}
    if case.growth and case.growth.columns:  # These are as long as the rows.
        shown |= {name: name for name in column_values(trial.passed_params(case))}
    keywords = [f"{name}={value}" for name, value in shown.items()]
    y = "y"
    if case.y is None:
        y = "None" if about.takes_none else "x"
    name = about.expression

    def call(*arguments: str) -> str:
        return f"({', '.join([*arguments, *keywords])})"

    if operation.startswith("index."):
        method = operation.removeprefix("index.")
        stored, asked = ("x", "None") if case.y is None else ("y", "x")
        more = {"nearest": ", k", "within": ", threshold"}.get(method, "")
        return f"{name}.index{call(stored, repr(metric))}.{method}({asked}{more})"
    match about.kind:
        case "backend" | "command":
            method = operation if operation in about.operations else "cdist"
            rows = {"pdist": ["x"], "nearest": ["x", y, "k"], "within": ["x", y, "threshold"]}
            owner = f"{name}." if about.kind == "backend" else ""
            return owner + method + call(*rows.get(method, ["x", y]), repr(metric))
        case "class":
            return f"{name}{call()}.matrix(x, {y})"
        case "object":
            return f"{name}.matrix{call('x', y)}"
        case "pairwise":
            return f"[[{name}{call('u', 'v')} for v in {y}] for u in x]"
    return name + call("x", y)


def snippet(trial: Trial, check: Check, case: Case, level: Level, fault: Fault) -> str:
    """It calls the target directly where one call shows the fault, and else replays the check."""
    about = trial.link.description
    arrays = [f"x = {_array(case.x)}", *([] if case.y is None else [f"y = {_array(case.y)}"])]
    one_call = check.judge is judges.values and case.layout == "c" and not case.growth
    if one_call and about.kind != "command" and fault.kind in ("wrong value", "error"):
        lines = [call_text(trial, case)]
        if fault.entry and fault.allowed:
            low, high = map(_literal, fault.allowed)
            lines = [
                f"got = float(np.asarray({lines[0]})[{fault.entry[0]}, {fault.entry[1]}])",
                f"assert {low} <= got <= {high}, got",
            ]
        return "\n".join(["import numpy as np", about.setup, "", *arrays, *lines])
    parts = ["x", "None" if case.y is None else "y"]
    if case.params:
        parts.append(_literal(dict(case.params)))
    if case.layout != "c":
        parts.append(f"layout={case.layout!r}")
    if case.growth:
        parts.append(f"growth={case.growth}")
    target, options = about.expression, [f"level={str(level)!r}"]
    if about.kind == "command":
        target = "None"
        options.append(f"command={about.expression}")
    elif fault.fatal:
        options.append("isolate=True")
    if about.kind == "pairwise":
        options.append("pairwise=True")
    if case.layout in FORM_OF:
        options.append(f"form={FORM_OF[case.layout]!r}")
    if about.extra:
        options.append(f"params={_literal(dict(about.extra))}")
    options += [f"{name}={value!r}" for name, value in check.replay_options.items()]
    names = "Case, Growth, replay" if case.growth else "Case, replay"
    head = ["import numpy as np", f"from pairspec_conformance import {names}", about.setup]
    return "\n".join(
        [
            *filter(None, head),
            "",
            *arrays,
            f"case = Case({', '.join(parts)})",
            f"replay({target}, '{trial.metric.name}.{check.name}', case, {', '.join(options)})",
        ]
    )
