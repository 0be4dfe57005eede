"""Finding the backend that a call names."""

import functools
from dataclasses import replace
from importlib.metadata import entry_points

from pairspec.backends.foreign import Foreign
from pairspec.engine.backend import Backend
from pairspec.forks import IMPORTING, imported
from pairspec_reference.names import normalise, unknown

DEFAULT_BACKEND = "numba"


@functools.cache
def find_backend(name: str | None) -> Backend:
    """The installed backend of this name, set to read input as people pass it."""
    name = normalise(DEFAULT_BACKEND if name is None else name, "backend")
    with IMPORTING:
        installed = {entry.name.lower(): entry for entry in entry_points(group="pairspec.backends")}
    if name not in installed:
        raise ValueError(unknown("backend", name, installed))
    with IMPORTING:
        backend = installed[name].load()
        for part in "numpy.ma", "numpy.random":  # NumPy would import them in the middle of a call.
            imported(part)
    if isinstance(backend, Backend):
        return replace(backend, reads_plain_rows=False)
    return Foreign.around(name, backend() if isinstance(backend, type) else backend)
