"""Implementations with one subtle fault each, and honest ones that differ in rounding and method.

Each entry states the level that it reaches. The harness must find exactly that level: a higher one
is a missed fault, and a lower one a false alarm.
"""

from zoo import (
    behaviour,
    covariances,
    gaps,
    honest,
    parameters,
    ratios,
    sets,
    sizes,
    stored,
    values,
)
from zoo.animals import FAULTY, HONEST
from zoo.formulas import differences, right

__all__ = [
    "FAULTY",
    "HONEST",
    "behaviour",
    "covariances",
    "differences",
    "gaps",
    "honest",
    "parameters",
    "ratios",
    "right",
    "sets",
    "sizes",
    "stored",
    "values",
]

# So that `zoo:name` is a target.
globals().update({name: animal.target for name, animal in (FAULTY | HONEST).items()})
