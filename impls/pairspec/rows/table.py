"""An argument as it was read, and how to point at one of its entries in a message."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from pairspec.arrays import FLOAT32, FLOAT64, Array, Dtype, Selected
from pairspec_reference.catalogue import METRICS

Names = tuple[Hashable, ...]

WHAT_TAKES_GAPS = "missing values are taken only by " + ", ".join(
    name for name, metric in METRICS.items() if metric.space.takes_missing
)


@dataclass(frozen=True, eq=False)
class Table:
    """The caller's values in an array: of objects, where no other dtype holds them all."""

    argument: str
    """Its name in messages, such as `x`."""
    values: Array
    names: Names | None = None
    """Of the columns, if the caller's container has names."""
    missing: Array | None = None
    """True where an entry is masked or null, whatever `values` holds there."""
    index: Any = None
    """Pandas' labels of the rows. They count only where those are channels, or in a parameter."""
    categorical: tuple[int, ...] = ()
    """The columns that a frame's dtypes call categories, although they may hold numbers."""
    taken: tuple[Array, Array] | None = None
    """If some columns were left out: the numbers of the others, and the array that had them all."""
    row_numbers: range | Array | None = None
    """If these are only some of the caller's rows: which."""

    is_sparse: ClassVar[bool] = False

    def __len__(self) -> int:
        return len(self.values)

    @property
    def passed(self) -> Array:
        """The values of all columns that the caller passed."""
        return self.values if self.taken is None else self.taken[1]

    @property
    def width(self) -> int:
        return int(self.passed.shape[-1])

    @property
    def memory(self) -> Array:
        """The caller's array, if the values were not copied from it."""
        return self.passed

    @property
    def nbytes(self) -> int:
        return self.values.nbytes

    @property
    def size(self) -> int:
        """The number of its values, if it is dense."""
        return len(self) * self.width

    @property
    def dense_dtype(self) -> Dtype:
        return self.values.dtype

    @property
    def is_single_precision(self) -> bool:
        return self.dense_dtype.kind == "f" and self.dense_dtype.itemsize <= 4

    @property
    def holds_plain_numbers(self) -> bool:
        return self.dense_dtype.kind in "biuf" and self.missing is None

    def dense(self) -> Table:
        """With an array that has one element for each value, however they are stored here."""
        return self

    def own_copy(self) -> Self:
        """In C order, and safe from any later change to the caller's container."""
        dtype = self.values.dtype
        values = np.array(self.values, dtype if dtype.isnative else dtype.newbyteorder(), order="C")
        missing = None if self.missing is None else self.missing.copy()
        return replace(self, values=values, missing=missing, index=None)

    def plain(self) -> Any:
        """As a backend takes it. Reading that gives this table again, less the names."""
        return self.values if self.missing is None else np.ma.array(self.values, mask=self.missing)

    def all_names(self) -> dict[str, Names | None]:
        """The fields that `plain` loses."""
        return {"names": self.names}

    def take_rows(self, rows: Selected) -> Self:
        missing = None if self.missing is None else self.missing[rows]
        return replace(
            self, values=self.values[rows], missing=missing, row_numbers=self._numbers_of(rows)
        )

    def _numbers_of(self, rows: Selected) -> range | Array:
        numbers = range(len(self)) if self.row_numbers is None else self.row_numbers
        if isinstance(numbers, range):
            return numbers[rows] if isinstance(rows, slice) else numbers.start + rows
        return numbers[rows]

    def number_of_row(self, row: int) -> int:
        """Its position among all that the caller passed."""
        return int(row if self.row_numbers is None else self.row_numbers[row])

    def take_columns(self, columns: Array) -> Self:
        missing = None if self.missing is None else self.missing.take(columns, axis=1)
        values = self.values.take(columns, axis=1)
        numbers = columns if self.taken is None else self.taken[0][columns]
        return replace(self, values=values, missing=missing, taken=(numbers, self.passed))

    def number_of(self, column: int) -> int:
        """Its position among all that the caller passed."""
        return column if self.taken is None else int(self.taken[0][column])

    def title_of(self, column: int) -> str:
        number = self.number_of(column)
        return f"column {number}" + ("" if self.names is None else f" ({self.names[number]!r})")

    def where(self, row: int, column: int) -> str:
        return f"{self.argument}, row {self.number_of_row(row)}, column {self.number_of(column)}"

    def refuse(self, bad: Array, complaint: str, shown: Array | None = None) -> None:
        """Raise for the first bad entry, if there is one. Its value goes in place of `{}`."""
        if bad.any():
            row, column = map(int, np.unravel_index(bad.argmax(), bad.shape))
            value = (self.values if shown is None else shown)[row, column]
            if isinstance(value, float | np.floating) and value != value:
                value = "NaN"
            raise ValueError(f"{self.where(row, column)}: {complaint.format(value)}")

    def require_complete(self) -> None:
        if self.missing is not None:
            self.refuse(self.missing, f"the entry is missing or masked; {WHAT_TAKES_GAPS}")

    def require_finite(self, numbers: Array) -> None:
        """For this table's values, once they are numbers."""
        if numbers.dtype.kind in "fc" and not np.isfinite(numbers).all():
            complaint = "found {}, but distances need finite values"
            if np.isnan(numbers).any():
                complaint += f"; {WHAT_TAKES_GAPS}"
            self.refuse(~np.isfinite(numbers), complaint, numbers.real)


def result_dtype(x: Table, y: Table) -> Dtype:
    return FLOAT32 if x.is_single_precision and y.is_single_precision else FLOAT64
