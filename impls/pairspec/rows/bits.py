"""Rows of bytes or booleans, packed into 64-bit words."""

import numpy as np

from pairspec.arrays import Array
from pairspec.rows.numbers import contiguous


def pack_bytes(rows: Array) -> Array:
    """Eight to a word, padded with zeros."""
    if spare := -rows.shape[1] % 8:
        rows = np.concatenate([rows, np.zeros((len(rows), spare), rows.dtype)], axis=1)
    return contiguous(contiguous(rows, rows.dtype).view(np.int64), np.int64)


def pack_booleans(rows: Array) -> Array:
    """64 to a word, padded with zeros."""
    return pack_bytes(np.packbits(rows, axis=1))
