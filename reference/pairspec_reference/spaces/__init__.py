"""What a row is: its valid values, its degenerate cases, and how many terms a distance sums."""

from pairspec_reference.spaces.counted import LABELS, SETS
from pairspec_reference.spaces.directions import DIRECTIONS, PROFILES
from pairspec_reference.spaces.places import PLACES
from pairspec_reference.spaces.points import POINTS
from pairspec_reference.spaces.series import SERIES
from pairspec_reference.spaces.space import Space

__all__ = ["DIRECTIONS", "LABELS", "PLACES", "POINTS", "PROFILES", "SERIES", "SETS", "Space"]

SPACES = (POINTS, DIRECTIONS, PROFILES, LABELS, SETS, PLACES, SERIES)
"""In the order in which their metrics are listed."""
