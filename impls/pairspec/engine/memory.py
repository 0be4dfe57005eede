"""How much memory is left, on the machine and in any container that the process runs in."""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from pairspec.forks import imported

SURELY_FITS = 2**26

_MEMBERSHIPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")
_FILES = {
    "": ("memory.max", "memory.current", ""),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}
"""For both versions of Linux's control groups: the limit, the use, and the prefix of statistics."""


def _left_in_groups() -> Iterator[int]:
    """In each control group that has a limit. Cached files give way, so they count as free."""
    if not _MEMBERSHIPS.exists():
        return
    for line in _MEMBERSHIPS.read_text().splitlines():
        _, controller, path = line.split(":", 2)
        if controller not in _FILES:
            continue
        limit, use, prefix = _FILES[controller]
        own = PurePosixPath(path.lstrip("/"))
        for group in own, *own.parents:
            folder = _GROUPS / controller / group
            with contextlib.suppress(OSError, ValueError):  # It is hidden, or its limit is "max".
                left = int((folder / limit).read_text()) - int((folder / use).read_text())
                counts = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                cached = (
                    counts.get(f"{prefix}{state}_file", 0) for state in ("active", "inactive")
                )
                yield left + sum(map(int, cached))


def available() -> float:
    """In bytes."""
    in_groups = min(_left_in_groups(), default=math.inf)
    return float(min(imported("psutil").virtual_memory().available, in_groups))


def require_room(size: float, what: str, ways_out: str) -> None:
    """Refuse at once what the system would grant now and kill the process for later."""
    if size >= SURELY_FITS and size > (free := available()):
        raise MemoryError(
            f"{what} needs {size / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB of memory are "
            f"available. {ways_out}"
        )
