"""A report for the terminal, in plain text."""

import textwrap
from collections import Counter
from collections.abc import Sequence

from pairspec_conformance.checks.catalogue import checks_of
from pairspec_conformance.run.results import Result, Results, Status
from pairspec_reference import METRICS


def printable(text: str) -> str:
    """With what could drive a terminal or break XML written as an escape."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def words_of(result: Result) -> str:
    """What the check demands."""
    checks = checks_of(METRICS[result.metric]) if result.metric in METRICS else {}
    return checks[result.check].words if result.check in checks else ""


def account(result: Result) -> str:
    """A failure in words and figures."""
    failure = result.failure
    assert failure
    fault, case = failure.fault, failure.case
    facts = [("call", failure.call)]
    if case.growth:
        shapes = [
            (len(picks), len(rows[0]))
            for picks, rows in zip(case.picks, case.distinct, strict=True)
        ]
        facts.append(("shapes", "x is {} and y is {}".format(*shapes)))
    if case.layout != "c":
        facts.append(("layout", case.layout))
    if case.origin:
        facts.append(("drawn as", case.origin))
    if fault.allowed:
        facts += [("got", repr(fault.got)), ("exact", repr(fault.exact))]
        facts.append(("allowed", "{!r} to {!r}".format(*fault.allowed)))
    if result.note:
        facts.append(("note", result.note))
    lines = [words_of(result), f"The target {fault.message}", textwrap.indent(table(facts), "  ")]
    return printable("\n".join(filter(None, lines)))


def describe(result: Result) -> str:
    """One result that is not a pass, with all that is known about it."""
    if result.status is Status.FIXED:
        return (
            f"{result.id} on {result.dtype} is listed as a known failure, but now passes. Remove "
            "its entry, or run with --update-known-failures."
        )
    failure = result.failure
    if failure is None:
        return printable(f"{result.id} on {result.dtype}: {result.status}. {result.note}".strip())
    heading = f"{result.status.upper()} {result.id} on {result.dtype}, at level {failure.level}"
    return printable(f"{heading}\n{textwrap.indent(account(result), '  ')}\n\n{failure.snippet}")


def _levels(report: Results) -> str:
    rows = [["metric", "level", "dtypes"]]
    cells = dict.fromkeys((result.metric, result.dtype) for result in report.results)
    cells |= dict.fromkeys((metric, dtype) for metric, dtype, _ in report.unsupported)
    for metric in dict.fromkeys(metric for metric, _ in cells):
        groups: dict[str, list[str]] = {}
        for dtype in (dtype for other, dtype in cells if other == metric):
            groups.setdefault(report.reached(metric, dtype), []).append(dtype)
        for i, (level, dtypes) in enumerate(groups.items()):
            rows.append(["" if i else metric, level, " ".join(dtypes)])
    return table(rows)


def _by_id(results: Sequence[Result]) -> list[list[Result]]:
    groups: dict[tuple[str, Status], list[Result]] = {}
    for result in results:
        groups.setdefault((result.id, result.status), []).append(result)
    return [sorted(g, key=lambda r: r.failure.level if r.failure else 0) for g in groups.values()]


def verdict(report: Results) -> str:
    counts = Counter(result.status for result in report.results)
    tally = ", ".join(f"{counts[status]} {status}" for status in Status if counts[status])
    outcome = ("holds", "does not hold", "could not be judged")[report.exit_code]
    lines = [f"Level {report.level} {outcome} for {report.target}. Checks: {tally or 'none'}."]
    return printable("\n".join([*lines, *report.problems]))


def render(report: Results) -> str:
    name = f"{report.target} {report.target_version}".strip()
    parts = [printable(f"{name} against specification {report.spec_version}, seed {report.seed}")]
    for first, *others in _by_id(report.failures):
        parts.append(describe(first))
        if others:
            parts.append(f"# Likewise on {', '.join(result.dtype for result in others)}.")
    aside = [
        r
        for r in report.results
        if (r.failure or r.status is Status.NOT_RUN) and not r.breaks(report.level)
    ]
    if aside:
        rows = [
            [
                f"  {g[0].id}",
                f"{g[0].status}" + (f" at {g[0].failure.level}" if g[0].failure else ""),
                " ".join(r.dtype for r in g),
            ]
            for g in _by_id(aside)
        ]
        parts.append(
            "Not counted in the verdict (a higher --level shows counterexamples):\n" + table(rows)
        )
    parts.append(_levels(report))
    if report.not_exercised:
        names = ", ".join(f"{name} of {metric}" for metric, name in report.not_exercised)
        parts.append(f"Not exercised: {names}. Only a target that takes it by name is given it.")
    return "\n\n".join([*parts, verdict(report)])
