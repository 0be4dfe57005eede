"""A job: what one kernel computes. It is a request, or a part of one, with its rows prepared."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import DTypeLike

from pairspec.arrays import Array, Dtype
from pairspec.metrics.record import Formula, Record
from pairspec.rows.prepared import Rows
from pairspec_reference.declaration import Metric
from pairspec_reference.parameters import Params


@dataclass(frozen=True, eq=False)
class Job:
    record: Record
    params: Params
    x: Rows
    y: Rows
    itself: bool
    """Whether y was omitted. It is then the very same object as x."""
    dtype: Dtype
    """Of the result."""
    workers: int = 1
    progress: bool = False
    y_is_kept: bool = False
    """Whether what is derived from y will serve later calls too."""
    shape: tuple[int, int] = field(init=False)
    terms: int = field(init=False)
    """The most terms that any one distance sums."""

    def __post_init__(self) -> None:
        vars(self).update(shape=(len(self.x), len(self.y)), terms=self.x.most_terms(self.y))

    @property
    def metric(self) -> Metric:
        return self.record.metric

    @property
    def mirrored(self) -> bool:
        """Whether the entries below the diagonal are copies of those above it."""
        return self.itself and self.metric.is_symmetric

    def each[T](self, name: Hashable, convert: Callable[[Rows], T]) -> tuple[T, T]:
        """A function of x and of y. It may depend on y but not on x, since y keeps its result."""
        theirs = self.y.derived(name, lambda: convert(self.y))
        return theirs if self.x is self.y else convert(self.x), theirs

    def contiguous(self, dtype: DTypeLike) -> tuple[Array, Array]:
        """x and y in C order and this dtype. All kernels of a call share the one copy."""
        return self.x.contiguous(dtype), self.y.contiguous(dtype)

    def require_finite(self) -> None:
        self.x.require_finite()
        self.y.require_finite()

    def smallest_gap(self, dtype: DTypeLike) -> float:
        """No two values of this dtype in the input are closer, unless they are equal.

        Two floats that differ do so by at least an ulp of the smaller. So unless the input holds
        tiny values, a tiny result is the true 0 of equal rows, and no underflow.
        """
        smallest = min(self.x.smallest_magnitude(), self.y.smallest_magnitude())
        return smallest * float(np.finfo(dtype).eps) / 2

    def by_formula(self, i: Array, j: Array, formula: Formula | None = None) -> Array:
        """The distances between rows x[i] and y[j], in float64, by the safe formula."""
        self.require_finite()
        return self.record.listed(self.x, self.y, i, j, self.params, formula)
