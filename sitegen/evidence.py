"""The conformance matrix and the speed figures, from the reports stored in `evidence/`."""

import functools
import json
import statistics
from pathlib import Path
from typing import Any

from pairspec_conformance.benchmarks import figures
from pairspec_conformance.checks.catalogue import DTYPES
from pairspec_conformance.reports.report import Report, read_reports
from pairspec_conformance.reports.text import account, printable
from pairspec_conformance.run.results import Result, Status
from pairspec_reference import METRICS, Level
from sitegen.markup import fenced, table, text
from sitegen.pictures import BLUE, GREEN, INK, ORANGE, PINK, picture

STORED = Path(__file__).parents[1] / "evidence"

TRADE_OFFS = {
    "scipy-raw": "SciPy documents `dice` for boolean vectors only, so its values on counts are "
    "outside what it promises. It also documents that `cdist` converts its input to floats, which "
    "is what rounds integers beyond 2⁵³. It multiplies by a weight of 0 instead of leaving the "
    "column out, so NaN there spoils a distance; that alone keeps several cells below `robust`.",
    "sklearn": "The documentation of `euclidean_distances` says that its formula is chosen for "
    "speed and is not the most precise. Refusing input with no rows is scikit-learn's rule "
    "throughout; it alone keeps several cells below `robust`. `nan_euclidean` documents NaN for "
    "rows that share no column. Its Euclidean, Manhattan and cosine distances are also judged on "
    "sparse rows, and that alone keeps Manhattan below `accurate`.",
    "pandas": "Pandas correlates the columns of one frame, so the adapter joins x and y. Where too "
    "few columns are shared, or a row is constant, it documents NaN.",
    "torch": "`torch.cdist` documents that it switches to a matrix product above 25 rows, and has "
    "a `compute_mode` to turn that off. Torch has no cosine matrix, so the adapter multiplies "
    "rows normalised with `normalize`, whose ε is documented.",
    "faiss": "Faiss is built for approximate search, and returns squares and powers. The adapter "
    "takes their root, keeping the sign. For cosine it scales each row to length 1, and for "
    "Jensen-Shannon divides each row by its sum.",
    "simsimd": "SimSIMD is built for speed on narrow types. On 8-bit integers its results have "
    "the precision of float32, where this specification asks for that of float64.",
    "numkong": "NumKong is built for speed on narrow types. On 8-bit integers and on bits its "
    "results have the precision of float32, where this specification asks for that of float64.",
    "numpy-product": "This is no function of NumPy's, but the two lines that people write with it.",
    "sparse-dot-topn": "It has no distances. The adapter asks for all the largest products of "
    "rows that scikit-learn has scaled to length 1.",
    "kfc-procedure": "Its cosine distance documents the ε in its denominator.",
}
"""What a library documents or aims at, where that explains a cell."""


@functools.cache
def reports() -> list[Report]:
    return read_reports(STORED / "conformance.json")


def _smallest(report: Report, metric: str, dtype: str) -> Result | None:
    """The simplest counterexample among those that decide a cell's level."""

    def rank(result: Result) -> tuple[Any, ...]:
        assert result.failure
        failure, case = result.failure, result.failure.case
        size = sum(row.size for row in (*case.x, *case.other))
        indirect = (
            bool(case.growth),
            failure.fault.allowed is None,
            result.status is not Status.FAILED,
        )
        return failure.level, *indirect, failure.fault.severity < 1e-3, size

    failed = (r for r in report.results if r.failure and (r.metric, r.dtype) == (metric, dtype))
    return min(failed, key=rank, default=None)


def _dtypes(report: Report) -> list[str]:
    return sorted({result.dtype for result in report.results}, key=DTYPES.index)


def matrix() -> str:
    rows = []
    for report in reports():
        name = f"**{text(report.target)}** {text(report.target_version)}"
        levels = {(m, d): report.reached(m, d) for m in METRICS for d in _dtypes(report)}
        whole = set(levels.values()) <= {"robust", "unsupported"}
        for dtype in _dtypes(report)[: 1 if whole else None]:
            cells = []
            for metric in METRICS:
                level = levels[metric, dtype]
                link = (
                    f"[{level}](libraries/{report.target}.md#{metric}-{dtype}){{.level .{level}}}"
                )
                plain = {"robust": '<span class="level robust">robust</span>', "unsupported": "–"}
                cells.append(plain.get(level, link))
            rows.append([name, f"all {len(_dtypes(report))}" if whole else dtype, *cells])
            name = ""
    return table(["library", "dtype", *METRICS], rows, dense=True)


def counterexamples(report: Report) -> str | None:
    """A library's page, if it has any."""
    parts = []
    for metric in METRICS:
        for dtype in _dtypes(report):
            if result := _smallest(report, metric, dtype):
                assert result.failure
                check = f"[`{result.id}`](../../metrics/{metric}.md#{result.id})"
                verb = "differs by convention on" if result.status is Status.CONVENTION else "fails"
                parts += [
                    f"## {metric}, {dtype} {{#{metric}-{dtype}}}",
                    f"Level reached: **{report.reached(metric, dtype)}**. At "
                    f"`{result.failure.level}` it {verb} {check}.",
                    fenced(account(result), "text"),
                    fenced(printable(result.failure.snippet), "python"),
                ]
    title = f"# {text(report.target)} {text(report.target_version)}"
    return "\n\n".join([title, TRADE_OFFS.get(report.target, ""), *parts]) if parts else None


@functools.cache
def _bench() -> Any:
    return json.loads((STORED / "bench.json").read_bytes())


def speed() -> str:
    bench = _bench()
    headings, *rows = figures.rows(bench)
    kinds = [
        [
            text(kind),
            f"{statistics.geometric_mean(ratios):.2f}×",
            f"{min(ratios):.2f}×",
            f"{max(ratios):.2f}×",
        ]
        for kind, ratios in figures.ratios_by_kind(bench["cells"]).items()
    ]
    return "\n\n".join(
        [
            f"The geometric mean over the kinds of matrix work is "
            f"**{bench['geometric_mean']:.1f}×** the fastest peer. "
            f"Measured on {text(figures.hardware(bench))}.",
            table(["kind of work", "mean", "worst", "best"], kinds),
            "## Speed against accuracy",
            _speed_against_accuracy(),
            "## Every workload",
            "Shapes are rows of x × rows of y × columns. A ratio below 1 is a loss.",
            table(headings, ([text(cell) for cell in row] for row in rows), dense=True),
        ]
    )


@picture(
    "Each mark is one contestant on one workload. Pairspec is at 1; anything below that line "
    "is faster than it."
)
def _speed_against_accuracy(axes: Any) -> None:
    bench, columns = _bench(), ["none", *map(str, Level)]
    names = list(bench["versions"])
    for place, name in enumerate(names):
        points = [
            (
                columns.index(bench["levels"][name][f"{cell['metric']} {cell['dtype']}"]),
                cell["seconds"][name] / cell["seconds"][bench["target"]],
            )
            for cell in bench["cells"]
            if name in cell["seconds"]
        ]
        shift = 0.8 * (place + 0.5) / len(names) - 0.4
        colour = INK if place == 0 else (BLUE, ORANGE, GREEN, PINK)[place % 4]
        label, marker = ("pairspec", "*") if place == 0 else (name, "o^"[place > 4])
        across, up = [level + shift for level, _ in points], [ratio for _, ratio in points]
        axes.scatter(
            across,
            up,
            90 if place == 0 else 11,
            colour,
            marker=marker,
            lw=0,
            alpha=0.8,
            label=label,
        )
    axes.axhline(1, color=INK, lw=0.6, ls=":")
    axes.set(yscale="log", xlabel="level reached", ylabel="time, relative to pairspec")
    axes.set_xticks(range(len(columns)), columns)
    axes.yaxis.set_major_formatter("{x:g}×")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), handletextpad=0)
