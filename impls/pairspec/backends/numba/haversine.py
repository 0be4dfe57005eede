"""The kernel of the great-circle distance, on unit vectors."""

import math
import operator

from pairspec.arrays import Array
from pairspec.backends.numba import elementary
from pairspec.backends.numba.kernels import Planned
from pairspec.backends.numba.plan import Plan
from pairspec.backends.numba.recipe import Given, Recipe, Sums
from pairspec.backends.numba.simd import Vec
from pairspec.rows.places import unit_vectors


def _chords(s: Sums, a: Vec, b: Vec, g: Given) -> Sums:
    """The squared chords to a point and to its antipode."""
    return (a - b).fma(a - b, s[0]), (a + b).fma(a + b, s[1])


def _arc(s: Sums, g: Given) -> Vec:
    """From the shorter of the two chords, where the arcsine is tame."""
    near, far = s
    angle = 2 * elementary.arcsine_of_root(near.minimum(far) * 0.25)
    return (near < far).choose(angle, math.pi - angle) * g.constant


ARC = Recipe("arc", _chords, _arc, (operator.add,) * 2)


class Haversine(Planned):
    step_cost = 3.0

    def row_plan(self) -> Plan:
        job = self.job
        x, y = unit_vectors(job.x, job.params), unit_vectors(job.y, job.params)
        return Plan(ARC, x, y, job.params["radius"])

    def pairs(self, i: Array, j: Array) -> Array:
        return self.job.by_formula(i, j)
