"""What a backend gives the engine: for one job, a way to fill a block and to compute pairs."""

import enum
import functools
from collections.abc import Callable

import numpy as np

from pairspec.arrays import Array, Dtype
from pairspec.engine.job import Job
from pairspec.metrics import dtw
from pairspec.metrics.arithmetic import are_integers
from pairspec.rows.series import SeriesRows


class Use(enum.Enum):
    """What a kernel will be asked for, and so what it should prepare."""

    PAIRS = enum.auto()
    BLOCKS = enum.auto()
    SCORES = enum.auto()
    """Blocks that only shortlist, and so may be as coarse as the kernel declares."""


class Kernel:
    """Computes one job. Where it cannot vouch for a value it writes NaN, and the engine repairs it.

    The methods are called from several threads at once.
    """

    cost: float
    """Roughly the nanoseconds that one pair takes, by which the engine sizes blocks."""

    exposes_non_finite = False
    """Whether NaN or infinity in a row is sure to be marked, which saves a pass over the input."""

    likes_whole_rows = False
    """Whether its blocks are best short and wide."""

    score_error = 0.0
    """How far a score may be off beyond the metric's bound, in units of that bound's `size`."""

    relative_score_error = 0.0
    """The same as a share of the score, where that bound is relative."""

    root_error = 0.0
    """For scores that are squared distances: how far their roots may be off besides."""

    errors_near_zero: tuple[float, float] | None = None
    """For such scores, if they are better near 0 than an absolute bound says: their relative error,
    and that of their roots."""

    def __init__(self, job: Job, use: Use) -> None:
        self.job = job
        self.cost = 10 + 2 * job.terms

    @property
    def summed_terms(self) -> int:
        """The number of terms for which the metric's bound covers its scores and decisions."""
        return self.job.terms

    @property
    def score_dtype(self) -> Dtype:
        """That of the blocks that it is given for scores."""
        return self.job.dtype

    def fill(self, rows: slice, columns: slice, out: Array) -> bool:
        """Write a block into `out`, whose rows are contiguous. Return whether any is NaN.

        If the job is mirrored, the entries below the matrix's diagonal need not be written.
        """
        i, j = np.divmod(np.arange(out.size), out.shape[1])
        out[...] = self.pairs(i + rows.start, j + columns.start).reshape(out.shape)
        return bool(np.isnan(out).any())

    def pairs(self, i: Array, j: Array) -> Array:
        """The distances between rows x[i] and y[j], computed directly, in float64."""
        return self.job.by_formula(i, j)

    def decide(self, i: Array, j: Array) -> Array:
        """As `pairs`, and on small integers equal distances come out equal."""
        job = self.job
        formula = job.record.tie_formula
        if not (formula and job.x.may_have_a_whole_row() and job.y.may_have_a_whole_row()):
            return self.pairs(i, j)
        # Pair by pair, so that no distance depends on the rows that came with it.
        are_whole = job.record.listed(job.x, job.y, i, j, {}, are_integers) > 0
        if are_whole.all():
            return job.by_formula(i, j, formula)
        values = self.pairs(i, j)
        values[are_whole] = job.by_formula(i[are_whole], j[are_whole], formula)
        return values

    def largest_sizes(self) -> Array:
        """For each row of x, the unit in which the errors of its scores are measured."""
        assert self.job.record.largest_sizes
        return self.job.record.largest_sizes(self.job.x, self.job.y, self.job.params)

    def alignment(self) -> tuple[float, dtw.Costs]:
        """For one pair of series: their distance, and the least costs in their grid."""
        only, job = np.zeros(1, np.intp), self.job
        assert isinstance(job.x, SeriesRows)
        assert isinstance(job.y, SeriesRows)
        return float(job.by_formula(only, only)[0]), dtw.least_costs(job.x, job.y, **job.params)

    def mirror(self, matrix: Array, rows: slice, columns: slice) -> None:
        """Copy a block of the result across the diagonal, as far as it lies above it."""
        if rows.start == columns.start:
            square = matrix[rows, rows]
            np.copyto(square, square.T.copy(), where=above_diagonal(len(square)).T)
            columns = slice(rows.stop, columns.stop)
        matrix[columns, rows] = matrix[rows, columns].T


KernelFactory = Callable[[Job, Use], Kernel]


@functools.lru_cache(maxsize=16)
def above_diagonal(size: int) -> Array:
    return ~np.tri(size, dtype=bool)
