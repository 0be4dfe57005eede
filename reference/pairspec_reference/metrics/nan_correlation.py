"""The correlation distance of rows with missing values."""

import math
from dataclasses import replace

from pairspec_reference import bounds, laws, spaces
from pairspec_reference.declaration import Metric
from pairspec_reference.exact import Exact, Vector, shared
from pairspec_reference.formats import Batch
from pairspec_reference.metrics import correlation
from pairspec_reference.parameters import Params
from pairspec_reference.spaces.gaps import MIN_SHARED, cancellation_in_pairs, fewest_to_correlate


def nan_correlation(u: Vector, v: Vector, min_shared: int | None) -> Exact:
    columns, (u, v) = len(u), shared(u, v)
    if len(u) < fewest_to_correlate(columns, min_shared):
        return math.inf
    return correlation.correlation(u, v, None)


def _in_one_pass(x: Batch, y: Batch, params: Params) -> bounds.Shortcut:
    return bounds.Shortcut(1, cancellation_in_pairs(x, y) + cancellation_in_pairs(y, x).T)


METRIC = Metric(
    name="nan_correlation",
    spelling="Correlation with gaps",
    summary="One minus Pearson's correlation over the columns that both rows have.",
    formula=r"d(x, y) = d_\text{correlation}(x_S, y_S), \quad S = \text{the shared columns}",
    definition=nan_correlation,
    space=spaces.PROFILES_WITH_GAPS,
    parameters=(MIN_SHARED,),
    degree=lambda params: 4,
    laws=(
        *laws.WITH_GAPS,
        laws.AT_MOST_TWO.unless_infinite(),
        laws.IDENTITY.broken_by([[1, 2, 4]], [[5, 7, 11]]),
        laws.TRIANGLE.broken_by([[1, 0, 0], [1, 1, 0]], [[0, 1, 0]]),
        laws.UNIFORM_TRANSLATION,
        laws.scale(0),
    ),
    bound=replace(correlation.METRIC.bound, shortcut=_in_one_pass),
    degenerate="Means and variances are those of the shared columns, and so differ from pair to "
    "pair. Rows that share fewer than `min_shared` are at infinity. A row that is constant in the "
    "shared columns is at 1 from one that varies there, and at 0 from another that is constant.",
    choose_when="You would take the correlation, but some values are missing: expression "
    "profiles with failed spots, or ratings.",
    example=([1, 2, None, 4], [2, 1, 9, 4], {}),
)
