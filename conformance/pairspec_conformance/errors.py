"""The two ways in which judging stops short."""

from collections.abc import Mapping
from dataclasses import dataclass, field


class CannotJudge(Exception):
    """The run cannot give a verdict: the target does not load, or a file or option is wrong."""


@dataclass
class Fault(Exception):
    """The target did something that the specification rules out."""

    kind: str
    message: str
    entry: tuple[int, int] | None = None
    got: float | None = None
    exact: float | None = None
    allowed: tuple[float, float] | None = None
    errors: Mapping[str, float] = field(default_factory=dict)
    """Each symptom that the call showed, with its worst error; 0 for one that has no size."""
    operation: str | None = None
    """In a check of several: the one that showed it, such as `nearest` or `index.nearest`."""

    def __post_init__(self) -> None:
        self.errors = self.errors or {self.kind: 0.0}

    @property
    def severity(self) -> float:
        """The relative error of a wrong value, up to 1; and 1 for any other fault."""
        if self.got is None or not self.exact:
            return 1.0
        error = abs(self.got - self.exact) / abs(self.exact)
        return error if error < 1 else 1.0

    @property
    def is_numeric(self) -> bool:
        """Whether the target gave numbers, which were wrong."""
        return self.kind in ("wrong value", "broken law")

    @property
    def fatal(self) -> bool:
        """Whether the target's process did not survive it."""
        return self.kind in ("crash", "hang", "flood", "bad reply")
