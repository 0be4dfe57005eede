"""The laws, put to the reference itself."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pairspec_reference.claims import Claim, Measured
from pairspec_reference.declaration import Metric
from pairspec_reference.formats import Array
from pairspec_reference.laws import Law
from pairspec_reference.operations import matrix
from pairspec_reference.parameters import Params


def measure_exactly(metric: str, x: Any, y: Any, /, **params: Any) -> Measured:
    """The reference's matrix, allowing for its one rounding and for a law's own few."""
    value = matrix(x, y, metric, **params)
    with np.errstate(over="ignore", invalid="ignore"):
        slack = 4 * np.spacing(np.abs(value)) * (value != 0)
        # An infinite value stands for any that is too large for float64.
        largest = np.finfo(float).max
        low = np.fmin(value - slack, np.minimum(value, largest))
        high = np.fmax(value + slack, np.maximum(value, -largest))
    return Measured(value, low, high)


@dataclass(frozen=True)
class _Reference:
    metric: Metric
    params: Params
    strict = exact_zeros = True
    exact = staticmethod(measure_exactly)

    @property
    def counted_columns(self) -> Array | None:
        return self.metric.counted_columns(self.params)

    def __call__(self, x: Any, y: Any, /, **changed: Any) -> Measured:
        return measure_exactly(self.metric.name, x, y, **{**self.params, **changed})


def put_to_reference(metric: Metric, law: Law, x: Any, y: Any, params: Params) -> Claim:
    """What a law claims of the exact distances between these rows."""
    if len({len(row) for row in (*x, *y)}) == 1:  # Or they are series of unequal length.
        x, y = np.asarray(x), np.asarray(y)
    return law.claim(_Reference(metric, metric.read_params(params)), x, y)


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
