"""Families of (latitude, longitude) rows. They work in turns, and convert at the end."""

import math
from collections.abc import Callable
from typing import cast

import numpy as np

from pairspec_conformance.inputs import families
from pairspec_conformance.inputs.families import Draw, Family
from pairspec_conformance.targets.calls import Array
from pairspec_reference.levels import pole


def _in_turns(family: Callable[[Draw], Array]) -> Family:
    def converted(d: Draw) -> Array:
        rows = family(d) * (360 if d.params["degrees"] else 2 * math.pi)
        return on_the_globe(d, np.trunc(rows) if d.whole else rows)

    return converted


def on_the_globe(d: Draw, rows: Array) -> Array:
    """With each latitude clipped to the pole."""
    limit = pole(d.dtype, d.params["degrees"])
    limit = min(int(limit), d.ends[1]) if d.whole else limit
    rows[:, 0] = np.clip(rows[:, 0], max(-limit, d.ends[0]), limit)
    return rows


def _anywhere(d: Draw) -> Array:
    return d.rng.uniform(-1, 1, d.shape) * [0.25, 0.5]


@_in_turns
def plain(d: Draw) -> Array:
    """Within 120° of each other, where every textbook formula is well conditioned."""
    centre = 0 if d.whole else d.rng.uniform(-0.35, 0.35)
    return d.rng.uniform(-1, 1, d.shape) * [0.12, 0.12] + [0, centre]


@_in_turns
def near_duplicates(d: Draw) -> Array:
    rows: Array = _anywhere(d)[0] + d.noise() * d.per_row(-15 if d.turn % 2 else -7, -3)
    rows[-1] = rows[0] if d.turn % 3 == 0 else rows[-1]
    return rows


@_in_turns
def antipodes(d: Draw) -> Array:
    latitude, longitude = _anywhere(d)[0]
    rows: Array = np.tile([latitude, longitude], (d.shape[0], 1))
    rows[1::2] = -latitude, longitude - math.copysign(0.5, longitude)
    rows[-1] = rows[1]
    return cast(Array, rows + d.noise() * d.per_row(-12, -3) * (d.turn % 3 > 0))


@_in_turns
def seams(d: Draw) -> Array:
    """The poles, the date line, and longitudes of up to a whole turn."""
    rows = _anywhere(d) * [1, 2]
    if d.turn % 3 == 0:
        rows[:, 0] = d.rng.choice([-1, 1], d.shape[0]) * (0.25 - d.per_row(-18, -2)[:, 0])
    elif d.turn % 3 == 1:
        rows[:, 0] = rows[0, 0]
        rows[:, 1] = d.rng.choice([-1, 1], d.shape[0]) * (0.5 - d.per_row(-16, -2)[:, 0])
    return rows


PLACES: dict[Family, Family] = {
    families.plain: plain,
    families.grid: lambda d: on_the_globe(
        d, d.integers(-3, 3) if d.params["degrees"] else d.integers(0, 1)
    ),
    families.near_duplicates: near_duplicates,
    families.aligned: antipodes,
    families.offset: seams,
}
"""What stands in for a general family on the sphere. The others have their latitude clipped."""
