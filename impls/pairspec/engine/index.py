"""Rows of y that are read and copied once, and then serve any number of calls."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Protocol

lazy from scipy.sparse import csr_array

from pairspec.arrays import Array
from pairspec.engine.measure import Measure
from pairspec.engine.request import Request
from pairspec.rows.table import Table

_BYTES_A_ROW = 64
_SPARE_BYTES = 2**20


class Operations(Protocol):
    """As a backend has them."""

    def matrix_of(self, request: Request, out: Array | None) -> Array: ...

    def nearest_of(self, request: Request, k: int) -> tuple[Array, Array]: ...

    def within_of(self, request: Request, threshold: float) -> csr_array: ...


class KeptRows:
    """What each call derives from y stays for the next, within an allowance of memory."""

    def __init__(self, backend: Callable[[], Operations], measure: Measure, table: Table) -> None:
        """The table must be this object's own, and the measure must be settled for it.

        The backend is found when it is needed, so that a pickle opens where that is not installed.
        """
        self._backend, self.measure = backend, measure
        self.y = replace(measure.input(table), is_kept=True)
        # An inverted index has a row's number and a float for each entry.
        compact = max(table.nbytes, 16 * table.values.nnz if table.is_sparse else 0)  # type: ignore[attr-defined]
        self._allowance = compact + _BYTES_A_ROW * len(table) + _SPARE_BYTES
        self._entries = 0

    def keep_to_allowance(self) -> None:
        if sum(1 for _ in self.y.entries()) != self._entries:
            self.y.forget_beyond(self._allowance, (self.y.table, tuple(self.y.params.values())))
            self._entries = sum(1 for _ in self.y.entries())

    def _run[T](self, operation: Callable[..., T], x: Any, argument: Any, how: dict[str, Any]) -> T:
        table = None if x is None else self.measure.read(x, "x")
        try:
            return operation(self.measure.request(table, self.y, **how), argument)
        finally:
            self.keep_to_allowance()

    def cdist(self, x: Any, out: Array | None = None, **how: Any) -> Array:
        """The keywords are `workers` and `progress`."""
        return self._run(self._backend().matrix_of, x, out, how)

    def nearest(self, x: Any, k: int, **how: Any) -> tuple[Array, Array]:
        return self._run(self._backend().nearest_of, x, k, how)

    def within(self, x: Any, threshold: float, **how: Any) -> csr_array:
        return self._run(self._backend().within_of, x, threshold, how)
