"""Running one check on one dtype, from its cases to its result."""

import contextlib
import heapq
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pairspec_conformance.cases.builder import Builder
from pairspec_conformance.cases.case import Case
from pairspec_conformance.cases.data import data_cases, rows_for
from pairspec_conformance.checks.catalogue import DATA, Check
from pairspec_conformance.checks.expected import has_degenerate_row, lowest_level
from pairspec_conformance.checks.trial import Trial
from pairspec_conformance.run.causes import cause_of
from pairspec_conformance.run.findings import Finding, attempt, findings, most_severe, shrunk
from pairspec_conformance.run.known import Errors, Known, add_errors, uncovered
from pairspec_conformance.run.results import Failure, Result, Status
from pairspec_conformance.run.snippets import call_text, snippet
from pairspec_reference.claims import Inapplicable
from pairspec_reference.formats import Array
from pairspec_reference.levels import Level
lazy from pairspec_conformance.run.search import search  # Hypothesis is slow to import.


@dataclass
class Examiner:
    """What is the same for every target of a run."""

    level: Level
    seed: int
    effort: int
    data: Array | None = None
    recording: bool = False
    """Whether failures are to be recorded as known, rather than compared with those that are."""
    _last: tuple[Builder, list[tuple[Level, Case]]] | None = field(default=None, repr=False)

    def cases(self, trial: Trial, check: Check) -> list[tuple[Level, Case]]:
        """Lowest level first, so that the first failure is the one that decides the level."""
        builder = trial.builder(self.seed, self.effort, check.name)
        if self._last is None or self._last[0] != builder:  # Targets take turns at each check.
            source = self._from_data if check is DATA else check.source
            self._last = builder, [(level, case) for level, case in source(builder) if case]
        fitted = ((level, trial.fit(case)) for level, case in self._last[1])
        cases = [(max(level, lowest_level(trial.metric, c)), c) for level, c in fitted if c]
        return sorted(cases, key=lambda pair: pair[0])

    def _from_data(self, builder: Builder) -> Iterator[tuple[Level, Case]]:
        rows = None if self.data is None else rows_for(self.data, builder.metric, builder.dtype)
        if rows is None:
            return
        for case in data_cases(builder, rows):
            if builder.sampler.any_data_is_well_conditioned:
                yield Level.BASIC, case
            yield Level.ACCURATE, case


class Search(NamedTuple):
    """What an examination may do beyond the corpus."""

    seconds: float
    ignored: Sequence[Errors]
    """What the known failures of other checks record."""


class Examination:
    """One target put to one check on one dtype."""

    def __init__(
        self,
        examiner: Examiner,
        trial: Trial,
        check: Check,
        known: Known | None,
        search: Search,
        has_died: bool,
    ) -> None:
        self._examiner, self._trial, self._check, self._known = examiner, trial, check, known
        self._seconds, self._ignored = search
        self._deadline, self._has_died = 0.0, has_died
        self._cases = examiner.cases(trial, check)
        self._judged: list[Level] = []
        # Up to this level every case is tried, since a known failure must hide no other.
        self._highest = examiner.level
        if known:
            self._highest = max(examiner.level, known.level) if known.case else Level.ROBUST
        self._replayed = self._replay()

    def _replay(self) -> Finding | None:
        """What the stored counterexample shows now."""
        known = self._known
        if known is None or known.case is None:
            return None
        self._judged.append(known.level)
        if self._trial.computes_with(known.case.params):
            with contextlib.suppress(Inapplicable):
                if fault := attempt(self._trial, self._check, known.case, known.level):
                    return Finding(known.level, known.case, fault)
        return None

    def _findings(self) -> Iterator[Finding]:
        replayed = [self._replayed] if self._replayed else []
        others = findings(self._trial, self._check, self._cases, self._judged)
        return heapq.merge(replayed, others, key=lambda found: found.level)

    def _search(self, is_wanted: Callable[[Finding], bool]) -> Finding | None:
        if not (self._seconds and self._check.searched):
            return None

        trial, check, examiner = self._trial, self._check, self._examiner
        self._deadline = self._deadline or time.monotonic() + self._seconds
        builder = trial.builder(examiner.seed, 1, check.name)

        def is_of_interest(found: Finding) -> bool:
            return bool(uncovered(found, self._ignored)) and is_wanted(found)

        return search(
            trial, check, builder, examiner.level, self._deadline, self._judged, is_of_interest
        )

    def _objection(self, found: Finding) -> str:
        return self._known.objection(found, self._replayed) if self._known else ""

    def _beyond_others(self, found: Finding) -> str:
        """Why a search did not pass over it."""
        symptoms = uncovered(found, self._ignored) if self._ignored else {}
        named = [
            f"'{name}' of {error:.2g}" if error else f"'{name}'" for name, error in symptoms.items()
        ]
        return f"No known failure covers its {' and '.join(named)}." if named else ""

    def _is_new(self, found: Finding) -> bool:
        return self._known is None or bool(self._objection(found))

    def _result(self, status: Status, found: Finding | None = None, note: str = "") -> Result:
        trial, check, failure = self._trial, self._check, None
        if found:
            level, case, fault = found
            cause = "" if status is Status.KNOWN else cause_of(trial, check, found)
            call = call_text(trial, case, fault.operation or check.name)
            program = snippet(trial, check, case, level, fault)
            failure = Failure(level, fault, case, call, program, cause)
        cases, lowest = len(self._judged), min(self._judged, default=None)
        return Result(
            trial.metric.name, check.name, trial.dtype, status, cases, lowest, failure, note
        )

    def _passed(self) -> Result:
        if not self._judged:
            return self._result(Status.UNSUPPORTED)
        return self._result(Status.FIXED if self._known else Status.PASSED)

    def _smallest(self, found: Finding) -> Finding:
        if found.fault.fatal and self._has_died:  # Each attempt would cost a restart.
            return found
        trial, check = self._trial, self._check
        if self._known is None:  # Or the most severe one might be the known one.
            found = most_severe(trial, check, self._cases, found)
        smallest = shrunk(trial, check, found)
        if uncovered(found, self._ignored) and not uncovered(smallest, self._ignored):
            return found
        return smallest if self._examiner.recording or self._is_new(smallest) else found

    def _failed(self, found: Finding) -> Result:
        """For a failure that is not excused."""
        known, trial = self._known, self._trial
        if known and self._replayed is None and found.level > self._highest:
            return self._result(Status.FIXED, self._smallest(found))
        status, convention = Status.FAILED, trial.support.convention
        if convention and has_degenerate_row(trial.metric, found.case):
            lenient = replace(trial, by_convention=True)
            others = filter(self._is_new, findings(lenient, self._check, self._cases, []))
            if other := next(others, None):
                self._trial, found = lenient, other
            else:
                status = Status.CONVENTION
        found = self._smallest(found)
        if convention and status is Status.CONVENTION:
            return self._result(status, found, convention[2])
        return self._result(status, found, self._objection(found) or self._beyond_others(found))

    def compare(self) -> Result:
        """The result, in the light of what is known."""
        excused = new = None
        for found in self._findings():
            if excused and found.level > self._highest:
                break
            if self._is_new(found):
                new = found
                break
            excused = excused or found
            if self._known and self._known.case is None:
                break
        if new is None or new.level > self._examiner.level:
            new = self._search(self._is_new) or new
        if new:
            return replace(self._failed(new), known_from=excused.level if excused else None)
        if excused and self._known:
            return self._result(Status.KNOWN, excused, self._known.reason)
        return self._passed()

    def record(self) -> Result:
        """A known failure with the worst errors of all cases, if any fails up to the level."""
        errors: dict[Level, dict[str, float]] = {}
        first = above = None
        for found in self._findings():
            if found.level > self._highest:
                above = found
                break
            first = first or found
            add_errors(errors, found)
        first = first or self._search(lambda found: True)
        if first is None:
            return self._failed(above) if above else self._passed()

        lowest = first  # It gives the entry its level, below which every failure is new.

        def note(found: Finding) -> bool:
            nonlocal lowest
            add_errors(errors, found)
            if found.level < lowest.level:
                lowest = found
            return False

        add_errors(errors, first)
        self._search(note)
        if lowest is not self._replayed:
            lowest = self._smallest(lowest)
            add_errors(errors, lowest)
        earlier = (self._known.errors if self._known else None) or {}
        kept = {level: worst for level, worst in earlier.items() if level > self._highest}
        reason = self._known.reason if self._known else ""
        return replace(self._result(Status.KNOWN, lowest, reason), errors={**kept, **errors})
