"""The numba backend: explicit vectors, one register tile, packed panels, cached compilation.

simd.py      vectors with Python's operators
recipe.py    a metric as a step and a finish on those
loops.py     the two inner loops that run any recipe; drivers.py compiles the outer ones
plan.py      a recipe with its inputs
kernels.py   how a kernel chooses plans; then one file for each family of metrics
"""

from pairspec.backends.numba import (
    dtw,
    jensenshannon,
    labels,
    mahalanobis,
    missing,
    norms,
    ratios,
    recipe,
    sets,
    standardised,
)
from pairspec.backends.numba.haversine import Haversine
from pairspec.backends.numba.inner_product import InnerProduct
from pairspec.backends.numba.kernels import Compiled, Direct
from pairspec.engine.backend import Backend
from pairspec.engine.job import Job
from pairspec.engine.kernel import Kernel, KernelFactory, Use
from pairspec.engine.small import SmallCall
from pairspec.metrics.counts import RATIOS

KERNELS: dict[str, KernelFactory] = {
    "euclidean": norms.Euclidean.of(norms.ROOT_OF_SQUARES),
    "sqeuclidean": norms.Euclidean.of(recipe.SUM_OF_SQUARES),
    "manhattan": norms.Manhattan.of(recipe.SUM_OF_GAPS),
    "chebyshev": Direct.of(recipe.LARGEST_GAP),
    "minkowski": norms.minkowski,
    "negative_inner_product": InnerProduct,
    "cosine": standardised.any_cosine,
    "correlation": standardised.correlation,
    "seuclidean": Kernel,  # Unless its variances are extreme, the job became a Euclidean one.
    "mahalanobis": mahalanobis.kernel,
    "canberra": ratios.Canberra.of(ratios.CANBERRA),
    "braycurtis": ratios.Abundances.of(ratios.BRAY_CURTIS),
    "tanimoto": ratios.Abundances.of(ratios.TANIMOTO),
    "jensenshannon": jensenshannon.JensenShannon,
    "hamming": labels.hamming,
    **dict.fromkeys(RATIOS, sets.kernel),
    "nan_euclidean": missing.Euclidean.of(missing.EUCLIDEAN),
    "nan_correlation": missing.correlation,
    "gower": missing.Gower.of(missing.GOWER),
    "haversine": Haversine,
    "dtw": dtw.kernel,
}


def _small_call(job: Job) -> SmallCall | None:
    kernel = KERNELS[job.metric.name](job, Use.PAIRS)
    return kernel.small_call() if isinstance(kernel, Compiled) else None


BACKEND = Backend("numba", KERNELS, _small_call)
