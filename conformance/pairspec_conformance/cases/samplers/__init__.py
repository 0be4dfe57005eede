"""How cases are drawn in each space of the reference."""

from pairspec_conformance.cases.samplers.places import Places
from pairspec_conformance.cases.samplers.sampler import Sampler
from pairspec_conformance.cases.samplers.series import Series
from pairspec_conformance.cases.samplers.vectors import Directions, Labels, Profiles, Sets
from pairspec_reference import spaces
from pairspec_reference.declaration import Metric

_SAMPLERS = {
    spaces.POINTS: Sampler(),
    spaces.DIRECTIONS: Directions(),
    spaces.PROFILES: Profiles(),
    spaces.LABELS: Labels(),
    spaces.SETS: Sets(),
    spaces.PLACES: Places(),
    spaces.SERIES: Series(),
}


def sampler_of(metric: Metric) -> Sampler:
    return _SAMPLERS[metric.space]
