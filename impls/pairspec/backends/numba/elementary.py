"""Logarithms, powers, roots and the arcsine on vectors, to a few units in the last place."""

import functools
import math
from collections.abc import Callable
from typing import Any

import mpmath
import numpy as np

from pairspec.backends.numba import processor
from pairspec.backends.numba.simd import Vec, joined

_mp = mpmath.MPContext()
_mp.prec = 120

# Each function, its interval, and how many coefficients float32 and float64 need.
_FITS: dict[str, tuple[Callable[[Any], Any], tuple[float, float], tuple[int, int]]] = {
    "log2": (lambda s: 2 * _mp.atanh(_mp.sqrt(s)) / _mp.sqrt(s) / _mp.ln2, (0, 0.0295), (3, 7)),
    "exp2": (lambda f: _mp.expm1(f * _mp.ln2) / f if f else _mp.ln2, (-0.5, 0.5), (5, 10)),
    "asin": (lambda s: _mp.asin(_mp.sqrt(s)) / _mp.sqrt(s), (0, 0.5), (9, 19)),
}


@functools.cache
def _coefficients(name: str, double: bool) -> list[float]:
    """Those of the Chebyshev interpolant, lowest first."""
    function, (low, high), sizes = _FITS[name]
    size = sizes[double]
    nodes = [low + (high - low) * _mp.cospi((i + 0.5) / 2 / size) ** 2 for i in range(size)]
    powers = _mp.matrix([[node**k for k in range(size)] for node in nodes])
    return [float(c) for c in _mp.lu_solve(powers, [function(node) for node in nodes])]


def _polynomial(name: str, x: Vec) -> Vec:
    # Even and odd terms apart: two short chains of dependent operations instead of a long one.
    coefficients, square = _coefficients(name, x.dtype.itemsize == 8), x * x
    even, odd = (
        functools.reduce(lambda total, c: total.fma(square, c), part[-2::-1], x.like(part[-1]))
        for part in (coefficients[::2], coefficients[1::2])
    )
    return odd.fma(x, even)


def _format(x: Vec) -> tuple[str, int, int]:
    """The integer dtype of the same width, the bits of the mantissa, and the exponent's bias."""
    info = np.finfo(x.dtype)
    return f"int{info.bits}", info.nmant, info.maxexp - 1


def _log2_parts(x: Vec) -> tuple[Vec, Vec, Vec]:
    """log₂ x as a whole number, and two factors of a rest within ±½. Zero gives about the least."""
    integer, bits, bias = _format(x)
    half_root = int(np.array(math.sqrt(0.5), x.dtype).view(integer))
    shifted = x.view(integer) + ((bias << bits) - half_root)
    mantissa = ((shifted & (1 << bits) - 1) + half_root).view(x.dtype)
    exponent = ((shifted >> bits) | (bias + bits << bits)).view(x.dtype) - (2.0**bits + bias)
    z = (mantissa - 1) / (mantissa + 1)
    return exponent, z, _polynomial("log2", z * z)


def log2(x: Vec) -> Vec:
    """For x ≥ 0. It is finite at 0, so that x log₂ x is 0 there."""
    exponent, z, factor = _log2_parts(x)
    return z.fma(factor, exponent)


def _nearest_integer(x: Vec, factor: Vec | float) -> tuple[Vec, Vec]:
    """To x · factor; and 2 to that power."""
    integer, bits, bias = _format(x)
    shift = 1.5 * 2.0**bits + bias  # Adding it leaves the biased integer in the lowest bits.
    moved = x.fma(factor, shift)
    return moved - shift, (moved.view(integer) << bits).view(x.dtype)


def _add_exp2(total: Vec | float, x: Vec, factor: Vec | float) -> Vec:
    """total + 2 to the power x · factor."""
    whole, scale = _nearest_integer(x, factor)
    rest = x.fma(factor, -whole)
    return rest.fma(_polynomial("exp2", rest), 1).fma(scale, total)


def add_power(total: Vec | float, x: Vec, p: Vec) -> Vec:
    """total + xᵖ for x ≥ 0, where that cannot overflow; a tiny term in place of an underflow.

    Its relative error grows with the logarithm of the term, which is why callers scale first.
    """
    return _add_exp2(total, log2(x).maximum((3 - _format(x)[2]) / p), p)


def root(x: Vec, p: float) -> Vec:
    """The p-th root of a normal x, for a p of few bits above 1, at full accuracy at any size."""
    exponent, z, factor = _log2_parts(x)
    whole, scale = _nearest_integer(exponent, 1 / p)
    return _add_exp2(0, z.fma(factor, whole.fma(-p, exponent)), 1 / p) * scale


def reciprocals(x: Vec) -> Vec:
    """1 / x by one division for all registers of a wide vector. Their product must be in range."""
    if x.lanes <= processor.lanes(x.dtype):
        return 1 / x
    first, second = x.pick(range(x.lanes // 2)), x.pick(range(x.lanes // 2, x.lanes))
    of_both = reciprocals(first * second)
    return joined([of_both * second, of_both * first])


def arcsine_of_root(square: Vec) -> Vec:
    """arcsin √s for s in [0, ½]."""
    return square.sqrt() * _polynomial("asin", square)
