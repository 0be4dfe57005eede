"""Checking a distance that has no reference against the laws that it claims."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from pairspec_conformance.checks.catalogue import Check, law_check
from pairspec_conformance.errors import CannotJudge
from pairspec_conformance.inputs import plans
from pairspec_conformance.reports.model import Report
from pairspec_conformance.runner import Options, Run
from pairspec_reference import bounds, laws
from pairspec_reference.model import Domain, Metric
from pairspec_reference.names import normalise, unknown

_LAWS = {law.name: law for law in (*laws.NORM, laws.TRIANGLE)}


def _undefined(*_: Any) -> Fraction:
    raise NotImplementedError("a distance of the user's own has no exact value")


def own_run(
    target: Any, claims: Sequence[str], at_most: float | None, options: dict[str, Any]
) -> tuple[Run, list[Check]]:
    """A run on a stand-in metric, named `own`, that has only the claimed laws."""
    names = [normalise(name, "law") for name in claims]
    for name in set(names) - set(_LAWS):
        raise CannotJudge(unknown("law", name, _LAWS))
    claimed, bound = [_LAWS[name] for name in names], bounds.SUM
    if at_most is not None:
        claimed.append(laws.upper_limit(f"{at_most:g}", f"{at_most:g}", lambda params: [at_most]))
        bound = replace(
            bound, relative=False, roundoffs=lambda k, p: bounds.SUM.roundoffs(k, p) * at_most
        )
    if not claimed:
        raise CannotJudge("no law is claimed")
    # As directions, rows are never zero vectors, on which many distances are not defined.
    metric = Metric(
        "own", "", "", _undefined, Domain.DIRECTIONS, bound, tuple(claimed), "", ((), (), {})
    )
    checks = [replace(law_check(law), plan=plans.for_claims) for law in claimed]
    settings: dict[str, Any] = {"dtype": "float64"} | options
    return Run(target, Options(**settings), (metric, checks)), checks


def check_laws(
    target: Any,
    claims: Sequence[str] = ("symmetry", "zero_diagonal", "non_negative", "triangle"),
    *,
    at_most: float | None = None,
    **options: Any,
) -> Report:
    """Judge a distance of your own against the laws that it claims.

    It is allowed the rounding error of a sum: relative, or absolute if it has an upper limit.

    Args:
        target: A function, an object with `matrix(x, y)`, or the name of one.
        claims: Any of `symmetry`, `zero_diagonal`, `non_negative`, `triangle`, `identity`,
            `translation`, `scale` and `permutation`.
        at_most: The upper end of its range, if it claims one.
        **options: Fields of [`Options`][pairspec_conformance.Options], other than `metric`.
    """
    run, _ = own_run(target, [claims] if isinstance(claims, str) else claims, at_most, options)
    with contextlib.closing(run):
        return run.report()
