"""The checks of a distance that has no reference: the laws that it claims."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from pairspec_conformance.cases import corpus
from pairspec_conformance.checks.catalogue import Check, law_check
from pairspec_conformance.errors import CannotJudge
from pairspec_reference import bounds, laws, spaces
from pairspec_reference.declaration import Metric
from pairspec_reference.formats import Batch
from pairspec_reference.names import normalise, unknown
from pairspec_reference.parameters import Params

OWN = "own"
"""What stands for the metric in the ids of such checks."""

_UNIFORM_TRANSLATION = replace(laws.UNIFORM_TRANSLATION, name="uniform_translation")
_LAWS = {law.name: law for law in (*laws.NORM, laws.TRIANGLE, _UNIFORM_TRANSLATION)}


class Claimed(NamedTuple):
    """A stand-in metric that has only the claimed laws, and their checks by name."""

    metric: Metric
    checks: dict[str, Check]


def _undefined(*_: Any) -> Fraction:
    raise NotImplementedError("a distance of the user's own has no exact value")


def _cancels(x: Batch, y: Batch, params: Params) -> bounds.Shortcut:
    """As for the metrics that have a reference, `basic` allows an error relative to the rows."""
    norms = (np.linalg.norm(np.asarray(rows, float), axis=1) for rows in (x, y))
    return bounds.Shortcut(1, np.add.outer(*norms))


def claim(claims: Sequence[str], at_most: float | None) -> Claimed:
    names = [normalise(name, "law") for name in claims]
    for name in names:
        if name not in _LAWS:
            raise CannotJudge(unknown("law", name, _LAWS))
    claimed, bound = [_LAWS[name] for name in names], replace(bounds.SUM, shortcut=_cancels)
    if at_most is not None and not at_most > 0:
        raise CannotJudge(f"at_most must be above 0, not {at_most!r}")
    if at_most is not None and at_most < math.inf:
        claimed.append(
            laws.upper_limit(f"{at_most:g}", f"{at_most:g}", lambda params: [float(at_most)])
        )
        bound = replace(
            bound, relative=False, roundoffs=lambda k, p: bounds.SUM.roundoffs(k, p) * at_most
        )
    if not claimed:
        raise CannotJudge("no law is claimed")
    # As directions, rows are never zero vectors, on which many distances are not defined.
    metric = Metric(
        OWN, "", "", _undefined, spaces.DIRECTIONS, bound, tuple(claimed), "", ((), (), {})
    )
    replay_options = {} if at_most is None else {"at_most": at_most}
    checks = {
        law.name: replace(
            law_check(law), source=corpus.for_claims, replay_options=replay_options, searched=True
        )
        for law in claimed
    }
    return Claimed(metric, checks)


EVERY_CLAIM = claim(list(_LAWS), at_most=1)
"""By this, an id such as `own.symmetry` is read, whatever a run claims."""
