"""Shrinking a failing case to one that a person can read.

It works on the case itself, not on Hypothesis's choices, so it serves rows from a user's file and
large shapes alike, and it goes straight to the pair of rows that failed.
"""

import functools
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np

from pairspec_conformance.cases import forms
from pairspec_conformance.cases.case import Case
from pairspec_conformance.errors import Fault
from pairspec_reference.formats import Array
from pairspec_reference.parameters import column_values, for_columns

Attempt = Callable[[Case], Fault | None]
Change = Callable[[Array], Array]

_WRITTEN_OUT = 160
"""A grown input of a few rows and up to so many values is easier to read in full."""


def _each(batch: Any, change: Change) -> Any:
    """Change every row."""
    if batch is None or isinstance(batch, list):
        return batch and [change(row) for row in batch]
    return np.array([change(row) for row in batch]) if len(batch) else batch


def _both(case: Case, change: Change) -> Case:
    return replace(case, x=_each(case.x, change), y=_each(case.y, change))


def _cuts(size: int) -> Iterator[slice]:
    """Parts to leave out: halves, then quarters, and so on."""
    step = size // 2
    while step:
        yield from (slice(start, start + step) for start in range(0, size, step))
        step //= 2


def _without(batch: Any, cut: slice) -> Any:
    if isinstance(batch, list):
        return batch[: cut.start] + batch[cut.stop :]
    return np.delete(batch, cut, axis=0)


def _rounded(row: Array, digits: int) -> Array:
    if row.dtype.kind != "f":
        return row
    with np.errstate(over="ignore"):
        rounded = np.array([float(f"{v:.{digits}g}") for v in row.ravel().tolist()], row.dtype)
    return np.where(np.isfinite(rounded), rounded, row.ravel()).reshape(row.shape)


class _Shrinker:
    def __init__(self, case: Case, fault: Fault, attempt: Attempt, budget: float) -> None:
        self.case, self.fault, self._attempt, self._budget = case, fault, attempt, budget
        self._severity = fault.severity / 8  # A glaring error must not shrink into a marginal one.

    def accept(self, candidate: Case) -> bool:
        """Move to the candidate if it fails in the same way. The budget counts work, not time."""
        if self._budget <= 0:
            return False
        growth = candidate.growth
        self._budget -= 1 + (growth.n * growth.m * (growth.columns or 8) / 2e6 if growth else 0)
        self._budget -= np.size(candidate.distinct[0][0]) / 1000 if len(candidate.x) else 0
        fault = self._attempt(candidate)
        if fault and fault.fatal:  # The target must be started again.
            self._budget -= 15
        if fault is None or fault.kind != self.fault.kind or fault.severity < self._severity:
            return False
        if not fault.errors.keys() <= self.fault.errors.keys():  # Such as another exception.
            return False
        self.case, self.fault = candidate, fault
        return True

    def exhaust(self, candidates: Callable[[Case], Iterator[Case]]) -> None:
        """For as long as one is accepted, on at most half of the budget that is left."""
        reserve = self._budget / 2
        while any(
            map(self.accept, takewhile(lambda _: self._budget > reserve, candidates(self.case)))
        ):
            pass

    def shape(self) -> None:
        if self.case.layout != "c":
            self.accept(replace(self.case, layout="c"))
        if self.case.layout in forms.SPARSE and self.case.layout != "csr":
            self.accept(replace(self.case, layout="csr"))
        if self.case.growth and not self.accept(replace(self.case, growth=None)):
            for size in "columns", "n", "m":
                self._bisect(size)
            n, m, width = self.case.shape
            if max(n, m) <= 4 and (n + m) * width <= _WRITTEN_OUT:
                x, y = self.case.inputs()
                self.accept(replace(self.case, x=x, y=y, params=self.case.full_params, growth=None))
        if self.case.y is None:
            self.accept(replace(self.case, y=self.case.x))
        case = self.case
        if self.fault.entry and case.y is not None and not case.growth:
            i, j = self.fault.entry
            self.accept(replace(case, x=case.x[i : i + 1], y=case.y[j : j + 1]))

    def _bisect(self, size: str) -> None:
        def resized(value: int | None) -> Case:
            growth = self.case.growth
            assert growth
            sizes: Any = {size: value}
            if size != "columns" and self.case.y is None:
                sizes = {"n": value, "m": value}
            return replace(self.case, growth=replace(growth, **sizes))

        high = getattr(self.case.growth, size)
        if high is None or self.accept(resized(None if size == "columns" else 1)):
            return
        low = 1
        while high - low > 1 and self._budget > 0:
            middle = (low + high) // 2
            low, high = (low, middle) if self.accept(resized(middle)) else (middle, high)


def _fewer_rows(case: Case) -> Iterator[Case]:
    for side in "xy":
        batch = getattr(case, side)
        for cut in _cuts(0 if batch is None else len(batch)):
            yield replace(case, **{side: _without(batch, cut)})


def _fewer_columns(case: Case) -> Iterator[Case]:
    width = min(min(map(len, batch), default=0) for batch in (case.x, case.other))
    for cut in _cuts(width):
        narrower = _both(case, functools.partial(_without, cut=cut))
        yield replace(narrower, params=for_columns(case.params, _without(np.arange(width), cut)))


def _blanked(row: Array, cut: slice) -> Array:
    row = row.copy()
    row[cut] = np.zeros((), row.dtype)
    return row


def _emptier_columns(case: Case) -> Iterator[Case]:
    """Where a fault needs a long row, most of it can still be zeros."""
    rows = [*case.x, *case.other]
    for cut in _cuts(min(map(len, rows), default=0)):
        if any(row[cut].astype(bool).any() for row in rows):
            yield _both(case, functools.partial(_blanked, cut=cut))


def _simpler_params(shrinker: _Shrinker) -> None:
    for name, values in column_values(shrinker.case.params).items():
        others = {key: value for key, value in shrinker.case.params.items() if key != name}
        if shrinker.accept(replace(shrinker.case, params=others)):
            continue
        for digits in 1, 2, 4:
            params = {**shrinker.case.params, name: _rounded(values, digits)}
            if shrinker.accept(replace(shrinker.case, params=params)):
                break


def _simpler_values(shrinker: _Shrinker) -> None:
    if any(row.dtype.kind == "f" for row in shrinker.case.x):
        for digits in (1, 2, 3, 4, 6, 9, 12):
            if shrinker.accept(_both(shrinker.case, functools.partial(_rounded, digits=digits))):
                break
    for side in "xy":
        batch = getattr(shrinker.case, side)
        if isinstance(batch, np.ndarray) and batch.size <= 12 and batch.dtype.kind != "U":
            for at in np.ndindex(batch.shape):
                for simple in 0, 1:
                    simpler = getattr(shrinker.case, side).copy()
                    if simpler[at] == simple:
                        break
                    simpler[at] = simple
                    if shrinker.accept(replace(shrinker.case, **{side: simpler})):
                        break


def shrink(
    case: Case, fault: Fault, fixed_width: bool, attempt: Attempt, budget: float
) -> tuple[Case, Fault]:
    """The smallest case found that fails in the same way, and its fault."""
    shrinker = _Shrinker(case, fault, attempt, budget)
    shrinker.shape()
    if fault.kind != "no refusal":  # Any change might turn its input into a valid one.
        shrinker.exhaust(_fewer_rows)
        _simpler_params(shrinker)
        if not fixed_width:
            shrinker.exhaust(_fewer_columns)
            shrinker.exhaust(_emptier_columns)
        _simpler_values(shrinker)
    return shrinker.case, shrinker.fault
