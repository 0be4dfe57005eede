"""A target under examination. Another process can be given a copy, to share the work."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pairspec_conformance.checks.catalogue import Check, checks_of
from pairspec_conformance.checks.pace import Pace
from pairspec_conformance.checks.trial import Trial
from pairspec_conformance.run import support
from pairspec_conformance.run.examiner import Examination, Examiner
from pairspec_conformance.run.known import Known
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
    def named(cls, metric: str, check: str, dtype: str, seconds: float) -> "Task":
        return cls(METRICS[metric], checks_of(METRICS[metric])[check], dtype, seconds)


@dataclass
class Candidate:
    link: Link
    known: Mapping[tuple[str, str], Known]
    _paces: dict[tuple[str, str], dict[str | None, Pace]] = field(default_factory=dict)
    _deaths: dict[tuple[str, str], float] = field(default_factory=dict)

    def result(self, examiner: Examiner, task: Task) -> Result:
        cell = task.metric.name, task.dtype
        deaths = self._deaths.get(cell, 0)
        if deaths >= 1:
            note = "The target kept dying on this dtype."
            return Result(task.metric.name, task.check.name, task.dtype, Status.NOT_RUN, note=note)
        trial = Trial(self.link, task.metric, task.dtype)
        if cell not in self._paces:
            self._paces[cell] = support.paces(trial)
        examination = Examination(
            examiner,
            replace(trial, paces=self._paces[cell]),
            task.check,
            self.known.get((task.id, task.dtype)),
            task.seconds,
            has_died=deaths > 0,
        )
        result = examination.record() if examiner.recording else examination.compare()
        if result.failure and result.failure.fault.fatal and result.breaks(examiner.level):
            self._deaths[cell] = deaths + 1 / _MOST_DEATHS[result.failure.fault.kind]
        return result


Turn = tuple[int, Task]
"""A task for the candidate of this index."""
