"""A sparse result that grows in pieces, in any order, and is never held twice."""

import mmap
import threading
from typing import NamedTuple

import numpy as np
lazy from scipy.sparse import csr_array

from pairspec.arrays import Array, Dtype
from pairspec.engine import memory
from pairspec.rows import sparse

WAYS_OUT = "Lower the threshold, or take x in parts."

_BYTES_BETWEEN_CHECKS = 2**25


class _Piece(NamedTuple):
    """The pairs of some rows within a range of columns, row by row."""

    top: int
    left: int
    counts: Array
    columns: Array
    values: Array


def _mapped(array: Array, dtype: Dtype) -> Array:
    """A copy in pages of its own. Unlike those of the heap, they go back to the system with it."""
    size = len(array) * dtype.itemsize
    if size < 4 * mmap.PAGESIZE:
        return array.astype(dtype)
    copy = np.frombuffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY), dtype)
    copy[...] = array
    return copy


class Graph:
    def __init__(self, shape: tuple[int, int], dtype: Dtype) -> None:
        self._shape, self._dtype = shape, dtype
        self._index_dtype = np.dtype(np.int32 if shape[1] < 2**31 else np.int64)
        self._pieces: list[_Piece] = []
        self._pairs = self._checked_at = 0
        self._lock = threading.Lock()

    @property
    def bytes_a_pair(self) -> int:
        return self._index_dtype.itemsize + self._dtype.itemsize

    def add(self, top: int, left: int, counts: Array, columns: Array, values: Array) -> None:
        """`left` says where these columns come in each row. Any thread may call this."""
        if not len(values):
            return
        with self._lock:
            self._pairs += len(values)
            if (self._pairs - self._checked_at) * self.bytes_a_pair >= _BYTES_BETWEEN_CHECKS:
                self._checked_at = self._pairs
                self._require_room(len(values))
        counts = counts.astype(np.min_scalar_type(counts.max()))
        arrays = _mapped(columns, self._index_dtype), _mapped(values, self._dtype)
        self._pieces.append(_Piece(top, left, counts, *arrays))

    def _require_room(self, more: int) -> None:
        """For the pieces until the next check, and for what the threads need meanwhile."""
        # SciPy wants wider indices from 2³¹ pairs on.
        widening = 4 * self._pairs if self._pairs >= 2**31 else 0
        if memory.available() < more * self.bytes_a_pair + widening + 4 * _BYTES_BETWEEN_CHECKS:
            raise MemoryError(
                f"the {self._pairs:.1e} pairs that were found within the threshold so far take "
                f"{self._pairs * self.bytes_a_pair / 1e9:,.2f} GB, and memory is about to run "
                f"out. {WAYS_OUT}"
            )

    def finish(self) -> csr_array:
        """The pages of the result are taken only as they are written, while the pieces go."""
        pieces, self._pieces = sorted(self._pieces, key=lambda piece: piece.left), []
        index_dtype = self._index_dtype if self._pairs < 2**31 else np.int64
        starts, earlier = np.zeros(self._shape[0] + 1, index_dtype), []
        for piece in pieces:
            totals = starts[1 + piece.top :][: len(piece.counts)]
            earlier.append(totals.copy() if piece.left else None)
            totals += piece.counts.astype(index_dtype)
        np.cumsum(starts, out=starts)
        waiting = sorted(zip(pieces, earlier, strict=True), key=lambda pair: -pair[0].top)
        pieces.clear()
        columns, values = np.empty(self._pairs, index_dtype), np.empty(self._pairs, self._dtype)
        while waiting:
            piece, before = waiting.pop()
            own = starts[piece.top :][: len(piece.counts) + 1]
            at: Array | slice = slice(own[0], own[-1])
            if own[-1] - own[0] > len(piece.values):  # Other pieces have pairs in these rows too.
                firsts = own[:-1] if before is None else own[:-1] + before
                at = sparse.ranges(firsts, piece.counts.astype(np.intp))[1]
            columns[at], values[at] = piece.columns, piece.values
        return sparse.csr_array((values, columns, starts), shape=self._shape)
