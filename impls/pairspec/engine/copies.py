"""Finding the copies among the rows of y. Only the first k of any can be neighbours."""

import math
from typing import NamedTuple

import numpy as np

from pairspec.arrays import CACHE_ELEMENTS, Array
from pairspec.engine.blocks import spans
from pairspec.interrupts import checkpoint
from pairspec.rows.inputs import Input
from pairspec.rows.prepared import Rows
from pairspec.rows.sparse import ranges


class Copies(NamedTuple):
    """The rows in groups of copies, each in the order of its indices."""

    members: Array
    starts: Array
    """Group g is `members[starts[g]:starts[g + 1]]`."""

    def firsts(self, groups: Array | slice) -> Array:
        return np.asarray(self.members[self.starts[:-1][groups]], np.intp)

    def sizes(self, groups: Array) -> Array:
        return np.asarray(self.starts[groups + 1] - self.starts[groups])

    def first_members(self, groups: Array, most: int) -> tuple[Array, Array]:
        """For each of those of these groups: the place of its group among them, and its index."""
        owners, at = ranges(self.starts[groups], np.minimum(self.sizes(groups), most))
        return owners, self.members[at].astype(np.intp)

    def surplus(self, k: int) -> Array:
        """For each row, 1 if k copies come before it, and else 0."""
        flags = np.ones(len(self.members), np.float32)
        for groups in spans(0, len(self.starts) - 1, CACHE_ELEMENTS):
            flags[self.first_members(np.arange(groups.start, groups.stop), k)[1]] = 0
        return flags


def _chunks(rows: Rows | Input, count: int) -> list[slice]:
    width = rows.width if isinstance(rows, Input) else rows.most_members()
    return spans(0, count, max(1, CACHE_ELEMENTS // max(1, width)))


def _hashes(rows: Rows | Input, chosen: Array) -> Array:
    hashes = np.empty(len(chosen), np.uint64)
    for at in _chunks(rows, len(chosen)):
        checkpoint()
        hashes[at] = rows.hashes(chosen[at])
    return hashes


def are_common(rows: Input) -> bool:
    """Whether, by a sample, the average row has two other copies or more."""
    wanted = 4 * math.isqrt(len(rows))
    chosen = np.unique(np.random.default_rng(0).integers(len(rows), size=wanted))
    counts = np.unique(_hashes(rows, chosen), return_counts=True)[1]
    return bool((counts * (counts - 1)).sum() * len(rows) >= 2 * len(chosen) ** 2)


def find(rows: Rows | Input) -> Copies:
    """Rows are sorted by a hash, and then each is compared with the one before it."""
    count = len(rows)
    bits, dtype = np.uint64(count.bit_length()), np.int32 if count < 2**31 else np.int64
    keys = _hashes(rows, np.arange(count)) >> bits << bits
    keys |= np.arange(count, dtype=np.uint64)
    keys.sort()
    members = (keys - (keys >> bits << bits)).astype(dtype)
    keys >>= bits
    is_first = np.ones(count + 1, bool)
    suspects = np.flatnonzero(keys[1:] == keys[:-1]) + 1
    for at in _chunks(rows, len(suspects)):
        checkpoint()
        is_first[suspects[at]] = ~rows.are_copies(members[suspects[at]], members[suspects[at] - 1])
    return Copies(members, np.flatnonzero(is_first).astype(dtype))
