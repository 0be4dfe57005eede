"""The numba backend: explicit vectors, one register tile, packed panels, cached compilation.

simd.py      vectors with Python's operators
recipe.py    a metric as a step and a finish on those
loops.py     the two inner loops that run any recipe; drivers.py compiles the outer ones
plan.py      a recipe with its inputs
kernels.py   how a kernel chooses plans; then one file for each family of metrics
backend.py   the rest: sparse.py and postings.py, and for searches selection.py and scan.py
"""

from dataclasses import replace

from numba import config

from pairspec.backends import numpy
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
from pairspec.backends.numba.backend import NumbaBackend
from pairspec.backends.numba.haversine import Haversine
from pairspec.backends.numba.inner_product import InnerProduct
from pairspec.backends.numba.kernels import Direct
from pairspec.engine.kernel import Kernel, KernelFactory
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


# Under NUMBA_DISABLE_JIT, Numba would run the kernels as Python, which these cannot be.
BACKEND = (
    replace(numpy.BACKEND, name="numba") if config.DISABLE_JIT else NumbaBackend("numba", KERNELS)
)
