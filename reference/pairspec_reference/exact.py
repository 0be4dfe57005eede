"""The arithmetic of the definitions: fractions, with mpmath where a value is irrational."""

import functools
import math
from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import mpmath

Vector = Sequence[Any]
Weights = Vector | None
"""None stands for a weight of 1 on every column."""
Term = Callable[..., Fraction | int]

# Enough bits for 1 − √q to be right down to the smallest subnormal.
_ROOT_BITS = 1200
# Enough bits to hold the difference of any two float64 values.
_DIFFERENCE_BITS = 2200


@functools.cache
def _context(bits: int) -> Any:
    """One of our own, so that nobody else's precision is read or changed."""
    context = mpmath.MPContext()
    context.prec = bits
    return context


mp = _context(200)
_as_fraction = functools.lru_cache(maxsize=4096)(Fraction)


def _distinct_columns(rows: Sequence[Vector], weights: Weights) -> list[tuple[Any, list[Fraction]]]:
    """The values of each distinct column, after its summed weight. Long rows repeat a few."""
    if weights is None:
        counts = Counter(zip(*rows, strict=True))
        return [(count, list(map(_as_fraction, column))) for column, count in counts.items()]
    columns = _distinct_columns([weights, *rows], None)
    return [(count * weight, column) for count, (weight, *column) in columns if weight]


def total(term: Term, *rows: Vector, weights: Weights = None) -> Fraction:
    """Σᵢ wᵢ · term(uᵢ, vᵢ, …), for the rows u, v, …."""
    terms = [(weight, term(*column)) for weight, column in _distinct_columns(rows, weights)]
    ratios = [(w.numerator * t.numerator, w.denominator * t.denominator) for w, t in terms]
    common = math.lcm(*(below for _, below in ratios))  # Reducing just once is much quicker.
    return Fraction(sum(above * (common // below) for above, below in ratios), common)


def largest(term: Term, *rows: Vector, weights: Weights = None) -> Fraction:
    """maxᵢ term(uᵢ, vᵢ, …), over the columns whose weight is not 0."""
    return Fraction(max(term(*column) for _, column in _distinct_columns(rows, weights)))


def members(u: Vector) -> set[int]:
    """The set that a vector stands for: the positions of its non-zero coordinates."""
    return {i for i, a in enumerate(u) if a != 0}


def sqrt(q: Fraction) -> Fraction:
    """√q: exact if it is rational, else a fraction so close that it rounds as √q does."""
    square = q.numerator * q.denominator << 2 * _ROOT_BITS
    below = math.isqrt(square)
    return Fraction(2 * below + (below * below != square), q.denominator << _ROOT_BITS + 1)


def p_norm(term: Term, *rows: Vector, p: float, weights: Weights = None) -> Fraction:
    """(Σᵢ wᵢ · term(uᵢ, vᵢ, …)ᵖ)^(1/p), or a fraction so close that it rounds alike."""
    columns = [(weight, term(*column)) for weight, column in _distinct_columns(rows, weights)]
    sizes = [(Fraction(weight), Fraction(size)) for weight, size in columns if size]
    if not sizes or p == 1:
        return sum((weight * size for weight, size in sizes), Fraction(0))
    if p == 2:
        return sqrt(sum((weight * size**2 for weight, size in sizes), Fraction(0)))
    top = max(size for _, size in sizes)
    if sizes == [(Fraction(1), top)]:
        return top
    lost_bits = max(0, -math.frexp(p)[1])  # The root magnifies an error by 1 / p.
    context = _context(200 + lost_bits)
    value = top * fraction(sum(_powers(sizes, top, p, context)) ** context.fdiv(1, p))

    # Only next to the midpoint of two floats does it matter on which side the true value lies.
    doubt = value / 2**150
    below, above = rounded(value - doubt), rounded(value + doubt)
    if below == above:
        return value
    midpoint = Fraction(below) + Fraction(math.ulp(below)) / 2
    context = _context(_DIFFERENCE_BITS + 200 + lost_bits)
    return midpoint + doubt * _compare_with_one(_powers(sizes, midpoint, p, context), context)


def _powers(
    sizes: list[tuple[Fraction, Fraction]], unit: Fraction, p: float, context: Any
) -> list[Any]:
    """w · (size / unit)ᵖ for each weight and size."""
    return [real(weight, context) * real(size / unit, context) ** p for weight, size in sizes]


def _compare_with_one(terms: list[Any], context: Any) -> int:
    """The sign of their sum less 1. If the large terms make 1, the tiniest of the rest decides."""
    excess = context.mpf(-1)
    for term in sorted(terms, reverse=True):
        excess += term
        if abs(excess) < context.ldexp(term, 100 - context.prec):
            excess = context.zero
    return int(context.sign(excess))


def real(q: Fraction, context: Any = mp) -> Any:
    """A fraction as an mpmath number."""
    return context.fdiv(q.numerator, q.denominator, prec=max(context.prec, _DIFFERENCE_BITS))


def fraction(x: Any) -> Fraction:
    """A non-negative mpmath number as a fraction, cut off far beyond the reach of any float."""
    reach = 2 * _DIFFERENCE_BITS
    if x < mp.ldexp(1, -reach):
        return Fraction(0)
    mantissa, exponent = min(x, mp.ldexp(1, reach)).man_exp
    return int(mantissa) * Fraction(2) ** int(exponent)


def rounded(q: Fraction) -> float:
    """The nearest float64, or infinity: the one rounding that the reference makes."""
    try:
        return float(q)
    except OverflowError:
        return math.inf if q > 0 else -math.inf
