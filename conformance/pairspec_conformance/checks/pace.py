"""How large an input a target can be given in good time."""

import math
from dataclasses import dataclass, replace
from typing import Any

from pairspec_conformance.cases.case import Case, Growth
from pairspec_conformance.targets.calls import Call
from pairspec_conformance.targets.links import Link


@dataclass(frozen=True)
class Pace:
    most_pairs: float = math.inf
    most_terms: float = math.inf

    def fit(self, case: Case) -> Case:
        """With fewer rows on its shorter side, so that the long one still passes any threshold."""
        growth = case.growth
        if growth is None or growth.spread == "spikes":
            return case
        most = max(4, min(self.most_pairs, self.most_terms / (growth.columns or 5)))
        if growth.n * growth.m <= most:
            return case
        if case.y is None:
            return replace(case, growth=replace(growth, n=int(most**0.5), m=int(most**0.5)))
        long, short = ("n", "m") if growth.n >= growth.m else ("m", "n")
        length = int(min(getattr(growth, long), most))
        sizes: dict[str, Any] = {long: length, short: max(1, int(most // length))}
        return replace(case, growth=replace(growth, **sizes))


PAIRWISE = Pace(most_pairs=20)
"""A function of two vectors never sees the batch, so only the length of the rows matters."""


def pace_of(link: Link, call: Call, case: Case) -> Pace:
    """Smaller shapes for a target that loops over the pairs in Python."""
    if link.description.kind == "pairwise":
        return PAIRWISE
    if link.description.kind == "command":
        return Pace()
    lines = []
    for side in 8, 24:
        x, y = replace(case, growth=Growth(side, side)).inputs()
        lines.append(link.call(replace(call, x=x, y=y, watch="lines")).lines)
    each_pair = (lines[1] - lines[0]) / (24**2 - 8**2)
    return Pace(most_pairs=4200, most_terms=60_000) if each_pair >= 0.9 else Pace()
