"""A target, a metric and a dtype: what a judge calls the target through."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pairspec_conformance.cases.builder import Builder
from pairspec_conformance.cases.case import Case
from pairspec_conformance.cases.forms import FORM_OF
from pairspec_conformance.checks.pace import Pace
from pairspec_conformance.errors import Fault
from pairspec_conformance.targets.calls import Call, Outcome, Support
from pairspec_conformance.targets.links import Link
from pairspec_reference.claims import Inapplicable
from pairspec_reference.declaration import Metric
from pairspec_reference.formats import Array
from pairspec_reference.parameters import Params, column_values

_MOST_KERNELS = 8
"""A target that declares more dtypes is taken to convert them."""
_VIOLATIONS = {
    "changed input": "changed the arrays that it was given",
    "overwritten": "overwrote an earlier result during a later call",
    "unrepeatable": "gave another result when the same call was repeated",
}


@dataclass(frozen=True)
class Trial:
    link: Link
    metric: Metric
    dtype: str
    paces: Mapping[str | None, Pace] = field(default_factory=dict)
    """On plain input, and with each parameter of the columns."""
    by_convention: bool = False
    """Whether degenerate rows are held to the target's documented convention instead of ours."""
    on_share_of_bound: Callable[[float], None] | None = None
    """Told how near each matrix comes to the end of its bounds. A search steers by that."""
    answered: dict[Case, Outcome | Fault] = field(default_factory=dict)
    """The outcomes of plain calls that were made ahead. Each is used once."""
    indexed: bool = False
    """Whether every call goes through the target's index."""

    @property
    def support(self) -> Support:
        return self.link.description.metrics[self.metric.name]

    @property
    def pace(self) -> Pace:
        return self.paces.get(None, Pace())

    def fit(self, case: Case) -> Case | None:
        """No larger than the target can take in good time."""
        own = (self.paces[name] for name in case.params if name in self.paces)
        return next(own, self.pace).fit(case)

    def builder(self, seed: int, effort: int, name: str) -> Builder:
        support = self.support
        given = self.metric, self.dtype, support.free, support.fixed, seed, effort, name
        converts = len(support.dtypes or ()) > _MOST_KERNELS
        return Builder(*given, loops_over_pairs=self.pace.loops_over_pairs, converts=converts)

    def passed_params(self, case: Case) -> dict[str, Any]:
        """The parameters that the target is given."""
        accepted, params = self.support.accepted, case.full_params
        params = {**params, **{k: v.astype(float) for k, v in column_values(params).items()}}
        return {name: v for name, v in params.items() if name in accepted and v is not None}

    def computes_with(self, params: Params) -> bool:
        """Whether the target can be given these parameters, or has these values anyway."""
        read, support = self.metric.read_params(params), self.support
        for parameter in self.metric.number_parameters:
            usual = parameter.default if parameter.assumed is None else parameter.assumed
            own = support.fixed.get(parameter.name, usual)
            if parameter.name not in support.accepted and read[parameter.name] != own:
                return False
        return True

    def call_for(self, case: Case) -> Call:
        given = self.metric.name, *case.inputs(), self.passed_params(case), case.layout
        return Call(*given, indexed=self.indexed)

    def call(self, case: Case, **how: Any) -> Outcome:
        """The outcome, unless the target raised or misbehaved: that is a `Fault`."""
        operation = "index" if self.indexed else how.get("operation", "cdist")
        lacking = self.support.lacking.get(operation, ())
        if case.layout in FORM_OF and FORM_OF[case.layout] not in self.support.forms:
            raise Inapplicable
        if any(
            name in lacking or name not in self.support.accepted
            for name in column_values(case.params)
        ):
            raise Inapplicable
        outcome = None if how or self.indexed else self.answered.pop(case, None)
        if isinstance(outcome, Fault):
            raise outcome
        outcome = outcome or self.link.call(replace(self.call_for(case), **how))
        if outcome.error is not None:
            symptom = f"raises {outcome.error.partition(':')[0]}"
            raise Fault("error", f"raised {outcome.error}", errors={symptom: 0.0})
        if outcome.violations:
            raise Fault(outcome.violations[0], _VIOLATIONS[outcome.violations[0]])
        return outcome

    def matrix(self, case: Case, **how: Any) -> Array:
        return shaped(self.call(case, **how).result, case.shape[:2])


def shaped(result: Array, shape: tuple[int, ...]) -> Array:
    """The result, if it is real numbers in this shape."""
    if result.shape != shape:
        raise Fault("wrong shape", f"returned shape {result.shape}, not {shape}")
    if result.dtype.kind == "c":
        raise Fault("wrong type", "returned complex numbers")
    return result if result.dtype.kind == "f" else result.astype(np.float64)
