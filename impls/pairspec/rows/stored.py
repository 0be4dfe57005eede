"""A table in a pickle: NumPy's arrays and Python's own values, which any release can read."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pairspec.rows import sparse
from pairspec.rows.bfloats import BfloatTable
from pairspec.rows.bits import BitsTable
from pairspec.rows.table import Table


def as_stored(table: Table) -> dict[str, Any]:
    if isinstance(table, sparse.SparseTable):
        matrix = table.values
        arrays = matrix.data, matrix.indices, matrix.indptr
        return {"form": "csr", "values": arrays, "shape": matrix.shape}
    if isinstance(table, BitsTable):
        return {"form": "bits", "values": table.values, "columns": table.columns}
    if isinstance(table, BfloatTable):
        return {"form": "bfloat16", "values": table.values}
    return {"form": "plain", "values": table.plain(), "names": table.all_names()}


def restored(stored: dict[str, Any], read: Callable[[Any, str], Table]) -> Table:
    """`read` is the metric's own reader, set for plain rows."""
    values = stored["values"]
    match stored["form"]:
        case "csr":
            return sparse.SparseTable("y", sparse.csr_array(values, shape=stored["shape"]))
        case "bits":
            return BitsTable("y", values, columns=stored["columns"])
        case "bfloat16":
            return BfloatTable("y", values)
    return replace(read(values, "y"), **stored["names"])
