"""A report for the terminal, in plain text."""

import textwrap
from collections import Counter
from collections.abc import Sequence

from pairspec_conformance.checks.catalogue import DTYPES, FORMS_NEED
from pairspec_conformance.checks.claimed import OWN
from pairspec_conformance.reports.grouping import by_cause, check_of, is_apt
from pairspec_conformance.run.coverage import NEW_CHECK
from pairspec_conformance.run.results import Result, Results, Status, dtypes_judged
from pairspec_reference import METRICS, Level
from pairspec_reference.signatures import FORMS

_WIDTH = 94


def printable(text: str) -> str:
    """With what could drive a terminal or break XML written as an escape."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)


def words_of(result: Result) -> str:
    """What the check demands, as far as that bears on the counterexample."""
    check = check_of(result)
    if not is_apt(result):
        return "Every input that the level covers gives the defined value."
    is_claimed_range = result.metric == OWN and result.check == "range"
    return "" if check is None or is_claimed_range else check.words


def account(result: Result) -> str:
    """A failure in words and figures."""
    failure = result.failure
    assert failure
    fault, case = failure.fault, failure.case
    facts = [("call", failure.call)]
    if case.growth:
        n, m, width = case.shape
        facts.append(("shapes", f"x is {n, width} and y is {m, width}"))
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
    if result.status is Status.DROPPED:
        what = f"{result.metric} on {result.dtype}"
        if result.dtype == "any":
            what = f"A part of {result.metric}"
        return printable(
            f"{what} is no longer supported: {result.note}\n"
            "It was judged when the known failures were recorded. If that is meant, run with "
            "--update-known-failures."
        )
    failure = result.failure
    if failure is None:
        return printable(f"{result.id} on {result.dtype}: {result.status}. {result.note}".strip())
    heading = f"{result.status.upper()} {result.id} on {result.dtype}, at level {failure.level}"
    return printable(f"{heading}\n{textwrap.indent(account(result), '  ')}\n\n{failure.snippet}")


def _levels(report: Results) -> str:
    rows = [["metric", "level", "dtypes"]]
    cells = dict.fromkeys((r.metric, r.dtype) for r in report.results if r.was_judged)
    cells |= dict.fromkeys((metric, dtype) for metric, dtype, _ in report.unsupported)
    for metric in dict.fromkeys(metric for metric, _ in cells):
        groups: dict[str, list[str]] = {}
        for dtype in (dtype for other, dtype in cells if other == metric):
            groups.setdefault(report.reached(metric, dtype), []).append(dtype)
        for i, (level, dtypes) in enumerate(groups.items()):
            rows.append(["" if i else metric, level, " ".join(dtypes)])
    return table(rows)


def _listing(results: Sequence[Result]) -> list[str]:
    """Lines of checks that have the same dtypes."""
    dtypes: dict[str, list[str]] = {}
    for result in results:
        dtypes.setdefault(result.id, []).append(result.dtype)
    ids: dict[str, list[str]] = {}
    for check_id, names in dtypes.items():
        ids.setdefault(" ".join(names), []).append(check_id)
    return [
        textwrap.fill(f"on {names}: {', '.join(same)}", _WIDTH, subsequent_indent="    ")
        for names, same in ids.items()
    ]


def _cause(first: Result, *others: Result) -> str:
    if not others:
        return describe(first)
    lines = ["Likewise:", *(textwrap.indent(line, "  ") for line in _listing(others))]
    if new := dict.fromkeys(other.id for other in others if other.note == NEW_CHECK):
        lines.append(f"New since the known failures were recorded: {', '.join(new)}.")
    return describe(first) + "\n\n" + textwrap.indent("\n".join(lines), "# ")


def _not_counted(report: Results) -> list[str]:
    groups: dict[str, list[Result]] = {}
    for result in report.results:
        if (result.failure or result.status is Status.NOT_RUN) and not result.breaks(report.level):
            level = f" at {result.failure.level}" if result.failure else ""
            groups.setdefault(f"{result.status}{level}", []).append(result)
    if not groups:
        return []
    lines = ["Not counted in the verdict (a higher --level shows counterexamples):"]
    for heading, results in groups.items():
        lines += [f"  {heading}", *(textwrap.indent(line, "    ") for line in _listing(results))]
    return ["\n".join(lines)]


def _not_exercised(report: Results) -> list[str]:
    lines = []
    parameters = [
        f"{name} of {metric}" for metric, name in report.not_exercised if name not in FORMS
    ]
    if parameters:
        names = ", ".join(parameters)
        lines.append(f"Not exercised: {names}. Only a target that takes it by name is given it.")
    for form in FORMS:
        if metrics := [metric for metric, name in report.not_exercised if name == form]:
            which = ", ".join(metrics) if len(metrics) <= 3 else f"{len(metrics)} metrics"
            lines.append(
                f"Form not exercised: {form}, for {which}. "
                f"It needs --form {form}, {FORMS_NEED[form]}."
            )
    judged = [result for result in report.results if result.was_judged]
    takes_text = any(METRICS[r.metric].space.takes_text for r in judged if r.metric in METRICS)
    seen = dtypes_judged(judged)
    if untried := [d for d in DTYPES if d not in seen and (takes_text or d != "str")]:
        lines.append(f"Dtypes not exercised: {' '.join(untried)}.")
    for dtype, why in {dtype: why for _, dtype, why in report.refused}.items():
        lines.append(printable(f"Refused {dtype}: {why.splitlines()[0]:.200}"))
    return ["\n".join(lines)] if lines and judged else []


def _tally(report: Results) -> str:
    def words(result: Result) -> str:
        if result.status in (Status.FAILED, Status.CONVENTION) and not result.breaks(report.level):
            return "short of a higher level only"
        return {Status.KNOWN: "known to fail", Status.FIXED: "fixed"}.get(
            result.status, result.status
        )

    order = list(Status)
    counts = Counter(map(words, sorted(report.results, key=lambda r: order.index(r.status))))
    return ", ".join(f"{count} {name}" for name, count in counts.items()) or "none"


def verdict(report: Results) -> str:
    """The last line, after the reasons why there is no verdict, if there are any."""
    level, reached, target = report.level, report.reached(), report.target
    if report.refused:
        dtypes = dtypes_judged(report.results)
        target += f" on {', '.join(dtypes)} only" if dtypes else ""
    reaches = "reaches no level" if reached == "none" else f"reaches {reached}"
    holds = reached in [str(each) for each in Level if each >= level]
    if report.exit_code == 2:
        outcome = f"Level {level} could not be judged for {target}"
    elif report.passed and holds:
        outcome = f"Level {level} holds for {target}"
    elif report.passed:
        outcome = f"No new failure at level {level} for {target}, which {reaches}"
    elif holds:
        outcome = f"The known-failures file is out of date for {target}, which {reaches}"
    else:
        outcome = f"Level {level} does not hold for {target}, which {reaches}"
    return printable("\n".join([*report.problems, f"{outcome}. Checks: {_tally(report)}."]))


def render(report: Results) -> str:
    name = f"{report.target} {report.target_version}".strip()
    parts = [printable(f"{name} against specification {report.spec_version}, seed {report.seed}")]
    parts += [_cause(*results) for results in by_cause(report.failures)]
    parts += [*_not_counted(report), _levels(report), *_not_exercised(report), *report.remarks]
    return "\n\n".join([*parts, verdict(report)])
