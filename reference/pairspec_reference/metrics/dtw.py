"""Dynamic time warping."""

from fractions import Fraction
from typing import Any

import numpy as np

from pairspec_reference import bounds, laws, spaces
from pairspec_reference.claims import Claim, Distance, Inapplicable, at_most
from pairspec_reference.declaration import Metric
from pairspec_reference.exact import Vector, sqrt, total
from pairspec_reference.parameters import Parameter
from pairspec_reference.spaces.series import SLOPE, WINDOW, NoPathError


def allowed(i: int, j: int, n: int, m: int, window: int | None, slope: float | None) -> bool:
    """Whether a path through an n × m grid may visit cell (i, j), counted from 1."""
    if window is not None and not -window - max(0, n - m) <= j - i <= window + max(0, m - n):
        return False
    from_both_ends = (i, j), (n + 1 - i, m + 1 - j)
    return slope is None or all(b <= slope * a and a <= slope * b for a, b in from_both_ends)


def dtw(a: Vector, b: Vector, p: float, window: int | None, slope: float | None) -> Fraction:
    n, m = len(a), len(b)
    least = {(0, 0): Fraction(0)}
    for i in range(1, n + 1):
        for j in range(1, m + 1):
            before = [least[c] for c in ((i - 1, j), (i, j - 1), (i - 1, j - 1)) if c in least]
            if before and allowed(i, j, n, m, window, slope):
                square = total(lambda s, t: (s - t) ** 2, a[i - 1], b[j - 1])
                least[i, j] = min(before) + (square if p == 2 else sqrt(square))
    if (n, m) not in least:
        raise NoPathError(f"no warping path joins lengths {n} and {m} at {window=}, {slope=}")
    return sqrt(least[n, m]) if p == 2 else least[n, m]


def _at_most_diagonal(d: Distance, x: Any, y: Any) -> Claim:
    if len({len(series) for series in (*x, *y)}) > 1:
        raise Inapplicable
    flat = [np.reshape(batch, (len(batch), -1)) for batch in (x, y)]
    if d.params["p"] == 1 and flat[0].shape[1] != len(x[0]):
        raise Inapplicable
    return at_most(d(x, y), d.exact("minkowski", *flat, p=d.params["p"]))


METRIC = Metric(
    name="dtw",
    spelling="DTW",
    summary="The cost of the cheapest way to align two series by stretching time.",
    formula=r"d(a, b) = \left(\min_\pi \sum_{(i, j) \in \pi}"
    r" \lVert a_i - b_j \rVert_2^p\right)^{1/p}",
    definition=dtw,
    space=spaces.SERIES,
    degree=lambda params: 2,
    parameters=(
        Parameter(
            "p",
            float,
            "the power of each step's cost",
            rule="1 or 2",
            allows=lambda p: p in (1, 2),
            default=2,
            samples=(2, 1),
        ),
        WINDOW,
        SLOPE,
    ),
    laws=(
        *laws.DISSIMILARITY,
        laws.IDENTITY.broken_by([[0, 1, 1]], [[0, 0, 1]]),
        laws.TRIANGLE.broken_by([[0, 0, 0], [0, 1, 1]], [[0, 0, 1]]),
        laws.UNIFORM_TRANSLATION,
        laws.scale(1),
        laws.Law(
            "at_most_diagonal",
            "Between series of equal length, warping never costs more than the diagonal path.",
            r"d(a, b) \le \left(\sum_i \lVert a_i - b_i \rVert_2^p\right)^{1/p}",
            _at_most_diagonal,
        ),
    ),
    bound=bounds.SUM,
    degenerate="A path runs from the first cell to the last and advances in one series or both at "
    "each step. Series may differ in length; only their channels must match. Where `slope` leaves "
    "no path, that is an error. Integers beyond 2⁵³ may be refused.",
    choose_when="Rows are series with the same shape at another pace or phase: gestures, speech, "
    "sensor traces. A window keeps the warping plausible and the call fast.",
    example=([0, 10], [3, 10, 10, 14], {}),
)
