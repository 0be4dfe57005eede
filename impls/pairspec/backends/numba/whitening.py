"""Rows whose Euclidean distances are the Mahalanobis distances of others.

    row ──▶ less a centre ──▶ in the columns' units ──▶ times the Cholesky factor of the matrix

Where columns are correlated that product cancels, and a plain one would lose what the bound allows.
It is then taken in two parts, of which the larger is exact.
"""

import math
from dataclasses import dataclass
from typing import cast

import numpy as np

from pairspec.arrays import FLOAT64, Array, Dtype
from pairspec.backends.numba import rowwise
from pairspec.backends.numba.plan import Plan
from pairspec.backends.numba.recipe import SUM_OF_PRODUCTS
from pairspec.engine.blocks import spans
from pairspec.metrics.arithmetic import are_moderate, dot


def _product(rows: Array, triangle: Array) -> Array:
    """rows @ triangle.T, in strips that skip the zeros below the diagonal.

    It runs by tiles and not by BLAS, whose threads would go on spinning beside ours.
    """
    out, everything = np.empty(rows.shape), slice(None)
    for strip in spans(0, len(triangle), 128):
        x, y = (np.ascontiguousarray(part[:, strip.start :]) for part in (rows, triangle[strip]))
        Plan(SUM_OF_PRODUCTS, x, y).fill_by_tiles(everything, everything, out[:, strip])
    return out


def _leading_bits(values: Array, tops: Array, bits: int) -> Array:
    """Rounded to whole multiples of 2^−bits of a power of two that is above their top."""
    shift = np.ldexp(1.5, np.frexp(tops)[1] + 52 - bits)
    return cast(Array, (values + shift) - shift)


@dataclass(frozen=True)
class Whitening:
    centre: Array
    units: Array
    """Powers of two that bring the matrix's diagonal near 1."""
    factor: Array
    """The transposed Cholesky factor of the matrix in those units."""

    @classmethod
    def of(cls, matrix: Array, centre: Array) -> "Whitening | None":
        """None for a matrix that is extreme, or too far from positive definite."""
        k, is_used = len(matrix), matrix.any(0) | matrix.any(1)
        diagonal = np.where(is_used, matrix.diagonal(), 1)
        if not are_moderate(diagonal):
            return None
        units = np.ldexp(1.0, np.frexp(np.sqrt(diagonal))[1])
        scaled = matrix + matrix.T
        scaled *= 0.5 / units
        scaled *= 1 / units[:, None]
        # A singular matrix needs its diagonal raised, by an eighth of what the bound allows.
        for growth in 0, 4 * (k + 4) * 2.0**-53:
            np.fill_diagonal(scaled, diagonal / units**2 * (1 + growth))
            try:
                factor = np.linalg.cholesky(scaled, upper=True)
            except np.linalg.LinAlgError:
                continue
            return cls(centre, units * is_used, factor)
        return None

    def __call__(self, rows: Array, dtype: Dtype) -> Array:
        """In float64, and accurate to a few roundings in the dtype. NaN for a row that is not."""
        moved = rowwise.moved_into(np.empty(rows.shape), rows, 1, self.centre, self.units, 1)
        white, squares = _product(moved, self.factor), dot(moved, moved)
        is_accurate = squares <= (16 if dtype == FLOAT64 else 2.0**50) * dot(white, white)
        if dtype == FLOAT64 and not is_accurate.all():
            k = rows.shape[1]
            bits = (53 - math.ceil(math.log2(k))) // 2
            white = self._in_two_parts(rows, moved, bits)
            is_accurate = squares <= 4.0**bits / k * dot(white, white)
        white[~is_accurate] = np.nan
        return white

    def _in_two_parts(self, rows: Array, moved: Array, bits: int) -> Array:
        """Products of values of so few bits add up without rounding."""
        difference = rows - self.centre
        of_centre = rows - difference
        lost = (rows - (difference + of_centre)) + (of_centre - self.centre)  # Knuth's two-sum.
        high = _leading_bits(moved, np.abs(moved).max(1, keepdims=True), bits)
        factor_high = _leading_bits(self.factor, np.abs(self.factor).max(), bits)
        rests = _product(moved - high + lost * self.units, self.factor)
        rests += _product(high, self.factor - factor_high)
        return _product(high, factor_high) + rests
