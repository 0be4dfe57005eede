"""A target, a metric and a dtype: what a judge calls the target through."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pairspec_conformance.checks.pace import Pace
from pairspec_conformance.errors import Fault
from pairspec_conformance.inputs.cases import Case
from pairspec_conformance.targets.calls import Array, Call, Outcome, Support
from pairspec_conformance.targets.links import Link
from pairspec_reference.model import Metric

_MISDEEDS = {
    "changed input": "changed the arrays that it was given",
    "overwritten": "overwrote an earlier result during a later call",
    "unrepeatable": "gave another result when the same call was repeated",
}


@dataclass(frozen=True)
class Trial:
    link: Link
    metric: Metric
    dtype: str
    pace: Pace = field(default_factory=Pace)
    by_convention: bool = False
    """Whether degenerate rows are held to the target's documented convention instead of ours."""

    @property
    def support(self) -> Support:
        return self.link.description.metrics[self.metric.name]

    def passed_params(self, case: Case) -> dict[str, Any]:
        """The parameters that the target is given."""
        accepted = self.support.accepted
        return {k: v for k, v in case.params.items() if k in accepted and v is not None}

    def call(self, case: Case, **how: Any) -> Outcome:
        """The outcome, unless the target raised or misbehaved: that is a `Fault`."""
        call = Call(self.metric.name, *case.inputs(), self.passed_params(case), case.layout)
        outcome = self.link.call(replace(call, **how))
        if outcome.error is not None:
            raise Fault("error", f"raised {outcome.error}")
        for misdeed in outcome.misdeeds:
            raise Fault(misdeed, _MISDEEDS[misdeed])
        return outcome

    def matrix(self, case: Case, **how: Any) -> Array:
        return shaped(self.call(case, **how).result, tuple(map(len, case.picks)))


def shaped(result: Array, shape: tuple[int, ...]) -> Array:
    """The result, if it is real numbers in this shape."""
    if result.shape != shape:
        raise Fault("wrong shape", f"returned shape {result.shape}, not {shape}")
    if result.dtype.kind == "c":
        raise Fault("wrong type", "returned complex numbers")
    return result if result.dtype.kind == "f" else result.astype(np.float64)
