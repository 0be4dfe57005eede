"""Distances of sparse rows, from one sum over the columns in which both have an entry.

    shared = Σ w · term(a, b)       over those columns alone
    distance = finish(shared, two numbers about the row of x, two about the row of y)

Most finishes subtract, so each also says where it can be trusted. The terms and finishes run on
NumPy's arrays and on the numba backend's vectors alike.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pairspec.arrays import Array
from pairspec.rows.numbers import are_immoderate
from pairspec.rows.sparse import SparseRows
from pairspec_reference.formats import EXACT_INTEGERS

Pair = tuple[Any, Any]


class Setting(NamedTuple):
    """One input, and what its numbers depend on."""

    rows: SparseRows
    w: Array | None
    constant: float
    rounding: Array
    """For each row: the rounding of a sum over its entries, as a share of the error allowed."""

    def total(self, term: Callable[[Array], Array]) -> Array:
        """For each row. NaN for one with a value that could take a product out of range."""
        sums = self.rows.sum_by_row(term, self.w)
        if not self.rows.is_moderate():
            sums[self.rows.sum_by_row(are_immoderate) > 0] = np.nan
        return sums

    def with_doubt(self, sums: Array) -> Pair:
        """The sums, and how much of each a difference must keep in order to be trusted."""
        return sums, sums * self.rounding


@dataclass(frozen=True, eq=False)
class Overlap:
    name: str
    """No other may have it, since compiled code is cached by name."""
    term: Callable[[Any, Any, Any], Any]
    """Of a, b and the constant."""
    numbers: Callable[[Setting], Pair]
    finish: Callable[[Any, Pair, Pair, Any], Pair]
    """Gives the distance and whether it is trusted. The last argument is the constant."""
    of_listed: Callable[[Any, Pair, Pair, Any], Pair] | None = None
    """A slower finish, on arrays only, that gives equal distances of integers equal values."""
    decides_from: float = -math.inf
    """A lower distance is within the bound, but has too few digits left to rank a pair by."""
    distinct_from: float = -math.inf
    """A lower one may be that of equal rows, which must be exactly 0. As a score it will do."""
    on_shares: bool = False
    """Whether the term is given each entry as a share of its row's sum."""
    is_costly: bool = False
    """Whether the term takes a logarithm or a power."""

    @property
    def is_product(self) -> bool:
        """Whether the term is b times a function of a."""
        return self.term in (_product, _twice_the_product)

    def __str__(self) -> str:
        return f"sparse {self.name}"


def _product(a: Any, b: Any, constant: Any) -> Any:
    return a * b


def _twice_the_product(a: Any, b: Any, constant: Any) -> Any:
    return (a + a) * b


def _unshared(shared: Any, x: Pair, y: Pair) -> Pair:
    """The sums of both rows, less what the shared columns take away from them."""
    total = y[0] + x[0] - shared
    return total, total >= y[1] + x[1]


def _additive(
    name: str,
    term: Callable[[Any, Any, Any], Any],
    against_zero: Callable[[Array, float], Array],
    last: Callable[[Any], Any] = lambda total: total,
) -> Overlap:
    """The term is how much less a shared column adds than its two entries would against zeros."""

    def finish(shared: Any, x: Pair, y: Pair, constant: Any) -> Pair:
        total, trusted = _unshared(shared, x, y)
        return last(total), trusted

    def numbers(s: Setting) -> Pair:
        return s.with_doubt(s.total(lambda a: against_zero(a, s.constant)))

    return Overlap(name, term, numbers, finish)


def _ones(a: Array, constant: float = 0) -> Array:
    return np.ones(len(a))


SQUARES = _additive("squares", _twice_the_product, lambda a, c: a * a)
ROOT_OF_SQUARES = _additive("root of squares", _twice_the_product, lambda a, c: a * a, np.sqrt)
GAPS = _additive("gaps", lambda a, b, c: abs(a) + abs(b) - abs(a - b), lambda a, c: abs(a))
CANBERRA = _additive("canberra", lambda a, b, c: 2 - abs(a - b) / (abs(a) + abs(b)), _ones)


def _powers_finish(shared: Any, x: Pair, y: Pair, p: Any) -> Pair:
    """Far from 1, the rounding of 1 / p would show."""
    total, trusted = _unshared(shared, x, y)
    return np.power(total, 1 / p), trusted & (total > 2.0**-60) & (total < 2.0**60)


def _powers_numbers(s: Setting) -> Pair:
    """A root below p = 1 magnifies the rounding, which takes up what the bound adds for it."""
    s = s._replace(rounding=s.rounding / min(s.constant, 1))
    return s.with_doubt(s.total(lambda a: np.abs(a) ** s.constant))


POWERS = Overlap(
    "powers",
    lambda a, b, p: np.power(abs(a), p) + np.power(abs(b), p) - np.power(abs(a - b), p),
    _powers_numbers,
    _powers_finish,
    is_costly=True,
)


def _on_abundances(name: str, denominator: Callable[[Any, Any], Any]) -> Overlap:
    def finish(shared: Any, x: Pair, y: Pair, constant: Any) -> Pair:
        apart, trusted = _unshared(shared + shared, x, y)
        return np.minimum(apart / denominator(y[0] + x[0], shared), 1), trusted

    return Overlap(name, lambda a, b, c: np.minimum(a, b), GAPS.numbers, finish)


BRAY_CURTIS = _on_abundances("bray-curtis", lambda whole, shared: whole)
TANIMOTO = _on_abundances("tanimoto", lambda whole, shared: whole - shared)


def _negated(shared: Any, x: Pair, y: Pair, constant: Any) -> Pair:
    """The numbers are 0, or NaN for a row that is out of range."""
    return y[0] + x[0] - shared, y[0] + x[0] >= 0


PRODUCTS = Overlap("products", _product, lambda s: (s.total(np.zeros_like),) * 2, _negated)

SMALL_COSINE = 1 / 64
"""Below this, 1 − cos has lost too many digits to rank near-duplicates."""


def _inverse_root(squares: Array) -> Array:
    """0 for a zero row, which is then at right angles to all."""
    return np.where(squares == 0, 0, 1 / np.sqrt(squares))


def _angle(cosine: Any) -> Pair:
    """Only NaN is not trusted, which comes of a row that is out of range."""
    distance = 1 - cosine
    return np.minimum(distance, 2), distance > -math.inf


def cosine_from_sums(ab: Array, aa: Array, bb: Array) -> Array:
    """The distance, by the ratios cos² and sin², whose two sides are exact on small integers."""
    both, shared = aa.astype(np.longdouble) * bb, ab.astype(np.longdouble) ** 2
    cos, apart = np.sqrt(np.minimum(shared / both, 1)), both - shared
    cancels = np.flatnonzero((apart < 4 * SMALL_COSINE * both) & (both >= EXACT_INTEGERS))
    if len(cancels):  # Python's integers keep those products exact.
        sums = np.stack([ab[cancels], aa[cancels], bb[cancels]])
        are_exact = ((np.rint(sums) == sums) & (np.abs(sums) < EXACT_INTEGERS)).all(0)
        of_both, of_a, of_b = sums[:, are_exact].astype(np.int64).astype(object)
        apart[cancels[are_exact]] = of_a * of_b - of_both**2
    distances = np.where(ab > 0, apart / both / (1 + cos), 1 + cos).astype(float)
    return np.where(both > 0, distances, aa + bb > 0)


def sums_may_be_exact(aa: Array, bb: Array) -> Array:
    """Given the squared lengths. For rows of integers, all three sums then are."""
    return np.asarray(np.maximum(aa, bb) < EXACT_INTEGERS)


def _cosine_numbers(s: Setting) -> Pair:
    squares = s.total(np.square)
    return _inverse_root(squares), squares


def _cosine_by_ratios(ab: Array, x: Pair, y: Pair, constant: Any) -> Pair:
    distances = cosine_from_sums(ab, x[1], y[1])
    both = x[1] * y[1]
    is_inside = ((both > 2.0**-900) & (both < 2.0**900)) | (np.minimum(x[1], y[1]) == 0)
    return distances, is_inside


COSINE = Overlap(
    "cosine",
    _product,
    _cosine_numbers,
    lambda shared, x, y, c: _angle(shared * y[0] * x[0]),
    of_listed=_cosine_by_ratios,
    decides_from=SMALL_COSINE,
    distinct_from=2.0**-26,
)


def _correlation_numbers(s: Setting) -> Pair:
    """The constant is the weight of all columns. A row that is mostly zeros hardly cancels."""
    squares, sums = s.total(np.square), s.total(np.positive) / math.sqrt(s.constant)
    is_sound = (2 * sums**2 <= squares) & (s.rounding <= 1 / 4)
    inverse = np.where(is_sound, _inverse_root(squares - sums**2), np.nan)
    return inverse, sums * inverse


CORRELATION = Overlap(
    "correlation",
    _product,
    _correlation_numbers,
    lambda shared, x, y, c: _angle(shared * y[0] * x[0] - y[1] * x[1]),
    decides_from=SMALL_COSINE,
    distinct_from=2.0**-26,
)


def _entropy_of_mixing(p: Any, q: Any, constant: Any) -> Any:
    return p * np.log2((p + q) / p) + q * np.log2((p + q) / q)


def _jensenshannon(shared: Any, x: Pair, y: Pair, ceiling: Any) -> Pair:
    bits = 1 - shared * 0.5 + (y[0] + x[0])
    return np.sqrt(bits) * ceiling, bits >= 2.0**-14


JENSEN_SHANNON = Overlap(
    "jensen-shannon",
    _entropy_of_mixing,
    PRODUCTS.numbers,
    _jensenshannon,
    on_shares=True,
    is_costly=True,
)


def _sizes(s: Setting) -> Pair:
    """Counts are exact, so there is doubt only with weights."""
    sizes = s.rows.sum_by_row(_ones, s.w)
    return (sizes, np.zeros(len(sizes))) if s.w is None else s.with_doubt(sizes)


def _hamming(shared: Any, x: Pair, y: Pair, weight: Any) -> Pair:
    apart, trusted = _unshared(shared, x, y)
    return np.minimum(apart / weight, 1), trusted


# The sign of the gap is 0 for equal labels, and 1 for others.
HAMMING = Overlap("hamming", lambda a, b, c: 2 - np.sign(abs(a - b)), _sizes, _hamming)


def on_sets(name: str, of_counts: Callable[[Any, Any, Any, Any], Pair], weighted: bool) -> Overlap:
    """`of_counts` gives the numerator and the denominator. The constant is the whole weight."""

    def finish(both: Any, x: Pair, y: Pair, weight: Any) -> Pair:
        only_x, only_y = x[0] - both, y[0] - both
        neither = weight - x[0] - only_y
        above, below = of_counts(both, only_x, only_y, neither)
        trusted = (only_x >= x[1]) & (only_y >= y[1])
        if weighted:
            trusted &= neither >= weight * 0.5
        return np.fmax(above / below, 0), trusted

    return Overlap(name + (" weighted" if weighted else ""), lambda a, b, c: 1.0, _sizes, finish)
