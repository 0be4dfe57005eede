"""The one runner behind the command line, `check` and the pytest helper."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from pairspec_conformance.cases.data import rows_for, sample_rows
from pairspec_conformance.checks.catalogue import DATA, FORMS_NEED, SEARCH, Check, checks_of
from pairspec_conformance.checks.claimed import Claimed
from pairspec_conformance.checks.trial import Trial
from pairspec_conformance.errors import CannotJudge
from pairspec_conformance.run import coverage, support
from pairspec_conformance.run.candidate import Candidate, Task, Turn
from pairspec_conformance.run.examiner import Examiner
from pairspec_conformance.run.known_file import Judged, KnownFailures
from pairspec_conformance.run.options import Options, listed, read_dtype, read_form
from pairspec_conformance.run.pool import Progress, default_jobs, examine_all
from pairspec_conformance.run.results import Result, Results, Status
from pairspec_conformance.storage import dtype_name
from pairspec_conformance.targets.calls import Description
from pairspec_conformance.targets.links import InProcess, Link, Worker
from pairspec_conformance.targets.protocol import Command
from pairspec_conformance.targets.subjects import Request
from pairspec_reference import METRICS, find_metric
from pairspec_reference.declaration import Metric
from pairspec_reference.levels import Level


def _require_sound(target: Any, options: Options) -> None:
    if (target is None) == (options.command is None):
        raise CannotJudge("give either a target or a command")
    if options.effort < 1 or not 0 < options.timeout < 1e6:
        raise CannotJudge("effort must be at least 1, and the timeout a positive number")
    if not 0 <= options.search < math.inf:
        raise CannotJudge(f"--search takes a number of seconds, not {options.search}")
    if options.jobs is not None and options.jobs < 1:
        raise CannotJudge("--jobs must be at least 1")
    if listed(options.form) and (options.command is not None or options.pairwise):
        raise CannotJudge("--form is for a Python target that takes whole batches of rows")
    if options.update_known_failures and options.known_failures is None:
        raise CannotJudge("--update-known-failures needs --known-failures FILE")


class Run:
    """One target under one set of options. The target starts when it is first needed.

    With `brief`, those are its only dtypes of numbers, unless the options name others.
    """

    def __init__(
        self,
        target: Any,
        options: Options,
        claimed: Claimed | None = None,
        brief: Sequence[str] = (),
    ) -> None:
        _require_sound(target, options)
        try:
            self.level = Level.named(options.level)
            named = [claimed.metric] if claimed else map(find_metric, listed(options.metric))
            self._named = list(dict.fromkeys(named))
            self._dtypes = list(dict.fromkeys(map(read_dtype, listed(options.dtype))))
            forms = tuple(map(read_form, listed(options.form)))
        except (ValueError, TypeError) as error:
            raise CannotJudge(str(error)) from None
        self.options, self.claimed, self._brief = options, claimed, brief
        self.metrics = self._named or list(METRICS.values())
        parameters = {metric.name: metric.keywords for metric in self.metrics}
        self.request = Request(
            target, parameters, bool(self._named), options.pairwise, options.params, forms
        )
        path, recording = options.known_failures, options.update_known_failures
        self._file = None if path is None else KnownFailures(path, may_be_missing=recording)
        self._known = self._file.entries if self._file else {}
        gaps = all(metric.space.takes_missing for metric in self.metrics)
        data = None if options.data is None else sample_rows(options.data, options.seed, gaps)
        self.examiner = Examiner(self.level, options.seed, options.effort, data, recording)
        self._candidate: Candidate | None = None
        self._refusals: dict[tuple[str, str], str] = {}

    def _start(self) -> Link:
        options = self.options
        if options.command is not None:
            return Command(options.command, self.request, options.timeout)
        return Worker(self.request, options.timeout) if options.isolate else InProcess(self.request)

    @property
    def candidate(self) -> Candidate:
        if self._candidate is None:
            self._candidate = Candidate(self._start(), self._known)
        return self._candidate

    @property
    def link(self) -> Link:
        return self.candidate.link

    def close(self) -> None:
        if self._candidate:
            self._candidate.link.close()
        self._candidate = None

    def checks(self, metric: Metric) -> dict[str, Check]:
        return self.claimed.checks if self.claimed else checks_of(metric)

    def _cells(self, about: Description) -> Iterator[support.Cell]:
        data = self.examiner.data
        also = [] if data is None else [dtype_name(data.dtype)]
        return support.cells(about, self.metrics, self._dtypes, also, self._brief)

    def tasks(self, about: Description) -> list[Task]:
        """All that the description allows. The target may yet refuse a dtype."""
        return [
            task
            for metric, dtype, why_unsupported in self._cells(about)
            if not why_unsupported
            for check in self.checks(metric).values()
            if self._applies(task := Task(metric, check, dtype), about)
        ]

    def supported_tasks(self) -> list[Task]:
        tasks = self.tasks(self.link.description)
        return [task for task in tasks if not self._refusal(task.metric, task.dtype)]

    def _applies(self, task: Task, about: Description) -> bool:
        check, data = task.check, self.examiner.data
        if check is DATA:
            return data is not None and rows_for(data, task.metric, task.dtype) is not None
        if check is SEARCH:  # What a search once found is replayed without one.
            return self.options.search > 0 or (task.id, task.dtype) in self._known
        if check.needs and check.needs not in about.metrics[task.metric.name].free:
            return False
        if check.form and check.form not in about.metrics[task.metric.name].forms:
            return False
        return task.dtype in check.dtypes and check.suits(about)

    def _refusal(self, metric: Metric, dtype: str) -> str:
        key = metric.name, dtype
        if key not in self._refusals:
            self._refusals[key] = support.refusal(Trial(self.link, metric, dtype))
        return self._refusals[key]

    def result(self, task: Task) -> Result:
        """Of one task on its own."""
        if refusal := self._refusal(task.metric, task.dtype):
            return Result(
                task.metric.name, task.check.name, task.dtype, Status.UNSUPPORTED, note=refusal
            )
        return self._with_note(self.candidate.result(self.examiner, task))

    def _with_note(self, result: Result) -> Result:
        if self._file is None:
            return result
        before = self._file.judged.get(result.metric)
        return coverage.noting_new_check(result, before, self._file.version)

    def unsupported(self) -> list[tuple[str, str, str]]:
        """Each metric and dtype that the target does not take, and how that is known."""
        cells = (
            (metric.name, dtype, why or self._refusal(metric, dtype))
            for metric, dtype, why in self._cells(self.link.description)
        )
        return [cell for cell in cells if cell[2]]

    def _before(self) -> Iterator[tuple[Metric, Judged, dict[str, str]]]:
        """For each metric: what was judged before, and why any of those dtypes is refused now."""
        about = self.link.description
        for metric in (metric for metric in self.metrics if metric.name in about.metrics):
            before = self._file.judged.get(metric.name, Judged()) if self._file else Judged()
            asked = [dtype for dtype in before.dtypes if dtype in (self._dtypes or before.dtypes)]
            cells = support.cells(about, [metric], asked, ()) if asked else ()
            refusals = {
                refused: why or self._refusal(metric, dtype)
                for _, dtype, why in cells
                for refused in (asked if dtype == "any" else [dtype])
            }
            yield metric, before, {dtype: why for dtype, why in refusals.items() if why}

    def dropped(self) -> list[Result]:
        """What the known-failures file says was judged, and the target now refuses."""
        about = self.link.description
        return [
            result
            for metric, before, refusals in self._before()
            for result in coverage.dropped(
                metric.name, before, about, self.checks(metric), refusals
            )
        ]

    def problems(self) -> list[str]:
        """Why the run can give no verdict: it checks nothing, or not what was asked for by name."""
        unsupported, tasks = self.unsupported(), self.supported_tasks()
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
        for form in self.request.forms if tasks else ():
            if not any(task.check.form == form for task in tasks):
                problems.append(f"The form {form} was never tried: it needs {FORMS_NEED[form]}.")
        if not tasks:
            problems.append("Nothing was checked.")
        return problems

    def _update(self, file: KnownFailures, results: list[Result]) -> list[Result]:
        """The results as they stand once the file has recorded them."""
        about = self.link.description
        judged = {
            metric.name: coverage.judged_now(
                metric.name, before, about, self.checks(metric), refusals, results
            )
            for metric, before, refusals in self._before()
            if before.dtypes or any(result.metric == metric.name for result in results)
        }
        file.update(results, judged)
        return [
            replace(result, status=Status.FAILED if result.failure else Status.PASSED)
            if result.status is Status.FIXED  # It may still fail, above the level.
            else result
            for result in results
        ]

    def _remarks(self, results: list[Result]) -> list[str]:
        entries = [self._known.get((r.id, r.dtype)) for r in results if r.status is Status.KNOWN]
        unsized = sum(bool(known and known.case and known.errors is None) for known in entries)
        if not unsized or self.examiner.recording:
            return []
        return [
            f"Known failures that record no error, and so excuse one of any size: {unsized}. "
            "--update-known-failures records it."
        ]

    def concluded(self, results: list[Result]) -> Results:
        """Given the results of all supported tasks. An update of the file happens here."""
        about, problems = self.link.description, self.problems()
        if self._file and self.examiner.recording and results:
            results = self._update(self._file, results)
        else:
            results = [*self.dropped(), *map(self._with_note, results)]
        judged = {result.metric for result in results if result.was_judged}
        tasks = self.supported_tasks()
        not_exercised = [
            (metric.name, name)
            for metric in self.metrics
            if metric.name in judged
            for name in support.not_exercised(
                metric,
                about.metrics[metric.name],
                {task.check.form for task in tasks if task.metric is metric},
            )
        ]
        return Results(
            about.name,
            about.version,
            self.level,
            self.options.seed,
            self.options.effort,
            results,
            self.unsupported(),
            problems,
            not_exercised=not_exercised,
            remarks=self._remarks(results),
        )


def sharing_seconds(tasks: Sequence[Task], seconds: float) -> list[Task]:
    """With an equal share of a search's time for each task that has one."""
    searched = sum(task.check.searched for task in tasks)
    return [
        task._replace(seconds=seconds / searched) if task.check.searched else task for task in tasks
    ]


def _batches(runs: Sequence[Run]) -> list[list[Turn]]:
    """One for each metric and dtype. Within it, the targets take turns at each check."""
    batches: dict[tuple[Metric, str], dict[str, list[Turn]]] = {}
    for index, run in enumerate(runs):
        for task in run.supported_tasks():
            by_check = batches.setdefault((task.metric, task.dtype), {})
            by_check.setdefault(task.check.name, []).append((index, task))
    return [
        [turn for turns in by_check.values() for turn in turns] for by_check in batches.values()
    ]


def results_of(runs: Sequence[Run], progress: Progress | None = None) -> list[Results]:
    """Judge several targets side by side. Their runs must have the same options."""
    first, batches = runs[0], _batches(runs)
    options = first.options
    # A helper finds checks by name, which those of claimed laws do not have.
    can_share = (options.isolate or options.command is not None) and not first.claimed
    jobs = max(1, min(options.jobs or default_jobs(len(runs)), len(batches))) if can_share else 1
    for batch in batches:
        seconds = options.search / math.ceil(len(batches) / jobs)
        indices, tasks = zip(*batch, strict=True)
        batch[:] = zip(indices, sharing_seconds(tasks, seconds), strict=True)
    done = examine_all(first.examiner, [run.candidate for run in runs], batches, jobs, progress)
    by_run: list[list[Result]] = [[] for _ in runs]
    for batch, results in zip(batches, done, strict=True):
        for (index, _), result in zip(batch, results, strict=True):
            by_run[index].append(result)
    return [run.concluded(results) for run, results in zip(runs, by_run, strict=True)]
