"""The one runner behind the command line, `check` and the pytest helper."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pairspec_conformance.checks.catalogue import DATA, DTYPES, Check, checks_of
from pairspec_conformance.checks.examiner import Examiner
from pairspec_conformance.checks.pace import Pace, pace_of
from pairspec_conformance.checks.trial import Trial
from pairspec_conformance.errors import CannotJudge, Fault
from pairspec_conformance.inputs import families
from pairspec_conformance.inputs.builder import Builder
from pairspec_conformance.inputs.data import rows_for, sample_rows
from pairspec_conformance.reports.known import KnownFailures
from pairspec_conformance.reports.model import Report, Result, Status
from pairspec_conformance.storage import dtype_name
from pairspec_conformance.targets.calls import Call, Description
from pairspec_conformance.targets.links import InProcess, Link, Worker
from pairspec_conformance.targets.protocol import Command
from pairspec_conformance.targets.subjects import Request
from pairspec_reference import METRICS, find_metric
from pairspec_reference.levels import Level
from pairspec_reference.model import Domain, Metric
from pairspec_reference.names import unknown

_UNDECLARED = ("float64", "float32", "uint8", "int64")
_MOST_DEATHS = {"hang": 3, "flood": 3, "crash": 8, "bad reply": 8}
"""After so many on one metric and dtype, its other checks are left, since each costs a restart."""

Progress = Callable[[int, int, str], None]
"""Told how many checks are done, how many there are, and which is next."""


@dataclass(frozen=True)
class Options:
    """The options of `check`. Each has a flag of the same name on the command line."""

    metric: str | Sequence[str] = ()
    """The metrics to judge. By default all that a backend supports; a function needs just one."""
    dtype: Any = ()
    """The dtypes to judge. By default those that the target declares, or else the usual ones."""
    level: str | Level = "accurate"
    """The level that decides the verdict."""
    seed: int = 0
    """Another seed gives other inputs."""
    effort: int = 1
    """Multiplies the number of inputs."""
    pairwise: bool = False
    """Whether the function takes two vectors instead of two batches."""
    params: Mapping[str, Any] = field(default_factory=dict)
    """Arguments to fix."""
    data: Any = None
    """A .npy file or an array, whose rows are checked too."""
    known_failures: Any = None
    """A TOML file of failures that do not fail the run."""
    update_known_failures: bool = False
    """Whether to record this run's failures in that file."""
    command: str | None = None
    """A program that speaks the protocol, in place of a Python target."""
    timeout: float = 20
    """The seconds after which one call counts as a hang."""
    isolate: bool = True
    """Whether the target runs in a worker process. Turn it off to use a debugger."""


def _listed(value: Any) -> list[Any]:
    return (
        list(value) if isinstance(value, list | tuple | set) else [] if value is None else [value]
    )


def _dtype(value: Any) -> str:
    name = value.strip().lower() if isinstance(value, str) else dtype_name(np.dtype(value))
    if name not in DTYPES:
        raise ValueError(unknown("dtype", name, DTYPES))
    return name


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
                [own[0]] if own else list(dict.fromkeys(map(find_metric, _listed(options.metric))))
            )
            self._dtypes = list(dict.fromkeys(map(_dtype, _listed(options.dtype))))
        except (ValueError, TypeError) as error:
            raise CannotJudge(str(error)) from None
        self.options, self._own_checks = options, own and own[1]
        self.metrics = self._named or list(METRICS.values())
        parameters = Request.parameters_of(self.metrics)
        self.request = Request(
            target, parameters, bool(self._named), options.pairwise, options.params
        )
        path = options.known_failures
        self._known = None if path is None else KnownFailures(path, options.update_known_failures)
        data = None if options.data is None else sample_rows(options.data, options.seed)
        self._examiner = Examiner(self.level, options.seed, options.effort, data)
        self._link: Link | None = None
        self._refusals: dict[tuple[str, str], str] = {}
        self._paces: dict[tuple[str, str], Pace] = {}
        self._deaths: dict[tuple[str, str], float] = {}

    @property
    def link(self) -> Link:
        if self._link is None:
            options = self.options
            if options.command is not None:
                self._link = Command(options.command, self.request, options.timeout)
            else:
                self._link = (
                    Worker(self.request, options.timeout)
                    if options.isolate
                    else InProcess(self.request)
                )
        return self._link

    def close(self) -> None:
        if self._link:
            self._link.close()
        self._link = None

    def _cells(self, about: Description) -> Iterator[tuple[Metric, str, str]]:
        """Each metric and dtype in question, and why it is unsupported if that is declared."""
        for metric in self.metrics:
            if (support := about.metrics.get(metric.name)) is None:
                continue
            try:
                declared = None if support.dtypes is None else list(map(_dtype, support.dtypes))
                for parameter in metric.parameters:
                    if parameter.name in support.fixed:
                        parameter.read(support.fixed[parameter.name])
            except (ValueError, TypeError) as error:
                raise CannotJudge(f"{about.name}, {metric.name}: {error}") from None
            given = (*support.accepted, *support.fixed)
            lacking = [
                p.name
                for p in metric.parameters
                if p.required and p.assumed is None and p.name not in given
            ]
            if declared == [] or lacking:
                why = (
                    "it declares no dtype"
                    if declared == []
                    else f"it takes no {lacking[0]}; state it with --param {lacking[0]}=…"
                )
                yield metric, "any", why
                continue
            usual = [*_UNDECLARED, *["bool"] * (metric.domain in (Domain.SETS, Domain.LABELS))]
            if (data := self._examiner.data) is not None:
                usual.append(dtype_name(data.dtype))
            for dtype in self._dtypes or dict.fromkeys(usual if declared is None else declared):
                if dtype == "str" and metric.domain is not Domain.LABELS:
                    yield metric, dtype, "the metric is defined on numbers"
                else:
                    yield (
                        metric,
                        dtype,
                        "" if declared is None or dtype in declared else "it is not declared",
                    )

    def tasks(self, about: Description) -> list[Task]:
        data = self._examiner.data
        return [
            Task(metric, check, dtype)
            for metric, dtype, unsupported in self._cells(about)
            for check in self._own_checks or checks_of(metric).values()
            if not unsupported and dtype in check.dtypes and check.suits(about)
            if check is not DATA or (data is not None and rows_for(data, metric, dtype) is not None)
        ]

    def _refusal(self, trial: Trial) -> str:
        """For a target that declares no dtypes: what it says if it refuses every plain input."""
        key = trial.metric.name, trial.dtype
        if key not in self._refusals and trial.support.dtypes is None:
            builder = Builder(trial.metric, trial.dtype, trial.support, 0, 1, "probe")
            errors = []
            for turn, shape in enumerate([(3, 3, 3), (2, 4, 8), (1, 1, 1)]):
                try:
                    trial.call(builder.case(families.plain, turn, shape))
                except Fault as fault:
                    if fault.kind == "error":
                        errors.append(f"it {fault.message}")
                        continue
                break
            self._refusals[key] = errors[0] if len(errors) == 3 else ""
        return self._refusals.get(key, "")

    def _pace(self, trial: Trial) -> Pace:
        key = trial.metric.name, trial.dtype
        if key not in self._paces:
            builder = Builder(trial.metric, trial.dtype, trial.support, 0, 1, "probe")
            case = builder.case(families.plain, 0, (3, 3, 3))
            call = Call(trial.metric.name, None, None, trial.passed_params(case))
            try:
                self._paces[key] = pace_of(self.link, call, case)
            except Fault:  # The checks will find it, and say more.
                self._paces[key] = Pace()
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
        result = self._examiner.examine(replace(trial, pace=self._pace(trial)), task.check, known)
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
        return problems + ["Nothing was checked."] * (not tasks)

    def report(self, progress: Progress | None = None) -> Report:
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
        seed, effort = self.options.seed, self.options.effort
        return Report(
            about.name,
            about.version,
            self.level,
            seed,
            effort,
            results,
            self.unsupported(),
            self.problems(),
        )


def _as_recorded(results: Iterable[Result], level: Level) -> Iterator[Result]:
    for result in results:
        status = Status.KNOWN
        if result.status is Status.FIXED:  # It may still fail, above the level.
            status = Status.FAILED if result.failure else Status.PASSED
        yield replace(result, status=status) if result.breaks(level) else result


def check(target: Any = None, metric: str | Sequence[str] = (), **options: Any) -> Report:
    """Judge a target, as `pairspec check` does.

    Args:
        target: A backend, an object with `matrix(x, y)`, a function, or the name of one.
        metric: The metric or metrics to judge.
        **options: Any other field of [`Options`][pairspec_conformance.Options].

    Returns:
        The report, whose `passed` is the verdict.

    Raises:
        CannotJudge: The target does not load, or an option or a file is wrong.
    """
    with contextlib.closing(Run(target, Options(metric, **options))) as run:
        return run.report()
