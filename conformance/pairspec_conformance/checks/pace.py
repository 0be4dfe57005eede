"""How large an input a target can be given in good time."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from pairspec_conformance.cases.case import Case
from pairspec_conformance.cases.growth import MOVING_SPREADS, Growth
from pairspec_conformance.errors import Fault
from pairspec_conformance.targets.calls import Call
from pairspec_conformance.targets.links import Link

_MOST_TERMS = 60_000


@dataclass(frozen=True)
class Pace:
    most_pairs: float = math.inf
    most_terms: float = math.inf
    loops_over_terms: bool = False

    @property
    def loops_over_pairs(self) -> bool:
        return self.most_pairs < math.inf

    def fit(self, case: Case) -> Case | None:
        """With fewer rows on its shorter side, so that the long one still passes any threshold.

        None for a probe of each column that would take too long, since it needs all of its rows.
        """
        growth = case.growth
        if growth is None or growth.spread == "spikes":
            return case
        most = max(4, min(self.most_pairs, self.most_terms / (growth.columns or 5)))
        if self.loops_over_terms and growth.spread == "cycle":  # A sweep has hundreds of these.
            most = max(1, most // 20)
        if growth.n * growth.m <= most:
            return case
        if growth.spread in MOVING_SPREADS:
            terms = growth.n * growth.m * (growth.columns or 0)
            return None if self.loops_over_terms and terms > _MOST_TERMS else case
        if case.y is None:
            return replace(case, growth=replace(growth, n=int(most**0.5), m=int(most**0.5)))
        long, short = ("n", "m") if growth.n >= growth.m else ("m", "n")
        length = int(min(getattr(growth, long), most))
        sizes: dict[str, Any] = {long: length, short: max(1, int(most // length))}
        return replace(case, growth=replace(growth, **sizes))


def _lines_for_each_pair(link: Link, call_for: Callable[[Case], Call], case: Case) -> float:
    """Lines of Python, or 0 if the target dies: the checks will find that, and say more."""
    calls = (call_for(replace(case, growth=Growth(side, side))) for side in (8, 24))
    try:
        few, many = (link.call(replace(call, watch="lines")).lines for call in calls)
    except Fault:
        return 0
    return (many - few) / (24**2 - 8**2)


def pace_of(link: Link, call_for: Callable[[Case], Call], short: Case, long: Case) -> Pace:
    """Smaller shapes for a target that loops in Python, as told from cases of two widths."""
    kind = link.description.kind
    if kind == "command":
        return Pace()
    each_pair = _lines_for_each_pair(link, call_for, short)
    if each_pair < 0.9 and kind != "pairwise":
        return Pace()
    more_terms = max(long.shape[2] - short.shape[2], 1)
    each_term = (_lines_for_each_pair(link, call_for, long) - each_pair) / more_terms
    # A function of two vectors never sees the batch, so only the length of the rows matters.
    if kind == "pairwise":
        return Pace(20, loops_over_terms=each_term >= 0.9)
    return Pace(4200, _MOST_TERMS, loops_over_terms=each_term >= 0.9)
