"""A known failure: what was recorded, and which faults that excuses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pairspec_conformance.cases.case import Case
from pairspec_conformance.cases.growth import MOVING_SPREADS
from pairspec_conformance.checks.catalogue import DTYPES, Check
from pairspec_conformance.checks.expected import (
    counted,
    has_spoilt_row,
    is_well_formed,
    require_distances,
)
from pairspec_conformance.run.findings import Finding
from pairspec_conformance.storage import dtype_name
from pairspec_reference.declaration import Metric
from pairspec_reference.levels import Level

Errors = Mapping[Level, Mapping[str, float]]
"""For each level, every symptom that a check's cases showed, with its worst error."""

GROWTH_ALLOWED = 10
"""By this factor an error may exceed the recorded one, as it may on another processor."""
_MOST_VALUES = 2**25


def _excuses(worst: Mapping[str, float], symptom: str, error: float) -> bool:
    return symptom in worst and error <= GROWTH_ALLOWED * worst[symptom]


@dataclass(frozen=True)
class Known:
    reason: str
    level: Level
    case: Case | None
    """Without one, any failure of the check is known."""
    errors: Errors | None
    """None for an entry of format 1, which recorded none."""

    def objection(self, found: Finding, replayed: Finding | None) -> str:
        """Why a failure is not this known one, or nothing if it is.

        `replayed` is what the stored counterexample shows now.
        """
        if self.case is None:
            return ""
        if found.level < self.level:
            return f"The known failure is at level {self.level}; this one is new."
        if replayed is None:
            return "The known failure's own counterexample now passes; this is another."
        if self.errors is None:
            if found.fault.kind == replayed.fault.kind:
                return ""
            return f"The known failure is of another kind ({replayed.fault.kind}); this one is new."
        recorded = self.errors.get(found.level, {})
        for symptom, error in found.fault.errors.items():
            if symptom not in recorded:
                return f"The known failure records no '{symptom}' at {found.level}; this is new."
            if not _excuses(recorded, symptom, error):
                return (
                    f"Its error of {error:.2g} is more than {GROWTH_ALLOWED} times the worst "
                    f"that the known failure records, {recorded[symptom]:.2g}."
                )
        return ""


def uncovered(found: Finding, records: Sequence[Errors]) -> dict[str, float]:
    """Those of its symptoms that are recorded nowhere, up to its level and about as large."""
    recorded = [
        worst for errors in records for level, worst in errors.items() if level <= found.level
    ]
    return {
        symptom: error
        for symptom, error in found.fault.errors.items()
        if not any(_excuses(worst, symptom, error) for worst in recorded)
    }


def add_errors(errors: dict[Level, dict[str, float]], found: Finding) -> None:
    worst = errors.setdefault(found.level, {})
    for symptom, error in found.fault.errors.items():
        worst[symptom] = max(worst.get(symptom, 0), error)


def _require_sound_growth(case: Case) -> None:
    growth = case.growth
    if growth is None:
        return
    n, m, width = growth.n, growth.m, 1 if growth.columns is None else growth.columns
    if not all(type(size) is int and size > 0 for size in (n, m, width)):
        raise ValueError("the sizes of its growth must be positive integers")
    if max(n * m, (n + m) * width) > _MOST_VALUES:
        raise ValueError(f"it would grow to more than {_MOST_VALUES} values")
    if case.y is None and growth.columns and growth.spread in (*MOVING_SPREADS, "stagger"):
        raise ValueError(f"the spread {growth.spread} needs a y")


def require_input_of(check: Check, metric: Metric, dtype: str, case: Case) -> None:
    """Raise unless the check could have drawn this case. On any other, right code would fail."""
    if case.x is None:
        raise ValueError("it has no x")
    _require_sound_growth(case)
    arrays = [
        a for rows in (case.x, case.other) for a in (rows if isinstance(rows, list) else [rows])
    ]
    found = {dtype_name(array.dtype) for array in arrays}
    if dtype not in found or not found <= set(DTYPES):
        raise ValueError(f"its rows are {' and '.join(sorted(found))}, not {dtype}")
    for row in *case.x, *case.other:
        metric.space.as_row(np.asarray(row))
    metric.read_params(case.params)
    try:
        require_distances(metric, case)
    except ValueError:
        if check.draws == "no distance":
            return
        raise
    if check.draws == "no distance":
        raise ValueError("its rows have a distance")
    if check.draws != "no rows" and not is_well_formed(metric, case):
        raise ValueError("it has no rows")
    x, y, _ = counted(metric, case)
    if check.draws != "NaN and infinity" and has_spoilt_row(metric, x, y):
        raise ValueError("it holds NaN or infinity")
