"""The Jensen-Shannon distance."""

import math
from fractions import Fraction

import numpy as np

from pairspec_reference import bounds, laws, spaces
from pairspec_reference.declaration import Metric
from pairspec_reference.exact import Vector, log, sqrt, total
from pairspec_reference.parameters import Parameter, Params


def _log(base: float | None) -> Fraction:
    return Fraction(1) if base is None else log(Fraction(base))


def jensenshannon(u: Vector, v: Vector, base: float | None) -> Fraction:
    u_sum, v_sum = total(lambda a: a, u), total(lambda b: b, v)

    def term(a: Fraction, b: Fraction) -> Fraction | int:
        p, q = a / u_sum, b / v_sum
        return sum(share * log(2 * share / (p + q)) for share in (p, q) if share)

    return sqrt(max(Fraction(0), total(term, u, v) / 2) / _log(base))


def _between_disjoint_rows(params: Params) -> list[Fraction]:
    return [sqrt(log(Fraction(2)) / _log(params["base"]))]


METRIC = Metric(
    name="jensenshannon",
    spelling="Jensen-Shannon",
    summary="The root of the Jensen-Shannon divergence of the rows divided by their sums.",
    formula=r"\begin{aligned} d(x, y)^2 &= \frac{1}{2} \sum_i \left(p_i \log \frac{2 p_i}"
    r"{p_i + q_i} + q_i \log \frac{2 q_i}{p_i + q_i}\right) \\"
    r" p &= \frac{x}{\sum_i x_i}, \quad q = \frac{y}{\sum_i y_i} \end{aligned}",
    definition=jensenshannon,
    space=spaces.DISTRIBUTIONS,
    parameters=(
        Parameter(
            "base",
            float,
            "the base b of the logarithm; None means e, and with 2 no distance exceeds 1",
            rule="a finite number above 1, or None",
            allows=lambda base: 1 < base < math.inf,
            samples=(None, 2.0, None, 10.0),
            span=(1.01, 100),
        ),
    ),
    laws=(
        *laws.DISSIMILARITY,
        laws.upper_limit("that of disjoint rows", r"\sqrt{\log 2}", _between_disjoint_rows),
        laws.IDENTITY.broken_by([[1, 2]], [[2, 4]]),
        laws.TRIANGLE,
        laws.scale(0),
        laws.PERMUTATION,
    ),
    bound=bounds.Bound(
        relative=False,
        on_the_square=True,
        formula=r"\frac{2\,(k + 4)\,(1 + \ln k)\,u}{\ln b}",
        roundoffs=lambda k, params: (
            2 * (k + 4) * (1 + np.log(k)) / math.log(params["base"] or math.e)
        ),
        reason="Terms of both signs cancel, so the bound is absolute, and holds before the root. "
        "Their sizes add up to less than 2, and each takes a few roundings before the sum's k − 1. "
        "The factor 1 + ln k admits the difference of three entropies, each of up to ln k.",
    ),
    degenerate="A share of 0 adds 0. Rows in proportion are at 0. A negative value is an error, "
    "and so is a row of zeros.",
    choose_when="Rows are distributions or histograms, whose totals do not matter: topics, word "
    "frequencies, relative abundances.",
    example=([3, 1, 0], [0, 2, 6], {"base": 2}),
)
