"""How names are read, and what is said about one that is not known."""

import difflib
from collections.abc import Collection


def normalise(name: str, kind: str) -> str:
    """The form in which a name is looked up."""
    if not isinstance(name, str):
        raise TypeError(f"{kind} must be a name (str), not {type(name).__name__}")
    return name.strip().lower()


def correct_spelling(name: str, known: Collection[str]) -> str | None:
    """The known name of which this one is a near misspelling, if there is one."""
    name = name.strip().lower()
    # A prefix makes another thing, not a slip: `seuclidean` and `wdtw` are distances of their own.
    if name not in known and name.endswith(tuple(known)):
        return None
    return next(iter(difflib.get_close_matches(name, known, n=1, cutoff=0.75)), None)


def unknown(kind: str, name: str, known: Collection[str]) -> str:
    """The message for an unknown name, with the right spelling and the choices."""
    if not known:
        return f"unknown {kind} {name!r}: there are none"
    meant = correct_spelling(name, known)
    suggestion = f"; did you mean {meant!r}?" if meant else "."
    return f"unknown {kind} {name!r}{suggestion} The choices are {', '.join(sorted(known))}."
