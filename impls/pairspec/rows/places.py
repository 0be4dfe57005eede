"""Places: (latitude, longitude) in float64, with longitudes brought to within a turn or so."""

from typing import Any

import numpy as np

from pairspec.arrays import Array
from pairspec.rows import names, numbers
from pairspec.rows.forms import Form
from pairspec.rows.prepared import Rows
from pairspec.rows.table import Table
from pairspec_reference.parameters import Params
from pairspec_reference.spaces.places import DEGREES, pole


class PlacesForm(Form):
    has_fixed_columns = True
    takes_wide_form = False
    copies_values = True

    def read(self, data: Any, argument: str, options: Params) -> Table:
        return _checked(super().read(data, argument, options))

    def read_one(self, data: Any, argument: str, options: Params) -> Table:
        return _checked(super().read_one(data, argument, options))

    def prepare(self, table: Table, params: Params) -> Rows:
        limit, degrees = pole(table.values.dtype, params), params[DEGREES.name]
        values = numbers.real_numbers(table)
        table.require_finite(values)
        places = numbers.narrow(values).astype(float, order="C")
        unit = "degrees" if degrees else "radians; for degrees, pass degrees=True"
        complaint = f"latitude {{}} is beyond the pole (rows are (latitude, longitude), in {unit})"
        table.refuse(np.abs(places[:, :1]) > limit, complaint, places)
        far = np.abs(places[:, 1]) > 4 * limit
        if far.any():
            wide = numbers.widen(values[far, 1])
            parts = np.stack([wide.real, wide.imag])
            turned = np.fmod(parts, 360) if degrees else np.arctan2(np.sin(parts), np.cos(parts))
            places[far, 1] = turned.sum(0)
        return Rows(table, places)


def _checked(table: Table) -> Table:
    if table.width != 2:
        raise ValueError(
            f"{table.argument} has {table.width} columns, not the two (latitude, longitude)"
        )
    names.require_latitude_first(table)
    return table


def unit_vectors(rows: Rows, params: Params) -> Array:
    """Places as points of the unit sphere."""

    def compute() -> Array:
        angles = np.radians(rows.values) if params[DEGREES.name] else rows.values
        latitude, longitude = np.ascontiguousarray(angles.T)
        ring = np.cos(latitude)
        return np.stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)], 1)

    return rows.derived("unit vectors", compute)


PLACES = PlacesForm()
