"""Where a result goes: a new array that fits in memory, or the caller's `out`."""

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from pairspec.arrays import Array, Dtype
from pairspec.engine.memory import SURELY_FITS, require_room
from pairspec.engine.parts import Part, Parts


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


def new_or_given(shape: tuple[int, ...], dtype: Dtype, out: Any) -> Array:
    """A plain array to write to."""
    if out is None:
        size = math.prod(shape) * dtype.itemsize
        if size >= SURELY_FITS:
            require_room(
                size,
                f"a {dtype} result of shape {shape}",
                "Use nearest or within, pass a memory-mapped file as out=, or pass Dask arrays.",
            )
        return np.empty(shape, dtype)
    if not isinstance(out, np.ndarray) or hasattr(out, "mask"):
        raise TypeError(f"out must be a NumPy array, not {type(out).__name__}")
    if out.shape != shape:
        raise ValueError(f"out has shape {out.shape}, but the result has shape {shape}")
    if out.dtype != dtype:
        raise TypeError(f"out has dtype {out.dtype}, but the result has dtype {dtype}")
    if not out.flags.writeable:
        raise ValueError("out is read-only")
    return np.asarray(out)


def result_array(parts: Parts, shape: tuple[int, ...], out: Any, row_by_row: bool = False) -> Array:
    """The same. If it is `out`, the values are checked before it is touched."""
    request = parts.request
    result = new_or_given(shape, request.dtype, out)
    if out is None:
        return result
    for rows in request.x, request.y:
        if _overlap(out, rows.table.memory):
            raise ValueError(
                f"out overlaps {rows.table.argument}, which would be overwritten while it is read"
            )
    parts.require_valid()
    if not request.record.form.is_tabular:  # Only series can be valid and yet have no distance.

        def require_distances(part: Part) -> None:
            request.record.require_distances(part.job.x, part.job.y, row_by_row, request.params)

        (parts.each_row_by_row if row_by_row else parts.each)(require_distances)
    return result
