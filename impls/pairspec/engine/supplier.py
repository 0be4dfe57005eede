"""All that the engine asks of a backend. The defaults need nothing but NumPy."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from pairspec.arrays import FLOAT64, Dtype
from pairspec.engine.job import Job
from pairspec.engine.kernel import Kernel, KernelFactory, Use
from pairspec.engine.request import Request
from pairspec.engine.selection import Selection
from pairspec.engine.shortlist import Shortlist
from pairspec.engine.sparse import SparseKernel
from pairspec.rows.sparse import SparseRows

_SMALL_WHEN_DENSE = 2**19
"""So many values of sparse rows are made dense to meet dense rows, rather than the reverse."""


class Storage(enum.Enum):
    """How both inputs are held for a kernel."""

    DENSE = enum.auto()
    SPARSE = enum.auto()
    BITS = enum.auto()


@dataclass(frozen=True, eq=False)
class Supplier:
    name: str
    kernels: Mapping[str, KernelFactory]
    """For dense rows, by the name of the metric."""

    selection: ClassVar[Selection] = Selection()
    extra_cost: ClassVar[float] = 10.0
    """Roughly the nanoseconds by which a pair of short rows takes longer than in compiled code."""
    takes_other_values: ClassVar[bool] = True
    """Whether its kernels may be given rescaled or rounded rows in place of the caller's."""

    def storage(self, request: Request) -> Storage:
        x, y = request.x.table, request.y.table
        if not (x.is_sparse or y.is_sparse) or not request.record.on_sparse_rows:
            return Storage.DENSE
        if x.is_sparse and y.is_sparse:
            return Storage.SPARSE
        sparse, dense = (x, y) if x.is_sparse else (y, x)
        is_large = sparse.size > _SMALL_WHEN_DENSE
        return Storage.SPARSE if is_large and dense.holds_plain_numbers else Storage.DENSE

    def working_dtype(self, request: Request) -> Dtype | None:
        """In which its kernels read dense rows. None if inputs must never be taken in parts."""
        return FLOAT64

    def kernel(self, job: Job, use: Use) -> Kernel:
        with np.errstate(all="ignore"):
            if isinstance(job.y, SparseRows):
                kernel = self.sparse_kernel(job, use)
            else:
                kernel = self.kernels[job.metric.name](job, use)
        if not kernel.exposes_non_finite:
            job.require_finite()
        return kernel

    def sparse_kernel(self, job: Job, use: Use) -> Kernel:
        return SparseKernel(job, use, self.kernel)

    def compact_shortlist(self, request: Request, y_is_ready: bool) -> Shortlist | None:
        """A first pass that reads only a compact copy of y, where that is quicker."""
        return None
