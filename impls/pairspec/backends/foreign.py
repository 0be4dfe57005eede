"""Another package's backend, behind the same reader, so that every function works on it.

Its own `pdist`, `paired`, `nearest` and `within` are used where it has them. All else is built on
its `cdist`, block by block.
"""

import functools
import os
import threading
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
lazy from scipy.sparse import csr_array

from pairspec.arrays import Array
from pairspec.engine.backend import Backend
from pairspec.engine.job import Job
from pairspec.engine.kernel import Kernel, Use
from pairspec.engine.parts import Parts
from pairspec.engine.request import Request
from pairspec.engine.selection import Neighbours
from pairspec.engine.supplier import Storage
from pairspec.metrics import dtw
from pairspec.rows import sparse
from pairspec.rows.bits import BitsTable
from pairspec.rows.prepared import Rows
from pairspec.rows.table import Table
from pairspec_reference.catalogue import METRICS
from pairspec_reference.signatures import declared_forms, taken_by_backend

Batch = Any
"""An array, a list of series, a sparse array or `Bits`."""


class _Guest:
    """The other package's object. Nothing says that it is safe in threads."""

    def __init__(self, name: str, backend: Any) -> None:
        self.name, self._backend, self._lock = name, backend, threading.RLock()
        if hasattr(os, "register_at_fork"):  # A thread that the child lacks may hold the lock.
            os.register_at_fork(after_in_child=lambda: setattr(self, "_lock", threading.RLock()))

    def _taken(self, operation: str, job: Job) -> tuple[str, ...]:
        return taken_by_backend(self._backend, operation, job.metric.name, job.metric.keywords)

    def _lacking(self, operation: str, job: Job) -> list[str]:
        """The parameters that it does not take, and whose values it would not assume."""
        taken, lacking = self._taken(operation, job), []
        for parameter in job.metric.parameters:
            unsaid: Any = parameter.assumed if parameter.required else parameter.default
            if parameter.name not in taken and not np.array_equal(
                job.params[parameter.name], unsaid
            ):
                lacking.append(parameter.name)
        return lacking

    def offers(self, operation: str, job: Job) -> bool:
        return hasattr(self._backend, operation) and not self._lacking(operation, job)

    def params(self, operation: str, job: Job) -> dict[str, Any]:
        if lacking := self._lacking(operation, job):
            raise TypeError(
                f"the {self.name} backend does not take {lacking[0]} for {job.metric.name}: its "
                f"{operation} does not name it, and its method parameters does not declare it"
            )
        taken, unset = self._taken(operation, job), job.metric.column_parameters
        left_out = {parameter.name for parameter in unset if job.params[parameter.name] is None}
        return {name: job.params[name] for name in taken if name not in left_out}

    def forms(self, metric: str) -> Collection[str]:
        return declared_forms(self._backend, metric)

    def require_form(self, table: Table, metric: str) -> None:
        if table.is_sparse:
            form, way_out = "sparse", "toarray()"
        elif isinstance(table, BitsTable):
            form, way_out = "bits", "unpacked()"
        else:
            return
        if form not in self.forms(metric):
            raise TypeError(
                f"the {self.name} backend does not declare the form {form!r} for {metric}; use "
                f"another backend, or pass {table.argument}.{way_out}"
            )

    def batch(self, rows: Rows, job: Job) -> Batch:
        """Valid input, in a dtype that it declares."""
        rows.require_finite()
        table = rows.table
        if table.values.dtype == object and rows.values.dtype.kind in "fb":  # Such as Decimals.
            table = replace(table, values=rows.values.astype(float), missing=None)
        elif table.missing is not None:  # A backend knows a missing value as NaN.
            table = replace(table, values=rows.values, missing=None)
        dtype, supported = table.dense_dtype, self._backend.dtypes(job.metric.name)
        names = [d if isinstance(d, str) else np.dtype(d).name for d in supported]
        if ("str" if dtype.kind in "UOT" else dtype.name) not in names:
            raise TypeError(
                f"the {self.name} backend takes {', '.join(names)} for {job.metric.name}, "
                f"not {dtype}"
            )
        return table.plain()

    def call(self, operation: str, *arguments: Any, **params: Any) -> Any:
        with self._lock:
            return getattr(self._backend, operation)(*arguments, **params)

    def run(self, operation: str, job: Job, *arguments: Any) -> Any:
        """One of its own operations, on the whole job."""
        batches: list[Batch | None] = [self.batch(job.x, job)]
        if operation != "pdist":
            batches.append(None if job.itself else self.batch(job.y, job))
        params = self.params(operation, job)
        return self.call(operation, *batches, *arguments, job.metric.name, **params)


def _take(batch: Batch, chosen: Array) -> Batch:
    return [batch[i] for i in chosen] if isinstance(batch, list) else batch[chosen]


class _ByCdist(Kernel):
    def __init__(self, guest: _Guest, job: Job, use: Use) -> None:
        super().__init__(job, use)
        self._x, self._y = guest.batch(job.x, job), guest.batch(job.y, job)
        self._guest, self._params = guest, guest.params("cdist", job)

    def _cdist(self, x: Batch, y: Batch) -> Array:
        return np.asarray(self._guest.call("cdist", x, y, self.job.metric.name, **self._params))

    def fill(self, rows: slice, columns: slice, out: Array) -> bool:
        out[...] = self._cdist(self._x[rows], self._y[columns])
        return bool(np.isnan(out).any())

    def pairs(self, i: Array, j: Array) -> Array:
        """From small matrices of the rows that occur. Larger ones would mostly be waste."""
        result = np.empty(len(i))
        for start in range(0, len(i), 16):
            part = slice(start, start + 16)
            rows, row_of = np.unique(i[part], return_inverse=True)
            columns, column_of = np.unique(j[part], return_inverse=True)
            block = self._cdist(_take(self._x, rows), _take(self._y, columns))
            result[part] = block[row_of, column_of]
        return result

    def decide(self, i: Array, j: Array) -> Array:
        return self.pairs(i, j)


@dataclass(frozen=True, eq=False, kw_only=True)
class Foreign(Backend):
    guest: _Guest

    takes_other_values = False

    @classmethod
    def around(cls, name: str, backend: Any) -> Foreign:
        guest = _Guest(name, backend)
        kernel = functools.partial(_ByCdist, guest)
        kernels = {metric: kernel for metric in METRICS if backend.dtypes(metric)}
        return cls(name, kernels, reads_plain_rows=False, guest=guest)

    def parts(self, request: Request) -> Parts:
        """It is asked for the very metric that the caller named, and for no stand-in."""
        for rows in request.x, request.y:
            self.guest.require_form(rows.table, request.metric.name)
        record = replace(request.record, square=None, embedding=lambda params: None)
        return Parts(replace(request, record=record), self)

    def forms(self, metric: str) -> Collection[str]:
        return self.guest.forms(metric)

    def storage(self, request: Request) -> Storage:
        tables = request.x.table, request.y.table
        if any(t.is_sparse for t in tables) and all(t.holds_plain_numbers for t in tables):
            return Storage.SPARSE
        return Storage.BITS if request.is_on_bits else Storage.DENSE

    def working_dtype(self, request: Request) -> None:
        return None

    def sparse_kernel(self, job: Job, use: Use) -> Kernel:
        return self.kernels[job.metric.name](job, use)

    def fill_condensed(self, parts: Parts, out: Array) -> None:
        if self.guest.offers("pdist", job := parts.whole()):
            out[...] = self.guest.run("pdist", job)
        else:
            super().fill_condensed(parts, out)

    def fill_paired(self, parts: Parts, out: Array) -> None:
        if self.guest.offers("paired", job := parts.whole()):
            out[...] = self.guest.run("paired", job)
        else:
            super().fill_paired(parts, out)

    def find_nearest(self, parts: Parts, k: int, dtype: DTypeLike) -> Neighbours:
        job = parts.whole()
        if not all(job.shape) or not self.guest.offers("nearest", job):
            return super().find_nearest(parts, k, dtype)
        distances, indices = self.guest.run("nearest", job, k)
        return Neighbours(np.asarray(distances, dtype), np.asarray(indices, np.intp))

    def find_within(self, parts: Parts, threshold: float) -> csr_array:
        job = parts.whole()
        if not all(job.shape) or not self.guest.offers("within", job):
            return super().find_within(parts, threshold)
        graph = self.guest.run("within", job, threshold)
        return sparse.csr_array(graph, dtype=job.dtype).sorted_indices()

    def find_alignment(self, job: Job) -> tuple[float, dtw.Costs]:
        """A path needs the whole grid, which the backend protocol has no way to ask for."""
        return Kernel(job, Use.PAIRS).alignment()
