"""Other libraries as backends. An adapter translates conventions, and repairs nothing.

`bind` gives the library's fastest public call with all translation done beforehand, and is what
the benchmarks time; `translate` turns its result into the specification's convention.
"""

import functools
import importlib
import importlib.metadata
import math
import os
from collections.abc import Callable, Collection, Mapping
from typing import Any, ClassVar

import numpy as np

from pairspec_conformance.errors import CannotJudge

Bound = Callable[[], Any]
_FLOATS = ("float64", "float32")
_USUAL = (*_FLOATS, "uint8", "int64")
_NORMS = {"manhattan": 1, "euclidean": 2, "chebyshev": math.inf}


class Adapter:
    module: ClassVar[str]
    distribution: ClassVar[str]
    also_needs: ClassVar[str] = ""
    supported: ClassVar[Mapping[str, Collection[str]]]
    conventions: ClassVar[Mapping[str, tuple[float, float, str]]] = {}
    """Where the library documents other values: zero against zero, zero against any, the source."""

    def __init__(self) -> None:
        try:
            self.library: Any = importlib.import_module(self.module)
        except ImportError as error:
            raise CannotJudge(
                f"{self.module} cannot be imported ({error}); "
                f"pip install {self.distribution}{self.also_needs}"
            ) from None
        self.version = importlib.metadata.version(self.distribution)

    def dtypes(self, metric: str) -> Collection[str]:
        return self.supported.get(metric, ())

    def parameters(self, metric: str) -> Collection[str]:
        return ("p",) if metric == "minkowski" else ()

    def bind(self, x: Any, y: Any, metric: str, **params: Any) -> Bound:
        raise NotImplementedError

    def bind_nearest(self, x: Any, y: Any, k: int, metric: str, **params: Any) -> Bound | None:
        return None

    def translate(self, result: Any, metric: str, x: Any, **params: Any) -> Any:
        return result

    def cdist(self, x: Any, y: Any, metric: str, **params: Any) -> Any:
        return self.translate(self.bind(x, y, metric, **params)(), metric, x, **params)


class SciPy(Adapter):
    module, distribution = "scipy.spatial", "scipy"
    supported: ClassVar = {
        **dict.fromkeys([*_NORMS, "sqeuclidean", "minkowski", "cosine"], _USUAL),
        **dict.fromkeys(["hamming", "jaccard", "dice"], (*_USUAL, "bool")),
    }

    def bind(self, x: Any, y: Any, metric: str, **params: Any) -> Bound:
        name = "cityblock" if metric == "manhattan" else metric
        return functools.partial(
            self.library.distance.cdist, x, x if y is None else y, name, **params
        )

    def bind_nearest(self, x: Any, y: Any, k: int, metric: str, **params: Any) -> Bound | None:
        if metric not in _NORMS or x.shape[1] > 12:
            return None
        return lambda: self.library.KDTree(y).query(x, k, p=_NORMS[metric], workers=-1)


class ScikitLearn(Adapter):
    module, distribution = "sklearn.metrics", "scikit-learn"
    supported: ClassVar = {**SciPy.supported, "haversine": _FLOATS}

    def bind(self, x: Any, y: Any, metric: str, **params: Any) -> Bound:
        return functools.partial(self.library.pairwise_distances, x, y, metric, **params)

    def bind_nearest(self, x: Any, y: Any, k: int, metric: str, **params: Any) -> Bound:
        neighbours = importlib.import_module("sklearn.neighbors").NearestNeighbors
        return lambda: (
            neighbours(n_neighbors=k, metric=metric, n_jobs=-1, **params).fit(y).kneighbors(x)
        )


class Torch(Adapter):
    module = distribution = "torch"
    supported: ClassVar = dict.fromkeys([*_NORMS, "minkowski", "cosine", "hamming"], _FLOATS)
    conventions: ClassVar = {
        "cosine": (1, 1, "torch.nn.functional.normalize documents that it divides by max(‖v‖, ε).")
    }

    def bind(self, x: Any, y: Any, metric: str, **params: Any) -> Bound:
        torch = self.library
        a = torch.from_numpy(np.array(x, order="C"))
        b = a if y is None else torch.from_numpy(np.array(y, order="C"))
        if metric != "cosine":
            return functools.partial(torch.cdist, a, b, params.get("p", _NORMS.get(metric, 0)))

        def cosine() -> Any:
            u = torch.nn.functional.normalize(a)
            return (u @ (u if b is a else torch.nn.functional.normalize(b)).T).neg_().add_(1)

        return cosine

    def translate(self, result: Any, metric: str, x: Any, **params: Any) -> Any:
        return (result / x.shape[1] if metric == "hamming" else result).numpy()


class Faiss(Adapter):
    module, distribution = "faiss", "faiss-cpu"
    _NAMES: ClassVar = {
        "euclidean": "L2",
        "sqeuclidean": "L2",
        "manhattan": "L1",
        "chebyshev": "Linf",
    }
    supported: ClassVar = dict.fromkeys([*_NAMES, "minkowski"], ("float32",))

    def _metric(self, metric: str, p: float = 0) -> tuple[int, float]:
        name = self._NAMES.get(metric, "Lp" if p < math.inf else "Linf")
        return getattr(self.library, f"METRIC_{name}"), p

    def bind(self, x: Any, y: Any, metric: str, **params: Any) -> Bound:
        y = x if y is None else y
        return functools.partial(
            self.library.pairwise_distances, x, y, *self._metric(metric, **params)
        )

    def bind_nearest(self, x: Any, y: Any, k: int, metric: str, **params: Any) -> Bound:
        return functools.partial(self.library.knn, x, y, k, *self._metric(metric, **params))

    def translate(self, result: Any, metric: str, x: Any, **params: Any) -> Any:
        """It leaves out the root. A negative square stays negative."""
        p = params.get("p", 2 if metric == "euclidean" else 1)
        return result if p == math.inf else np.copysign(np.abs(result) ** (1 / p), result)


class SimSIMD(Adapter):
    module = distribution = "simsimd"
    supported: ClassVar = {
        **dict.fromkeys(["euclidean", "sqeuclidean", "cosine"], (*_FLOATS, "float16", "int8")),
        **dict.fromkeys(["hamming", "jaccard"], ("bool",)),
    }
    _BITS = "bin8"

    def _cdist(self, x: Any, y: Any, metric: str, **options: Any) -> Bound:
        return functools.partial(
            self.library.cdist, x, y, metric, threads=self._threads(x, y), **options
        )

    @staticmethod
    def _threads(x: Any, y: Any) -> int:
        return (os.cpu_count() or 1) if x.size * len(y) > 2**16 else 1

    def bind(self, x: Any, y: Any, metric: str, **params: Any) -> Bound:
        x, y = np.array(x, order="C"), np.array(x if y is None else y, order="C")
        if x.dtype != bool:
            return self._cdist(x, y, metric)
        return lambda: self._cdist(np.packbits(x, 1), np.packbits(y, 1), metric, dtype=self._BITS)()

    def translate(self, result: Any, metric: str, x: Any, **params: Any) -> Any:
        """Its Hamming distance is a count."""
        return np.asarray(result) / x.shape[1] if metric == "hamming" else np.asarray(result)


class NumKong(SimSIMD):
    module = distribution = "numkong"
    _BITS = "uint1"

    def _cdist(self, x: Any, y: Any, metric: str, **options: Any) -> Bound:
        name = "angular" if metric == "cosine" else metric
        return functools.partial(self.library.cdist, x, y, name, **options)


class Dtaidistance(Adapter):
    module, distribution = "dtaidistance.dtw_ndim", "dtaidistance"
    supported: ClassVar = {"dtw": ("float64",)}

    def parameters(self, metric: str) -> Collection[str]:
        return ("window",)

    def bind(self, x: Any, y: Any, metric: str, **params: Any) -> Bound:
        y = x if y is None else y
        series = [np.array(s, order="C") for s in (*x, *y)]
        n, m = len(x), len(y)
        one_channel = all(s.ndim == 1 for s in series)
        module = importlib.import_module("dtaidistance.dtw") if one_channel else self.library
        # Its window excludes the edge.
        options = {"window": params["window"] + 1} if params.get("window") is not None else {}
        block = (0, n), (n, n + m)
        return lambda: np.reshape(
            module.distance_matrix_fast(series, block=block, compact=True, **options), (n, m)
        )


class KfcProcedure(Adapter):
    module, distribution = "kfc_procedure.cobra.core.distances", "kfc-procedure"
    also_needs = " plotly"
    conventions: ClassVar = {"cosine": (1, 1, "CosineDistance documents an ε in its denominator.")}
    supported: ClassVar = dict.fromkeys(
        ["euclidean", "manhattan", "minkowski", "cosine", "hamming"], _USUAL
    )

    def bind(self, x: Any, y: Any, metric: str, **params: Any) -> Bound:
        distance = self.library.DistanceFactory.create(metric, **params)
        return functools.partial(distance.matrix, x, x if y is None else y)


ADAPTERS: dict[str, type[Adapter]] = {
    "scipy-raw": SciPy,
    "sklearn": ScikitLearn,
    "torch": Torch,
    "faiss": Faiss,
    "simsimd": SimSIMD,
    "numkong": NumKong,
    "dtaidistance": Dtaidistance,
    "kfc-procedure": KfcProcedure,
}
