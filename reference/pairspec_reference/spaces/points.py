"""Points: any finite numbers."""

from collections.abc import Sequence

from pairspec_reference.formats import Array
from pairspec_reference.levels import Level
from pairspec_reference.parameters import Params
from pairspec_reference.spaces.space import Space


class Points(Space):
    description = "points in real space"

    def lowest_level(self, rows: Sequence[Array], params: Params) -> Level:
        # What `basic` allows a shortcut vanishes with the norms: the origin would need an exact 0.
        return Level.BASIC if all(row.any() for row in rows) else Level.ACCURATE


POINTS = Points()
