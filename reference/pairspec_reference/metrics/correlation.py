"""The correlation distance."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from pairspec_reference import bounds, laws, spaces
from pairspec_reference.declaration import Metric
from pairspec_reference.exact import Vector, Weights, total
from pairspec_reference.formats import Batch
from pairspec_reference.parameters import WEIGHTS, Params
from pairspec_reference.products import one_minus_cosine
from pairspec_reference.spaces.directions import cancellation


def correlation(u: Vector, v: Vector, w: Weights) -> Fraction:
    weight = len(u) if w is None else total(lambda a: a, w)
    u_bar, v_bar = (total(lambda a: a, row, weights=w) / weight for row in (u, v))
    return one_minus_cosine(
        total(lambda a, b: (a - u_bar) * (b - v_bar), u, v, weights=w),
        total(lambda a: (a - u_bar) ** 2, u, weights=w),
        total(lambda b: (b - v_bar) ** 2, v, weights=w),
    )


def _in_one_pass(x: Batch, y: Batch, params: Params) -> bounds.Shortcut:
    """The mean of the products less the product of the means."""
    return bounds.Shortcut(1, np.add.outer(cancellation(x, params), cancellation(y, params)))


METRIC = Metric(
    name="correlation",
    aliases=("pearson",),
    summary="One minus Pearson's correlation: the cosine distance of the rows less their means.",
    formula=r"\begin{aligned} d(x, y) &= d_\text{cosine}(x - \bar{x}, y - \bar{y}) \\"
    r" \bar{x} &= \frac{\sum_i w_i x_i}{\sum_i w_i} \end{aligned}",
    definition=correlation,
    space=spaces.PROFILES,
    parameters=(WEIGHTS,),
    degree=lambda params: 4,
    laws=(
        *laws.DISSIMILARITY,
        laws.AT_MOST_TWO,
        laws.IDENTITY.broken_by([[1, 2, 4]], [[5, 7, 11]]),
        laws.TRIANGLE.broken_by([[1, 0, 0], [1, 1, 0]], [[0, 1, 0]]),
        laws.UNIFORM_TRANSLATION,
        laws.scale(0),
        laws.PERMUTATION,
    ),
    bound=replace(
        bounds.ANGLE,
        reason=bounds.ANGLE.reason + " Taking off the mean rounds each coordinate once more. An "
        "error in the mean itself is at right angles to every centred row, so only its square "
        "counts; taking off one of the row's own values first keeps it small at any offset.",
        shortcut=_in_one_pass,
    ),
    degenerate="A constant row is at 1 from any row that varies, and at 0 from a constant row. "
    "So rows of one column are all at 0.",
    choose_when="The shape of a profile matters, and neither its level nor its amplitude does: "
    "gene expression, ratings, spectra.",
    example=([1, 2, 4], [2, 1, 4], {}),
)
