"""The pages of the specification, from the declarations in the reference."""

import inspect

import pairspec_reference as reference
from pairspec_conformance.checks.catalogue import checks_of
from pairspec_reference.declaration import Metric
from pairspec_reference.laws import Law
from pairspec_reference.levels import PROMISES
from pairspec_reference.parameters import ColumnParameter, Parameter
from pairspec_reference.verification import refutation
from sitegen.markup import fenced, table, text
from sitegen.pictures import PICTURES


def _parameter(parameter: Parameter | ColumnParameter) -> str:
    default = "Required" if parameter.required else f"By default `{parameter.default}`"
    if isinstance(parameter, ColumnParameter) and parameter.estimate:
        default = (
            f"Required with two inputs; with x alone, by default {text(parameter.estimate.words)}"
        )
    return (
        f"- `{parameter.name}`: {text(parameter.meaning)}. It must be {parameter.rule}. {default}."
    )


def _law(metric: Metric, law: Law) -> str:
    name = metric.law_id(law)
    parts = [f"### `{name}` {{#{name}}}", text(law.words), f"$$\n{law.formula}\n$$"]
    if not law.holds:
        parts[1] = f"**This does not hold:** “{parts[1]}”"
        parts.append(text(refutation(metric, law)))
    return "\n\n".join(parts)


def _example(metric: Metric) -> str:
    u, v, params = metric.example
    arguments = [repr(u), repr(v), repr(metric.name), *(f"{k}={x!r}" for k, x in params.items())]
    value = reference.distance(u, v, metric.name, **params)
    call = f">>> pairspec_reference.distance({', '.join(arguments)})"
    return fenced(f">>> import pairspec_reference\n{call}\n{value!r}", "pycon")


def page(metric: Metric) -> str:
    aliases = "".join(f", `{alias}`" for alias in metric.aliases)
    laws = {law.name for law in metric.laws}
    checks = [
        f"- `{metric.name}.{name}`{{#{metric.name}.{name}}}: {check.words}"
        for name, check in checks_of(metric).items()
        if name not in laws
    ]
    source = inspect.getmodule(metric.definition)
    assert source
    sections = {
        "When to choose it": text(metric.choose_when),
        "Parameters": "\n".join(map(_parameter, metric.parameters)),
        "Degenerate cases": text(metric.degenerate),
        "Example": _example(metric),
        "Error bound": f"From the level [`accurate`](../spec/levels.md) up, the "
        f"{metric.bound.kind} is at most ${metric.bound.formula}$, plus one subnormal. "
        f"{text(metric.bound.reason)}",
        "Laws": "\n\n".join(_law(metric, law) for law in metric.laws),
        "Other checks": "\n".join(checks),
        "The reference": fenced(inspect.getsource(source), "python"),
    }
    head = [
        f"# {metric.title} {{#{metric.name}}}",
        text(metric.summary),
        f"$$\n{metric.formula}\n$$",
        f"Named `{metric.name}`{aliases}. Rows are {metric.space.description}.",
        PICTURES[metric.name]() if metric.name in PICTURES else "",
    ]
    return "\n\n".join(
        [*head, *(f"## {title}\n\n{body}" for title, body in sections.items() if body)]
    )


def _link(metric: Metric) -> str:
    return f"[`{metric.name}`](../metrics/{metric.name}.md)"


def overview() -> str:
    def is_metric(metric: Metric) -> str:
        triangle = [law.holds for law in metric.laws if law.name.startswith("triangle")]
        if not any(triangle):
            return "no"
        return "yes" if all(triangle) else "in part"

    rows = ([_link(m), text(m.choose_when), is_metric(m)] for m in reference.METRICS.values())
    return table(["metric", "choose it when", "triangle inequality"], rows)


def bounds() -> str:
    groups: dict[tuple[str, str], list[str]] = {}
    for metric in reference.METRICS.values():
        groups.setdefault((metric.bound.kind, f"${metric.bound.formula}$"), []).append(
            _link(metric)
        )
    return table(["metrics", "kind", "at most"], ([", ".join(v), *k] for k, v in groups.items()))


def levels() -> str:
    return table(["level", "what it promises"], ([f"`{k}`", text(v)] for k, v in PROMISES.items()))
