"""What a backend gives the engine: for one job, a way to fill a block and to compute pairs."""

import enum
import functools

import numpy as np

from pairspec import formulas, warping
from pairspec.inputs import Array
from pairspec.job import Job


class Use(enum.Enum):
    """What a kernel will be asked for, and so what it should prepare."""

    PAIRS = enum.auto()
    BLOCKS = enum.auto()
    SCORES = enum.auto()
    """Blocks that only shortlist, and so may be as coarse as `blur` and `slack` declare."""


class Kernel:
    """Computes one job. Where it cannot vouch for a value it writes NaN, and the engine repairs it.

    The methods are called from several threads at once.
    """

    cost: float
    """Roughly the nanoseconds that one pair takes, by which the engine sizes blocks."""

    exposes_non_finite = False
    """Whether NaN or infinity in a row is sure to be marked, which saves a pass over the input."""

    blur = slack = 0.0
    """For scores: how far their roots, and besides that they themselves, may be off."""

    def __init__(self, job: Job, use: Use) -> None:
        self.job = job
        self.cost = 10 + 2 * job.terms

    @property
    def score_cost(self) -> float:
        """The same for a pair in a large block, whatever this kernel was prepared for."""
        return self.cost

    def fill(self, rows: slice, columns: slice, out: Array) -> bool:
        """Write a block into `out`, whose rows are contiguous. Return whether any is NaN.

        If y was omitted, the entries below the matrix's diagonal need not be written.
        """
        i, j = np.divmod(np.arange(out.size), out.shape[1])
        out[...] = self.pairs(i + rows.start, j + columns.start).reshape(out.shape)
        return bool(np.isnan(out).any())

    def pairs(self, i: Array, j: Array) -> Array:
        """The distances between rows x[i] and y[j], computed directly, in float64."""
        return formulas.listed(self.job, i, j)

    def decide(self, i: Array, j: Array) -> Array:
        """As `pairs`, and on small integers equal distances come out equal."""
        if self.job.metric.name in formulas.ROUNDED_OFTEN and self.job.has_whole_rows:
            return formulas.listed(self.job, i, j, deciding=True)
        return self.pairs(i, j)

    def aligned(self) -> tuple[float, warping.Costs]:
        """For one pair of series: their distance, and the least costs in their grid."""
        only, job = np.zeros(1, np.intp), self.job
        total = float(formulas.listed(job, only, only)[0])
        return total, warping.least_costs(job.x, job.y, **job.params)

    def mirror(self, matrix: Array, rows: slice, columns: slice) -> None:
        """Copy a block of the result across the diagonal, as far as it lies above it."""
        if rows.start == columns.start:
            square = matrix[rows, rows]
            np.copyto(square, square.T.copy(), where=above_diagonal(len(square)).T)
            columns = slice(rows.stop, columns.stop)
        matrix[columns, rows] = matrix[rows, columns].T

    def sift(self, block: Array, cutoffs: Array) -> Array:
        """The flat positions of the entries that are not above their row's cutoff, NaN included."""
        above = block > cutoffs[:, None]
        return np.flatnonzero(np.logical_not(above, out=above))


@functools.lru_cache(maxsize=16)
def above_diagonal(size: int) -> Array:
    return ~np.tri(size, dtype=bool)
