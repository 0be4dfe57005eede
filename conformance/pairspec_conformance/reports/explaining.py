"""The texts of `pairspec list` and `pairspec explain`."""

import textwrap

from pairspec_conformance.checks.catalogue import checks_of, find_check
from pairspec_conformance.reports.text import table
from pairspec_conformance.targets.adapters import ADAPTERS
from pairspec_conformance.targets.loading import installed_backends
from pairspec_reference import METRICS, find_metric
from pairspec_reference.declaration import Metric
from pairspec_reference.verification import refutation


def _wrapped(text: str) -> str:
    return textwrap.fill(text, 100, initial_indent="  ", subsequent_indent="  ")


def _metric(metric: Metric) -> str:
    aliases = f" ({', '.join(metric.aliases)})" if metric.aliases else ""
    lines = [f"{metric.name}{aliases}: {metric.summary}"]
    lines += [_wrapped(f"parameter {p.name}: {p.meaning}") for p in metric.parameters]
    laws = (metric.law_id(law) + ("" if law.holds else " (does not hold)") for law in metric.laws)
    return "\n".join([*lines, _wrapped(f"laws: {', '.join(laws)}")])


def listing() -> str:
    targets = [
        ["backends:", ", ".join(sorted(installed_backends().names))],
        ["adapters:", ", ".join(ADAPTERS)],
    ]
    return "\n\n".join([*map(_metric, METRICS.values()), table(targets)])


def explanation(name: str) -> str:
    """Of a law, a check or a whole metric."""
    if "." not in name:
        metric = find_metric(name)
        kind = "relative" if metric.bound.relative else "absolute"
        checks = ", ".join(f"{metric.name}.{check}" for check in checks_of(metric))
        parts = [metric.formula, metric.degenerate, f"{kind} error bound: {metric.bound.formula}"]
        parts += [metric.bound.reason, f"checks: {checks}"]
        return "\n".join([_metric(metric), *map(_wrapped, filter(None, parts))])
    metric, name = find_check(name)
    for law in metric.laws:
        if law.name == name:
            parts = [law.words, law.formula]
            if not law.holds:
                parts.append(f"This does NOT hold. {refutation(metric, law)}")
            return "\n".join([metric.law_id(law), *map(_wrapped, parts)])
    return f"{metric.name}.{name}\n{_wrapped(checks_of(metric)[name].words)}"
