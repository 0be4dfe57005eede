"""`--search`: Hypothesis hunts beyond the corpus, steered by the error as a share of its bound."""

import contextlib
import itertools
import math
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.errors import HypothesisException

from pairspec_conformance.cases.builder import Builder
from pairspec_conformance.cases.strategies import Leveled, any_cases, small_cases
from pairspec_conformance.checks.catalogue import SEARCH, Check
from pairspec_conformance.checks.expected import lowest_level
from pairspec_conformance.checks.trial import Trial
from pairspec_conformance.run.findings import Finding, finding
from pairspec_reference.claims import Inapplicable
from pairspec_reference.levels import Level

_SECONDS_TO_SHRINK = 5

# Many short rounds, since each one's second half climbs from the best input of its first.
_ROUND = hypothesis.settings(
    max_examples=400,
    phases=[Phase.generate, Phase.target, Phase.shrink],
    database=None,
    deadline=None,
    derandomize=False,
    backend="hypothesis",
    verbosity=Verbosity.quiet,
    report_multiple_bugs=False,
    suppress_health_check=list(HealthCheck),
)


class _Found(Exception):
    """What Hypothesis shrinks."""


class _TimeIsUp(BaseException):
    """Hypothesis lets through what is no `Exception`."""


@contextlib.contextmanager
def _no_files_left() -> Iterator[None]:
    """Or Hypothesis would leave a cache in the user's project."""
    with tempfile.TemporaryDirectory() as folder:
        set_hypothesis_home_dir(folder)
        try:
            yield
        finally:
            set_hypothesis_home_dir(None)


def search(
    trial: Trial,
    check: Check,
    builder: Builder,
    level: Level,
    deadline: float,
    judged: list[Level],
    is_wanted: Callable[[Finding], bool],
) -> Finding | None:
    """The smallest wanted failure, if one turns up before the deadline of `time.monotonic`."""
    found: Finding | None = None
    shares: list[float] = []
    steered = replace(trial, on_share_of_bound=shares.append)
    cases = small_cases(builder, level)
    if check is SEARCH:
        cases = any_cases(builder, level, trial.link.description.kind != "command")

    def holds(drawn: Leveled) -> None:
        nonlocal found, deadline
        if time.monotonic() > deadline:
            raise _TimeIsUp
        case = trial.pace.fit(drawn[1])
        if case is None or (lowest := max(drawn[0], lowest_level(trial.metric, case))) > level:
            return
        shares.clear()
        try:
            failed = finding(steered, check, case, lowest)
        except Inapplicable:
            return
        judged.append(lowest)
        if failed and failed.level <= level and is_wanted(failed):
            if found is None:
                deadline = time.monotonic() + _SECONDS_TO_SHRINK
            found = failed
            raise _Found
        hypothesis.target(math.log2(max(shares, default=0) + 1e-9))

    with _no_files_left(), contextlib.suppress(_Found, _TimeIsUp):
        for turn in itertools.count():
            test = _ROUND(hypothesis.given(cases)(holds))
            try:
                hypothesis.seed(f"{builder.seed} {builder.dtype} {turn}")(test)()
            except HypothesisException:  # A target that fails only now and then has still failed.
                if found is None:
                    raise
                break
    return found
