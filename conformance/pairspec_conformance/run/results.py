"""What a run found."""

import enum
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from pairspec_conformance.cases.case import Case
from pairspec_conformance.errors import Fault
from pairspec_reference import SPEC_VERSION
from pairspec_reference.levels import Level


class Status(enum.StrEnum):
    """How one check on one dtype ended."""

    PASSED = "passed"
    FAILED = "failed"
    CONVENTION = "differs by convention"
    KNOWN = "known failure"
    FIXED = "known failure that now passes"
    DROPPED = "no longer supported"
    UNSUPPORTED = "unsupported"
    NOT_RUN = "not run"


@dataclass(frozen=True)
class Failure:
    """The smallest counterexample that was found."""

    level: Level
    fault: Fault
    case: Case
    call: str
    snippet: str
    cause: str = ""
    """The same words for failures that probably have one cause."""


@dataclass(frozen=True)
class Result:
    """One check on one dtype."""

    metric: str
    check: str
    dtype: str
    status: Status
    cases: int = 0
    level: Level | None = None
    """The lowest level that it covers."""
    failure: Failure | None = None
    note: str = ""
    known_from: Level | None = None
    """The level of a known failure that the check has beside this new one."""
    errors: Mapping[Level, Mapping[str, float]] = field(default_factory=dict, compare=False)
    """What an update of the known failures is to record."""

    @property
    def id(self) -> str:
        return f"{self.metric}.{self.check}"

    @property
    def was_judged(self) -> bool:
        return self.status not in (Status.UNSUPPORTED, Status.DROPPED)

    def breaks(self, level: Level) -> bool:
        """Whether this result fails a run at the level."""
        if self.status in (Status.FAILED, Status.CONVENTION):
            return self.failure is not None and self.failure.level <= level
        return self.status in (Status.FIXED, Status.DROPPED)


def dtypes_judged(results: Iterable[Result]) -> list[str]:
    return list(dict.fromkeys(result.dtype for result in results if result.was_judged))


def level_reached(results: Iterable[Result]) -> str:
    """A level's name, "none" or "unsupported". Known failures count against it."""
    judged = [result for result in results if result.was_judged]
    if not judged:
        return "unsupported"
    barred = [r.failure.level for r in judged if r.failure]
    barred += [r.known_from for r in judged if r.known_from]
    barred += [Level.BASIC for r in judged if r.status is Status.NOT_RUN]
    reached = min(barred, default=Level.ROBUST + 1) - 1
    return str(Level(reached)) if reached else "none"


@dataclass(frozen=True)
class Results:
    """All results of one target, and the verdict that follows from them."""

    target: str
    target_version: str
    level: Level
    """The level that decides the verdict. All levels are reported."""
    seed: int
    effort: int
    results: Sequence[Result]
    unsupported: Sequence[tuple[str, str, str]] = ()
    """Each metric and dtype that the target does not take, and how that is known."""
    problems: Sequence[str] = ()
    """Why no verdict can be given, if none can."""
    spec_version: str = field(default=SPEC_VERSION)
    not_exercised: Sequence[tuple[str, str]] = ()
    """Each metric and parameter that the target is never given, or with one value only."""
    remarks: Sequence[str] = ()
    """What else a reader should know. It does not bear on the verdict."""

    @property
    def refused(self) -> list[tuple[str, str, str]]:
        """The unsupported dtypes on which a target that declares none raised an error."""
        return [cell for cell in self.unsupported if cell[2].startswith("it raised")]

    @property
    def failures(self) -> list[Result]:
        """The results that fail the run."""
        return [result for result in self.results if result.breaks(self.level)]

    @property
    def exit_code(self) -> int:
        """0 if the level holds, 1 if it does not, 2 if that could not be judged."""
        if self.problems:
            return 2
        if self.failures:
            return 1
        return 2 if any(result.status is Status.NOT_RUN for result in self.results) else 0

    @property
    def passed(self) -> bool:
        """The verdict."""
        return self.exit_code == 0

    def __bool__(self) -> bool:
        return self.passed

    def reached(self, metric: str | None = None, dtype: str | None = None) -> str:
        """The level reached, overall or on one metric or dtype; or "none" or "unsupported"."""
        return level_reached(
            r for r in self.results if metric in (None, r.metric) and dtype in (None, r.dtype)
        )
