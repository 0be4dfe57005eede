"""Judges of the optional operations: pdist, paired, nearest, within and index."""

import contextlib
from dataclasses import replace

import numpy as np

from pairspec_conformance.cases.case import Case
from pairspec_conformance.checks.judges import Judge, expected_of, hold, refusal_may_be_fine, values
from pairspec_conformance.checks.trial import Trial, shaped
from pairspec_conformance.errors import Fault
from pairspec_reference.claims import Inapplicable
from pairspec_reference.formats import Array
from pairspec_reference.levels import Level
from pairspec_reference.parameters import column_values


def _hold_entries(trial: Trial, case: Case, level: Level, got: Array, i: Array, j: Array) -> None:
    full = np.zeros(case.shape[:2], got.dtype)
    chosen = np.zeros(full.shape, bool)
    full[i, j], chosen[i, j] = got, True
    hold(trial, case, level, full, chosen)


def _ties_are_exact(trial: Trial, case: Case, level: Level) -> bool:
    metric = trial.metric
    if level < Level.ACCURATE or not metric.rounds_last:
        return False
    computed_on = list(column_values(case.params).values())
    if not metric.space.only_counts:
        computed_on += [case.x, case.other]
    return all(np.isin(array, np.arange(-9, 10)).all() for array in computed_on)


def pdist(trial: Trial, case: Case, level: Level) -> None:
    if case.y is not None:
        raise Inapplicable
    i, j = np.triu_indices(case.shape[0], 1)
    with refusal_may_be_fine(trial, case, level):
        got = shaped(trial.call(case, operation="pdist").result, i.shape)
        _hold_entries(trial, case, level, got, i, j)


def paired(trial: Trial, case: Case, level: Level) -> None:
    n, m, _ = case.shape
    if case.y is None or n != m:
        raise Inapplicable
    with refusal_may_be_fine(trial, case, level):
        got = shaped(trial.call(case, operation="paired").result, (n,))
        _hold_entries(trial, case, level, got, np.arange(n), np.arange(n))


def nearest(trial: Trial, case: Case, level: Level) -> None:
    n, m, _ = case.shape
    k = min(m // 2, 7) if case.y is None else min((m + 1) // 2, 7)
    if not k:
        raise Inapplicable
    with refusal_may_be_fine(trial, case, level):
        got, j = trial.call(case, operation="nearest", argument=k).result
        got, i = shaped(got, (n, k)), np.arange(n)[:, None]
        if j.shape != (n, k) or j.dtype.kind not in "iu" or not ((j >= 0) & (j < m)).all():
            raise Fault("wrong neighbours", f"returned no {n} × {k} indices into y")
        _hold_entries(trial, case, level, got, i, j)
        want = expected_of(trial, case, level, got)
        left = np.ones((n, m), bool) if case.y is not None else ~np.eye(n, dtype=bool)
        exact_ties, copies = _ties_are_exact(trial, case, level), case.picks[1]
        for rank, chosen in enumerate(j.T):
            at = i, chosen[:, None]
            tied = want.exact == want.exact[at] if exact_ties else copies == copies[at[1]]
            nearer = want.exact < want.exact[at] if exact_ties else want.high < want.low[at]
            earlier = tied & (np.arange(m) < at[1]) & (level >= Level.ACCURATE)
            wrong = (left & (nearer | earlier)).any(1) | ~left[at][:, 0]
            if wrong.any():
                row = wrong.argmax()
                raise Fault(
                    "wrong neighbours",
                    f"with k={k}, gave row {row} the neighbours {j[row].tolist()}, but place "
                    f"{rank} belongs to another: nearest first, ties by index, each once, and "
                    "never the row itself",
                )
            left[at] = False


def within(trial: Trial, case: Case, level: Level) -> None:
    exact = expected_of(trial, case, level, np.empty(0)).exact
    threshold = float(np.quantile(exact[:9, :9], 0.4, method="lower"))
    with refusal_may_be_fine(trial, case, level):
        got = trial.matrix(case, operation="within", argument=threshold)
        want, stored = expected_of(trial, case, level, got), ~np.isnan(got)
        hold(trial, case, level, got, stored)
        low, high = (exact, exact) if _ties_are_exact(trial, case, level) else (want.low, want.high)
        wrong = np.where(stored, low > threshold, (high <= threshold) & ~want.may_be_nan)
        if wrong.any():
            i, j = np.argwhere(wrong)[0]
            raise Fault(
                "wrong neighbours",
                f"with threshold={threshold!r}, {'stored' if stored[i, j] else 'left out'} the "
                f"pair [{i}, {j}], whose distance is {float(exact[i, j])!r}",
            )


def _each(trial: Trial, case: Case, level: Level, judges: dict[str, Judge], prefix: str) -> bool:
    """Returns whether any applied."""
    applied = False
    for name, judge in judges.items():
        try:
            with contextlib.suppress(Inapplicable):
                judge(trial, case, level)
                applied = True
        except Fault as fault:
            fault.operation = prefix + name
            fault.message = f"{fault.message}, in {fault.operation}"
            raise
    return applied


def index(trial: Trial, case: Case, level: Level) -> None:
    judges: dict[str, Judge] = {"cdist": values, "nearest": nearest, "within": within}
    if not _each(replace(trial, indexed=True), case, level, judges, "index."):
        raise Inapplicable


def all_that_it_has(trial: Trial, case: Case, level: Level) -> None:
    offered = trial.link.description.operations
    judges = {j.__name__: j for j in (pdist, paired, nearest, within) if j.__name__ in offered}
    applied = _each(trial, case, level, dict(judges), "")
    if "index" in offered:
        index(trial, case, level)
    elif not applied:
        raise Inapplicable
