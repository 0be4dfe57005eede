"""What column names may and may not be. Columns are matched by position, and names guard that."""

import re
import reprlib
from typing import Any

from pairspec.rows.lossless import is_missing
from pairspec.rows.table import Names, Table

_SHORT = reprlib.Repr()
_SHORT.maxlist, _SHORT.maxstring = 12, 60


def of_index(index: Any) -> Names | None:
    """The labels of a pandas index, if they are words and not just positions or times."""
    if index is None or index.dtype.kind in "biufmM":
        return None
    labels = tuple(index.tolist())
    parts = (part for label in labels for part in (label if type(label) is tuple else [label]))
    return labels if any(isinstance(part, str) for part in parts) else None


def are_equal(ours: Names, theirs: Names) -> bool:
    def comparable(names: Names) -> list[object]:
        return [None if is_missing(name) else name for name in names]

    return len(ours) == len(theirs) and comparable(ours) == comparable(theirs)


def share_a_name(ours: Names, theirs: Names) -> bool:
    """Up to letter case and spacing."""

    def folded(names: Names) -> set[str]:
        return {re.sub(r"[\s_-]", "", str(name)).casefold() for name in names}

    return not set(ours).isdisjoint(theirs) or not folded(ours).isdisjoint(folded(theirs))


def require_equal(first: str, ours: Names | None, second: str, theirs: Names | None) -> None:
    """Raise if two arguments both have names, and those differ."""
    if ours is None or theirs is None or ours is theirs or are_equal(ours, theirs):
        return
    pairs = enumerate(zip(ours, theirs, strict=False))
    differences = (f", first in column {k}" for k, (a, b) in pairs if not are_equal((a,), (b,)))
    raise ValueError(
        f"the column names of {first} and {second} differ{next(differences, '')}: "
        f"{_SHORT.repr(list(ours))} and {_SHORT.repr(list(theirs))}. Give both the same columns "
        "in the same order, or to match them by position, pass one as a plain array (to_numpy())"
    )


def require_one_order(first: str, ours: Names | None, second: str, theirs: Names | None) -> None:
    """For labels that may well differ, such as times. The same in another order are a mistake."""
    if ours and theirs and set(ours) == set(theirs):
        require_equal(first, ours, second, theirs)


_LONGITUDE, _LATITUDE = "(?:lon|long|lng|longitude)s?", "(?:lat|latitude)s?"


def _axis(words: set[str]) -> str | None:
    """Which coordinate the words of a name speak of. A whole word outweighs the end of one."""
    for start in "", ".+":
        found = [
            axis
            for axis in (_LONGITUDE, _LATITUDE)
            if any(re.fullmatch(start + axis, word) for word in words)
        ]
        if found:
            return found[0] if len(found) == 1 else None
    return None


def require_latitude_first(table: Table) -> None:
    if table.names is None or len(table.names) != 2:
        return
    first, second = (
        {word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", str(name))}
        for name in table.names
    )
    first, second = first - second, second - first  # A word in both tells neither apart.
    axes = _axis(first), _axis(second)
    if axes == (None, None):  # As in ("londeg", "latdeg").
        swapped = re.search("lon|lng", " ".join(first)) and "lat" in " ".join(second)
    else:
        swapped = axes[0] == _LONGITUDE or axes[1] == _LATITUDE
    if swapped:
        raise ValueError(
            f"the columns of {table.argument} are {list(table.names)}, which puts longitude "
            "first; pass (latitude, longitude)"
        )
