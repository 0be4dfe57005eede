"""Gathering the failures of a report by their causes."""

import math
from collections.abc import Sequence

from pairspec_conformance.checks import judges
from pairspec_conformance.checks.catalogue import Check, checks_of
from pairspec_conformance.checks.claimed import EVERY_CLAIM
from pairspec_conformance.run.causes import BROKEN_LAW, only_in
from pairspec_conformance.run.results import Result
from pairspec_reference import METRICS

_ALIKE = 100
"""Errors within this factor of each other may have one cause, though their levels differ."""


def check_of(result: Result) -> Check | None:
    checks = checks_of(METRICS[result.metric]) if result.metric in METRICS else EVERY_CLAIM.checks
    return checks.get(result.check)


def is_apt(result: Result) -> bool:
    """Whether the words of its check say why its counterexample fails."""
    check, failure = check_of(result), result.failure
    if check is None or failure is None:
        return True
    if check.judge is judges.repeats and failure.fault.kind in ("wrong value", "error"):
        return failure.cause == only_in(check, failure.fault)
    return check.concerns(failure.case)


def _rank(result: Result) -> tuple[float, ...]:
    """First comes the failure that tells its cause best."""
    failure = result.failure
    if failure is None:
        return (0,)
    n, m, width = failure.case.shape
    is_law = failure.fault.kind == "broken law"
    return is_law, failure.level, not is_apt(result), (n + m) * width


def _shares_cause(first: Result, other: Result) -> bool:
    if (first.metric, first.status) != (other.metric, other.status):
        return False
    if first.failure is None or other.failure is None:
        return first.failure is other.failure and first.note == other.note
    told, failure = first.failure, other.failure
    if not failure.cause:  # A stored report may have none.
        return first.id == other.id
    if failure.cause == BROKEN_LAW:  # Right values imply the laws.
        return told.fault.is_numeric and told.level <= failure.level
    if failure.cause != told.cause:
        return False
    errors = sorted(f.fault.errors.get("wrong value", math.nan) for f in (told, failure))
    is_plain = failure.cause == "wrong value"
    return told.level is failure.level or not is_plain or not errors[1] > _ALIKE * errors[0]


def by_cause(results: Sequence[Result]) -> list[list[Result]]:
    """Each list starts with the smallest counterexample of its cause. The rest keep their order."""
    groups: list[list[int]] = []
    for index in sorted(range(len(results)), key=lambda index: _rank(results[index])):
        group = next((g for g in groups if _shares_cause(results[g[0]], results[index])), None)
        if group is None:
            groups.append([index])
        else:
            group.append(index)
    groups.sort(key=min)
    return [[results[index] for index in (first, *sorted(rest))] for first, *rest in groups]
