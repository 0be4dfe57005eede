"""Everything that is generated: whole pages, and the parts that written pages ask for."""

import re
from collections.abc import Callable
from pathlib import Path

from pairspec_reference import METRICS, SPEC_VERSION
from sitegen import dashboard, evidence, metrics, pictures

_PARTS: dict[str, Callable[[], str]] = {
    "spec version": lambda: SPEC_VERSION,
    "levels": metrics.levels,
    "bounds": metrics.bounds,
    "metrics": metrics.overview,
    "shortcut error": pictures.shortcut_error,
    "angles": pictures.angle_against_distance,
    "matrix": evidence.matrix,
    "speed": evidence.speed,
}


def filled(markdown: str) -> str:
    """With each `<!-- generated: name -->` and `<!-- file: path -->` replaced."""
    root = Path(__file__).parents[1]
    markdown = re.sub("<!-- file: (.*?) -->", lambda m: (root / m[1]).read_text().strip(), markdown)
    return re.sub("<!-- generated: (.*?) -->", lambda match: _PARTS[match[1]](), markdown)


def sections() -> dict[str, dict[str, str]]:
    """For each generated section of the navigation, its pages by path."""
    libraries = {r.target: evidence.counterexamples(r) for r in evidence.reports()}
    return {
        "Metrics": {f"metrics/{name}.md": metrics.page(m) for name, m in METRICS.items()},
        "Counterexamples": {f"evidence/libraries/{n}.md": p for n, p in libraries.items() if p},
    }


def static_files() -> dict[str, bytes]:
    return {f"dashboard/{name}": content for name, content in dashboard.files().items()}
