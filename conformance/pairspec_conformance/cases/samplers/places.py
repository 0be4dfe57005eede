"""The sampler of (latitude, longitude) rows. Its families work in fractions of a full circle."""

import functools
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import ClassVar, cast

import numpy as np

from pairspec_conformance.cases import families
from pairspec_conformance.cases.case import Case, Shape
from pairspec_conformance.cases.families import Draw, Family
from pairspec_conformance.cases.growth import Growth
from pairspec_conformance.cases.samplers.sampler import Sampler, in_dtype
from pairspec_reference.formats import Array
from pairspec_reference.levels import Level
from pairspec_reference.parameters import Params
from pairspec_reference.spaces.places import DEGREES, pole


def _in_full_circles(family: Family) -> Family:
    @functools.wraps(family)
    def converted(d: Draw) -> Array:
        rows: Array = family(d) * 4 * pole(float, d.params)
        return np.trunc(rows) if d.whole else rows

    return converted


def _anywhere(d: Draw) -> Array:
    return d.rng.uniform(-1, 1, d.shape) * [0.25, 0.5]


@_in_full_circles
def plain(d: Draw) -> Array:
    """Within 120° of each other, where every textbook formula is well conditioned."""
    centre = 0 if d.whole else d.rng.uniform(-0.35, 0.35)
    return d.rng.uniform(-1, 1, d.shape) * [0.12, 0.12] + [0, centre]


def grid(d: Draw) -> Array:
    return d.integers(-3, 3) if d.params[DEGREES.name] else d.integers(0, 1)


@_in_full_circles
def near_duplicates(d: Draw) -> Array:
    closest = d.one_of({"metres apart": -7, "as close as can be": -15})
    rows: Array = _anywhere(d)[0] + d.noise() * d.per_row(closest, -3)
    if d.variant("with a copy", "", ""):
        rows[-1] = rows[0]
    return rows


@_in_full_circles
def antipodes(d: Draw) -> Array:
    latitude, longitude = _anywhere(d)[0]
    rows: Array = np.tile([latitude, longitude], (d.shape[0], 1))
    rows[1::2] = -latitude, longitude - math.copysign(0.5, longitude)
    rows[-1] = rows[1]
    moved = rows + d.noise() * d.per_row(-12, -3)
    return rows if d.variant("exactly", "nearly", "nearly") == "exactly" else cast(Array, moved)


@_in_full_circles
def seams(d: Draw) -> Array:
    rows = _anywhere(d) * [1, 2]
    seam = d.variant("at the poles", "at the date line", "longitudes of up to 360°")
    if seam == "at the poles":
        rows[:, 0] = d.rng.choice([-1, 1], d.shape[0]) * (0.25 - d.per_row(-18, -2)[:, 0])
    elif seam == "at the date line":
        rows[:, 0] = rows[0, 0]
        rows[:, 1] = d.rng.choice([-1, 1], d.shape[0]) * (0.5 - d.per_row(-16, -2)[:, 0])
    return rows


class PlacesSampler(Sampler):
    special_checks = ("seams", "antipodes")
    stand_ins: ClassVar[Mapping[Family, Family]] = {
        families.plain: plain,
        families.grid: grid,
        families.near_duplicates: near_duplicates,
        families.aligned: antipodes,
        families.offset: seams,
    }
    fixed_width = 2
    aligned_law_cases = 6
    shrinking_can_invalidate = True  # A rounded latitude may pass the pole.
    any_data_is_well_conditioned = False  # It may hold antipodes.

    def shape(self, drawn: Shape, turn: int, thorough: bool) -> Shape:
        return *drawn[:2], 2

    def rows(self, family: Family, d: Draw) -> Array:
        """With each latitude clipped to the pole."""
        rows, limit = in_dtype(self.stand_ins.get(family, family)(d), d), pole(d.dtype, d.params)
        if d.whole:
            limit = min(int(limit), d.ends[1])
        rows[:, 0] = np.clip(rows[:, 0], max(-limit, d.ends[0]), limit)
        return rows

    def made_valid(self, rows: Array, params: Params, level: Level) -> Array:
        most = np.array([1, math.inf if level is Level.ROBUST else 4]) * pole(rows.dtype, params)
        angles, valid = rows.astype(float), rows.copy()
        beyond = np.abs(angles) > most
        valid[beyond] = np.fmod(angles, most)[beyond]
        return valid

    def mismatched(self, case: Case) -> Iterator[Case]:
        yield from super().mismatched(case)
        yield replace(case, x=case.x[:, [0, 1, 1]], y=case.y[:, [0, 1, 1]])

    def grown(self, case: Case, growth: Growth, fixed: Params) -> Case | None:
        if growth.columns and (growth.spread != "repeat" or growth.columns > 1000):
            return None
        return replace(case, growth=replace(growth, columns=None))

    def growth_for_memory(self, case: Case, side: int) -> Growth:
        return Growth(side, side)

    def from_data(self, rows: Array) -> Array | None:
        return rows if rows.shape[1:] == (2,) and np.abs(rows[:, 0]).max() <= 90 else None

    def are_valid(self, rows: Array, params: Params) -> bool:
        return bool(np.abs(rows[:, 0]).max() <= pole(rows.dtype, params))

    def typical(self, rng: np.random.Generator, shape: tuple[int, int], dtype: str) -> Array:
        return rng.uniform(-1.5, 1.5, shape) * [1, 2]
