"""What is true: the slow, exact definition of each metric, its laws and its error bound."""

from pairspec_reference.catalogue import METRICS, find_metric
from pairspec_reference.levels import Level
from pairspec_reference.operations import distance, matrix, nearest, paired, pdist, within
from pairspec_reference.products import norm, scalar_product

SPEC_VERSION = "1.3"

__all__ = [
    "METRICS",
    "SPEC_VERSION",
    "Level",
    "distance",
    "find_metric",
    "matrix",
    "nearest",
    "norm",
    "paired",
    "pdist",
    "scalar_product",
    "within",
]
