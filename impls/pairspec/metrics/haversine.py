"""The great-circle distance."""

import math
from typing import Any, cast

import numpy as np

from pairspec.arrays import Array
from pairspec.metrics.arithmetic import in_long_doubles
from pairspec.metrics.record import Embedding, Record
from pairspec.rows.places import PLACES, unit_vectors
from pairspec_reference.catalogue import METRICS
from pairspec_reference.parameters import Params


def haversine(a: Array, b: Array, degrees: bool, radius: float) -> Array:
    # From differences of angles, which keeps short distances accurate and ties on a grid exact.
    pi = np.arccos(a.dtype.type(-1))
    quarter, unit = (90, pi / 180) if degrees else (pi / 2, 1)
    (lat1, lon1), (lat2, lon2) = np.moveaxis(a, -1, 0), np.moveaxis(b, -1, 0)
    half = np.abs(lon1 - lon2) / 2
    half = np.abs(half - 2 * quarter * np.rint(half / (2 * quarter)))

    def sin(angle: Array) -> Any:
        return np.sin(angle * unit)

    rings = sin(quarter - np.abs(lat1)) * sin(quarter - np.abs(lat2))
    near = sin((lat1 - lat2) / 2) ** 2 + rings * sin(half) ** 2
    far = sin((lat1 + lat2) / 2) ** 2 + rings * sin(quarter - half) ** 2
    return arc(np.sqrt(np.maximum(near, 0)), np.sqrt(np.maximum(far, 0)), radius)


def arc(chord: Array, chord_to_antipode: Array, radius: float) -> Array:
    """The great-circle distance, by the formula that is well conditioned everywhere."""
    return cast(Array, 2 * np.arctan2(chord, chord_to_antipode) * radius)


def _on_the_unit_sphere(params: Params) -> Embedding:
    def chord(distance: float) -> float:
        return 2 * math.sin(min(distance / params["radius"], math.pi) / 2)

    return Embedding(2, lambda rows: unit_vectors(rows, params), chord, error=2e-14, extra_cost=1)


RECORDS = (
    Record(
        METRICS["haversine"],
        PLACES,
        haversine,
        tie_formula=in_long_doubles(haversine),
        embedding=_on_the_unit_sphere,
    ),
)
