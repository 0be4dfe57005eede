"""The ways in which the same values can lie in memory."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pairspec_conformance.cases import forms
from pairspec_reference.formats import Array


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


EVERY_LAYOUT = (*LAYOUTS, *forms.FORM_OF)


def lay_out(batch: Any, layout: str, side: int) -> Any:
    """A copy of x (side 0) or y in this layout; of each array, if it is a list of series."""
    if batch is None:
        return None
    if layout in forms.FORM_OF:
        return {**forms.SPARSE, **forms.BITS}[layout][side](batch)
    if isinstance(batch, list):
        return [LAYOUTS[layout](series) for series in batch]
    return LAYOUTS[layout](batch)
