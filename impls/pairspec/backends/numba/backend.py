"""What the numba backend does differently from the engine's defaults."""

from dataclasses import dataclass

import numpy as np

from pairspec.arrays import FLOAT64, Dtype
from pairspec.backends.numba import scan
from pairspec.backends.numba.kernels import Compiled
from pairspec.backends.numba.selection import CompiledSelection
from pairspec.backends.numba.sparse import CompiledSparseKernel
from pairspec.engine.backend import Backend
from pairspec.engine.job import Job
from pairspec.engine.kernel import Kernel, Use
from pairspec.engine.request import Request
from pairspec.engine.shortlist import Shortlist
from pairspec.engine.small import SmallCall
from pairspec.engine.supplier import Storage


@dataclass(frozen=True, eq=False)
class NumbaBackend(Backend):
    selection = CompiledSelection()
    extra_cost = 0.0

    def storage(self, request: Request) -> Storage:
        if request.is_on_bits and request.params["w"] is None:
            return Storage.BITS
        return super().storage(request)

    def working_dtype(self, request: Request) -> Dtype:
        space = request.metric.space
        if not space.only_counts:  # Series are copied whole for the distances that decide.
            return request.dtype if request.record.form.is_tabular else FLOAT64
        if request.params["w"] is not None:
            return FLOAT64
        if not space.takes_text:
            return np.dtype(bool)
        dtypes = request.x.table.dense_dtype, request.y.table.dense_dtype
        if not {dtype.kind for dtype in dtypes} <= set("biuf"):
            return FLOAT64
        common = np.result_type(*dtypes)
        return np.promote_types(common, np.float32) if common.itemsize == 2 else common

    def sparse_kernel(self, job: Job, use: Use) -> Kernel:
        return CompiledSparseKernel(job, use, self.kernel)

    def compact_shortlist(self, request: Request, y_is_ready: bool) -> Shortlist | None:
        return scan.shortlist(request, y_is_ready)

    def small_call(self, job: Job) -> SmallCall | None:
        kernel = self.kernels[job.metric.name](job, Use.PAIRS)
        return kernel.small_call() if isinstance(kernel, Compiled) else None
