"""Cutting a job into blocks, and computing blocks and pairs with doubtful entries repaired."""

import math
from collections.abc import Callable

import numpy as np

from pairspec.arrays import Array, Dtype
from pairspec.engine.kernel import Kernel

Block = tuple[slice, slice]

_LONGEST_BLOCK_NS = 30e6
"""Short enough for Ctrl-C to be noticed, even if the cost was badly underestimated."""
_WORTH_A_THREAD_NS = 150e3
_MOST_ENTRIES = 2**19
"""In a block. Its scratch copy and the indices of its repairs count against the memory rule."""
_TALL = 256
"""With this many rows to a block, packing its columns costs next to nothing."""


def _tall(kernel: Kernel) -> int:
    return _TALL // 8 if kernel.likes_whole_rows else _TALL


def useful_workers(cost: float, most: int, pairs: int) -> int:
    return max(1, min(most, int(pairs * cost / _WORTH_A_THREAD_NS)))


def block_entries(cost: float, workers: int) -> int:
    """The most entries that one block may have."""
    in_memory = _MOST_ENTRIES * 2 // max(workers, 2)
    return max(1, min(in_memory, int(_LONGEST_BLOCK_NS / cost)))


def spans(start: int, stop: int, longest: int, multiple: int = 1) -> list[slice]:
    """Equal parts of a range, none too long, and if possible a multiple of so many."""
    if stop <= start:
        return []
    count = multiple * math.ceil((stop - start) / longest / multiple)
    size = math.ceil((stop - start) / count)
    size += -size % 16 if size > 64 else 0  # Whole vectors, so that few tiles are ragged.
    return [slice(at, min(at + size, stop)) for at in range(start, stop, size)]


def rectangle(kernel: Kernel, workers: int) -> list[Block]:
    """Blocks that cover the matrix: wide ones, since the result lies in memory row by row."""
    n, m = kernel.job.shape
    entries = block_entries(kernel.cost, workers)
    if n * m <= entries and workers == 1:
        return [(slice(0, n), slice(0, m))]
    height = min(n, max(entries // m, min(_tall(kernel), math.isqrt(entries))))
    split_rows = n >= min(m, _tall(kernel) * workers // 2)
    rows = spans(0, n, height, workers if split_rows else 1)
    width = max(1, entries // min(height, rows[0].stop - rows[0].start))
    columns = spans(0, m, width, 1 if split_rows else workers)
    return [(r, c) for r in rows for c in columns]


def triangle(kernel: Kernel, workers: int) -> list[Block]:
    """Blocks that cover the diagonal and all above it. Each strip starts with its square."""
    n, entries = len(kernel.job.x), block_entries(kernel.cost, workers)
    if n * n * kernel.cost < 2 * _WORTH_A_THREAD_NS:
        return [(slice(0, n), slice(0, n))]
    # Half of each square is wasted, so there are many strips.
    height = min(max(n // 10, 48 if kernel.cost < 500 else 4), _tall(kernel), math.isqrt(entries))
    blocks = []
    for rows in spans(0, n, height):
        width = max(entries // height, 2 * (rows.stop - rows.start))
        blocks += [(rows, columns) for columns in spans(rows.start, n, width)]
    return blocks


def scratch(rows: slice, columns: slice, dtype: Dtype) -> Array:
    return np.empty((rows.stop - rows.start, columns.stop - columns.start), dtype)


def compute_block(kernel: Kernel, rows: slice, columns: slice, out: Array) -> None:
    """`kernel.fill`, repaired."""
    job = kernel.job
    if not kernel.fill(rows, columns, out):
        return
    job.require_finite()
    i, j = np.nonzero(np.isnan(out))
    if job.mirrored:  # What lies below the diagonal is copied later, and a zero diagonal is set.
        offset = j + columns.start - (i + rows.start)
        wanted = offset > 0 if job.metric.has_zero_diagonal else offset >= 0
        i, j = i[wanted], j[wanted]
    out[i, j] = job.by_formula(i + rows.start, j + columns.start)


def compute_pairs(
    kernel: Kernel, method: Callable[[Array, Array], Array], i: Array, j: Array
) -> Array:
    """`kernel.pairs` or `kernel.decide`, repaired."""
    values = method(i, j)
    doubtful = np.isnan(values)
    if doubtful.any():
        values[doubtful] = kernel.job.by_formula(i[doubtful], j[doubtful])
    return values
