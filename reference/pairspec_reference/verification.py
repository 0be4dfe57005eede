"""The laws, put to the reference itself."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pairspec_reference.claims import Claim, Measured
from pairspec_reference.laws import Law
from pairspec_reference.model import Metric
from pairspec_reference.operations import matrix
from pairspec_reference.parameters import Params


def measure_exactly(metric: str, x: Any, y: Any, /, **params: Any) -> Measured:
    """The reference's matrix, allowing for its one rounding and for a law's own few."""
    value = matrix(x, y, metric, **params)
    with np.errstate(over="ignore", invalid="ignore"):
        slack = 4 * np.spacing(value) * (value > 0)
        return Measured(
            value, np.fmin(value - slack, np.finfo(float).max), np.fmax(value + slack, value)
        )


@dataclass(frozen=True)
class _Reference:
    metric: Metric
    params: Params
    strict = exact_zeros = True
    exact = staticmethod(measure_exactly)

    def __call__(self, x: Any, y: Any, /, **changed: Any) -> Measured:
        return measure_exactly(self.metric.name, x, y, **{**self.params, **changed})


def put_to_reference(metric: Metric, law: Law, x: Any, y: Any, params: Params) -> Claim:
    """What a law claims of the exact distances between these rows."""
    return law.claim(_Reference(metric, metric.read_params(params)), np.asarray(x), np.asarray(y))


def refutation(metric: Metric, law: Law) -> str:
    """The counterexample of a law that does not hold, worked out in words."""
    example = law.counterexample
    assert example
    claim = put_to_reference(metric, law, example.x, example.y, example.params)
    at = tuple(np.argwhere(claim.broken)[0])
    rows = ", ".join(map(str, (*example.x, *example.y)))
    params = "".join(f", with {name}={value}" for name, value in example.params.items())
    sides = f"{claim.left[at]:.6g} {claim.relation} {claim.right[at]:.6g}"
    return f"On the rows {rows}{params}, it would need {sides}."
