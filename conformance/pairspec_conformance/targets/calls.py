"""What crosses between the checks and a target. The target's side needs nothing but NumPy."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Call:
    metric: str
    x: Any
    y: Any
    """None means x against itself."""
    params: Mapping[str, Any]
    layout: str = "c"
    operation: str = "cdist"
    argument: Any = None
    """k for `nearest`, the threshold for `within`."""
    watch: str | None = None
    """Something that takes more calls or time to see: "repeats", "memory" or "lines"."""
    indexed: bool = False
    """Whether the operation is asked of the target's index over y."""


@dataclass(frozen=True)
class Outcome:
    result: Any = None
    error: str | None = None
    """What the target raised."""
    violations: tuple[str, ...] = ()
    """Any of "changed input", "unrepeatable" and "overwritten"."""
    peak_bytes: int = 0
    lines: int = 0
    """Of Python, that the call executed."""


@dataclass(frozen=True)
class Support:
    """What a target offers for one metric."""

    dtypes: tuple[str, ...] | None
    """None if it declares none, so that trying must tell."""
    accepted: tuple[str, ...]
    """The metric's parameters that it can be given."""
    fixed: Mapping[str, Any] = field(default_factory=dict)
    """The metric's parameters that have one value throughout."""
    convention: tuple[float, float, str] | None = None
    """If documented otherwise: zero row against zero row, against another row, and the source."""
    lacking: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For an optional operation, those of the accepted parameters that it does not take."""
    forms: tuple[str, ...] = ()
    """Those that it declares: "sparse" and "bits"."""

    @property
    def free(self) -> tuple[str, ...]:
        """The parameters that may vary from case to case."""
        return tuple(name for name in self.accepted if name not in self.fixed)


@dataclass(frozen=True)
class Description:
    """What a target says about itself, and how a program would call it."""

    name: str
    metrics: Mapping[str, Support]
    kind: str
    """"backend", "object", "class", "function", "pairwise" or "command"."""
    version: str = ""
    operations: tuple[str, ...] = ("cdist",)
    takes_none: bool = False
    extra: Mapping[str, Any] = field(default_factory=dict)
    """Fixed arguments that are no parameters of the metric."""
    setup: str = ""
    expression: str = "target"
