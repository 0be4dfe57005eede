"""One class for each metric of the specification."""

from typing import Any, ClassVar, TypedDict, Unpack

from pairspec.arrays import Data, Distances
from pairspec.dispatch import find_backend
from pairspec.engine.measure import Measure
from pairspec.engine.threads import count_workers
from pairspec.factory import BaseDistance, DistanceFactory
from pairspec.functions import cdist
from pairspec_reference.catalogue import METRICS

CLASSES: dict[str, type[MetricDistance]] = {}
"""By the name of their metric."""


class Execution(TypedDict, total=False):
    """As for [`cdist`][pairspec.cdist]."""

    backend: str | None
    workers: int | None


class MetricDistance(BaseDistance):
    """A metric of the specification. Besides its parameters, it takes `backend` and `workers`."""

    metric: ClassVar[str]

    def __init_subclass__(cls, metric: str | None = None) -> None:
        if metric is not None:
            cls.metric, cls.__module__ = metric, "pairspec"  # A pickle names it by this module.
            CLASSES[metric] = DistanceFactory.register(metric, *METRICS[metric].aliases)(cls)

    def __init__(self, **params: Any) -> None:
        count_workers(params.get("workers"))
        if params.get("backend") is not None:
            find_backend(params["backend"])
        own = {name: v for name, v in params.items() if name not in Execution.__annotations__}
        Measure.named(self.metric, own)
        super().__init__(**params)

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name in Measure.keywords(self.metric) and "params" in vars(self):
            self.params[name] = value  # One that was left out counts from now on.

    def matrix(self, x: Data, y: Data | None = None) -> Distances:
        """As [`cdist`][pairspec.cdist]."""
        return cdist(x, y, self.metric, **self.params)


def _if_given(**params: Any) -> dict[str, Any]:
    return {name: value for name, value in params.items() if value is not None}


class _Plain(MetricDistance):
    def __init__(self, **execution: Unpack[Execution]) -> None:
        super().__init__(**execution)


class _Weighted(MetricDistance):
    w: Data | None = None

    def __init__(self, w: Data | None = None, **execution: Unpack[Execution]) -> None:
        super().__init__(**_if_given(w=w), **execution)


class EuclideanDistance(_Weighted, metric="euclidean"):
    """The root of the summed squared differences: the length of the straight line."""


class SqEuclideanDistance(_Weighted, metric="sqeuclidean"):
    """The summed squared differences: the Euclidean distance without its root."""


class ManhattanDistance(_Weighted, metric="manhattan"):
    """The summed absolute differences: the length of a walk along the axes."""


class ChebyshevDistance(_Weighted, metric="chebyshev"):
    """The largest absolute difference in any one coordinate."""


class MinkowskiDistance(MetricDistance, metric="minkowski"):
    """The p-norm of the difference. It is a true metric only for p ≥ 1."""

    p: float
    w: Data | None = None

    # The default is that of kfc-procedure's class.
    def __init__(self, p: float = 3, w: Data | None = None, **execution: Unpack[Execution]) -> None:
        super().__init__(p=p, **_if_given(w=w), **execution)


class SEuclideanDistance(MetricDistance, metric="seuclidean"):
    """The Euclidean distance, with each column in units of its standard deviation."""

    V: Data | None = None

    def __init__(self, V: Data | None = None, **execution: Unpack[Execution]) -> None:
        super().__init__(**_if_given(V=V), **execution)


class MahalanobisDistance(MetricDistance, metric="mahalanobis"):
    """The Euclidean distance, once the columns are decorrelated and standardised."""

    VI: Data | None = None

    def __init__(self, VI: Data | None = None, **execution: Unpack[Execution]) -> None:
        super().__init__(**_if_given(VI=VI), **execution)


class CanberraDistance(_Weighted, metric="canberra"):
    """The summed differences, each relative to the size of its two values."""


class NegativeInnerProductDistance(_Plain, metric="negative_inner_product"):
    """Minus the inner product, so that the best match is the nearest."""


class CosineDistance(_Weighted, metric="cosine"):
    """One minus the cosine of the angle between two vectors."""


class CorrelationDistance(_Weighted, metric="correlation"):
    """One minus Pearson's correlation: the cosine distance of the rows less their means."""


class BrayCurtisDistance(_Weighted, metric="braycurtis"):
    """The share of the total abundance of two samples that they do not have in common."""


class TanimotoDistance(_Plain, metric="tanimoto"):
    """One minus the summed minima over the summed maxima: Jaccard for counts."""


class JensenShannonDistance(MetricDistance, metric="jensenshannon"):
    """The root of the Jensen-Shannon divergence of the rows divided by their sums."""

    base: float | None = None

    def __init__(self, base: float | None = None, **execution: Unpack[Execution]) -> None:
        super().__init__(**_if_given(base=base), **execution)


class HammingDistance(_Weighted, metric="hamming"):
    """The fraction of coordinates that differ."""


class JaccardDistance(_Weighted, metric="jaccard"):
    """The share of the union of two sets that is not in both."""


class DiceDistance(_Weighted, metric="dice"):
    """One minus the overlap of two sets over their mean size."""


class RogersTanimotoDistance(_Weighted, metric="rogerstanimoto"):
    """The share of columns in which two sets disagree, with those counted twice."""


class RussellRaoDistance(_Weighted, metric="russellrao"):
    """The share of all columns that are not members of both sets."""


class SokalSneathDistance(_Weighted, metric="sokalsneath"):
    """The Jaccard distance, with the members of just one set counted twice."""


class YuleDistance(_Weighted, metric="yule"):
    """One minus Yule's Q, the association of two sets in their two-by-two table."""


class NanEuclideanDistance(_Plain, metric="nan_euclidean"):
    """The Euclidean distance over the columns that both rows have, scaled up to all."""


class NanCorrelationDistance(MetricDistance, metric="nan_correlation"):
    """One minus Pearson's correlation over the columns that both rows have."""

    min_shared: int | None = None

    def __init__(self, min_shared: int | None = None, **execution: Unpack[Execution]) -> None:
        super().__init__(**_if_given(min_shared=min_shared), **execution)


class GowerDistance(MetricDistance, metric="gower"):
    """The mean difference over numbers and categories, each on a scale of 0 to 1."""

    ranges: Data | None = None
    w: Data | None = None

    def __init__(
        self, ranges: Data | None = None, w: Data | None = None, **execution: Unpack[Execution]
    ) -> None:
        super().__init__(**_if_given(ranges=ranges, w=w), **execution)


class HaversineDistance(MetricDistance, metric="haversine"):
    """The great-circle distance between rows of latitude φ and longitude λ."""

    degrees: bool
    radius: float

    def __init__(self, degrees: bool, radius: float = 1.0, **execution: Unpack[Execution]) -> None:
        super().__init__(radius=radius, degrees=degrees, **execution)


class DTWDistance(MetricDistance, metric="dtw"):
    """The cost of the cheapest way to align two series by stretching time."""

    p: float
    window: int | None
    slope: float | None
    channels_first: bool | None = None

    def __init__(
        self,
        p: float = 2,
        window: int | None = None,
        slope: float | None = None,
        *,
        channels_first: bool | None = None,
        **execution: Unpack[Execution],
    ) -> None:
        layout = _if_given(channels_first=channels_first)
        super().__init__(p=p, window=window, slope=slope, **layout, **execution)
