"""Where a result goes: a new array that fits in memory, or the caller's `out`."""

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from pairspec.arrays import Array
from pairspec.engine.job import Job

SURELY_FITS = 2**28


def require_room(size: float, what: str, ways_out: str) -> None:
    """Refuse at once what the system would grant now and kill the process for later."""
    if size < SURELY_FITS:
        return
    import psutil

    free = psutil.virtual_memory().available
    if size > free:
        raise MemoryError(
            f"{what} needs {size / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB of memory are "
            f"available. {ways_out}"
        )


def _in_file(array: Any) -> tuple[str, int, int] | None:
    """The file and the bytes of it that a memory-mapped array spans."""
    mapped = array
    while isinstance(mapped.base, np.ndarray):
        mapped = mapped.base
    if not isinstance(mapped, np.memmap) or mapped.filename is None:
        return None
    low, high = byte_bounds(array)
    shift = mapped.offset - byte_bounds(mapped)[0]
    return str(mapped.filename), low + shift, high + shift


def _overlap(a: Array, b: Array) -> bool:
    p, q = _in_file(a), _in_file(b)
    if p and q and p[0] == q[0] and not np.may_share_memory(a, b):  # Two mappings of one file.
        return p[1] < q[2] and q[1] < p[2]
    return bool(np.shares_memory(a, b))


def result_array(job: Job, shape: tuple[int, ...], out: Any, row_by_row: bool = False) -> Array:
    """A plain array to write to. If it is `out`, the values are checked before it is touched."""
    if out is None:
        size = math.prod(shape) * job.dtype.itemsize
        if size >= SURELY_FITS:
            require_room(
                size,
                f"a {job.dtype} result of shape {shape}",
                "Use nearest or within, pass a memory-mapped file as out=, or pass Dask arrays.",
            )
        return np.empty(shape, job.dtype)
    if not isinstance(out, np.ndarray) or hasattr(out, "mask"):
        raise TypeError(f"out must be a NumPy array, not {type(out).__name__}")
    if out.shape != shape:
        raise ValueError(f"out has shape {out.shape}, but the result has shape {shape}")
    if out.dtype != job.dtype:
        raise TypeError(f"out has dtype {out.dtype}, but the result has dtype {job.dtype}")
    if not out.flags.writeable:
        raise ValueError("out is read-only")
    for rows in job.x, job.y:
        if _overlap(out, rows.table.passed):
            raise ValueError(
                f"out overlaps {rows.table.argument}, which would be overwritten while it is read"
            )
    job.require_finite()
    job.record.require_distances(job.x, job.y, row_by_row, job.params)
    return np.asarray(out)
