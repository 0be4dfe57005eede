"""What a target supports: which metrics and dtypes it takes, and how large an input."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from pairspec_conformance.cases import families
from pairspec_conformance.cases.case import Case, Shape
from pairspec_conformance.checks.catalogue import forms_of
from pairspec_conformance.checks.pace import Pace, pace_of
from pairspec_conformance.checks.trial import Trial
from pairspec_conformance.errors import CannotJudge, Fault
from pairspec_conformance.run.options import read_dtype
from pairspec_conformance.targets.calls import Description, Support
from pairspec_reference import METRICS
from pairspec_reference.declaration import Metric

_UNDECLARED = ("float64", "float32", "uint8", "int64")


class Cell(NamedTuple):
    """A metric on a dtype."""

    metric: Metric
    dtype: str
    why_unsupported: str = ""


def _require_valid(metric: Metric, support: Support) -> None:
    for parameter in metric.number_parameters:
        if parameter.name in support.fixed:
            parameter.read(support.fixed[parameter.name])
    for per_column in metric.column_parameters:
        if support.fixed.get(per_column.name) is not None:
            raise ValueError(
                f"{per_column.name} cannot be fixed, since the checks vary the number of columns; "
                "give a function or class that takes it as an argument"
            )


def _why_unsupported(metric: Metric, support: Support) -> str:
    if support.dtypes == ():
        return "it declares no dtype"
    given = (*support.accepted, *support.fixed)
    for parameter in metric.parameters:
        if parameter.required and parameter.assumed is None and parameter.name not in given:
            if parameter in metric.column_parameters:
                return f"it does not name {parameter.name}; wrap it in a function that does"
            return f"it takes no {parameter.name}; state it with --param {parameter.name}=…"
    return ""


def cells(
    about: Description,
    metrics: Sequence[Metric],
    named: Sequence[str],
    also: Sequence[str],
    brief: Sequence[str] = (),
) -> Iterator[Cell]:
    """Each metric and dtype in question, and why it is unsupported if the description tells.

    The dtypes are those named, or else those declared, or else the usual ones and also some more.
    `brief` stands in for the usual ones, and then no other declared dtype of numbers is taken.
    """
    for metric in metrics:
        if (support := about.metrics.get(metric.name)) is None:
            continue
        try:
            declared = None if support.dtypes is None else list(map(read_dtype, support.dtypes))
            _require_valid(metric, support)
        except (ValueError, TypeError) as error:
            raise CannotJudge(f"{about.name}, {metric.name}: {error}") from None
        if why := _why_unsupported(metric, support):
            yield Cell(metric, "any", why)
            continue
        numbers = brief or _UNDECLARED
        usual = [*numbers, "bool", *also] if metric.space.only_counts else [*numbers, *also]
        if brief and declared is not None:
            declared = [dtype for dtype in declared if dtype in (*usual, *named, "str")]
        for dtype in named or dict.fromkeys(usual if declared is None else declared):
            if dtype == "str" and not metric.space.takes_text:
                yield Cell(metric, dtype, "the metric is defined on numbers")
            elif declared is not None and dtype not in declared:
                yield Cell(metric, dtype, "it is not declared")
            else:
                yield Cell(metric, dtype)


def not_exercised(metric: Metric, support: Support, forms: Collection[str | None]) -> list[str]:
    """The parameters that the target is never given, or with one value only.

    Then come the metric's forms that are not among these.
    """
    names = []
    for name in (p.name for p in metric.parameters if p.name not in support.free):
        value = support.fixed.get(name)
        names.append(name if value is None else f"{name} other than {value!r}")
    if metric.name in METRICS:
        names += [form for form in forms_of(metric) if form not in forms]
    return names


def _plain_case(trial: Trial, turn: int, shape: Shape, needs: str | None = None) -> Case:
    parameters = trial.metric.column_parameters
    builder = replace(
        trial.builder(seed=0, effort=1, name="probe"),
        per_column={p.name: p.samples for p in parameters if p.name == needs},
    )
    return builder.case(families.plain, turn, shape)


def refusal(trial: Trial) -> str:
    """For a target that declares no dtypes: what it says if it refuses every plain input."""
    if trial.support.dtypes is not None:
        return ""
    errors = []
    for turn, shape in enumerate([(3, 3, 3), (2, 4, 8), (1, 1, 1)]):
        try:
            trial.call(_plain_case(trial, turn, shape))
        except Fault as fault:
            if fault.kind != "error":
                return ""
            errors.append(f"it {fault.message}")
        else:
            return ""
    return errors[0]


def paces(trial: Trial) -> dict[str | None, Pace]:
    """Also with each parameter of the columns: SciPy loops in Python only when given weights."""
    names = [p.name for p in trial.metric.column_parameters if p.name in trial.support.free]
    return {name: _pace(trial, name) for name in (None, *names)}


def _pace(trial: Trial, needs: str | None) -> Pace:
    short, long = (_plain_case(trial, 0, (3, 3, width), needs) for width in (3, 9))
    return pace_of(trial.link, trial.call_for, short, long)
