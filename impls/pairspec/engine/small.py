"""Small calls on plain arrays, which go straight to one compiled function in a few microseconds."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pairspec.inputs import EXACT_INTEGERS, Array
from pairspec.job import Job

Instant = Callable[[Array, Array, Array], Any]
"""Writes x against y into a result, all of one dtype. Returns whether it wrote any NaN."""

_MOST_WORK = 2**17
_MOST_REMEMBERED = 256


class SmallCalls:
    """The first call of each kind is validated in full; what it settled is remembered.

    All that remains is in the values, and any doubt about those shows as NaN in the result.
    """

    def __init__(self, read: Callable[..., Job], instant: Callable[[Job], Instant | None]) -> None:
        self._read, self._instant = read, instant
        self._known: dict[Any, tuple[Instant | None, Any, bool]] = {}

    def _learn(
        self, x: Array, y: Array, metric: str, options: dict[str, Any]
    ) -> tuple[Instant | None, Any, bool]:
        if not all(rows.dtype.kind in "biuf" and rows.itemsize <= 8 for rows in (x, y)):
            return None, None, False
        # Zeros stand in for the values, which must not decide anything that is remembered.
        job = self._read(np.zeros_like(x), np.zeros_like(y), metric, **options)
        may_round = any(rows.dtype.kind in "iu" and rows.itemsize == 8 for rows in (x, y))
        return None if job.progress else self._instant(job), job.dtype, may_round

    def matrix(self, x: Array, y: Array, metric: str, options: dict[str, Any]) -> Array | None:
        """None sends the call the long way, where any error is also worded."""
        try:
            (n, d), (m, columns) = x.shape, y.shape
            if d != columns or not d or not 0 < n * m * (d + 24) <= _MOST_WORK:
                return None
            key: Any = (metric, x.dtype, y.dtype, d)
            if options:  # With their types, since True equals 1 but is no exponent.
                key += (*options.items(), *map(type, options.values()))
            known = self._known.get(key)
        except (ValueError, TypeError):
            return None
        if known is None:
            if len(self._known) > _MOST_REMEMBERED:
                self._known.clear()
            known = self._known[key] = self._learn(x, y, metric, options)
        function, dtype, may_round = known
        if function is None:
            return None
        x, y = np.ascontiguousarray(x, dtype), np.ascontiguousarray(y, dtype)
        if may_round and not max(abs(x).max(), abs(y).max()) < EXACT_INTEGERS:
            return None
        result = np.empty((n, m), dtype)
        return None if function(x, y, result) else result
