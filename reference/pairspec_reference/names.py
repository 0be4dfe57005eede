"""How names are read, and what is said about one that is not known."""

import difflib
from collections.abc import Collection


def normalise(name: str, kind: str) -> str:
    """The form in which a name is looked up."""
    if not isinstance(name, str):
        raise TypeError(f"{kind} must be a name (str), not {type(name).__name__}")
    return name.strip().lower()


def unknown(kind: str, name: str, known: Collection[str]) -> str:
    """The message for an unknown name, with the nearest known one."""
    if not known:
        return f"unknown {kind} {name!r}: there are none"
    nearest = difflib.get_close_matches(name.lower(), known, n=1, cutoff=0)[0]
    choices = f" The choices are {', '.join(sorted(known))}." if 1 < len(known) <= 30 else ""
    return f"unknown {kind} {name!r}; did you mean {nearest!r}?{choices}"
