"""Our distances in the COBRA estimators of the kfc-procedure package."""

from typing import Any

from kfc_procedure.cobra.core.distances import BaseDistance, DistanceFactory

from pairspec.distances import CLASSES
from pairspec_reference.catalogue import METRICS

_PREFIX = "pairspec_"


class _Name(str):
    """A name that registers our classes in whichever process it is unpickled."""

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return _registered, (self.removeprefix(_PREFIX),)


def _registered(name: str) -> str:
    return register()[name]


def register() -> dict[str, str]:
    """Add every metric and alias to kfc-procedure's factory, as `pairspec_euclidean` and so on.

    It can be called repeatedly. The package's own names stay as they are: were they replaced, a
    worker process would silently fall back to its classes.

    Returns:
        For each of our names, the name to pass as `distance=`. Unlike a plain string, it also
            works in worker processes.
    """
    names: dict[str, str] = {}
    for distance in CLASSES.values():
        BaseDistance.register(distance)
        for name in distance.metric, *METRICS[distance.metric].aliases:
            names[name] = _Name(_PREFIX + name)
            if _PREFIX + name not in DistanceFactory.find_by_class(distance):
                DistanceFactory.register(_PREFIX + name)(distance)
    return names
