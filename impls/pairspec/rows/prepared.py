"""Rows in their working form, and the facts about them that kernels and searches ask for."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from pairspec.arrays import CACHE_ELEMENTS, Array
from pairspec.rows import numbers
from pairspec.rows.derived import Deriving
from pairspec.rows.table import Table


@dataclass(frozen=True, eq=False)
class Rows(Deriving):
    """Rows that were prepared for one metric and its parameters.

    Nothing about them changes. Their norms, centre or compact copy are `derived` on first use and
    then kept, so one prepared y can serve any number of x, from any thread.
    """

    table: Table
    values: Array

    def __len__(self) -> int:
        return len(self.table)

    @property
    def is_wide(self) -> bool:
        return numbers.is_wide(self.values)

    def most_terms(self, other: Rows) -> int:
        """The most terms that a distance to one of the other rows sums."""
        return int(self.values.shape[1])

    def most_members(self) -> int:
        """No row has more values that are not 0."""
        return self.most_terms(self)

    def contiguous(self, dtype: DTypeLike) -> Array:
        if self.values.dtype == dtype and self.values.flags.carray:
            return self.values
        return self.derived(np.dtype(dtype), lambda: numbers.contiguous(self.values, dtype))

    def require_finite(self) -> None:
        """Raise on NaN or infinity. It is put off where a kernel would show them anyway."""
        self.derived("checked", lambda: self.table.require_finite(self.values))

    def _chunks(self) -> Iterator[Array]:
        """The values, a few rows at a time, so that no temporary grows with them."""
        step = max(1, CACHE_ELEMENTS // self.values.shape[1])
        return (self.values[at : at + step] for at in range(0, len(self.values), step))

    def sum_by_row(self, term: Callable[[Array], Array]) -> Array:
        """For a function of float64 values that is 0 at 0."""
        chunks = (numbers.narrow(chunk).astype(float) for chunk in self._chunks())
        return np.concatenate([np.einsum("ik->i", term(chunk), dtype=float) for chunk in chunks])

    def smallest_magnitude(self) -> float:
        """Among the values that are not 0; 1 if there is none below that."""

        def smallest(chunk: Array) -> float:
            sizes = np.abs(chunk)
            return float(np.where(sizes > 0, sizes, math.inf).min())

        if self.values.dtype.kind != "f":
            return 1.0
        return self.derived("smallest", lambda: min([1.0, *map(smallest, self._chunks())]))

    def is_moderate(self) -> bool:
        """Whether all values are, by `numbers.are_immoderate`."""
        if self.values.dtype.kind != "f" or self.values.itemsize < 8:
            return not self.is_wide
        return self.derived(
            "moderate", lambda: not any(numbers.are_immoderate(c).any() for c in self._chunks())
        )

    def has_negative_values(self) -> bool:
        return self.derived("negative", lambda: not self.values.min(initial=0) >= 0)

    def are_whole(self) -> bool:
        """Whether all values are integers."""
        return self.values.dtype.kind != "f" or self.derived(
            "all whole", lambda: all((np.rint(chunk) == chunk).all() for chunk in self._chunks())
        )

    def may_have_a_whole_row(self) -> bool:
        """Whether some row may be all integers, as its first columns are, or missing."""

        def compute() -> bool:
            start = self.values[:, :4]
            return start.dtype.kind != "f" or not (np.abs(np.rint(start) - start) > 0).any(1).all()

        return self.derived("whole row", compute)

    def hashes(self, rows: Array) -> Array:
        """For each of these rows 64 bits, which are the same for its copies."""
        words = _words(self.values[rows])
        return np.einsum("ik,k", numbers.mixed_bits(words), _multipliers(words.shape[1]))  # type: ignore[no-any-return]

    def are_copies(self, i: Array, j: Array) -> Array:
        """Whether rows i and j are the same, bit for bit."""
        return np.asarray((_words(self.values[i]) == _words(self.values[j])).all(1))


def _words(values: Array) -> Array:
    size = math.gcd(8, values.shape[1] * values.itemsize)
    return np.ascontiguousarray(values).view(f"u{size}")


def _multipliers(count: int) -> Array:
    return numbers.mixed_bits(np.arange(1, count + 1)) | np.uint64(1)
