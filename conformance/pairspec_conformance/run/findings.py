"""Putting cases to a target: which of them it fails, and at what level."""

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

_SHRINKING_CALLS = 150
_PLAIN_TO_SEE = 0.1
"""A relative error."""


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


def _passes_when_larger(trial: Trial, check: Check, case: Case) -> bool:
    """What wraps does so in a larger input too. A fault at one size does not."""
    growth = case.growth
    if growth is None or growth.spread not in ("cycle", "grid"):
        return False
    growth = replace(growth, columns=growth.columns and 2 * growth.columns + 1)
    if growth.spread == "cycle":
        growth = replace(growth, n=growth.n + 1, m=growth.m + 1)
    return passes_as(trial.dtype, trial, check, replace(case, growth=growth), Level.BASIC)


def _only_wraps(trial: Trial, check: Check, case: Case) -> bool:
    if trial.dtype not in (*INTEGERS, "bool") or trial.dtype == "int64":
        return False
    is_right_when_wide = passes_as("int64", trial, check, case, Level.BASIC)
    return is_right_when_wide and not _passes_when_larger(trial, check, case)


def finding(trial: Trial, check: Check, case: Case, level: Level) -> Finding | None:
    """As `attempt`. Narrow or unsigned integers that only wrap fail `accurate`, not `basic`."""
    fault = attempt(trial, check, case, level)
    if fault is None:
        return None
    if fault.is_numeric and level is Level.BASIC and _only_wraps(trial, check, case):
        return Finding(Level.ACCURATE, case, attempt(trial, check, case, Level.ACCURATE) or fault)
    return Finding(level, case, fault)


def findings(
    trial: Trial, check: Check, cases: list[tuple[Level, Case]], judged: list[Level]
) -> Iterator[Finding]:
    """Lowest level first, as the cases are. The level of each that applies is added to `judged`."""
    wrapped: list[Finding] = []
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
    yield from wrapped


def most_severe(
    trial: Trial, check: Check, cases: list[tuple[Level, Case]], found: Finding
) -> Finding:
    """The first wrong value may be off in its last digits, and a later one plain to see."""
    if found.fault.severity >= _PLAIN_TO_SEE:
        return found
    alike = [(level, case) for level, case in cases if level is found.level]
    for other in findings(trial, check, alike, []):
        # A large input is worth it only for what must be another fault.
        least = found.fault.severity * (1000 if other.case.growth else 1)
        if other.level is found.level and other.fault.allowed and other.fault.severity > least:
            found = other
        if other.fault.fatal or found.fault.severity >= _PLAIN_TO_SEE:
            break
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
            again = finding(trial, check, smaller, level)
        except Inapplicable, ValueError, TypeError:  # It is no longer valid input.
            return None
        return again.fault if again and again.level is level else None  # Or it only wraps now.

    fixed_width = sampler.fixed_width is not None
    return Finding(level, *shrink(case, fault, fixed_width, retry, _SHRINKING_CALLS))
