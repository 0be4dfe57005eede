"""Making the small calls of a check ahead, several to an exchange with the worker."""

import itertools
from collections.abc import Iterator, Sequence

from pairspec_conformance.cases.case import Case
from pairspec_conformance.checks.trial import Trial
from pairspec_conformance.errors import Fault
from pairspec_conformance.targets.links import Worker

_MOST_CALLS = 48
_MOST_VALUES = 2**14


def _is_small(case: Case) -> bool:
    n, m, width = case.shape
    return max((n + m) * width, n * m) <= _MOST_VALUES


def _one_by_one(trial: Trial, cases: Sequence[Case], death: Fault) -> None:
    """Find the call that the target did not survive. If none repeats it, the last is blamed."""
    for case in cases:
        try:
            trial.answered[case] = trial.link.call(trial.call_for(case))
        except Fault as fault:
            trial.answered[case] = death if fault.kind == death.kind == "hang" else fault
            return
    death.message += f" (in one of {len(cases)} calls, which it survived when they were repeated)"
    trial.answered[cases[-1]] = death


def calling_ahead(trial: Trial, cases: Sequence[Case]) -> Iterator[Case]:
    """The cases, each once the trial has the outcome of its plain call, if that was worthwhile."""
    link, has_died = trial.link, False
    for at, case in enumerate(cases):
        if isinstance(link, Worker) and not has_died and case not in trial.answered:
            several = list(itertools.takewhile(_is_small, cases[at : at + _MOST_CALLS]))
            if len(several) > 1:
                try:
                    outcomes = link.call_several(list(map(trial.call_for, several)))
                    trial.answered.update(zip(several, outcomes, strict=False))
                except Fault as death:
                    has_died = True
                    _one_by_one(trial, several, death)
        yield case
