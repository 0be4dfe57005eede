"""Judges of the matrix. Each takes a trial, a case and a level, and raises a `Fault` or returns."""

import contextlib
import math
from collections.abc import Callable, Iterator
from dataclasses import astuple, dataclass, replace
from typing import Any

import numpy as np

from pairspec_conformance.cases.case import Case
from pairspec_conformance.cases.growth import narrowed
from pairspec_conformance.cases.layouts import EXOTIC_LAYOUTS
from pairspec_conformance.cases.samplers import sampler_of
from pairspec_conformance.checks.expected import (
    Expected,
    counted,
    error_scales,
    expect,
    has_spoilt_row,
    lowest_level,
)
from pairspec_conformance.checks.trial import Trial
from pairspec_conformance.errors import Fault
from pairspec_reference.claims import Claim, Inapplicable, Measured
from pairspec_reference.formats import Array
from pairspec_reference.laws import Law
from pairspec_reference.levels import Level
from pairspec_reference.tolerances import enclose, has_exact_zeros
from pairspec_reference.verification import measure_exactly

Judge = Callable[[Trial, Case, Level], None]

SPARE_BYTES = 64 * 2**20
"""What a call may use beyond its result and two copies of its inputs."""


@contextlib.contextmanager
def refusal_may_be_fine(trial: Trial, case: Case, level: Level) -> Iterator[None]:
    try:
        yield
    except Fault as fault:
        if fault.kind != "error" or not _may_refuse(trial, case, level):
            raise


def _expected_of_distinct(trial: Trial, case: Case, level: Level, got: Array) -> Expected:
    want = expect(trial.metric, case, trial.dtype, level, got.dtype)
    if trial.by_convention and trial.support.convention:
        x, y, _ = counted(trial.metric, case)
        is_degenerate = trial.metric.space.is_degenerate
        degenerate = np.add.outer(*([int(is_degenerate(row)) for row in rows] for rows in (x, y)))
        want = Expected(*astuple(want))  # A copy, since other targets share it.
        for count, value in zip((2, 1), trial.support.convention[:2], strict=True):
            want.low[degenerate == count] = want.high[degenerate == count] = value
            want.spoilt[degenerate == count] = math.isnan(value)
    return want


def expected_of(trial: Trial, case: Case, level: Level, got: Array) -> Expected:
    """For every entry of the case's matrix."""
    want = _expected_of_distinct(trial, case, level, got)
    return Expected(*(case.for_every_pair(part) for part in vars(want).values()))


def _errors(trial: Trial, case: Case, got: Array, want: Expected, wrong: Array) -> dict[str, float]:
    """The symptoms among the wrong entries."""
    finite, errors = np.isfinite(got) & np.isfinite(want.exact), {}
    if (sized := wrong & finite & ~want.spoilt).any():
        scales = case.for_every_pair(error_scales(trial.metric, case, trial.dtype))
        with np.errstate(all="ignore"):
            sizes = (np.abs(got - want.exact) / scales)[sized]  # NaN where both overflow.
        errors["wrong value"] = float(np.fmax.reduce(sizes, initial=0))
    if (wrong & ~finite & ~want.spoilt).any():
        errors["not finite"] = 0.0
    if (wrong & want.spoilt).any():
        errors["hidden NaN"] = 0.0
    return errors


def _share_of_bound(got: Array, want: Expected) -> float:
    with np.errstate(all="ignore"):
        shares = np.abs(got - want.exact) / (want.high - want.low)
    return float(shares.max(initial=0, where=np.isfinite(shares)))


def hold(trial: Trial, case: Case, level: Level, got: Array, where: Any = True) -> None:
    """Raise for the first entry, among those chosen, that is outside its interval."""
    if trial.on_share_of_bound:
        trial.on_share_of_bound(_share_of_bound(got, expected_of(trial, case, level, got)))
    few = _expected_of_distinct(trial, case, level, got)
    right = (got >= case.for_every_pair(few.low)) & (got <= case.for_every_pair(few.high))
    if few.spoilt.any():
        right = np.where(case.for_every_pair(few.spoilt), ~np.isfinite(got), right)
    if few.may_be_nan.any():
        right |= case.for_every_pair(few.may_be_nan) & np.isnan(got)
    if right.all(where=where):
        return
    want, wrong = expected_of(trial, case, level, got), ~right & where
    errors = _errors(trial, case, got, want, wrong)
    i, j = at = tuple(map(int, np.unravel_index(wrong.argmax(), wrong.shape)))
    if want.spoilt[at]:
        message = f"returned {float(got[at])!r} at [{i}, {j}], although a row holds NaN or infinity"
        raise Fault("hidden NaN", message, errors=errors)
    allowed = float(want.low[at]), float(want.high[at])
    message = f"returned a wrong value at [{i}, {j}]"
    if wrong.size > 1:
        message += f" ({wrong.sum()} of {wrong.size} entries are wrong)"
    value, exact = float(got[at]), float(want.exact[at])
    raise Fault("wrong value", message, (i, j), value, exact, allowed, errors)


def _may_refuse(trial: Trial, case: Case, level: Level) -> bool:
    rows = [*case.x, *case.other]
    if case.layout in EXOTIC_LAYOUTS or len({row.dtype.kind for row in rows}) > 1:
        return True
    if level < Level.ROBUST:
        return False
    x, y, _ = counted(trial.metric, case)
    return has_spoilt_row(trial.metric, x, y) or trial.metric.space.may_be_refused(rows)


def values(trial: Trial, case: Case, level: Level, **how: Any) -> None:
    with refusal_may_be_fine(trial, case, level):
        hold(trial, case, level, trial.matrix(case, **how))


def repeats(trial: Trial, case: Case, level: Level) -> None:
    values(trial, case, level, watch="repeats")


def no_distance(trial: Trial, case: Case, level: Level) -> None:
    """For input that has no distance: an error, or nothing that looks like one."""
    try:
        result = trial.call(case).result
    except Fault as fault:
        if fault.kind == "error":
            return
        raise
    if np.isfinite(result).any():
        message = f"returned {result.ravel()[:4].tolist()} for input that has no distance"
        raise Fault("no refusal", message)


def memory(trial: Trial, case: Case, level: Level) -> None:
    """Grow the input for as long as the peak grows with n × m × d, until that breaks the rule."""
    before = 0.0
    # The smallest growth is easily lost among a target's own buffers, so float64 goes one further.
    sides, least = [64, 128, 256, 512, 768], 128 if trial.dtype == "float64" else 64
    if trial.pace.loops_over_pairs:
        sides, least = [16, 32, *sides], 16
    for side in sides:
        growth = sampler_of(trial.metric).growth_for_memory(case, side)
        grown = replace(case, growth=narrowed(trial.metric, growth))
        columns = len(grown.distinct[0][0])
        entitled = 8 * (side * side + 4 * side * columns)
        extra = trial.call(grown, watch="memory").peak_bytes - entitled
        if extra > SPARE_BYTES:
            raise Fault(
                "memory",
                f"took {extra / 2**20:.0f} MB beyond its result and two copies of its inputs, on "
                f"{side} × {side} × {columns}; {SPARE_BYTES >> 20} MB are allowed",
            )
        if side >= least and extra < max(side * side * columns / 4, 2 * before):
            return
        before = extra


@dataclass(frozen=True)
class _Probe:
    """The target as a law sees it."""

    trial: Trial
    case: Case
    level: Level
    exact = staticmethod(measure_exactly)

    @property
    def params(self) -> Any:
        return self.trial.metric.read_params(self.case.params)

    @property
    def counted_columns(self) -> Array | None:
        return self.trial.metric.counted_columns(self.params)

    @property
    def strict(self) -> bool:
        return self.level >= Level.ACCURATE

    @property
    def exact_zeros(self) -> bool:
        return has_exact_zeros(self.trial.metric, self.level)

    def __call__(self, x: Any, y: Any, /, **changed: Any) -> Measured:
        trial, metric = self.trial, self.trial.metric
        for name, value in changed.items():
            if name not in trial.support.free and self.params[name] != value:
                raise Inapplicable
        case = Case(x, y, {**self.case.params, **changed})
        if lowest_level(metric, case) > lowest_level(metric, self.case):
            raise Inapplicable
        got = trial.matrix(case)
        wide = got.astype(float)
        low, high = enclose(metric, wide, *counted(metric, case), trial.dtype, self.level)
        # A bound is stated around the true value. Around the computed one, twice it is enough.
        with np.errstate(all="ignore"):
            return Measured(got, np.fmin(2 * low - wide, low), np.fmax(2 * high - wide, high))


def _gaps(claim: Claim) -> dict[str, float]:
    """By how much a law is broken: relative to its smaller side, or absolutely below 1."""
    left, right = (side[claim.broken].astype(float) for side in (claim.left, claim.right))
    with np.errstate(all="ignore"):
        gaps = np.abs(left - right) / np.maximum(np.minimum(np.abs(left), np.abs(right)), 1)
    finite = np.isfinite(gaps)
    errors = {"broken law": float(gaps[finite].max())} if finite.any() else {}
    return errors if finite.all() else errors | {"not finite": 0.0}


def of_law(law: Law) -> Judge:
    def judge(trial: Trial, case: Case, level: Level) -> None:
        claim = law.claim(_Probe(trial, case, level), case.x, case.other)
        if claim.broken.any():
            at = tuple(np.argwhere(claim.broken)[0])
            left, right = float(claim.left[at]), float(claim.right[at])
            message = f"broke the law: {left!r} {claim.relation} {right!r} does not hold"
            message += ", even allowing for rounding"
            raise Fault("broken law", message, errors=_gaps(claim))

    return judge
