"""The report of a run, and its JSON form."""

import enum
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from pairspec_conformance import storage
from pairspec_conformance.errors import Fault
from pairspec_conformance.inputs.cases import Case
from pairspec_reference import SPEC_VERSION
from pairspec_reference.levels import Level

REPORT_VERSION = 1


class Status(enum.StrEnum):
    """How one check on one dtype ended."""

    PASSED = "passed"
    FAILED = "failed"
    CONVENTION = "differs by convention"
    KNOWN = "known failure"
    FIXED = "known failure that now passes"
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

    @property
    def id(self) -> str:
        return f"{self.metric}.{self.check}"

    def breaks(self, level: Level) -> bool:
        """Whether this result fails a run at the level."""
        if self.status in (Status.FAILED, Status.CONVENTION):
            return self.failure is not None and self.failure.level <= level
        return self.status is Status.FIXED


def level_reached(results: Iterable[Result]) -> str:
    """A level's name, "none" or "unsupported". Known failures count against it."""
    judged = [result for result in results if result.status is not Status.UNSUPPORTED]
    if not judged:
        return "unsupported"
    barred = [r.failure.level for r in judged if r.failure]
    barred += [Level.BASIC for r in judged if r.status is Status.NOT_RUN]
    reached = min(barred, default=Level.ROBUST + 1) - 1
    return str(Level(reached)) if reached else "none"


@dataclass(frozen=True)
class Report:
    """What `check` found. `str(report)` is what the command line prints."""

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

    def __str__(self) -> str:
        from pairspec_conformance.reports.text import render

        return render(self)

    def __repr__(self) -> str:
        return f"<Report on {self.target!r}: reached {self.reached()}, passed={self.passed}>"


def _stored_result(result: Result) -> dict[str, Any]:
    stored = {
        "id": result.id,
        "dtype": result.dtype,
        "status": result.status,
        "cases": result.cases,
    }
    stored |= {"level": result.level and str(result.level)} | (
        {"note": result.note} if result.note else {}
    )
    if failure := result.failure:
        stored["failure"] = asdict(failure.fault) | {
            "level": str(failure.level),
            "case": failure.case.stored(),
            "call": failure.call,
            "snippet": failure.snippet,
        }
    return stored


def _restored_result(stored: dict[str, Any]) -> Result:
    failure = None
    if entry := stored.get("failure"):
        got, exact = (storage.restored_number(entry[key]) for key in ("got", "exact"))
        at = entry["entry"] and tuple(entry["entry"])
        allowed = entry["allowed"] and tuple(map(storage.restored_number, entry["allowed"]))
        fault = Fault(entry["kind"], entry["message"], at, got, exact, allowed)
        case = Case.restored(entry["case"])
        failure = Failure(Level.named(entry["level"]), fault, case, entry["call"], entry["snippet"])
    metric, _, check = stored["id"].partition(".")
    level, status = stored["level"] and Level.named(stored["level"]), Status(stored["status"])
    note = stored.get("note", "")
    return Result(metric, check, stored["dtype"], status, stored["cases"], level, failure, note)


_COPIED = ("target", "target_version", "spec_version", "seed", "effort", "problems")


def write_reports(path: storage.PathLike, reports: Sequence[Report]) -> None:
    """Store reports as JSON."""
    stored = [
        {key: getattr(report, key) for key in _COPIED}
        | {"level": str(report.level), "passed": report.passed, "reached": report.reached()}
        | {"unsupported": report.unsupported, "results": list(map(_stored_result, report.results))}
        for report in reports
    ]
    content = {"format": "pairspec-report", "version": REPORT_VERSION, "reports": stored}
    storage.write_json(path, content)


def read_reports(path: storage.PathLike) -> list[Report]:
    """The reports in a file that `--json` wrote."""
    content = json.loads(Path(path).read_bytes())
    storage.require_version(content.get("version"), REPORT_VERSION, path)
    return [
        Report(
            **{key: stored[key] for key in _COPIED},
            level=Level.named(stored["level"]),
            unsupported=list(map(tuple, stored["unsupported"])),
            results=list(map(_restored_result, stored["results"])),
        )
        for stored in content["reports"]
    ]
