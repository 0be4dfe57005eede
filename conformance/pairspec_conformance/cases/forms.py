"""The ways in which the same values can be held as sparse rows, or as packed bits."""

from collections.abc import Callable
from typing import Any

import numpy as np
lazy import scipy.sparse

from pairspec_reference.bits import Bits
from pairspec_reference.formats import Array

Entries = tuple[Array, Array, Array]
"""Their rows, their columns and their values."""


def _non_zero(rows: Array) -> Entries:
    i, j = np.nonzero(rows)
    return i, j, rows[i, j]


def _unsorted(rows: Array) -> Entries:
    i, j, values = _non_zero(rows)
    return i[::-1], j[::-1], values[::-1]


def _with_zeros(rows: Array) -> Entries:
    i, j = np.meshgrid(*map(np.arange, rows.shape), indexing="ij")
    stored = (rows != 0) | ((i + j) % 3 != 1)
    return i[stored], j[stored], rows[stored]


def _repeated(rows: Array) -> Entries:
    """Each value as two that add up to it exactly."""
    i, j, values = _non_zero(rows)
    if rows.dtype == bool:
        return np.tile(i, 2), np.tile(j, 2), np.tile(values, 2)
    with np.errstate(all="ignore"):
        halves = values / 2 if rows.dtype.kind == "f" else values // 2
        return np.tile(i, 2), np.tile(j, 2), np.concatenate([halves, values - halves])


def _sparse(kind: str, entries: Callable[[Array], Entries], index: str) -> Callable[[Array], Any]:
    def lay_out(rows: Array) -> Any:
        i, j, values = entries(rows)
        if kind == "coo_array":
            return scipy.sparse.coo_array((values, (i.astype(index), j.astype(index))), rows.shape)
        major, minor, count = (j, i, rows.shape[1]) if "csc" in kind else (i, j, len(rows))
        order = np.argsort(major, kind="stable")
        starts = np.concatenate([[0], np.cumsum(np.bincount(major, minlength=count))])
        matrix = getattr(scipy.sparse, kind)((values[order], minor[order], starts), rows.shape)
        matrix.indices, matrix.indptr = matrix.indices.astype(index), matrix.indptr.astype(index)
        return matrix

    return lay_out


def _bits(rows: Array) -> Bits:
    return Bits(np.packbits(rows != 0, axis=1), rows.shape[1])


def _bits_in_fortran_order(rows: Array) -> Bits:
    return Bits(np.asfortranarray(_bits(rows).packed), rows.shape[1])


_CSR, _CSR_64 = _sparse("csr_array", _non_zero, "int32"), _sparse("csr_array", _non_zero, "int64")

Sides = tuple[Callable[[Array], Any], Callable[[Array], Any]]
"""For x, and for y."""

CANONICAL = "csr"
"""As SciPy itself leaves a matrix."""
NOT_CANONICAL: dict[str, Sides] = {
    "csr with repeated entries": (_sparse("csr_array", _repeated, "int32"),) * 2,
    "csr with unsorted entries": (_sparse("csr_matrix", _unsorted, "int32"), _CSR),
}
BOTH_SPARSE: dict[str, Sides] = {
    CANONICAL: (_CSR, _CSR),
    **NOT_CANONICAL,
    "csr with stored zeros": (_sparse("csr_array", _with_zeros, "int32"),) * 2,
    "csr with 64-bit indices": (_CSR_64, _CSR_64),
    "csr with both index types": (_CSR, _sparse("csr_array", _unsorted, "int64")),
    "coo and csc": (
        _sparse("coo_array", _repeated, "int32"),
        _sparse("csc_matrix", _unsorted, "int32"),
    ),
}
SPARSE: dict[str, Sides] = {
    **BOTH_SPARSE,
    "csr against dense": (_CSR, np.array),
    "dense against csr": (np.array, _CSR),
}
BITS: dict[str, Sides] = {
    "bits": (_bits, _bits),
    "bits in fortran order": (_bits_in_fortran_order,) * 2,
}
FORM_OF = {**dict.fromkeys(SPARSE, "sparse"), **dict.fromkeys(BITS, "bits")}


def arrays_in(rows: Any) -> list[Array]:
    """Those that hold one input of any form, or one series."""
    if isinstance(rows, Bits):
        return [rows.packed]
    if not hasattr(rows, "nnz"):
        return [rows]
    return [rows.data, *(rows.coords if rows.format == "coo" else (rows.indices, rows.indptr))]
