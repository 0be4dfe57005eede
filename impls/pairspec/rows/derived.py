"""Values that follow from some rows alone, and so are worked out once and kept."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, is_dataclass
from typing import Any, cast

import numpy as np

_ABSENT = object()


@dataclass(frozen=True, eq=False)
class Deriving:
    """Any thread may ask for a value, or forget one, at any time."""

    _derived: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def derived[T](self, name: Hashable, compute: Callable[[], T]) -> T:
        """What `compute` gives, which must depend on nothing but these rows and the name."""
        value = self._derived.get(name, _ABSENT)
        if value is _ABSENT:
            value = self._derived.setdefault(name, compute())
        return cast(T, value)

    def has_derived(self, name: Hashable) -> bool:
        return name in self._derived

    def entries(self) -> Iterator[tuple[Deriving, Hashable, Any]]:
        """The owner, name and value of all that is kept, here or by the rows that are kept here."""
        for name, value in self._derived.copy().items():
            yield self, name, value
            if isinstance(value, Deriving):
                yield from value.entries()

    def forget_beyond(self, allowance: int, given: Any) -> None:
        """Forget the largest values until the rest take at most so many bytes beyond `given`."""
        while True:
            seen: set[int] = set()
            new_bytes(given, seen)
            kept = [(new_bytes(value, seen), owner, name) for owner, name, value in self.entries()]
            if sum(size for size, *_ in kept) <= allowance:
                return
            _, owner, name = max(kept, key=lambda entry: entry[0])
            owner._derived.pop(name, None)


def new_bytes(value: Any, seen: set[int]) -> int:
    """The size of the arrays in a value whose memory has not been seen yet."""
    if isinstance(value, np.ndarray):
        while isinstance(value.base, np.ndarray):
            value = value.base
        size = 0 if id(value) in seen else int(value.nbytes)
        seen.add(id(value))
        return size
    if is_dataclass(value) or hasattr(value, "indptr"):
        value = list(vars(value).values())
    if isinstance(value, tuple | list):
        return sum(new_bytes(item, seen) for item in value)
    return 0
