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
from pairspec.metrics.arithmetic import are_moderate, dot


def _product(rows: Array, columns: Array) -> Array:
    """By tiles and not by BLAS, whose threads would go on spinning beside ours."""
    out, everything = np.empty((len(rows), len(columns))), slice(None)
    Plan(SUM_OF_PRODUCTS, rows, columns).fill_by_tiles(everything, everything, out)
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
        scaled = matrix / np.outer(units, units)
        scaled = (scaled + scaled.T) / 2 + np.diag(~is_used)
        # A singular matrix needs its diagonal raised, by an eighth of what the bound allows.
        for growth in 0, 4 * (k + 4) * 2.0**-53:
            try:
                lower = np.linalg.cholesky(scaled + growth * np.diag(scaled.diagonal()))
            except np.linalg.LinAlgError:
                continue
            return cls(centre, units * is_used, np.ascontiguousarray(lower.T))
        return None

    def __call__(self, rows: Array, dtype: Dtype) -> Array:
        """In float64, and accurate to a few roundings in the dtype. NaN for a row that is not."""
        moved = rowwise.moved_into(np.empty(rows.shape), rows, 1, self.centre, self.units, 1)
        white, squares = _product(moved, self.factor), dot(moved, moved)
        most_cancellation = 16 if dtype == FLOAT64 else 2.0**50
        if dtype == FLOAT64 and (squares > most_cancellation * dot(white, white)).any():
            k = rows.shape[1]
            bits = (53 - math.ceil(math.log2(k))) // 2
            white, most_cancellation = self._in_two_parts(rows, moved, bits), 4.0**bits / k
        white[~(squares <= most_cancellation * dot(white, white))] = np.nan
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
