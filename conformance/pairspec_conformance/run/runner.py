"""The one runner behind the command line, `check` and the pytest helper."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from pairspec_conformance.cases.data import rows_for, sample_rows
from pairspec_conformance.checks.catalogue import DATA, Check, checks_of
from pairspec_conformance.checks.pace import Pace
from pairspec_conformance.checks.trial import Trial
from pairspec_conformance.errors import CannotJudge
from pairspec_conformance.run import support
from pairspec_conformance.run.examiner import Examiner
from pairspec_conformance.run.known import KnownFailures
from pairspec_conformance.run.options import Options, listed, read_dtype
from pairspec_conformance.run.results import Result, Results, Status
from pairspec_conformance.storage import dtype_name
from pairspec_conformance.targets.calls import Description
from pairspec_conformance.targets.links import InProcess, Link, Worker
from pairspec_conformance.targets.protocol import Command
from pairspec_conformance.targets.subjects import Request
from pairspec_reference import METRICS, find_metric
from pairspec_reference.declaration import Metric
from pairspec_reference.levels import Level

_MOST_DEATHS = {"hang": 3, "flood": 3, "crash": 8, "bad reply": 8}
"""After so many on one metric and dtype, its other checks are left, since each costs a restart."""

Progress = Callable[[int, int, str], None]
"""Told how many checks are done, how many there are, and which is next."""


@dataclass(frozen=True)
class Task:
    metric: Metric
    check: Check
    dtype: str

    @property
    def id(self) -> str:
        return f"{self.metric.name}.{self.check.name}"


class Run:
    """One target under one set of options. The target starts when it is first needed."""

    def __init__(
        self, target: Any, options: Options, own: tuple[Metric, list[Check]] | None = None
    ) -> None:
        if (target is None) == (options.command is None):
            raise CannotJudge("give either a target or a command")
        if options.effort < 1 or not 0 < options.timeout < 1e6:
            raise CannotJudge("effort must be at least 1, and the timeout a positive number")
        if options.update_known_failures and options.known_failures is None:
            raise CannotJudge("--update-known-failures needs --known-failures FILE")
        try:
            self.level = Level.named(options.level)
            self._named = (
                [own[0]] if own else list(dict.fromkeys(map(find_metric, listed(options.metric))))
            )
            self._dtypes = list(dict.fromkeys(map(read_dtype, listed(options.dtype))))
        except (ValueError, TypeError) as error:
            raise CannotJudge(str(error)) from None
        self.options, self._own_checks = options, own and own[1]
        self.metrics = self._named or list(METRICS.values())
        parameters = {metric.name: metric.keywords for metric in self.metrics}
        self.request = Request(
            target, parameters, bool(self._named), options.pairwise, options.params
        )
        path = options.known_failures
        self._known = None if path is None else KnownFailures(path, options.update_known_failures)
        data = None if options.data is None else sample_rows(options.data, options.seed)
        self._examiner = Examiner(self.level, options.seed, options.effort, data)
        self._link: Link | None = None
        self._refusals: dict[tuple[str, str], str] = {}
        self._paces: dict[tuple[str, str, str | None], Pace] = {}
        self._deaths: dict[tuple[str, str], float] = {}

    @property
    def link(self) -> Link:
        if self._link is None:
            options = self.options
            if options.command is not None:
                self._link = Command(options.command, self.request, options.timeout)
            elif options.isolate:
                self._link = Worker(self.request, options.timeout)
            else:
                self._link = InProcess(self.request)
        return self._link

    def close(self) -> None:
        if self._link:
            self._link.close()
        self._link = None

    def _cells(self, about: Description) -> Iterator[support.Cell]:
        data = self._examiner.data
        also = [] if data is None else [dtype_name(data.dtype)]
        return support.cells(about, self.metrics, self._dtypes, also)

    def tasks(self, about: Description) -> list[Task]:
        return [
            task
            for metric, dtype, why_unsupported in self._cells(about)
            if not why_unsupported
            for check in self._own_checks or checks_of(metric).values()
            if self._applies(task := Task(metric, check, dtype), about)
        ]

    def _applies(self, task: Task, about: Description) -> bool:
        check, data = task.check, self._examiner.data
        if check is DATA:
            return data is not None and rows_for(data, task.metric, task.dtype) is not None
        if check.needs and check.needs not in about.metrics[task.metric.name].free:
            return False
        return task.dtype in check.dtypes and check.suits(about)

    def _refusal(self, trial: Trial) -> str:
        key = trial.metric.name, trial.dtype
        if key not in self._refusals:
            self._refusals[key] = support.refusal(trial)
        return self._refusals[key]

    def _pace(self, trial: Trial, check: Check) -> Pace:
        key = trial.metric.name, trial.dtype, check.needs
        if key not in self._paces:
            self._paces[key] = support.pace(trial, check.needs)
        return self._paces[key]

    def result(self, task: Task) -> Result:
        trial, cell = Trial(self.link, task.metric, task.dtype), (task.metric.name, task.dtype)
        skipped = Result(task.metric.name, task.check.name, task.dtype, Status.UNSUPPORTED)
        if refusal := self._refusal(trial):
            return replace(skipped, note=refusal)
        if self._deaths.get(cell, 0) >= 1:
            return replace(
                skipped, status=Status.NOT_RUN, note="The target kept dying on this dtype."
            )
        known = self._known.entries.get((task.id, task.dtype)) if self._known else None
        result = self._examiner.examine(
            replace(trial, pace=self._pace(trial, task.check)), task.check, known
        )
        if result.failure and result.failure.fault.fatal and result.breaks(self.level):
            self._deaths[cell] = (
                self._deaths.get(cell, 0) + 1 / _MOST_DEATHS[result.failure.fault.kind]
            )
        return result

    def unsupported(self) -> list[tuple[str, str, str]]:
        """Each metric and dtype that the target does not take, and how that is known."""
        cells = (
            (metric.name, dtype, why or self._refusal(Trial(self.link, metric, dtype)))
            for metric, dtype, why in self._cells(self.link.description)
        )
        return [cell for cell in cells if cell[2]]

    def problems(self) -> list[str]:
        """Why the run can give no verdict: it checks nothing, or not what was asked for by name."""
        unsupported = self.unsupported()
        refused = {(metric, dtype) for metric, dtype, _ in unsupported}
        tasks = [
            t for t in self.tasks(self.link.description) if (t.metric.name, t.dtype) not in refused
        ]
        metrics, dtypes = {task.metric.name for task in tasks}, {task.dtype for task in tasks}
        problems = [
            f"The target does not support {metric} on {dtype} dtype: {why}"
            for metric, dtype, why in unsupported
            if not tasks
            or (self._named and (self._dtypes or metric not in metrics))
            or (self._dtypes and dtype != "any" and dtype not in dtypes)
        ]
        if tasks and self.options.data is not None and not any(t.check is DATA for t in tasks):
            problems.append(
                "The data's shape, dtype or values suit none of the metrics and dtypes checked."
            )
        if not tasks:
            problems.append("Nothing was checked.")
        return problems

    def results(self, progress: Progress | None = None) -> Results:
        about = self.link.description
        tasks, results = self.tasks(about), []
        for done, task in enumerate(tasks):
            if progress:
                progress(done, len(tasks), f"{task.id} on {task.dtype}")
            if not self._refusal(Trial(self.link, task.metric, task.dtype)):
                results.append(self.result(task))
        if self._known and self.options.update_known_failures:
            self._known.update(
                r for r in results if r.breaks(self.level) or r.status is Status.KNOWN
            )
            results = list(_as_recorded(results, self.level))
        judged = {result.metric for result in results}
        not_exercised = [
            (metric.name, name)
            for metric in self.metrics
            if metric.name in judged
            for name in support.not_exercised(metric, about.metrics[metric.name])
        ]
        return Results(
            about.name,
            about.version,
            self.level,
            self.options.seed,
            self.options.effort,
            results,
            self.unsupported(),
            self.problems(),
            not_exercised=not_exercised,
        )


def _as_recorded(results: Iterable[Result], level: Level) -> Iterator[Result]:
    for result in results:
        status = Status.KNOWN
        if result.status is Status.FIXED:  # It may still fail, above the level.
            status = Status.FAILED if result.failure else Status.PASSED
        yield replace(result, status=status) if result.breaks(level) else result
