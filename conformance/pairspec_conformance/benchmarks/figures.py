"""The figures of `pairspec bench`, summed up and laid out."""

from statistics import geometric_mean as _mean
from typing import Any

from pairspec_conformance.benchmarks.workloads import MEAN_TARGET
from pairspec_conformance.reports.text import printable, table


def ratios_by_kind(cells: list[dict[str, Any]]) -> dict[str, list[float]]:
    kinds: dict[str, list[float]] = {}
    for cell in cells:
        if cell["ratio"]:
            kinds.setdefault(cell["kind"], []).append(cell["ratio"])
    return kinds


def geometric_mean(cells: list[dict[str, Any]]) -> float | None:
    """Each kind of matrix work counts once, however many workloads it has."""
    kinds = ratios_by_kind([cell for cell in cells if cell["in_mean"]])
    return _mean(map(_mean, kinds.values())) if kinds else None


def _duration(seconds: float) -> str:
    return (
        f"{seconds * 1e6:.3g} µs"
        if seconds < 1e-3
        else f"{seconds * 1e3:.{1 + (seconds < 0.01)}f} ms"
    )


def rows(figures: dict[str, Any]) -> list[list[str]]:
    """The table, headings first."""
    lines = [
        [
            "workload",
            "time",
            "memory",
            "level",
            "fastest peer",
            "time",
            "memory",
            "level",
            "ratio",
            "target",
        ]
    ]
    for cell in figures["cells"]:

        def side(name: str, cell: dict[str, Any] = cell) -> list[str]:
            level = figures["levels"][name][f"{cell['metric']} {cell['dtype']}"]
            return [
                _duration(cell["seconds"][name]),
                "unseen"
                if cell["bytes"][name] is None
                else f"{cell['bytes'][name] / 2**20:.0f} MB",
                level,
            ]

        line = [cell["name"], *side(figures["target"])]
        if cell["rival"]:
            aim = (
                f"{cell['target']:g}×{' missed' * (cell['ratio'] < cell['target'])}"
                if cell["target"]
                else ""
            )
            line += [cell["rival"], *side(cell["rival"]), f"{cell['ratio']:.2f}×", aim]
        lines.append(line + [""] * (len(lines[0]) - len(line)))
    return lines


def hardware(figures: dict[str, Any]) -> str:
    machine = figures["machine"]
    peers = ", ".join(f"{name} {number}" for name, number in figures["versions"].items() if number)
    return (
        f"{machine['cpu']}, {machine['cores']} cores; BLAS: {', '.join(machine['blas'])}; "
        f"Python {machine['python']}, Numba {machine['numba']}; {peers}"
    )


def render(figures: dict[str, Any]) -> str:
    parts = [f"{figures['target']} on {hardware(figures)}", table(rows(figures))]
    if mean := figures["geometric_mean"]:
        parts.append(
            f"Geometric mean over the kinds of matrix work: {mean:.2f}× (target {MEAN_TARGET:g}×)."
        )
    return printable("\n\n".join(parts))
