"""The options of a run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pairspec_conformance.checks.catalogue import DTYPES
from pairspec_conformance.storage import dtype_name
from pairspec_reference.levels import Level
from pairspec_reference.names import normalise, unknown
from pairspec_reference.signatures import FORMS


@dataclass(frozen=True)
class Options:
    """The options of `check`, and of the command `pairspec check`."""

    metric: str | Sequence[str] = ()
    """The metrics to judge. By default all that a backend supports; a function needs just one."""
    dtype: Any = ()
    """The dtypes to judge. By default those that the target declares, or else the usual ones."""
    level: str | Level = "accurate"
    """The level that decides the verdict."""
    seed: int = 0
    """Another seed gives other inputs."""
    effort: int = 1
    """Multiplies the number of inputs."""
    pairwise: bool = False
    """Whether the function takes two vectors instead of two batches."""
    params: Mapping[str, Any] = field(default_factory=dict)
    """Arguments to fix."""
    data: Any = None
    """A .npy file or an array, whose rows are checked too."""
    known_failures: Any = None
    """A TOML file of failures that do not fail the run."""
    update_known_failures: bool = False
    """Whether to record this run's failures in that file."""
    command: str | None = None
    """A program that speaks the protocol, in place of a Python target."""
    timeout: float = 20
    """The seconds after which one call counts as a hang."""
    isolate: bool = True
    """Whether the target runs in a worker process. Turn it off to use a debugger."""
    search: float = 0
    """For about so many seconds, Hypothesis hunts for failures beyond the fixed inputs."""
    jobs: int | None = None
    """How many copies of the target may run at once. By default one for each core."""
    form: str | Sequence[str] = ()
    """`"sparse"` or `"bits"`, for a target that takes those but does not declare them itself."""


def listed(value: Any) -> list[Any]:
    """An option that takes one value or several, as a list."""
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple | set) else [value]


def read_dtype(value: Any) -> str:
    name = value.strip().lower() if isinstance(value, str) else dtype_name(np.dtype(value))
    if name not in DTYPES:
        raise ValueError(unknown("dtype", name, DTYPES))
    return name


def read_form(value: Any) -> str:
    name = normalise(value, "form")
    if name not in FORMS:
        raise ValueError(unknown("form", name, FORMS))
    return name
