"""The parameters of a metric and the rules that their values obey.

A parameter is one number, such as Minkowski's `p`, or it belongs to the columns, as the weights
`w` do. Whatever cuts, repeats or reorders columns calls `for_columns`, and so need not know which.
"""

import numbers
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from pairspec_reference.formats import Array, Floats

Params = Mapping[str, Any]
Sample = Callable[[np.random.RandomState, int], Any]
"""Draws a value for so many columns. NumPy freezes the streams of `RandomState` alone."""


@dataclass(frozen=True)
class Parameter:
    """One keyword argument of a metric, whose value is a single number."""

    name: str
    kind: type[bool] | type[int] | type[float]
    meaning: str
    rule: str
    samples: tuple[Any, ...]
    """Values that every implementation is tried on: the special ones, their neighbours, others."""
    allows: Callable[[Any], bool] = lambda value: True
    span: tuple[float, float] | None = None
    """The interval from which further values are drawn."""
    required: bool = False
    default: Any = None
    assumed: Any = None
    """The value meant by an implementation that lacks this required parameter, if there is one."""

    def read(self, value: Any) -> Any:
        """The value as a plain Python object. Raises if it breaks the rule."""
        if value is None and self.default is None and not self.required:
            return None
        if isinstance(value, bool | np.bool_):
            right_type = self.kind is bool
        else:
            wanted = numbers.Integral if self.kind is int else numbers.Real
            right_type = self.kind is not bool and isinstance(value, wanted)
        if right_type and self.allows(value):
            return self.kind(value)
        error = ValueError if right_type else TypeError
        raise error(f"{self.name} must be {self.rule}, not {value!r}")


class Estimate(NamedTuple):
    """How a parameter follows from one set of rows."""

    words: str
    definition: Callable[[Sequence[Sequence[Any]]], Any]
    """Takes the columns. Its values are exact, and rounded once."""


@dataclass(frozen=True)
class ColumnParameter:
    """One keyword argument that has a number for each column, or for each two columns."""

    name: str
    meaning: str
    rule: str
    allows: Callable[[Floats], Any]
    """Whether finite values keep the rule."""
    samples: Mapping[str, Sample]
    """The kinds of value that every implementation is tried on, by name."""
    extremes: Mapping[str, Sample] = field(default_factory=dict)
    """Further kinds, of any magnitude, which `basic` does not cover."""
    title: str = ""
    """A word for it, if its name is a mere letter. The harness names its check by this."""
    required: bool = False
    axes: int = 1
    """1 for a vector, 2 for a matrix."""
    zero_leaves_out: bool = False
    """Whether a column whose value is 0 is left out, whatever the rows hold there."""

    divides: bool = False
    """Whether terms are divided by it, and not multiplied."""
    none_means_zero: bool = False
    """Whether an entry may be None, which stands for 0."""
    estimate: Estimate | None = None
    """For a required parameter that may be left out where one set of rows meets itself."""
    default = None
    assumed = None

    def factors(self, values: Floats | None) -> Floats:
        """The numbers other than 0 by which it multiplies a term."""
        if values is None:
            return np.empty(0)
        with np.errstate(over="ignore"):
            sizes: Floats = values[values != 0]
            return 1 / sizes if self.divides else sizes

    def read(self, value: Any) -> Floats | None:
        """The value as a float64 array of its own. Raises if it breaks the rule."""
        if value is None and not self.required:
            return None
        complaint = f"{self.name} must be {self.rule}"
        given = np.asarray(value)
        if self.none_means_zero and given.dtype == object and given.ndim:
            given = np.where(np.equal(given, np.array(None)), 0, given)
        if given.dtype.kind not in "biuf" and not all(
            isinstance(entry, numbers.Real | Decimal) for entry in given.flat
        ):
            raise TypeError(f"{complaint}, not {_shown(value)}")
        if given.ndim != self.axes or len(set(given.shape)) > 1:
            raise ValueError(f"{complaint}, but has shape {given.shape}")
        values = given.astype(float)
        values += 0.0  # No −0.0 is left, whose reciprocal would be negative.
        if not np.isfinite(values).all() or not self.allows(values):
            raise ValueError(f"{complaint}, not {_shown(values)}")
        return values


def _shown(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return np.array2string(value, separator=", ", threshold=12)
    return f"{value!r:.80}"


def column_values(params: Params) -> dict[str, Array]:
    """Those of the parameters that belong to the columns."""
    return {
        name: np.asarray(value)
        for name, value in params.items()
        if isinstance(value, np.ndarray | list | tuple)
    }


def for_columns(params: Params, columns: Array) -> dict[str, Any]:
    """The parameters that go with `rows[:, columns]`."""
    taken = {
        name: values[np.ix_(*[columns] * values.ndim)]
        for name, values in column_values(params).items()
    }
    return {**params, **taken}


def log_uniform(rng: np.random.RandomState, low: float, high: float, size: int) -> Floats:
    """Powers of ten, with exponents between the two. NumPy's own powers vary with its version."""
    return np.array([10**exponent for exponent in rng.uniform(low, high, size).tolist()])


def between_powers(low: float, high: float) -> Sample:
    return lambda rng, width: log_uniform(rng, low, high, width)


def of_every_magnitude(title: str) -> dict[str, Sample]:
    """The extremes of a parameter that is positive."""
    return {
        f"small {title}": between_powers(-8.9, -8.1),
        f"large {title}": between_powers(8.1, 8.9),
        f"very small {title}": between_powers(-29, -20),
        f"very large {title}": between_powers(20, 29),
        f"tiny {title}": between_powers(-320, -295),
        f"huge {title}": between_powers(300, 308),
        f"{title} beyond float32": between_powers(-60, 60),
        f"{title} of any size": between_powers(-320, 308),
    }


def _some_zeros(rng: np.random.RandomState, width: int) -> Array:
    weights = rng.choice([0, 0, 0.5, 1, 3], width)
    weights[rng.randint(width)] = 2
    return weights


def _mask(rng: np.random.RandomState, width: int) -> Array:
    return rng.permutation(np.arange(width) % 2 == 0)


WEIGHTS = ColumnParameter(
    "w",
    "a weight for each column, 1 if none is given; a column of weight 0 is left out, whatever it "
    "holds",
    rule="one finite number for each column, none negative and not all 0",
    allows=lambda w: w.any() and w.min() >= 0,
    samples={
        "whole weights": lambda rng, width: rng.randint(1, 7, width),
        "fractional weights": lambda rng, width: rng.uniform(0.05, 2, width),
        "some weights of 0": _some_zeros,
        "uneven weights": between_powers(-4, 4),
        "equal weights": lambda rng, width: np.full(width, 0.3),
        "weights of 0 and 1": _mask,
        "weights that sum to 1": lambda rng, width: rng.dirichlet(np.full(width, 3)),
        "weights with a mean of 1": lambda rng, width: width * rng.dirichlet(np.full(width, 3)),
        "weights near 1": lambda rng, width: 1 + rng.uniform(1e-10, 1e-9, width),
    },
    extremes=of_every_magnitude("weights"),
    title="weights",
    zero_leaves_out=True,
)
