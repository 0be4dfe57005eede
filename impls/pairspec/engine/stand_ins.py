"""Rows that stand in for the caller's, where those would send every pair down a slow path.

Values so small or large that their powers leave the range are multiplied by a power of two, which
is exact. Integers beyond float64 are moved near 0 and rounded, which is good enough for scores.
Rows that are nearly parallel become their unit vectors less a typical one.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pairspec.arrays import CACHE_ELEMENTS, Array
from pairspec.engine.blocks import spans
from pairspec.engine.job import Job
from pairspec.engine.kernel import Kernel, KernelFactory, Use
from pairspec.metrics import angles
from pairspec.metrics.arithmetic import row_sums
from pairspec.metrics.norms import SQEUCLIDEAN
from pairspec.rows import numbers
from pairspec.rows.prepared import Rows
from pairspec.rows.sparse import SparseRows
from pairspec_reference.formats import unit_roundoff

_WORTH_A_LOOK = 2**17
"""Terms, in all pairs together."""
_NEARLY_PARALLEL = 2.0**-8
"""An angle, in radians."""


class StandIn(NamedTuple):
    job: Job
    exponent: int = 0
    """Its distances are the caller's times this power of two."""
    errors: Array | None = None
    """For each row of x, how far they may be off besides; for squares, how far their roots."""
    has_square_scores: bool = False


def spread_over(count: int, wanted: int) -> Array:
    """Row numbers from all over, at steps that fall in with no period of the data."""
    return np.asarray(np.arange(min(count, wanted)) * (math.sqrt(5) - 1) / 2 % 1 * count, np.intp)


def typical_exponent(values: Array) -> int:
    """Of the largest value in a row. Zero rows and missing values do not count."""
    tops = np.fmax.reduce(np.abs(values[spread_over(len(values), 15)]), 1)
    exponents = sorted(math.frexp(top)[1] for top in tops.tolist() if top > 0)
    return exponents[len(exponents) // 2] if exponents else 0


def _times_power_of_two(rows: Rows, exponent: int, job: Job) -> Rows | None:
    """None if that would change a digit."""
    scaled = np.empty(rows.values.shape, job.dtype)
    for at in spans(0, len(scaled), max(1, CACHE_ELEMENTS // rows.values.shape[1])):
        np.multiply(rows.values[at], 2.0**exponent, out=scaled[at], dtype=job.dtype)
        if not np.array_equal(scaled[at] * 2.0**-exponent, rows.values[at], equal_nan=True):
            return None
    return replace(rows, values=scaled)


def _rescaled(job: Job, pairs: int) -> StandIn | None:
    y, info = job.y, np.finfo(job.dtype)
    if pairs * job.terms < _WORTH_A_LOOK or y.values.dtype.kind != "f" or job.x.is_wide:
        return None
    degree = job.metric.degree_of_scale
    if degree is None or isinstance(y, SparseRows):
        return None
    exponent = -y.derived("typical exponent", lambda: typical_exponent(y.values))
    power = min(max(job.metric.degree(job.params), 1), 8)
    if abs(exponent) * power < 0.7 * info.maxexp:
        return None
    exponent = max(info.minexp + 2, min(exponent, -info.minexp - 2))
    name = "rescaled", exponent, job.dtype
    ours, theirs = job.each(name, lambda rows: _times_power_of_two(rows, exponent, job))
    if ours is None or theirs is None:
        return None
    job.require_finite()
    return StandIn(replace(job, x=ours, y=theirs), exponent * degree)


def less_origin(rows: Rows, origin: Array) -> Rows:
    """Wide rows less a wide row, rounded once."""
    return Rows(rows.table, numbers.narrow(numbers.widen(rows.values) - origin))


def _median(values: Array) -> Array:
    """Along the first axis, and one of the values. On a few it is far quicker than NumPy's."""
    return np.asarray(np.sort(values, axis=0)[len(values) // 2])


def middle_row(values: Array) -> Array:
    """The wide form of each column's median in a sample."""
    return _median(numbers.widen(values[spread_over(len(values), 15)]))


def _rounded(job: Job) -> StandIn | None:
    embedding = job.record.embedding(job.params)
    if embedding is None or isinstance(job.y, SparseRows):
        return None
    job.require_finite()
    origin = job.y.derived("origin", lambda: middle_row(job.y.values))
    ours, theirs = job.each("less origin", lambda rows: less_origin(rows, origin))
    # Both rows move by a rounding, and that of y is no longer than that of x plus their distance.
    errors = np.abs(embedding.points(ours)).sum(1) * 2.0**-51
    return StandIn(replace(job, x=ours, y=theirs), 0, errors, embedding.p == 2)


def _common_direction(sample: Array) -> tuple[Array, float]:
    """Of some unit vectors: their median, and how far from it they typically are."""
    units = np.where(np.isnan(sample), 0, sample)
    centre = _median(units)
    return centre, math.sqrt(_median(row_sums(np.square(units - centre))))


def _centred_directions(job: Job) -> StandIn | None:
    """The centre is taken off in float64, so the rounding is small beside what is left."""
    y, directions = job.y, job.record.directions
    pays = job.y_is_kept or min(job.shape) >= 64
    if directions is None or isinstance(y, SparseRows) or not pays:
        return None
    if math.prod(job.shape) * job.terms < 2 * _WORTH_A_LOOK:
        return None
    centre, spread = y.derived(
        "common direction",
        lambda: _common_direction(directions(y.values[spread_over(len(y), 15)], job.params)),
    )
    if not 0 < spread < _NEARLY_PARALLEL:
        return None
    job.require_finite()
    exponent = min(-math.frexp(spread)[1], 50)

    def moved(rows: Rows) -> Rows:
        """A row that has no direction gets one of its own, in a further column."""
        values = np.empty((len(rows), job.terms + 1), job.dtype)
        for at in spans(0, len(rows), max(1, CACHE_ELEMENTS // job.terms)):
            units = directions(rows.values[at], job.params)
            has_none = np.isnan(units[:, 0])
            units[has_none] = 0
            values[at, :-1] = (units - centre) * 2.0**exponent
            values[at, -1] = has_none * 2.0**exponent
        return Rows(rows.table, values)

    ours, theirs = job.each(("centred directions", job.dtype), moved)
    # Both rows are rounded, and that of y is no longer than that of x plus their distance.
    errors = 3 * unit_roundoff(job.dtype) * np.sqrt(ours.sum_by_row(np.square))
    errors += 4 * angles.root_error(job.metric, job.terms, job.params) * 2.0**exponent
    squares = replace(job, record=SQEUCLIDEAN, params={"w": None}, x=ours, y=theirs)
    return StandIn(squares, 2 * exponent + 1, errors, has_square_scores=True)


def for_scores(job: Job) -> StandIn:
    found = _centred_directions(job)
    if found is None:
        found = _rounded(job) if job.y.is_wide else _rescaled(job, math.prod(job.shape))
    # Where the distances themselves leave float64, they tie, and their scores would not.
    return found if found and abs(found.exponent) < 1000 else StandIn(job)


class _Rescaled(Kernel):
    def __init__(self, job: Job, use: Use, inner: Kernel, exponent: int) -> None:
        super().__init__(job, use)
        self._inner, self._exponent, self.cost = inner, exponent, inner.cost + 1

    def _scale_back(self, values: Array) -> bool:
        """Return whether any is marked, as one that left the range is."""
        if self._exponent < 0:
            has_left = np.abs(values) < np.finfo(self.job.dtype).tiny
        else:
            has_left = np.isinf(values)
        half = self._exponent // 2  # A float may not hold the whole factor.
        values *= 2.0**-half
        values *= 2.0 ** (half - self._exponent)
        if is_marked := bool(has_left.any()):
            values[has_left] = np.nan
        return is_marked

    def fill(self, rows: slice, columns: slice, out: Array) -> bool:
        return self._inner.fill(rows, columns, out) | self._scale_back(out)

    def pairs(self, i: Array, j: Array) -> Array:
        values = self._inner.pairs(i, j)
        self._scale_back(values)
        return values

    def mirror(self, matrix: Array, rows: slice, columns: slice) -> None:
        self._inner.mirror(matrix, rows, columns)


def kernel_in_range(job: Job, use: Use, kernel_for: KernelFactory) -> Kernel:
    """The job's kernel, on rescaled rows if need be."""
    with np.errstate(all="ignore"):
        stand_in = _rescaled(job, len(job.x) if use is Use.PAIRS else math.prod(job.shape))
    if stand_in is None:
        return kernel_for(job, use)
    return _Rescaled(job, use, kernel_for(stand_in.job, use), stand_in.exponent)
