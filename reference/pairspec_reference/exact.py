"""The arithmetic of the definitions: fractions, with mpmath where a value is irrational."""

import functools
import itertools
import math
import operator
from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import mpmath
from mpmath import libmp

Vector = Sequence[Any]
Weights = Vector | None
"""None stands for a weight of 1 on every column."""
Term = Callable[..., Fraction | int]
Exact = Fraction | float
"""A distance before rounding. The only float is infinity, for rows that cannot be compared."""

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


class Counts(NamedTuple):
    """How many columns are members of both sets, of one only, and of neither; or their weight."""

    both: Fraction
    only_u: Fraction
    only_v: Fraction
    neither: Fraction


def counts(u: Vector, v: Vector, w: Weights) -> Counts:
    """A vector stands for the set of the columns in which it is not 0."""
    weights: dict[tuple[bool, bool], Fraction | int]
    weights = {(True, True): 0, (True, False): 0, (False, True): 0, (False, False): 0}
    for (a, b, weight), count in Counter(zip(u, v, w or [1] * len(u), strict=True)).items():
        weights[a != 0, b != 0] += count * (_as_fraction(weight) if w else 1)
    return Counts(*map(Fraction, weights.values()))


def ratio(above: Fraction, below: Fraction) -> Fraction:
    """The quotient, with 0 for 0/0."""
    return above / below if above else Fraction(0)


def log(q: Fraction) -> Fraction:
    """ln q. Near 1 it has bits enough for a sum of logarithms that cancels to (q − 1)²."""
    above, below = q.numerator, q.denominator
    bits = 160 + 2 * max(0, below.bit_length() - abs(above - below).bit_length())
    logarithm = libmp.mpf_log(libmp.from_rational(above, below, bits), bits)
    return Fraction(*map(int, libmp.to_rational(logarithm)))


@functools.lru_cache(maxsize=1024)
def _over_one_denominator(values: tuple[Any, ...]) -> tuple[list[int], int]:
    """With integers, the k² terms of a matrix are much quicker to sum."""
    ratios = [value.as_integer_ratio() for value in values]
    common = math.lcm(*(below for _, below in ratios))
    return [above * (common // below) for above, below in ratios], common


def quadratic_form(matrix: Sequence[Vector], z: Vector) -> Fraction:
    """Σᵢ Σⱼ zᵢ · Mᵢⱼ · zⱼ."""
    whole, scale = _over_one_denominator.__wrapped__(tuple(z))
    result = Fraction(0)
    for (z_i, line), count in Counter(zip(whole, map(tuple, matrix), strict=True)).items():
        entries, common = _over_one_denominator(line)
        result += Fraction(
            count * z_i * sum(map(operator.mul, entries, whole, strict=True)), common
        )
    return result / scale**2


def differences(u: Vector, v: Vector) -> list[Fraction]:
    columns = list(zip(u, v, strict=True))
    distinct = {(a, b): _as_fraction(a) - _as_fraction(b) for a, b in set(columns)}
    return [distinct[column] for column in columns]


def shared(u: Vector, v: Vector, *others: Vector) -> list[Vector]:
    """Each of the rows, in those columns only where neither u nor v is missing."""
    if None not in u and None not in v:
        return [u, v, *others]
    present = [a is not None and b is not None for a, b in zip(u, v, strict=True)]
    return [list(itertools.compress(row, present)) for row in (u, v, *others)]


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


def rounded(q: Exact) -> float:
    """The nearest float64, or infinity: the one rounding that the reference makes."""
    try:
        return float(q)
    except OverflowError:
        return math.inf if q > 0 else -math.inf
