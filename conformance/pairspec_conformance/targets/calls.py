"""What crosses between the checks and a target. The target's side needs nothing but NumPy."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Call:
    metric: str
    x: Any
    y: Any
    """None means x against itself."""
    params: Mapping[str, Any]
    layout: str = "c"
    operation: str = "cdist"
    argument: Any = None
    """k for `nearest`, the threshold for `within`."""
    watch: str | None = None
    """Something that takes more calls or time to see: "repeats", "memory" or "lines"."""


@dataclass(frozen=True)
class Outcome:
    result: Any = None
    error: str | None = None
    """What the target raised."""
    misdeeds: tuple[str, ...] = ()
    """Any of "changed input", "unrepeatable" and "overwritten"."""
    peak_bytes: int = 0
    lines: int = 0
    """Of Python, that the call executed."""


@dataclass(frozen=True)
class Support:
    """What a target offers for one metric."""

    dtypes: tuple[str, ...] | None
    """None if it declares none, so that trying must tell."""
    accepted: tuple[str, ...]
    """The metric's parameters that it can be given."""
    fixed: Mapping[str, Any] = field(default_factory=dict)
    """The metric's parameters that have one value throughout."""
    convention: tuple[float, float, str] | None = None
    """If documented otherwise: zero row against zero row, against another row, and the source."""


@dataclass(frozen=True)
class Description:
    """What a target says about itself, and how a program would call it."""

    name: str
    metrics: Mapping[str, Support]
    kind: str
    """"backend", "object", "class", "function", "pairwise" or "command"."""
    version: str = ""
    operations: tuple[str, ...] = ("cdist",)
    takes_none: bool = False
    extra: Mapping[str, Any] = field(default_factory=dict)
    """Fixed arguments that are no parameters of the metric."""
    setup: str = ""
    expression: str = "target"


def _inside_junk(rows: Array, steps: tuple[int, ...]) -> Array:
    """A view with these steps, inside a buffer whose other values would spoil any result."""
    room = np.full([abs(s) * n + 2 for s, n in zip(steps, rows.shape, strict=True)], 77, rows.dtype)
    view = room[tuple(slice(1, -1, abs(s)) for s in steps)]
    view = view[tuple(slice(None, None, np.sign(s)) for s in steps)]
    view[...] = rows
    return view


def _read_only(rows: Array) -> Array:
    rows = rows.copy()
    rows.flags.writeable = False
    return rows


def _unaligned(rows: Array) -> Array:
    return np.frombuffer(bytearray(b"\0" + rows.tobytes()), rows.dtype, offset=1).reshape(
        rows.shape
    )


LAYOUTS: dict[str, Callable[[Array], Array]] = {
    "c": lambda rows: np.array(rows, order="C"),
    "fortran": lambda rows: np.array(rows, order="F"),
    "sliced": lambda rows: _inside_junk(rows, (1,) * rows.ndim),
    "strided": lambda rows: _inside_junk(rows, (2, 3, 2)[: rows.ndim]),
    "reversed": lambda rows: _inside_junk(rows, (-1,) * rows.ndim),
    "read-only": _read_only,
    "unaligned": _unaligned,
    "byte-swapped": lambda rows: rows.astype(rows.dtype.newbyteorder()),
}

EXOTIC_LAYOUTS = ("unaligned", "byte-swapped")
"""At `robust`, a target may refuse these but not misread them."""


def lay_out(batch: Any, layout: str) -> Any:
    """A copy of an array, or of each array in a list, in this memory layout."""
    if isinstance(batch, list):
        return [LAYOUTS[layout](series) for series in batch]
    return None if batch is None else LAYOUTS[layout](batch)
