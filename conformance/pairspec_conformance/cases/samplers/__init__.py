"""How cases are drawn in each space of the reference."""

from pairspec_conformance.cases.samplers.abundances import AbundancesSampler, DistributionsSampler
from pairspec_conformance.cases.samplers.gaps import ProfilesWithGapsSampler, WithGapsSampler
from pairspec_conformance.cases.samplers.places import PlacesSampler
from pairspec_conformance.cases.samplers.sampler import Sampler
from pairspec_conformance.cases.samplers.series import SeriesSampler
from pairspec_conformance.cases.samplers.vectors import (
    DirectionsSampler,
    LabelsSampler,
    ProfilesSampler,
    SetsSampler,
    SplitsSampler,
)
from pairspec_reference import spaces
from pairspec_reference.declaration import Metric

_SAMPLERS = {
    spaces.POINTS: Sampler(),
    spaces.DIRECTIONS: DirectionsSampler(),
    spaces.PROFILES: ProfilesSampler(),
    spaces.LABELS: LabelsSampler(),
    spaces.SETS: SetsSampler(),
    spaces.SPLITS: SplitsSampler(),
    spaces.ABUNDANCES: AbundancesSampler(),
    spaces.DISTRIBUTIONS: DistributionsSampler(),
    spaces.POINTS_WITH_GAPS: WithGapsSampler(),
    spaces.PROFILES_WITH_GAPS: ProfilesWithGapsSampler(),
    spaces.MIXED_ROWS: WithGapsSampler(),
    spaces.PLACES: PlacesSampler(),
    spaces.SERIES: SeriesSampler(),
}


def sampler_of(metric: Metric) -> Sampler:
    return _SAMPLERS[metric.space]
