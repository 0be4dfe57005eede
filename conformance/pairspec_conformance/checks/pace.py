"""How large an input a target can be given in good time."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from pairspec_conformance.cases.case import Case
from pairspec_conformance.cases.growth import MOVING_SPREADS, Growth
from pairspec_conformance.targets.calls import Call
from pairspec_conformance.targets.links import Link

_MOST_TERMS = 60_000


@dataclass(frozen=True)
class Pace:
    most_pairs: float = math.inf
    most_terms: float = math.inf
    loops_over_terms: bool = False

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


def pace_of(link: Link, call_for: Callable[[Case], Call], short: Case, long: Case) -> Pace:
    """Smaller shapes for a target that loops in Python, as told from cases of two widths."""
    if link.description.kind == "command":
        return Pace()

    def lines_for_each_pair(case: Case) -> float:
        lines = []
        for side in 8, 24:
            call = call_for(replace(case, growth=Growth(side, side)))
            lines.append(link.call(replace(call, watch="lines")).lines)
        return (lines[1] - lines[0]) / (24**2 - 8**2)

    each_pair = lines_for_each_pair(short)
    if each_pair < 0.9:
        return Pace()
    each_term = (lines_for_each_pair(long) - each_pair) / max(long.shape[2] - short.shape[2], 1)
    # A function of two vectors never sees the batch, so only the length of the rows matters.
    if link.description.kind == "pairwise":
        return Pace(20, loops_over_terms=each_term >= 0.9)
    return Pace(4200, _MOST_TERMS, loops_over_terms=each_term >= 0.9)
