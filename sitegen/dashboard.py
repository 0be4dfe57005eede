"""The asv dashboard, from asv's own pages, our stored results and local copies of its libraries."""

import importlib.util
import json
import os
import re
import urllib.parse
from pathlib import Path

from sitegen.evidence import STORED

_VENDOR = Path(__file__).parent / "vendor"
_STORED = STORED / "dashboard.json"


def _contents(folder: Path) -> dict[str, bytes]:
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def store(published: Path) -> None:
    """Keep the data of what `asv publish` wrote, as one file."""
    data = {name: c for name, c in _contents(published).items() if name.endswith((".json", ".xml"))}
    text = json.dumps({name: content.decode() for name, content in data.items()}, indent=0)
    # A run in an existing environment is labelled with the path of its interpreter.
    for path in filter(os.path.isabs, json.loads(data["index.json"])["params"]["python"]):
        for spelling in path, path.replace("/", "_"), urllib.parse.quote(path, safe=""):
            text = text.replace(spelling, "existing")
    _STORED.write_text(text + "\n")


def files() -> dict[str, bytes]:
    asv = importlib.util.find_spec("asv")
    assert asv
    assert asv.origin
    pages, vendor = _contents(Path(asv.origin).parent / "www"), _contents(_VENDOR)
    local = {Path(name).name.replace(".min", ""): name for name in vendor}

    def localised(match: re.Match[str]) -> str:
        return f'{match[1]}="vendor/{local[match[2].replace(".min", "")]}"'

    remote = (
        r'(src|href)="https://[^"]*/([^"/]+\.(?:js|css))" integrity="[^"]*" crossorigin="[^"]*"'
    )
    for name in "index.html", "error.html":
        pages[name] = re.sub(remote, localised, pages[name].decode()).encode()
    data = {name: content.encode() for name, content in json.loads(_STORED.read_bytes()).items()}
    return pages | data | {f"vendor/{name}": content for name, content in vendor.items()}
