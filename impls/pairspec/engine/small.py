"""Small calls on plain arrays, which go straight to one compiled function in a few microseconds."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np

from pairspec.arrays import Array, Dtype
from pairspec.engine.job import Job
from pairspec_reference.formats import EXACT_INTEGERS

SmallCall = Callable[[Array, Array, Array], Any]
"""Writes x against y into a result, all of one dtype. Returns whether it wrote any NaN."""

_MOST_WORK = 2**18
_MOST_REMEMBERED = 256
_MOST_REMEMBERED_BYTES = 2**24
"""Of parameters. A matrix takes the square of the columns."""
_SINGLE_VALUES = frozenset({str, int, float, bool, type(None), np.float64, np.int64})


class _Route(NamedTuple):
    function: SmallCall
    dtype: Dtype
    may_round: bool
    """Whether an input has integers that float64 might not hold."""
    columns: Array | None
    """Those that count, if not all do."""


def _key(value: Any) -> tuple[Any, ...]:
    """Equal only for options that mean the same: True equals 1, but is no exponent."""
    kind = type(value)
    if kind in _SINGLE_VALUES:
        return kind, value
    if kind is np.ndarray and not value.dtype.hasobject:
        return value.dtype, value.shape, value.tobytes()
    if kind in (list, tuple) and _SINGLE_VALUES.issuperset(map(type, value)):
        return tuple(map(type, value)), tuple(value)
    raise TypeError("it may change unseen, or have labels")


class SmallCalls:
    """The first call of each kind is validated in full; what it settled is remembered.

    All that remains is in the values, and any doubt about those shows as NaN in the result.
    """

    def __init__(self, read: Callable[..., Job], find: Callable[[Job], SmallCall | None]) -> None:
        self._read, self._find = read, find
        self._routes: dict[Hashable, _Route | None] = {}
        self._bytes = 0

    def _learn(self, x: Array, y: Array, metric: str, options: dict[str, Any]) -> _Route | None:
        if not all(rows.dtype.kind in "biuf" and rows.itemsize <= 8 for rows in (x, y)):
            return None
        # Ones stand in for the values, which must not decide anything that is remembered.
        job = self._read(np.ones_like(x), np.ones_like(y), metric, options)
        function = None if job.progress else self._find(job)
        if function is None:
            return None
        may_round = any(rows.dtype.kind in "iu" and rows.itemsize == 8 for rows in (x, y))
        taken = job.x.table.taken
        return _Route(function, job.dtype, may_round, None if taken is None else taken[0])

    def _remember(self, key: Hashable, route: _Route | None, options: dict[str, Any]) -> None:
        if len(self._routes) > _MOST_REMEMBERED or self._bytes > _MOST_REMEMBERED_BYTES:
            self._routes.clear()
            self._bytes = 0
        self._routes[key] = route
        self._bytes += sum(getattr(value, "nbytes", 0) for value in options.values())

    def matrix(self, x: Array, y: Array, metric: str, options: dict[str, Any]) -> Array | None:
        """None sends the call the long way, where any error is also worded."""
        try:
            (n, d), (m, width) = x.shape, y.shape
            if d != width or not d or not 0 < n * m * (d + 24) <= _MOST_WORK:
                return None
            key: Any = (metric, x.dtype, y.dtype, d)
            if options:
                key += (*options, *map(_key, options.values()))
            try:
                route = self._routes[key]
            except KeyError:
                route = self._learn(x, y, metric, options)
                self._remember(key, route, options)
        except ValueError, TypeError:
            return None
        if route is None:
            return None
        function, dtype, may_round, columns = route
        if columns is not None:
            x, y = x.take(columns, 1), y.take(columns, 1)
        x, y = np.ascontiguousarray(x, dtype), np.ascontiguousarray(y, dtype)
        if may_round and not max(abs(x).max(), abs(y).max()) < EXACT_INTEGERS:
            return None
        result = np.empty((n, m), dtype)
        return None if function(x, y, result) else result
