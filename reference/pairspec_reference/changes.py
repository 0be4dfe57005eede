"""The shifts, factors and orders of columns that the laws of invariance try.

One of each would not do: a distance can be blind to one shift or factor by accident. The large
and the tiny ones are for `strict` use only, since a `basic` formula may lose digits on them.
"""

import functools
import zlib
from fractions import Fraction
from typing import Any

import numpy as np

from pairspec_reference.claims import Inapplicable
from pairspec_reference.formats import Array


def uniform_shifts(strict: bool) -> list[float]:
    return [3, -7, 0.375, *([100, -1000.5, 2**20] if strict else [])]


def shifts(width: int, strict: bool) -> list[Array]:
    """Another amount in each column."""
    uneven = np.arange(width) * 3 % 7 + 1
    return [uneven, (4 - uneven) / 4, *([1000 * (uneven - 2)] if strict else [])]


def factors(strict: bool) -> list[float]:
    return [2, 3, 0.5, 10, 0.75, *([1000, 2**-10, 2**24, 2**-24] if strict else [])]


def orders(x: Array) -> list[Array]:
    """A rotation, the reversal, a swap, and two shuffles that differ from one x to the next."""
    columns = list(range(x.shape[1]))
    shuffler = np.random.RandomState(np.random.PCG64(zlib.crc32(repr(x.tolist()).encode())))
    every = [columns[1:] + columns[:1], columns[::-1], columns[1::-1] + columns[2:]]
    every += [shuffler.permutation(columns).tolist() for _ in range(2)]
    return [np.array(order) for order in dict.fromkeys(map(tuple, every))]


@functools.lru_cache(maxsize=2**16)
def _exact_number(operation: np.ufunc, value: float, operand: float) -> float:
    if value != value:  # A missing value stays missing.
        return value
    exact = operation(Fraction(value), Fraction(operand))
    if exact.denominator == 1:
        return int(exact)
    if float(exact) != exact:
        raise Inapplicable
    return float(exact)


def exactly(operation: np.ufunc, rows: Any, operand: Any) -> Any:
    """The changed rows in their own dtype. Raises `Inapplicable` if that would round or wrap."""
    if isinstance(rows, list):
        return [exactly(operation, series, operand) for series in rows]
    if rows.dtype.kind not in "iuf":
        raise Inapplicable
    each = np.frompyfunc(functools.partial(_exact_number, operation), 2, 1)
    try:
        with np.errstate(all="ignore"):
            exact = each(rows.astype(object), np.asarray(operand).astype(object))
            changed = exact.astype(rows.dtype)
    except OverflowError:
        raise Inapplicable from None
    present = rows == rows
    if changed[present].tolist() != exact[present].tolist():
        raise Inapplicable
    return changed
