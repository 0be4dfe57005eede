"""The parameters of a metric and the rules that their values obey."""

import numbers
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

Params = Mapping[str, Any]


@dataclass(frozen=True)
class Parameter:
    """One keyword argument of a metric."""

    name: str
    kind: type[bool] | type[int] | type[float]
    meaning: str
    rule: str
    samples: tuple[Any, ...]
    """Values that every implementation is tried on: the special ones, their neighbours, others."""
    allows: Callable[[Any], bool] = lambda value: True
    span: tuple[float, float] | None = None
    """The interval from which further values are drawn."""
    required: bool = False
    default: Any = None
    assumed: Any = None
    """The value meant by an implementation that lacks this required parameter, if there is one."""

    def read(self, value: Any) -> Any:
        """The value as a plain Python object. Raises if it breaks the rule."""
        if value is None and self.default is None and not self.required:
            return None
        complaint = f"{self.name} must be {self.rule}, not {value!r}"
        if isinstance(value, bool | np.bool_):
            right_type = self.kind is bool
        else:
            wanted = numbers.Integral if self.kind is int else numbers.Real
            right_type = self.kind is not bool and isinstance(value, wanted)
        if not right_type:
            raise TypeError(complaint)
        if not self.allows(value):
            raise ValueError(complaint)
        return self.kind(value)
