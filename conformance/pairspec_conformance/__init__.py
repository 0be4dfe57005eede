"""Who obeys the specification: the harness that holds any implementation to it."""

# Lazy, so that a worker starts, and restarts after a crash, without the checks.
lazy from pairspec_conformance.api import check, check_laws, replay
lazy from pairspec_conformance.cases.case import Case
lazy from pairspec_conformance.cases.growth import Growth
lazy from pairspec_conformance.errors import CannotJudge
lazy from pairspec_conformance.pytest_helper import conformance_tests
lazy from pairspec_conformance.reports.report import Report, read_reports
lazy from pairspec_conformance.run.options import Options
lazy from pairspec_conformance.targets.loading import load
lazy from pairspec_conformance.targets.subjects import Backend

__all__ = [
    "Backend",
    "CannotJudge",
    "Case",
    "Growth",
    "Options",
    "Report",
    "check",
    "check_laws",
    "conformance_tests",
    "load",
    "read_reports",
    "replay",
]
