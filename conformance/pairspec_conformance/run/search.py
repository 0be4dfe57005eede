"""`--search`: Hypothesis hunts beyond the corpus, steered by the error as a share of its bound."""

import contextlib
import itertools
import math
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.errors import HypothesisException

from pairspec_conformance.cases.builder import Builder
from pairspec_conformance.cases.case import Case
from pairspec_conformance.cases.strategies import Leveled, by_sizes, by_values, in_bulk, small_cases
from pairspec_conformance.checks.catalogue import SEARCH, Check
from pairspec_conformance.checks.expected import lowest_level
from pairspec_conformance.checks.trial import Trial
from pairspec_conformance.run.findings import Finding, finding
from pairspec_reference.claims import Inapplicable
from pairspec_reference.levels import Level

_SECONDS_TO_SHRINK = 5

_UNSTEERED = hypothesis.settings(
    max_examples=40,
    phases=[Phase.generate, Phase.shrink],
    database=None,
    deadline=None,
    derandomize=False,
    backend="hypothesis",
    verbosity=Verbosity.quiet,
    report_multiple_bugs=False,
    suppress_health_check=list(HealthCheck),
)
# These take turns. A steered round's second half climbs from the best input of its first.
_ROUNDS = (
    (by_sizes, _UNSTEERED),
    (in_bulk, _UNSTEERED),
    (by_values, hypothesis.settings(_UNSTEERED, max_examples=100)),
    (in_bulk, _UNSTEERED),
    (by_sizes, _UNSTEERED),
    (
        by_values,
        hypothesis.settings(
            _UNSTEERED, max_examples=200, phases=[*_UNSTEERED.phases, Phase.target]
        ),
    ),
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
    in_python = trial.link.description.kind != "command"

    def failure(lowest: Level, drawn: Case) -> Finding | None:
        case = trial.fit(drawn)
        if case is None or (lowest := max(lowest, lowest_level(trial.metric, case))) > level:
            return None
        try:
            failed = finding(steered, check, case, lowest)
        except Inapplicable:
            return None
        judged.append(lowest)
        return failed if failed and failed.level <= level and is_wanted(failed) else None

    def holds(cases: list[Leveled]) -> None:
        nonlocal found, deadline
        shares.clear()
        for lowest, case in cases:
            if time.monotonic() > deadline:
                raise _TimeIsUp
            if failed := failure(lowest, case):
                if found is None:
                    deadline = time.monotonic() + _SECONDS_TO_SHRINK
                found = failed
                raise _Found
        hypothesis.target(math.log2(max(shares, default=0) + 1e-9))

    with _no_files_left(), contextlib.suppress(_Found, _TimeIsUp):
        # A short search has time for one round only, so not all start with the same.
        first = zlib.crc32(f"{trial.metric.name} {builder.dtype} {builder.seed}".encode())
        for turn in itertools.count():
            strategy, settings = _ROUNDS[(first + turn) % len(_ROUNDS)]
            cases = strategy(replace(builder, seed=builder.seed + turn), level, in_python)
            if check is not SEARCH:  # A law is put to plain small cases.
                cases = small_cases(builder, level).map(lambda case: [case])
            test = settings(hypothesis.given(cases)(holds))
            try:
                hypothesis.seed(f"{builder.seed} {builder.dtype} {turn}")(test)()
            except HypothesisException:  # A target that fails only now and then has still failed.
                if found is None:
                    raise
                break
    return found
