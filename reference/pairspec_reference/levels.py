"""The levels of conformance, and what each one promises."""

import enum

from pairspec_reference.names import normalise, unknown


class Level(enum.IntEnum):
    """Each level promises everything that the levels below it do."""

    BASIC = 1
    ACCURATE = 2
    ROBUST = 3

    def __str__(self) -> str:
        return self.name.lower()

    @classmethod
    def named(cls, name: str | Level) -> Level:
        """The level of this name."""
        levels = {str(level): level for level in cls}
        key = normalise(str(name), "level")
        if key not in levels:
            raise ValueError(unknown("level", key, levels))
        return levels[key]


PROMISES = {
    Level.BASIC: "The right formula, shape and laws on well-conditioned input, from one row and "
    "one column up, in any memory layout. Inputs are left unchanged; results are repeatable and "
    "not overwritten by a later call.",
    Level.ACCURATE: "The error bound on every input of ordinary magnitude: near-duplicates, large "
    "offsets, small scales and −0.0 included. No integer wrap. Equal rows at exactly 0 (the "
    "angular metrics: within the bound). Ranges are never left.",
    Level.ROBUST: "The same over the whole range of each dtype, with no needless overflow or "
    "underflow, and for integers beyond 2⁵³. Degenerate rows, and no rows. Equal rows "
    "always at exactly 0. Infinity, NaN (unless it stands for a missing value) and bad shapes "
    "raise, or spoil only the entries that they touch and never look like a distance. No n×m×d "
    "temporary.",
}
