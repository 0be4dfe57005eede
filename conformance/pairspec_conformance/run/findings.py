"""Putting cases to a target: which of them it fails, and at what level."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from pairspec_conformance.cases.case import Case
from pairspec_conformance.cases.samplers import sampler_of
from pairspec_conformance.cases.shrinking import shrink
from pairspec_conformance.checks import judges
from pairspec_conformance.checks.ahead import calling_ahead
from pairspec_conformance.checks.catalogue import INTEGERS, Check
from pairspec_conformance.checks.expected import has_degenerate_row, lowest_level, require_distances
from pairspec_conformance.checks.trial import Trial
from pairspec_conformance.errors import Fault
from pairspec_reference.claims import Inapplicable
from pairspec_reference.levels import Level

_MOST_DEATHS = {"hang": 3, "flood": 3, "crash": 32, "bad reply": 32}
"""After so many in one check, its other cases are left, since each costs a restart."""
_SHRINKING_CALLS = 150


class Finding(NamedTuple):
    """A case on which a target fails, at a level."""

    level: Level
    case: Case
    fault: Fault


def attempt(trial: Trial, check: Check, case: Case, level: Level) -> Fault | None:
    """The fault that a case shows at a level. Raises `Inapplicable` if it can show none."""
    try:
        check.judge(trial, case, level)
    except Fault as fault:
        return fault.with_traceback(None)
    return None


def _converted(batch: Any, dtype: str) -> Any:
    if isinstance(batch, list):
        return [series.astype(dtype) for series in batch]
    return None if batch is None else batch.astype(dtype)


def passes_as(dtype: str, trial: Trial, check: Check, case: Case, level: Level) -> bool:
    """Whether the same numbers pass in another dtype."""
    other = replace(case, x=_converted(case.x, dtype), y=_converted(case.y, dtype))
    try:
        return attempt(replace(trial, dtype=dtype), check, other, level) is None
    except Inapplicable:
        return False


def finding(trial: Trial, check: Check, case: Case, level: Level) -> Finding | None:
    """As `attempt`. Narrow or unsigned integers that only wrap fail `accurate`, not `basic`."""
    fault = attempt(trial, check, case, level)
    if fault is None:
        return None
    may_wrap = trial.dtype in (*INTEGERS, "bool") and trial.dtype != "int64"
    if (
        may_wrap
        and fault.is_numeric
        and level is Level.BASIC
        and passes_as("int64", trial, check, case, level)
    ):
        return Finding(Level.ACCURATE, case, attempt(trial, check, case, Level.ACCURATE) or fault)
    return Finding(level, case, fault)


def findings(
    trial: Trial, check: Check, cases: list[tuple[Level, Case]], judged: list[Level]
) -> Iterator[Finding]:
    """Lowest level first, as the cases are. The level of each that applies is added to `judged`."""
    wrapped: list[Finding] = []
    deaths = 0.0
    inputs: Iterable[Case] = [case for _, case in cases]
    if check.judge is judges.values:
        trial = replace(trial, answered={})
        inputs = calling_ahead(trial, list(inputs))
    for (level, _), case in zip(cases, inputs, strict=True):
        while wrapped and level > Level.BASIC:
            yield wrapped.pop(0)
        try:
            found = finding(trial, check, case, level)
        except Inapplicable:
            continue
        judged.append(level)
        if found and found.level > level:
            wrapped.append(found)
        elif found:
            yield found
            deaths += 1 / _MOST_DEATHS[found.fault.kind] if found.fault.fatal else 0
            if deaths >= 1:
                break
    yield from wrapped


def most_severe(
    trial: Trial, check: Check, cases: list[tuple[Level, Case]], found: Finding
) -> Finding:
    """The first wrong value may be off in its last digits, and a later one plain to see."""
    for level, case in cases:
        if level is found.level and not case.growth and found.fault.severity < 0.1:
            with contextlib.suppress(Inapplicable):
                fault = attempt(trial, check, case, level)
                if fault and fault.allowed and fault.severity > found.fault.severity:
                    found = Finding(level, case, fault)
    return found


def shrunk(trial: Trial, check: Check, found: Finding) -> Finding:
    level, case, fault = found
    if fault.kind in ("hang", "flood", "memory"):
        return found
    metric, sampler = trial.metric, sampler_of(trial.metric)
    was_degenerate = has_degenerate_row(metric, case)

    def retry(smaller: Case) -> Fault | None:
        try:
            if lowest_level(metric, smaller) > level:
                return None
            if has_degenerate_row(metric, smaller) and not was_degenerate:
                return None
            if sampler.shrinking_can_invalidate:
                require_distances(metric, smaller)
            return attempt(trial, check, smaller, level)
        except (Inapplicable, ValueError, TypeError):  # It is no longer valid input.
            return None

    fixed_width = sampler.fixed_width is not None
    return Finding(level, *shrink(case, fault, fixed_width, retry, _SHRINKING_CALLS))
