"""The figures of `pairspec bench`, summed up and laid out."""

from statistics import geometric_mean as _mean
from typing import Any

from pairspec_conformance.benchmarks.workloads import MEAN_TARGET, MOST_SLOWDOWN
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
    if seconds < 1e-3:
        return f"{seconds * 1e6:.3g} µs"
    return f"{seconds * 1e3:.2f} ms" if seconds < 0.01 else f"{seconds * 1e3:.1f} ms"


_HEADINGS = [
    *("workload", "time", "memory", "level"),
    *("fastest peer", "time", "memory", "level", "ratio", "target"),
]


def _contestant(figures: dict[str, Any], cell: dict[str, Any], name: str) -> list[str]:
    size = cell["bytes"][name]
    memory = "unseen" if size is None else f"{size / 2**20:.0f} MB"
    level = figures["levels"][name][f"{cell['metric']} {cell['dtype']}"]
    return [_duration(cell["seconds"][name]), memory, level]


def _aim(cell: dict[str, Any]) -> str:
    if not cell["target"]:
        return ""
    aim = f"{cell['target']:g}×"
    if cell["ratio"] < cell["target"]:
        aim += " missed"
    if "slowdown" in cell:
        aim += f"; takes {cell['slowdown']:.1f}× its time on noise"
        if cell["slowdown"] > MOST_SLOWDOWN:
            aim += ", which is too long"
    return aim


def rows(figures: dict[str, Any]) -> list[list[str]]:
    """The table, headings first."""
    lines = [_HEADINGS]
    for cell in figures["cells"]:
        line = [cell["name"], *_contestant(figures, cell, figures["target"])]
        if rival := cell["rival"]:
            line += [rival, *_contestant(figures, cell, rival), f"{cell['ratio']:.2f}×", _aim(cell)]
        lines.append(line + [""] * (len(_HEADINGS) - len(line)))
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
    for name, why in figures.get("left_out", {}).items():
        parts.append(f"Not timed: {name}, since {why}.")
    if slowing := figures["machine"].get("peers_slowed_by"):
        parts.append(
            f"The peers were slowed by {' and '.join(slowing)} in the environment, so the ratios "
            "may be too high. Unset that for fair figures."
        )
    return printable("\n\n".join(parts))
