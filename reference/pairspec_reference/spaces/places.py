"""Places: a latitude and a longitude, in degrees or in radians."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from pairspec_reference.exact import Vector
from pairspec_reference.formats import Array
from pairspec_reference.levels import Level
from pairspec_reference.parameters import Parameter, Params
from pairspec_reference.spaces.space import Space

DEGREES = Parameter(
    "degrees",
    bool,
    "True for degrees, False for radians; a wrong guess would give plausible nonsense",
    rule="True or False",
    required=True,
    assumed=False,
    samples=(False, True),
)


def pole(dtype: DTypeLike, params: Params) -> float:
    """The largest latitude, rounded to the input's dtype."""
    if params[DEGREES.name]:
        return 90.0
    return float(np.array(math.pi / 2, dtype)) if np.dtype(dtype).kind == "f" else math.pi / 2


class Places(Space):
    description = "(latitude, longitude) on a sphere"
    exact_zeros_from = Level.ROBUST

    def as_row(self, row: Any) -> Array:
        floats = np.asarray(row)  # The pole depends on their dtype.
        return super().as_row(floats if floats.dtype.name in ("float32", "float16") else row)

    def exact_values(self, row: Array, params: Params) -> Vector:
        values = super().exact_values(row, params)
        if len(values) != 2 or abs(values[0]) > pole(row.dtype, params):
            raise ValueError(f"{values} is not a (latitude, longitude)")
        return values

    def lowest_level(self, rows: Sequence[Array], params: Params) -> Level:
        turn = 4 * pole(float, params)
        return Level.BASIC if all(abs(float(row[1])) <= turn for row in rows) else Level.ROBUST


PLACES = Places()
