"""The standardised Euclidean distance."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from pairspec_reference import bounds, laws, spaces
from pairspec_reference.declaration import Metric
from pairspec_reference.exact import Vector, sqrt, total
from pairspec_reference.parameters import (
    ColumnParameter,
    Estimate,
    between_powers,
    of_every_magnitude,
)
from pairspec_reference.products import covariance


def seuclidean(u: Vector, v: Vector, V: Vector) -> Fraction:
    return sqrt(total(lambda a, b, variance: (a - b) ** 2 / variance, u, v, V))


METRIC = Metric(
    name="seuclidean",
    spelling="Standardised Euclidean",
    summary="The Euclidean distance, with each column in units of its standard deviation.",
    formula=r"d(x, y) = \sqrt{\sum_i \frac{(x_i - y_i)^2}{V_i}}",
    definition=seuclidean,
    space=spaces.POINTS,
    parameters=(
        ColumnParameter(
            "V",
            "the variance of each column",
            rule="one finite number above 0 for each column",
            allows=lambda variances: variances.size and variances.min() > 0,
            samples={
                "fractional variances": lambda rng, width: rng.uniform(0.05, 9, width),
                "whole variances": lambda rng, width: rng.randint(1, 7, width),
                "uneven variances": between_powers(-4, 4),
                "equal variances": lambda rng, width: np.full(width, 0.3),
            },
            extremes=of_every_magnitude("variances"),
            title="variances",
            required=True,
            divides=True,
            estimate=Estimate(
                "the variances of the columns of x, with n − 1 in the denominator",
                lambda columns: [covariance(column, column) for column in columns],
            ),
        ),
    ),
    degree=lambda params: 2,
    laws=(*laws.NORM, laws.TRIANGLE),
    bound=replace(
        bounds.SUM, shortcut=lambda x, y, params: bounds.by_product(x, y, 1 / params["V"], 2)
    ),
    degenerate="A constant column has no variance to divide by, and is an error.",
    choose_when="The columns have different units, and are not much correlated.",
    example=([0, 0], [3, 8], {"V": [1, 4]}),
)
