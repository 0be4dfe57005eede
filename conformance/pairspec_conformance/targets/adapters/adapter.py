"""What every adapter has."""

import importlib
import importlib.metadata
import math
from collections.abc import Callable, Collection, Mapping
from typing import Any, ClassVar

import numpy as np

from pairspec_conformance.errors import CannotJudge

ReadyCall = Callable[[], Any]
"""A call with all its arguments bound."""

FLOATS = ("float64", "float32")
USUAL = (*FLOATS, "uint8", "int64")
NORMS = {"manhattan": 1, "euclidean": 2, "chebyshev": math.inf}


class Adapter:
    """`bind` gives the library's fastest public call with all conversion done beforehand, and is
    what the benchmarks time. `translations` turn its result into the specification's convention.
    """

    module: ClassVar[str]
    distribution: ClassVar[str]
    also_needs: ClassVar[str] = ""
    supported: ClassVar[Mapping[str, Collection[str]]]
    takes: ClassVar[Mapping[str, Collection[str]]] = {"minkowski": ("p",)}
    """The parameters that it can be given, by metric."""
    translations: ClassVar[Mapping[str, Callable[..., Any]]] = {}
    """By metric: a function of the result, the rows of x and the parameters."""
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
        return self.takes.get(metric, ())

    def forms(self, metric: str) -> Collection[str]:
        return ()

    def bind(self, x: Any, y: Any, metric: str, **params: Any) -> ReadyCall:
        raise NotImplementedError

    def bind_nearest(self, x: Any, y: Any, k: int, metric: str, **params: Any) -> ReadyCall | None:
        return None

    def bind_index(self, x: Any, y: Any, k: int, metric: str, **params: Any) -> ReadyCall | None:
        """The same search, with whatever the library can prepare of y prepared beforehand."""
        return self.bind_nearest(x, y, k, metric, **params)

    def cdist(self, x: Any, y: Any, metric: str, **params: Any) -> Any:
        result = np.asarray(self.bind(x, y, metric, **params)())
        translate = self.translations.get(metric)
        return result if translate is None else translate(result, x, **params)


def share_of_columns(count: Any, x: Any) -> Any:
    return count / x.shape[1]


def negated(similarity: Any, x: Any) -> Any:
    return -similarity


def one_minus(similarity: Any, x: Any) -> Any:
    return 1 - similarity


def are_few(x: Any, y: Any) -> bool:
    """Whether people would hold all pairs to search them."""
    return len(x) * len(y) <= 2**24


def k_least(matrix: Any, k: int) -> Any:
    """Their columns, in no order. A library that has no search is given this one."""
    return np.argpartition(matrix, k - 1, axis=1)[:, :k]
