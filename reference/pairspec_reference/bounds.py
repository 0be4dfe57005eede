"""Error bounds: how far from the exact value a careful implementation may land, and why."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from pairspec_reference.parameters import Params


def precision(dtype: DTypeLike) -> np.finfo[Any]:
    """The float format to which input of this dtype is held."""
    dtype = np.dtype(dtype)
    return np.finfo(np.float32 if dtype.kind == "f" and dtype.itemsize <= 4 else np.float64)


def unit_roundoff(dtype: DTypeLike) -> float:
    """u: 2⁻²⁴ for float32 and float16, else 2⁻⁵³."""
    return float(precision(dtype).eps) / 2


@dataclass(frozen=True)
class Bound:
    """The error that the levels `accurate` and `robust` allow."""

    relative: bool
    formula: str
    """In LaTeX."""
    roundoffs: Callable[[Any, Params], Any]
    """The error in units of u, given the number k of summed terms and the parameters."""
    reason: str
    shortcut: Callable[[Params], float | None] = lambda params: None
    """The power of the distance that ‖x‖² + ‖y‖² − 2⟨x, y⟩ gives, where it gives one."""


def shortcut_roundoffs(k: Any) -> Any:
    """The error of ‖x‖² + ‖y‖² − 2⟨x, y⟩ that `basic` allows, in units of u (‖x‖² + ‖y‖²)."""
    return 4 * (k + 4)


SUM = Bound(
    relative=True,
    formula=r"32\,(k + 4)\,u",
    roundoffs=lambda k, params: 32 * (k + 4) / min(params.get("p", 1), 1),
    reason="Each term takes a few roundings, and a sum of k non-negative terms adds at most "
    "(k − 1) u in any order, so a plain loop stays within (k + 4) u. The factor 32 admits a matrix "
    "product, whose error is 2 (k + 4) u (‖x‖² + ‖y‖²), as long as every pair whose square falls "
    "below 1/16 of that sum of norms is recomputed.",
)

SUM_OF_POWERS = replace(
    SUM,
    formula=r"\frac{32\,(k + 4)\,u}{\min(p, 1)}",
    reason=SUM.reason + " The p-th root divides a relative error by p, which magnifies it if "
    "p < 1.",
)

RATIO_OF_COUNTS = Bound(
    relative=False,
    formula=r"4\,u",
    roundoffs=lambda k, params: 4,
    reason="The counts are exact. A division, or a reciprocal and a product, and perhaps a "
    "subtraction from 1 each round a value of at most 1.",
)
