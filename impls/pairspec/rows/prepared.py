"""One input in its working form, with whatever follows from it alone."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike

from pairspec.arrays import Array
from pairspec.rows import numbers
from pairspec.rows.table import Table

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows that were prepared for one metric and its parameters.

    Nothing about them changes. Their norms, centre, compact copy or tree are `derived` on first
    use and then kept, so one prepared y can serve any number of x, from any thread.
    """

    table: Table
    values: Array
    _derived: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.table)

    @property
    def is_wide(self) -> bool:
        return numbers.is_wide(self.values)

    def most_terms(self, other: "Rows") -> int:
        """The most terms that a distance to one of the other rows sums."""
        return int(self.values.shape[1])

    def derived(self, name: Hashable, compute: Callable[[], T]) -> T:
        """What `compute` gives, which must depend on nothing but these rows and the name."""
        if name not in self._derived:
            self._derived.setdefault(name, compute())
        return cast(T, self._derived[name])

    def contiguous(self, dtype: DTypeLike) -> Array:
        if self.values.dtype == dtype and self.values.flags.carray:
            return self.values
        return self.derived(np.dtype(dtype), lambda: numbers.contiguous(self.values, dtype))

    def require_finite(self) -> None:
        """Raise on NaN or infinity. It is put off where a kernel would show them anyway."""
        self.derived("checked", lambda: self.table.require_finite(self.values))

    def smallest_magnitude(self) -> float:
        """Among the values that are not 0; 1 if there is none below that."""

        def compute() -> float:
            if self.values.dtype.kind != "f":
                return 1.0
            sizes = np.abs(self.values)
            return min(1.0, float(sizes.min(where=sizes > 0, initial=math.inf)))

        return self.derived("smallest magnitude", compute)

    def is_moderate(self) -> bool:
        """Whether each value is 0 or within 2^±190, so that a product of a few stays in range."""

        def compute() -> bool:
            if self.values.dtype.kind != "f" or self.values.itemsize < 8:
                return not self.is_wide
            sizes = np.abs(self.values)
            is_tiny = np.count_nonzero(sizes < 2.0**-190) > np.count_nonzero(sizes == 0)
            return bool(sizes.max(initial=0) < 2.0**190 and not is_tiny)

        return self.derived("moderate", compute)

    def has_negative_values(self) -> bool:
        return self.derived("negative", lambda: not self.values.min(initial=0) >= 0)

    def may_have_a_whole_row(self) -> bool:
        """Whether some row may be all integers, as its first columns are, or missing."""

        def compute() -> bool:
            start = self.values[:, :4]
            return start.dtype.kind != "f" or not (np.abs(np.rint(start) - start) > 0).any(1).all()

        return self.derived("whole row", compute)
