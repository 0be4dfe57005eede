"""Who obeys the specification: the harness that holds any implementation to it."""

import importlib
from typing import TYPE_CHECKING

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

# A type checker sees the imports, and so rejects a misspelt name. Python imports each name on first
# use, so that a worker starts, and restarts after a crash, without the checks.
if TYPE_CHECKING:
    from pairspec_conformance.api import check, check_laws, replay
    from pairspec_conformance.cases.case import Case
    from pairspec_conformance.cases.growth import Growth
    from pairspec_conformance.errors import CannotJudge
    from pairspec_conformance.pytest_helper import conformance_tests
    from pairspec_conformance.reports.report import Report, read_reports
    from pairspec_conformance.run.options import Options
    from pairspec_conformance.targets.loading import load
    from pairspec_conformance.targets.subjects import Backend
else:
    _MODULES = (
        *("errors", "targets.loading", "targets.subjects", "cases.case"),
        *("reports.report", "api", "pytest_helper"),
    )

    def __getattr__(name):
        if name in __all__:
            for home in _MODULES:
                module = importlib.import_module(f"{__name__}.{home}")
                if hasattr(module, name):
                    return getattr(module, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
