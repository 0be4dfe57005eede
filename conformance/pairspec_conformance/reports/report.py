"""The report that users get, and its JSON form."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

from pairspec_conformance import storage
from pairspec_conformance.cases.case import Case
from pairspec_conformance.errors import Fault
from pairspec_conformance.reports.text import render
from pairspec_conformance.run.results import Failure, Result, Results, Status
from pairspec_reference.levels import Level

REPORT_VERSION = 1


class Report(Results):
    """What `check` found. `str(report)` is what the command line prints."""

    @classmethod
    def of(cls, results: Results) -> Self:
        return cls(**vars(results))

    def __str__(self) -> str:
        return render(self)

    def __repr__(self) -> str:
        return f"<Report on {self.target!r}: reached {self.reached()}, passed={self.passed}>"


def _stored_result(result: Result) -> dict[str, Any]:
    stored: dict[str, Any] = {
        "id": result.id,
        "dtype": result.dtype,
        "status": result.status,
        "cases": result.cases,
        "level": result.level and str(result.level),
    }
    if result.note:
        stored["note"] = result.note
    if result.known_from:
        stored["known_from"] = str(result.known_from)
    if failure := result.failure:
        stored["failure"] = asdict(failure.fault) | {
            "level": str(failure.level),
            "case": failure.case.stored(),
            "call": failure.call,
            "snippet": failure.snippet,
            "cause": failure.cause,
        }
    return stored


def _restored_result(stored: dict[str, Any]) -> Result:
    failure = None
    if entry := stored.get("failure"):
        got, exact = (storage.restored_number(entry[key]) for key in ("got", "exact"))
        at = entry["entry"] and tuple(entry["entry"])
        allowed = entry["allowed"] and tuple(map(storage.restored_number, entry["allowed"]))
        errors = {name: storage.restored_number(e) for name, e in entry.get("errors", {}).items()}
        fault = Fault(entry["kind"], entry["message"], at, got, exact, allowed, errors)
        texts = entry["call"], entry["snippet"], entry.get("cause", "")
        failure = Failure(Level.named(entry["level"]), fault, Case.restored(entry["case"]), *texts)
    metric, _, check = stored["id"].partition(".")
    level, status = stored["level"] and Level.named(stored["level"]), Status(stored["status"])
    note, known_from = stored.get("note", ""), stored.get("known_from")
    known_from = known_from and Level.named(known_from)
    return Result(
        metric, check, stored["dtype"], status, stored["cases"], level, failure, note, known_from
    )


_COPIED = ("target", "target_version", "spec_version", "seed", "effort", "problems")


def write_reports(path: storage.PathLike, reports: Sequence[Report]) -> None:
    """Store reports as JSON."""
    stored = [
        {key: getattr(report, key) for key in _COPIED}
        | {"level": str(report.level), "passed": report.passed, "reached": report.reached()}
        | {"unsupported": report.unsupported, "not_exercised": report.not_exercised}
        | {"remarks": report.remarks, "results": list(map(_stored_result, report.results))}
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
            not_exercised=list(map(tuple, stored.get("not_exercised", ()))),
            remarks=stored.get("remarks", ()),
            results=list(map(_restored_result, stored["results"])),
        )
        for stored in content["reports"]
    ]
