"""Running one check on one dtype, from its cases to its result."""

import contextlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from pairspec_conformance.cases.builder import Builder
from pairspec_conformance.cases.case import Case
from pairspec_conformance.cases.data import data_cases, rows_for
from pairspec_conformance.cases.samplers import sampler_of
from pairspec_conformance.cases.shrinking import shrink
from pairspec_conformance.checks.catalogue import DATA, INTEGERS, Check
from pairspec_conformance.checks.expected import expect, has_degenerate_row, lowest_level
from pairspec_conformance.checks.trial import Trial
from pairspec_conformance.errors import Fault
from pairspec_conformance.run.known import Known
from pairspec_conformance.run.results import Failure, Result, Status
from pairspec_conformance.run.snippets import call_text, snippet
from pairspec_reference.claims import Inapplicable
from pairspec_reference.formats import Array
from pairspec_reference.levels import Level


class Finding(NamedTuple):
    """A case on which a target fails, at a level."""

    level: Level
    case: Case
    fault: Fault


def _as_int64(batch: object) -> object:
    if isinstance(batch, list):
        return [_as_int64(series) for series in batch]
    return None if batch is None else batch.astype("int64")  # type: ignore[attr-defined]


def attempt(trial: Trial, check: Check, case: Case, level: Level) -> Fault | None:
    """The fault that a case shows at a level. Raises `Inapplicable` if it can show none."""
    try:
        check.judge(trial, case, level)
    except Fault as fault:
        return fault
    return None


def _is_only_wrap(trial: Trial, check: Check, case: Case) -> bool:
    """Whether narrow or unsigned integers fail only because they wrap, which `basic` allows."""
    if trial.dtype not in (*INTEGERS, "bool") or trial.dtype == "int64":
        return False
    wide = replace(case, x=_as_int64(case.x), y=_as_int64(case.y))
    try:
        return attempt(replace(trial, dtype="int64"), check, wide, Level.BASIC) is None
    except Inapplicable:
        return False


@dataclass
class Examiner:
    level: Level
    seed: int
    effort: int
    data: Array | None = None
    _shrunk: Counter[str] = field(default_factory=Counter)

    def cases(self, trial: Trial, check: Check) -> list[tuple[Level, Case]]:
        """Lowest level first, so that the first failure is the one that decides the level."""
        builder = trial.builder(self.seed, self.effort, check.name)
        source = self._from_data if check is DATA else check.source
        cases = []
        for level, case in source(builder):
            if case is not None:
                case = trial.pace.fit(case)
                cases.append((max(level, lowest_level(trial.metric, case)), case))
        return sorted(cases, key=lambda pair: pair[0])

    def _from_data(self, builder: Builder) -> Iterator[tuple[Level, Case]]:
        rows = None if self.data is None else rows_for(self.data, builder.metric, builder.dtype)
        if rows is None:
            return
        for case in data_cases(builder, rows):
            if builder.sampler.any_data_is_well_conditioned:
                yield Level.BASIC, case
            yield Level.ACCURATE, case

    @staticmethod
    def _first_fault(
        trial: Trial,
        check: Check,
        cases: Iterable[tuple[Level, Case]],
        judged: list[Level],
        stored: Case | None = None,
    ) -> Finding | None:
        wrapped: Finding | None = None
        for level, case in cases:
            if wrapped and level > Level.BASIC and case is not stored:
                break
            try:
                fault = attempt(trial, check, case, level)
            except Inapplicable:
                continue
            judged.append(level)
            if fault is None:
                continue
            numeric = fault.kind in ("wrong value", "broken law")
            if not (numeric and level is Level.BASIC and _is_only_wrap(trial, check, case)):
                return Finding(level, case, fault)
            if wrapped is None:
                fault = attempt(trial, check, case, Level.ACCURATE) or fault
                wrapped = Finding(Level.ACCURATE, case, fault)
        return wrapped

    @staticmethod
    def _most_severe(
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

    def _shrink(self, trial: Trial, check: Check, found: Finding) -> Finding:
        level, case, fault = found
        metric, sampler = trial.metric, sampler_of(trial.metric)
        was_degenerate = has_degenerate_row(metric, case)

        def retry(smaller: Case) -> Fault | None:
            try:
                if lowest_level(metric, smaller) > level:
                    return None
                if has_degenerate_row(metric, smaller) and not was_degenerate:
                    return None
                if sampler.shrinking_can_invalidate:
                    expect(metric, smaller, trial.dtype, level, np.dtype(float))
                return attempt(trial, check, smaller, level)
            except (Inapplicable, ValueError):  # It is no longer valid input.
                return None

        # The first failure of a check is the one that is shown, so it gets most of the effort.
        key = metric.name if fault.fatal else f"{metric.name}.{check.name}"
        self._shrunk[key] += 1
        first = self._shrunk[key] == 1
        if fault.kind in ("hang", "flood", "memory") or (fault.fatal and not first):
            return found
        fixed_width, budget = sampler.fixed_width is not None, 150 if first else 30
        return Finding(level, *shrink(case, fault, fixed_width, retry, budget))

    def examine(self, trial: Trial, check: Check, known: Known | None) -> Result:
        cases = self.cases(trial, check)
        if known and known.case:  # Behind the lower levels, so that it hides no failure there.
            cases.insert(sum(level < known.level for level, _ in cases), (known.level, known.case))
        judged: list[Level] = []
        found = self._first_fault(trial, check, cases, judged, known.case if known else None)
        result = Result(
            trial.metric.name,
            check.name,
            trial.dtype,
            Status.UNSUPPORTED,
            cases=len(judged),
            level=min(judged, default=None),
        )
        if found is None:
            status = Status.FIXED if known else Status.PASSED
            return replace(result, status=status) if judged else result
        status, note = Status.FAILED, ""
        if known and (known.case is None or found.case is known.case):
            status, note = Status.KNOWN, known.reason
        else:
            if known and found.level > max(known.level, self.level):
                status = Status.FIXED
            elif known and found.level >= known.level:
                note = "The known failure's own counterexample now passes; this is another."
            convention = trial.support.convention
            if convention and has_degenerate_row(trial.metric, found.case):
                lenient = replace(trial, by_convention=True)
                if other := self._first_fault(lenient, check, cases, []):
                    trial, found = lenient, other
                elif status is Status.FAILED:
                    status, note = Status.CONVENTION, convention[2]
            found = self._shrink(trial, check, self._most_severe(trial, check, cases, found))
        level, case, fault = found
        text = snippet(trial, check, case, level, fault)
        failure = Failure(level, fault, case, call_text(trial, case, check.name), text)
        return replace(result, status=status, failure=failure, note=note)
