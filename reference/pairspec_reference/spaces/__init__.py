"""What a row is: its valid values, its degenerate cases, and how many terms a distance sums."""

from pairspec_reference.spaces.abundances import ABUNDANCES, DISTRIBUTIONS
from pairspec_reference.spaces.counted import LABELS, SETS, SPLITS
from pairspec_reference.spaces.directions import DIRECTIONS, PROFILES
from pairspec_reference.spaces.gaps import MIXED_ROWS, POINTS_WITH_GAPS, PROFILES_WITH_GAPS
from pairspec_reference.spaces.places import PLACES
from pairspec_reference.spaces.points import POINTS
from pairspec_reference.spaces.series import SERIES
from pairspec_reference.spaces.space import Space

__all__ = [
    "ABUNDANCES",
    "DIRECTIONS",
    "DISTRIBUTIONS",
    "LABELS",
    "MIXED_ROWS",
    "PLACES",
    "POINTS",
    "POINTS_WITH_GAPS",
    "PROFILES",
    "PROFILES_WITH_GAPS",
    "SERIES",
    "SETS",
    "SPLITS",
    "Space",
]

SPACES = (
    *(POINTS, DIRECTIONS, PROFILES, ABUNDANCES, DISTRIBUTIONS, LABELS, SETS, SPLITS),
    *(POINTS_WITH_GAPS, PROFILES_WITH_GAPS, MIXED_ROWS, PLACES, SERIES),
)
"""In the order in which their metrics are listed."""
