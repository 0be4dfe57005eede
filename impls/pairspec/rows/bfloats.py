"""Rows of bfloat16, which NumPy lacks. Each value is the upper half of a float32."""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from pairspec.arrays import FLOAT32, Array, Dtype
from pairspec.rows.table import Table


@dataclass(frozen=True, eq=False)
class BfloatTable(Table):
    """Its values are those halves, as uint16."""

    @property
    def dense_dtype(self) -> Dtype:
        return FLOAT32

    def plain(self) -> Array:
        return np.left_shift(self.values, 16, dtype=np.uint32).view(np.float32)

    def dense(self) -> Table:
        return Table(self.argument, self.plain(), row_numbers=self.row_numbers)


def read(data: Any, argument: str) -> BfloatTable | None:
    """None for anything but a 2-D array or CPU tensor of this dtype."""
    if type(data) in (np.ndarray, np.memmap):
        if data.dtype.kind == "V" and data.dtype.name == "bfloat16" and data.ndim == 2:
            return BfloatTable(argument, np.asarray(data).view(np.uint16))
        return None
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(data, torch.Tensor) or str(data.dtype) != "torch.bfloat16":
        return None
    if data.ndim != 2 or not data.is_cpu or data.layout != torch.strided:
        return None
    return BfloatTable(argument, data.detach().view(torch.int16).numpy().view(np.uint16))
