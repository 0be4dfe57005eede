"""Reports for CI systems: JUnit XML, and a badge."""

from collections.abc import Sequence
from xml.etree import ElementTree

from pairspec_conformance.reports.text import describe, printable
from pairspec_conformance.run.results import Results, Status, dtypes_judged, level_reached
from pairspec_conformance.storage import PathLike, write_text

_COLOURS = {"robust": "#2e7d32", "accurate": "#1565c0", "basic": "#a85a00"}


def write_junit(path: PathLike, reports: Sequence[Results]) -> None:
    root = ElementTree.Element("testsuites")
    for report in reports:
        suite = ElementTree.SubElement(root, "testsuite", name=printable(report.target))
        properties = ElementTree.SubElement(suite, "properties")
        for name in "spec_version", "level", "seed":
            ElementTree.SubElement(
                properties, "property", name=name, value=str(getattr(report, name))
            )
        entries = [("pairspec", "verdict", "error", problem) for problem in report.problems]
        entries += [
            (metric, dtype, "skipped", f"unsupported: {why}")
            for metric, dtype, why in report.unsupported
        ]
        for result in report.results:
            tag = "failure" if result.breaks(report.level) else "skipped"
            passed = result.status is Status.PASSED
            entries.append(
                (
                    result.metric,
                    f"{result.id}[{result.dtype}]",
                    "" if passed else tag,
                    "" if passed else describe(result),
                )
            )
        for group, name, tag, text in entries:
            case = ElementTree.SubElement(suite, "testcase", classname=group, name=name)
            if tag:
                text = printable(text)
                ElementTree.SubElement(case, tag, message=text.partition("\n")[0]).text = text
        suite.set("tests", str(len(entries)))
        for tag, attribute in ("failure", "failures"), ("error", "errors"), ("skipped", "skipped"):
            suite.set(attribute, str(sum(entry[2] == tag for entry in entries)))
    ElementTree.indent(root)
    write_text(path, ElementTree.tostring(root, "unicode") + "\n")


def write_badge(path: PathLike, reports: Sequence[Results]) -> None:
    """An SVG that names the specification's version and the lowest level reached.

    If the target refused a dtype, it also names those that were judged.
    """
    label = f"pairspec {reports[0].spec_version}"
    results = [result for report in reports for result in report.results]
    level = verdict = level_reached(results)
    dtypes = dtypes_judged(results)
    if any(report.exit_code == 2 for report in reports):
        level = verdict = "not judged"
    elif any(r.refused or Status.DROPPED in (each.status for each in r.results) for r in reports):
        verdict = f"{level} on {', '.join(dtypes)} only"
    widths = [7 * len(text) + 12 for text in (label, verdict)]
    size = {"width": str(sum(widths)), "height": "20"}
    svg = ElementTree.Element("svg", size, xmlns="http://www.w3.org/2000/svg", role="img")
    ElementTree.SubElement(svg, "title").text = f"{label}: {verdict}"
    ElementTree.SubElement(svg, "desc").text = f"Judged on {', '.join(dtypes) or 'nothing'}."
    colours = "#555", _COLOURS.get(level, "#c62828")
    for text, left, width, colour in zip(
        (label, verdict), (0, widths[0]), widths, colours, strict=True
    ):
        ElementTree.SubElement(svg, "rect", x=str(left), width=str(width), height="20", fill=colour)
        style = "font:11px Verdana,sans-serif;text-anchor:middle;fill:#fff"
        ElementTree.SubElement(
            svg, "text", x=str(left + width // 2), y="14", style=style
        ).text = text
    write_text(path, ElementTree.tostring(svg, "unicode") + "\n")
