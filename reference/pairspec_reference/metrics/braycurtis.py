"""The Bray-Curtis dissimilarity."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from pairspec_reference import bounds, laws, spaces
from pairspec_reference.declaration import Metric
from pairspec_reference.exact import Vector, Weights, ratio, total
from pairspec_reference.formats import Batch
from pairspec_reference.parameters import WEIGHTS, Params


def braycurtis(u: Vector, v: Vector, w: Weights) -> Fraction:
    apart = total(lambda a, b: abs(a - b), u, v, weights=w)
    return ratio(apart, total(lambda a, b: a + b, u, v, weights=w))


def _from_minima(x: Batch, y: Batch, params: Params) -> bounds.Shortcut:
    """1 − 2 Σ min(x, y) / Σ (x + y)."""
    return bounds.Shortcut(1, np.ones((len(x), len(y))))


METRIC = Metric(
    name="braycurtis",
    spelling="Bray-Curtis",
    summary="The share of the total abundance of two samples that they do not have in common.",
    formula=r"d(x, y) = \frac{\sum_i w_i \lvert x_i - y_i \rvert}{\sum_i w_i (x_i + y_i)}",
    definition=braycurtis,
    space=spaces.ABUNDANCES,
    parameters=(WEIGHTS,),
    laws=(
        *laws.DISSIMILARITY,
        laws.AT_MOST_ONE,
        laws.IDENTITY,
        laws.TRIANGLE.broken_by([[1, 0], [1, 1]], [[0, 1]]),
        laws.scale(0),
        laws.PERMUTATION,
    ),
    bound=replace(bounds.RATIO_OF_SUMS, shortcut=_from_minima),
    degenerate="Two empty samples are at 0, and an empty one is at 1 from any other. A negative "
    "value is an error, since libraries disagree on it.",
    rounds_last=True,
    choose_when="Rows count the species of a site or the taxa of a sample, and a shared absence "
    "means nothing. On presence and absence it is Dice.",
    example=([6, 7, 4], [10, 0, 6], {}),
)
