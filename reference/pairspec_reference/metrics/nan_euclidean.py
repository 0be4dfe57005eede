"""The Euclidean distance of rows with missing values."""

import math
from dataclasses import replace

from pairspec_reference import bounds, laws, spaces
from pairspec_reference.declaration import Metric
from pairspec_reference.exact import Exact, Vector, shared, sqrt, total
from pairspec_reference.formats import Batch
from pairspec_reference.parameters import Params
from pairspec_reference.spaces.gaps import count_shared


def nan_euclidean(u: Vector, v: Vector) -> Exact:
    columns, (u, v) = len(u), shared(u, v)
    if not u:
        return math.inf
    return sqrt(total(lambda a, b: (a - b) ** 2, u, v) * columns / len(u))


def _by_product(x: Batch, y: Batch, params: Params) -> bounds.Shortcut:
    """The squares of the columns that are not shared are added, and then taken off again."""
    size = bounds.by_product(x, y, None, 2).size
    return bounds.Shortcut(2, size * len(x[0]) / count_shared(x, y))


METRIC = Metric(
    name="nan_euclidean",
    spelling="Euclidean with gaps",
    summary="The Euclidean distance over the columns that both rows have, scaled up to all.",
    formula=r"d(x, y) = \sqrt{\frac{k}{\lvert S \rvert} \sum_{i \in S} (x_i - y_i)^2},"
    r" \quad S = \text{the shared columns}",
    definition=nan_euclidean,
    space=spaces.POINTS_WITH_GAPS,
    degree=lambda params: 2,
    laws=(
        *laws.WITH_GAPS,
        laws.IDENTITY.broken_by([[1, 2]], [[1, None]]),
        laws.TRIANGLE.broken_by([[0, 0], [0, None]], [[0, 5]]),
        laws.TRANSLATION,
        laws.scale(1),
    ),
    bound=replace(bounds.SUM, shortcut=_by_product),
    degenerate="Rows that share no column are at infinity, so a row with no value at all is at "
    "infinity even from itself.",
    rounds_last=True,
    choose_when="You would take the Euclidean distance, but some values are missing, as when "
    "imputing from neighbours.",
    example=([3, None, None, 6], [1, None, 4, 5], {}),
)
