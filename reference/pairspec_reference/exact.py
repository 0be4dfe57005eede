"""The arithmetic of the definitions: fractions, with mpmath where a value is irrational."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import mpmath

Vector = Sequence[Any]
Term = Callable[[Fraction, Fraction], Any]

# A context of our own, so that nobody else's precision is read or changed.
mp = mpmath.MPContext()
mp.prec = 200

# Enough bits for 1 − √q to be right down to the smallest subnormal.
_ROOT_BITS = 1200
# Enough bits to hold the difference of any two float64 values.
_DIFFERENCE_BITS = 2200


def total(term: Term, u: Vector, v: Vector) -> Any:
    """Σᵢ term(uᵢ, vᵢ). Equal pairs of coordinates are evaluated once, and counted."""
    pairs = Counter(zip(u, v, strict=True))
    return sum(count * term(Fraction(a), Fraction(b)) for (a, b), count in pairs.items())


def largest(term: Term, u: Vector, v: Vector) -> Fraction:
    """maxᵢ term(uᵢ, vᵢ)."""
    return Fraction(max(term(Fraction(a), Fraction(b)) for a, b in set(zip(u, v, strict=True))))


def members(u: Vector) -> set[int]:
    """The set that a vector stands for: the positions of its non-zero coordinates."""
    return {i for i, a in enumerate(u) if a != 0}


def sqrt(q: Fraction) -> Fraction:
    """√q: exact if it is rational, else a fraction so close that it rounds as √q does."""
    square = q.numerator * q.denominator << 2 * _ROOT_BITS
    floor = math.isqrt(square)
    return Fraction(2 * floor + (floor * floor != square), q.denominator << _ROOT_BITS + 1)


def real(q: Fraction) -> Any:
    """A fraction as an mpmath number."""
    return mp.fdiv(q.numerator, q.denominator, prec=_DIFFERENCE_BITS)


def fraction(x: Any) -> Fraction:
    """A non-negative mpmath number as a fraction, capped far beyond the reach of any float."""
    mantissa, exponent = min(x, mp.ldexp(1, 2 * _DIFFERENCE_BITS)).man_exp
    return int(mantissa) * Fraction(2) ** int(exponent)


def rounded(q: Fraction) -> float:
    """The nearest float64, or infinity: the one rounding that the reference makes."""
    try:
        return float(q)
    except OverflowError:
        return math.inf if q > 0 else -math.inf
