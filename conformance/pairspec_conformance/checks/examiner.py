"""Running one check on one dtype, from its cases to its result."""

import contextlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from pairspec_conformance.checks.catalogue import DATA, INTEGERS, Check
from pairspec_conformance.checks.expected import expect, has_zero_row, lowest_level
from pairspec_conformance.checks.shrinking import shrink
from pairspec_conformance.checks.trial import Trial
from pairspec_conformance.errors import Fault
from pairspec_conformance.inputs.builder import Builder
from pairspec_conformance.inputs.cases import Case
from pairspec_conformance.inputs.data import data_cases, rows_for
from pairspec_conformance.reports.known import Known
from pairspec_conformance.reports.model import Failure, Result, Status
from pairspec_conformance.reports.snippets import call_text, snippet
from pairspec_conformance.targets.calls import Array
from pairspec_reference.claims import Inapplicable
from pairspec_reference.levels import Level
from pairspec_reference.model import Domain

Found = tuple[Level, Case, Fault]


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
        metric = trial.metric
        builder = Builder(metric, trial.dtype, trial.support, self.seed, self.effort, check.name)
        planned = self._from_data(builder) if check is DATA else check.plan(builder)
        cases = []
        for level, case in planned:
            if case is not None:
                case = trial.pace.fit(case)
                cases.append((max(level, lowest_level(metric, case)), case))
        return sorted(cases, key=lambda pair: pair[0])

    def _from_data(self, builder: Builder) -> Iterator[tuple[Level, Case]]:
        rows = None if self.data is None else rows_for(self.data, builder.metric, builder.dtype)
        for case in () if rows is None else data_cases(builder, rows):
            if builder.metric.domain is not Domain.PLACES:  # It may hold antipodes.
                yield Level.BASIC, case
            yield Level.ACCURATE, case

    @staticmethod
    def _first_fault(
        trial: Trial, check: Check, cases: Iterable[tuple[Level, Case]], judged: list[Level]
    ) -> Found | None:
        wrapped: Found | None = None
        for level, case in cases:
            if wrapped and level > Level.BASIC:
                break
            try:
                fault = attempt(trial, check, case, level)
            except Inapplicable:
                continue
            judged.append(level)
            numeric = fault and fault.kind in ("wrong value", "broken law")
            if fault and numeric and level is Level.BASIC and _is_only_wrap(trial, check, case):
                wrapped = wrapped or (
                    Level.ACCURATE,
                    case,
                    attempt(trial, check, case, Level.ACCURATE) or fault,
                )
            elif fault:
                return level, case, fault
        return wrapped

    @staticmethod
    def _gravest(
        trial: Trial, check: Check, cases: list[tuple[Level, Case]], found: Found
    ) -> Found:
        """The first wrong value may be off in its last digits, and a later one plain to see."""
        for level, case in cases:
            if level is found[0] and not case.growth and found[2].gravity < 0.1:
                with contextlib.suppress(Inapplicable):
                    fault = attempt(trial, check, case, level)
                    if fault and fault.allowed and fault.gravity > found[2].gravity:
                        found = level, case, fault
        return found

    def _shrink(self, trial: Trial, check: Check, found: Found) -> Found:
        level, case, fault = found
        metric = trial.metric
        degenerate = has_zero_row(metric, case)

        def retry(smaller: Case) -> Fault | None:
            if lowest_level(metric, smaller) > level or has_zero_row(metric, smaller) > degenerate:
                return None
            try:
                # Shorter series may have no path, and a rounded latitude may pass the pole.
                if metric.domain in (Domain.SERIES, Domain.PLACES):
                    expect(metric, smaller, trial.dtype, level, np.dtype(float))
                return attempt(trial, check, smaller, level)
            except (Inapplicable, ValueError):
                return None

        # The first failure of a check is the one that is shown, so it gets most of the effort.
        key = metric.name if fault.fatal else f"{metric.name}.{check.name}"
        self._shrunk[key] += 1
        first = self._shrunk[key] == 1
        if fault.kind in ("hang", "flood", "memory") or (fault.fatal and not first):
            return found
        return level, *shrink(case, fault, metric.domain, retry, 150 if first else 30)

    def examine(self, trial: Trial, check: Check, known: Known | None) -> Result:
        result = Result(trial.metric.name, check.name, trial.dtype, Status.UNSUPPORTED)
        cases, judged = self.cases(trial, check), []  # type: ignore[var-annotated]
        stored = [(known.level, known.case)] if known and known.case else []
        if stored:  # It must not hide a new failure at a lower level.
            at = sum(level < stored[0][0] for level, _ in cases)
            cases[at:at] = stored
        found = self._first_fault(trial, check, cases, judged)
        result = replace(result, cases=len(judged), level=min(judged, default=None))
        if found is None:
            status = Status.FIXED if known else Status.PASSED
            return replace(result, status=status) if judged else result
        status, note = Status.FAILED, ""
        if known and (known.case is None or found[1] is known.case):
            status, note = Status.KNOWN, known.reason
        else:
            if known and found[0] > max(known.level, self.level):
                status = Status.FIXED
            elif known and found[0] >= known.level:
                note = "The known failure's own counterexample now passes; this is another."
            convention = trial.support.convention
            if convention and has_zero_row(trial.metric, found[1]):
                lenient = replace(trial, by_convention=True)
                if other := self._first_fault(lenient, check, cases, []):
                    trial, found = lenient, other
                elif status is Status.FAILED:
                    status, note = Status.CONVENTION, convention[2]
            found = self._shrink(trial, check, self._gravest(trial, check, cases, found))
        level, case, fault = found
        text = snippet(trial, check, case, level, fault)
        failure = Failure(level, fault, case, call_text(trial, case, check.name), text)
        return replace(result, status=status, failure=failure, note=note)
