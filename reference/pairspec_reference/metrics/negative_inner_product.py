"""The inner product, negated."""

from fractions import Fraction

from pairspec_reference import bounds, laws, spaces
from pairspec_reference.declaration import Metric
from pairspec_reference.exact import Vector, total
from pairspec_reference.products import dot


def negative_inner_product(u: Vector, v: Vector) -> Fraction:
    return -dot(u, v)


METRIC = Metric(
    name="negative_inner_product",
    aliases=("negative_dot",),
    not_aliases=("dot", "ip", "inner_product", "dot_product"),
    summary="Minus the inner product, so that the best match is the nearest.",
    formula=r"d(x, y) = -\sum_i x_i y_i",
    definition=negative_inner_product,
    space=spaces.POINTS,
    degree=lambda params: 2,
    laws=(
        laws.SYMMETRY,
        laws.ZERO_DIAGONAL.broken_by([[1, 2]], [[1, 2]]),
        laws.NON_NEGATIVE.broken_by([[1, 2]], [[3, 1]]),
        laws.TRIANGLE.broken_by([[1]], [[2]]),
        laws.TRANSLATION.broken_by([[1]], [[2]]),
        laws.scale(2),
        laws.PERMUTATION,
    ),
    bound=bounds.Bound(
        relative=False,
        formula=r"2\,(k + 4)\,u \sum_i \lvert x_i y_i \rvert",
        roundoffs=lambda k, params: 2 * (k + 4),
        size=lambda u, v: total(lambda a, b: abs(a * b), u, v),
        reason="Terms of both signs cancel, so the error is measured against the sum of their "
        "sizes. A term takes one rounding, or three if its integers are converted first, and the "
        "sum adds k − 1 in any order. The factor 2 covers errors of errors on long rows.",
    ),
    degenerate="It takes any sign, and a row need not be its own best match: a longer row in the "
    "same direction is nearer.",
    rounds_last=True,
    choose_when="A model was trained to score by the inner product, so that length carries "
    "meaning: recommenders, and some text embeddings.",
    example=([1, 2], [4, 6], {}),
)
