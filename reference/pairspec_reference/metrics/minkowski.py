"""The Minkowski distance."""

import math
from dataclasses import replace
from fractions import Fraction

from pairspec_reference import bounds, laws, spaces
from pairspec_reference.claims import at_most, equal
from pairspec_reference.declaration import Metric
from pairspec_reference.exact import Vector, Weights, largest, p_norm
from pairspec_reference.formats import Batch
from pairspec_reference.parameters import WEIGHTS, Parameter, Params


def minkowski(u: Vector, v: Vector, p: float, w: Weights) -> Fraction:
    if p == math.inf:
        return largest(lambda a, b: abs(a - b), u, v, weights=w)
    return p_norm(lambda a, b: abs(a - b), u, v, p=p, weights=w)


def _shortcut(x: Batch, y: Batch, params: Params) -> bounds.Shortcut | None:
    return bounds.by_product(x, y, params["w"], 2) if params["p"] == 2 else None


def _coincides(p: float, latex: str, other: str) -> laws.Law:
    return laws.Law(
        f"is_{other}",
        f"At p = {p:g} it is the {other.capitalize()} distance.",
        rf"d_{{{latex}}}(x, y) = d_\text{{{other}}}(x, y)",
        lambda d, x, y: equal(d(x, y, p=p), d.exact(other, x, y, w=d.params["w"])),
    )


METRIC = Metric(
    name="minkowski",
    aliases=("lp",),
    summary="The p-norm of the difference. It is a true metric only for p ≥ 1.",
    formula=r"d_p(x, y) = \left(\sum_i w_i \lvert x_i - y_i \rvert^p\right)^{1/p}",
    definition=minkowski,
    space=spaces.POINTS,
    degree=lambda params: 1 if params["p"] == math.inf else params["p"],
    parameters=(
        Parameter(
            "p",
            float,
            "the exponent",
            rule="a number above 0, or infinity",
            allows=lambda p: p > 0,
            required=True,
            samples=(
                *(3, 1.5, 0.5, math.inf, 2, 1, 4, 2.5, 7, 0.3, 12.5, 25, 60, 200, 1500, 0.1),
                *(2.001, 0.999, 2.000001, 1.000001, 1.999999999, 3.0001, 0.01, 1e6, 5, 6, 8),
            ),
            span=(0.25, 10),
        ),
        WEIGHTS,
    ),
    laws=(
        *laws.NORM,
        laws.TRIANGLE.only_if("for p ≥ 1", lambda params: params["p"] >= 1),
        replace(laws.TRIANGLE, name="triangle_below_one").broken_by(
            [[0, 0], [1, 0]], [[1, 1]], p=0.5
        ),
        _coincides(1, "1", "manhattan"),
        _coincides(2, "2", "euclidean"),
        _coincides(math.inf, r"\infty", "chebyshev"),
        laws.Law(
            "non_increasing_in_p",
            "A larger exponent never gives a larger distance.",
            r"p \le q \implies d_q(x, y) \le d_p(x, y)",
            lambda d, x, y: at_most(d(x, y, p=1.5 * d.params["p"]), d(x, y)),
        ).only_if("without weights", lambda params: params["w"] is None),
    ),
    bound=bounds.Bound(
        relative=True,
        formula=r"\frac{32\,(k + 4)\,u}{\min(p, 1)}",
        roundoffs=lambda k, params: bounds.SUM.roundoffs(k, params) / min(params["p"], 1),
        reason=bounds.SUM.reason + " The p-th root divides a relative error by p, which magnifies "
        "it if p < 1.",
        shortcut=_shortcut,
    ),
    degenerate="At p = ∞ it is the limit, the Chebyshev distance. A weight multiplies the p-th "
    "power, not the difference.",
    choose_when="You want to tune how much large differences dominate: all alike at p = 1, the "
    "largest alone at p = ∞.",
    example=([1, 2], [4, 6], {"p": 3}),
)
