"""What a backend gives the engine: for one job, a way to fill a block and to compute pairs."""

import numpy as np

from pairspec import formulas
from pairspec.inputs import Array
from pairspec.job import Job


class Kernel:
    """Computes one job. Where it cannot vouch for a value it writes NaN, and the engine repairs it.

    The methods are called from several threads at once.
    """

    cost: float
    """Roughly the nanoseconds that one pair takes, by which the engine sizes blocks."""

    exposes_non_finite = False
    """Whether NaN or infinity in a row is sure to be marked, which saves a pass over the input."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.cost = 10 + 2 * job.terms

    def fill(self, rows: slice, columns: slice, out: Array) -> bool:
        """Write a block into `out`, whose rows are contiguous. Return whether any is NaN."""
        i, j = np.mgrid[rows, columns].reshape(2, -1)
        out[...] = self.pairs(i, j).reshape(out.shape)
        return bool(np.isnan(out).any())

    def pairs(self, i: Array, j: Array) -> Array:
        """The distances between rows x[i] and y[j], computed directly, in float64."""
        return formulas.listed(self.job, i, j)

    def decide(self, i: Array, j: Array) -> Array:
        """As `pairs`, and on small integers equal distances come out equal."""
        if self.job.metric.name in formulas.ROUNDED_OFTEN:
            return formulas.listed(self.job, i, j, deciding=True)
        return self.pairs(i, j)

    def mirror(self, source: Array, target: Array) -> None:
        """Write the transpose of one block of the result into another."""
        target[...] = source.T
