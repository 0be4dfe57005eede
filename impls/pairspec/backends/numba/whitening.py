"""Rows whose Euclidean distances are the Mahalanobis distances of others.

    row ──▶ less a centre ──▶ in the columns' units ──▶ times the Cholesky factor of the matrix

Where columns are correlated that product cancels, and a plain one would lose what the bound allows.
It is then taken in two parts, of which the larger is exact.
"""

import math
from dataclasses import dataclass
from typing import cast

import numpy as np

from pairspec import blas
from pairspec.arrays import FLOAT64, Array, Dtype
from pairspec.backends.numba import rowwise
from pairspec.backends.numba.plan import Plan
from pairspec.backends.numba.recipe import SUM_OF_PRODUCTS
from pairspec.engine.blocks import spans
from pairspec.metrics.arithmetic import are_moderate, dot
from pairspec.rows.derived import Deriving


def _strips(triangle: Array) -> list[Array]:
    """An upper triangle, some rows at a time, without the zeros to the left of them."""
    return [
        np.ascontiguousarray(triangle[rows, rows.start :]) for rows in spans(0, len(triangle), 128)
    ]


def _product(rows: Array, strips: list[Array]) -> Array:
    """rows @ triangle.T. By tiles, since it runs on our threads and BLAS would wake its own."""
    out, everything = np.empty(rows.shape), slice(None)
    for strip in strips:
        first = rows.shape[1] - strip.shape[1]
        plan = Plan(SUM_OF_PRODUCTS, np.ascontiguousarray(rows[:, first:]), strip)
        plan.fill_by_tiles(everything, everything, out[:, first : first + len(strip)])
    return out


def _centre(sample: Array, units: Array) -> Array:
    """The mean of the inner half.

    The columns' medians would not do: where columns are correlated, that point lies far off the
    grain of the data, and all whitened rows would be long beside their distances.
    """
    median = rowwise.median(sample)
    with np.errstate(all="ignore"):
        offsets = sample - median
        inner = np.argsort(dot(np.abs(offsets), units))[: len(sample) // 2]
        return median + offsets[inner].mean(0)


def _leading_bits(values: Array, bits: int) -> Array:
    """Rounded to whole multiples of 2^−bits of a power of two that is above all of their row."""
    tops = np.abs(values).max(1, keepdims=True)
    shift = np.ldexp(1.5, np.frexp(tops)[1] + 52 - bits)
    return cast(Array, (values + shift) - shift)


@dataclass(frozen=True)
class Whitening(Deriving):
    centre: Array
    units: Array
    """Powers of two that bring the matrix's diagonal near 1."""
    factor: list[Array]
    """The transposed Cholesky factor of the matrix in those units, in strips."""

    @classmethod
    def of(cls, matrix: Array, sample: Array) -> Whitening | None:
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
                with blas.on_one_thread(k**3):
                    factor = np.linalg.cholesky(scaled.T).T
            except np.linalg.LinAlgError:
                continue
            units *= is_used
            return cls(_centre(sample, units), units, _strips(factor))
        return None

    def __call__(self, rows: Array, dtype: Dtype) -> Array:
        """In float64, and accurate to a few roundings in the dtype. NaN for a row that is not."""
        moved = rowwise.moved_into(np.empty(rows.shape), rows, 1, self.centre, self.units, 1)
        white, squares = _product(moved, self.factor), dot(moved, moved)
        is_accurate = squares <= (16 if dtype == FLOAT64 else 2.0**50) * dot(white, white)
        if dtype == FLOAT64 and not is_accurate.all():
            white = self._in_two_parts(rows, moved)
            is_accurate = squares <= 4.0**self._bits / len(self.units) * dot(white, white)
        white[~is_accurate] = np.nan
        return white

    @property
    def _bits(self) -> int:
        """Products of values of so few bits add up without rounding."""
        return (53 - math.ceil(math.log2(len(self.units)))) // 2

    def _parts_of_factor(self) -> tuple[list[Array], list[Array]]:
        high = [_leading_bits(strip, self._bits) for strip in self.factor]
        return high, list(map(np.subtract, self.factor, high, strict=True))

    def _in_two_parts(self, rows: Array, moved: Array) -> Array:
        difference = rows - self.centre
        of_centre = rows - difference
        lost = (rows - (difference + of_centre)) + (of_centre - self.centre)  # Knuth's two-sum.
        high = _leading_bits(moved, self._bits)
        factor_high, factor_low = self.derived("parts of factor", self._parts_of_factor)
        rests = _product(moved - high + lost * self.units, self.factor)
        rests += _product(high, factor_low)
        return _product(high, factor_high) + rests
