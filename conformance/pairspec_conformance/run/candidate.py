"""A target under examination. Another process can be given a copy, to share the work."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pairspec_conformance.checks.catalogue import SEARCH, Check, checks_of
from pairspec_conformance.checks.pace import Pace
from pairspec_conformance.checks.trial import Trial
from pairspec_conformance.run import support
from pairspec_conformance.run.examiner import Examination, Examiner, Search
from pairspec_conformance.run.known import Errors, Known
from pairspec_conformance.run.results import Result, Status
from pairspec_conformance.targets.links import Link
from pairspec_reference import METRICS
from pairspec_reference.declaration import Metric

_MOST_DEATHS = {"hang": 3, "flood": 3, "crash": 8, "bad reply": 8}
"""After so many checks on one metric and dtype, the others are left, since each costs a restart."""


class Task(NamedTuple):
    """One check on one dtype."""

    metric: Metric
    check: Check
    dtype: str
    seconds: float = 0
    """For the search, if the check has one."""

    @property
    def id(self) -> str:
        return f"{self.metric.name}.{self.check.name}"

    def by_name(self) -> tuple[str, str, str, float]:
        """As it is sent to another process."""
        return self.metric.name, self.check.name, self.dtype, self.seconds

    @classmethod
    def named(cls, metric: str, check: str, dtype: str, seconds: float) -> Task:
        return cls(METRICS[metric], checks_of(METRICS[metric])[check], dtype, seconds)


@dataclass
class Candidate:
    link: Link
    known: Mapping[tuple[str, str], Known]
    _paces: dict[tuple[str, str], dict[str | None, Pace]] = field(default_factory=dict)
    _deaths: dict[tuple[str, str], float] = field(default_factory=dict)

    def _errors_known_elsewhere(self, task: Task) -> list[Errors]:
        """A search for wrong values would only find the faults of the other checks again."""
        if task.check is not SEARCH:
            return []
        ids = (f"{task.metric.name}.{name}" for name in checks_of(task.metric))
        entries = (self.known.get((other, task.dtype)) for other in ids if other != task.id)
        return [known.errors for known in entries if known and known.errors]

    def result(self, examiner: Examiner, task: Task) -> Result:
        cell = task.metric.name, task.dtype
        deaths = self._deaths.get(cell, 0)
        if deaths >= 1:
            note = "The target kept dying on this dtype."
            return Result(task.metric.name, task.check.name, task.dtype, Status.NOT_RUN, note=note)
        trial = Trial(self.link, task.metric, task.dtype)
        if cell not in self._paces:
            self._paces[cell] = support.paces(trial)
        known = self.known.get((task.id, task.dtype))
        examination = Examination(
            examiner,
            replace(trial, paces=self._paces[cell]),
            task.check,
            known,
            Search(task.seconds, self._errors_known_elsewhere(task)),
            has_died=deaths > 0,
        )
        result = examination.record() if examiner.recording else examination.compare()
        is_new = result.breaks(examiner.level) or (result.status is Status.KNOWN and not known)
        if result.failure and result.failure.fault.fatal and is_new:
            self._deaths[cell] = deaths + 1 / _MOST_DEATHS[result.failure.fault.kind]
        return result


Turn = tuple[int, Task]
"""A task for the candidate of this index."""
