"""One decorator that turns a test function into one test for each check and dtype."""

import atexit
import functools
from collections.abc import Callable, Sequence
from typing import Any

lazy import pytest

from pairspec_conformance.errors import CannotJudge
from pairspec_conformance.reports.text import describe, printable
from pairspec_conformance.run.candidate import Task
from pairspec_conformance.run.options import Options
from pairspec_conformance.run.results import Status
from pairspec_conformance.run.runner import Run, sharing_seconds
from pairspec_conformance.targets.links import InProcess


def conformance_tests(target: Any = None, metric: str | Sequence[str] = (), **options: Any) -> Any:
    """Parametrise a pytest test over every check. The test takes `check` and calls it.

    The arguments are those of [`check`][pairspec_conformance.check]. Ids look like
    `euclidean.triangle-float64`. Known failures, and failures above the level, are xfailed.
    """
    run = Run(target, Options(metric, **options))
    if run.options.update_known_failures:
        raise CannotJudge(
            "tests never write the file; use `pairspec check --update-known-failures`"
        )
    atexit.register(run.close)

    def examine(task: Task) -> None:
        __tracebackhide__ = True
        result = run.result(task)
        if result.breaks(run.level) or result.status is Status.NOT_RUN:
            pytest.fail(describe(result), pytrace=False)
        if result.failure:
            pytest.xfail(
                printable(result.note) or f"fails at {result.failure.level}, above {run.level}"
            )
        if result.status is not Status.PASSED:
            pytest.skip(printable(f"unsupported: {result.note or 'no input applies'}"))

    def something_is_checked() -> None:
        if problems := [*run.problems(), *map(describe, run.dropped())]:
            pytest.fail(printable("\n".join(problems)), pytrace=False)

    # An object is here already. Describing it here spares a worker, which would import this test.
    by_name = target is None or isinstance(target, str)
    about = (run.link if by_name else InProcess(run.request)).description
    tests: dict[str, Callable[[], None]] = {"supported": something_is_checked}
    for task in sharing_seconds(run.tasks(about), run.options.search):
        tests[f"{task.id}-{task.dtype}"] = functools.partial(examine, task)
    return pytest.mark.parametrize("check", tests.values(), ids=tests)
