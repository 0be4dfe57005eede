"""Who obeys the specification: the harness that holds any implementation to it."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pairspec_conformance.claimed import check_laws
    from pairspec_conformance.errors import CannotJudge
    from pairspec_conformance.inputs.cases import Case, Growth
    from pairspec_conformance.pytest_helper import conformance_tests
    from pairspec_conformance.replaying import replay
    from pairspec_conformance.reports.model import Report, read_reports
    from pairspec_conformance.runner import Options, check
    from pairspec_conformance.targets.loading import load
    from pairspec_conformance.targets.subjects import Backend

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

# Imported on first use, so that a worker starts, and restarts after a crash, without Hypothesis.
_HOMES = (
    *("errors", "targets.loading", "targets.subjects", "inputs.cases", "reports.model"),
    *("runner", "claimed", "replaying", "pytest_helper"),
)


def __getattr__(name: str) -> Any:
    for home in _HOMES if name in __all__ else ():
        module = importlib.import_module(f"{__name__}.{home}")
        if hasattr(module, name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
