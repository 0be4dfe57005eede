"""Telling the causes of failures apart, so that a report can tell each one once."""

import re

from pairspec_conformance.cases.forms import FORM_OF
from pairspec_conformance.checks import judges
from pairspec_conformance.checks.catalogue import (
    INTEGERS,
    SEARCH,
    Check,
    has_long_rows,
    has_many_rows,
)
from pairspec_conformance.checks.claimed import OWN
from pairspec_conformance.checks.expected import has_degenerate_row, has_spoilt_row, is_well_formed
from pairspec_conformance.checks.trial import Trial
from pairspec_conformance.errors import Fault
from pairspec_conformance.run.findings import Finding, attempt, passes_as
from pairspec_reference.levels import Level

BROKEN_LAW = "broken law"
"""The cause of a law that breaks on values other than those of its counterexample."""


def only_in(check: Check, fault: Fault) -> str:
    """The cause of a fault that a plain call on the same input does not show."""
    return f"{fault.kind} in {fault.operation or check.name}"


def _symptom(fault: Fault) -> str:
    if fault.kind == "error":  # The message's numbers vary with the input.
        return re.sub(r"[-+]?\d[\d.e+-]*|\b(float|u?int)\d+", "#", fault.message.splitlines()[0])
    return " and ".join(fault.errors)


def _conditions(trial: Trial, found: Finding) -> list[str]:
    """What is special about a counterexample. It is shrunk, so the fault needs what is left."""
    case, metric = found.case, trial.metric
    conditions = {
        "many rows": has_many_rows(case),
        "long rows": has_long_rows(case),
        "a memory layout": case.layout != "c" and case.layout not in FORM_OF,
        f"the layout {case.layout}": case.layout in FORM_OF,
        "x against itself": case.y is None,
        "a parameter of the columns": any(
            not p.required and p.name in case.params for p in metric.column_parameters
        ),
        "NaN or infinity": has_spoilt_row(metric, case.x, case.other),
        "a degenerate row": has_degenerate_row(metric, case),
        "no rows, or rows that do not match": not is_well_formed(metric, case),
    }
    return [name for name, holds in conditions.items() if holds]


def cause_of(trial: Trial, check: Check, found: Finding) -> str:
    """A few words that are the same for failures that probably have one cause."""
    level, case, fault = found
    if fault.fatal or fault.kind in ("memory", "no refusal"):
        return fault.kind
    if trial.metric.name == OWN:
        return check.name if fault.is_numeric else _symptom(fault)
    if fault.kind == "error":
        return _symptom(fault)
    if fault.is_numeric and level > Level.BASIC:
        if trial.dtype in (*INTEGERS, "bool") and passes_as("float64", trial, check, case, level):
            return "integers"
        if level is Level.ACCURATE and passes_as(trial.dtype, trial, check, case, Level.BASIC):
            return "an error that basic allows"
    if check.judge is not judges.values:
        # A wrong matrix breaks laws and operations too.
        of_values = attempt(trial, SEARCH, case, level)
        if of_values is None and fault.kind == "broken law":
            return BROKEN_LAW
        if of_values is None:
            return only_in(check, fault)
        fault = of_values
    if fault.kind != "wrong value":
        return fault.kind
    return ", ".join([_symptom(fault), *_conditions(trial, found)])
