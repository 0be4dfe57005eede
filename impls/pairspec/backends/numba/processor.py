"""The processor that Numba compiles for, and compiling for it through a cache that is safe."""

import contextlib
import functools
import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numpy.typing import DTypeLike

from pairspec import forks

forks.wait_for(global_compiler_lock)

_TRIPLE, _CPU, _FEATURES = _TARGET = cpu_target.target_context.codegen().magic_tuple()
_HAS = set(_FEATURES.split(","))

VECTOR_BYTES = 64 if "+avx512f" in _HAS else 32 if "+avx" in _HAS else 16
REGISTERS = 32 if "+avx512f" in _HAS or _TRIPLE.startswith(("aarch64", "arm64")) else 16
COUNTS_BY_TABLE = "+avx2" in _HAS and "+avx512f" not in _HAS
"""Whether bits are best counted by looking up half-bytes in a register."""
ADDS_ARE_FREE = _CPU.startswith("znver")
"""Whether additions have pipes of their own, so that (a − b)² costs about as much as a · b."""


def lanes(dtype: DTypeLike) -> int:
    return VECTOR_BYTES // np.dtype(dtype).itemsize


def array(dtype: DTypeLike, ndim: int, *, writable: bool = False, layout: str = "C") -> Any:
    """A Numba array type. A read-only one takes writable arrays too."""
    return numba.types.Array(numba.from_dtype(np.dtype(dtype)), ndim, layout, not writable)


@functools.cache
def _fingerprint() -> str:
    sources = sorted(Path(__file__).parents[2].rglob("*.py"))
    digest = hashlib.sha256(repr(_TARGET).encode() + b"".join(map(Path.read_bytes, sources)))
    return digest.hexdigest()[:12]


def compile_cached(function: Callable[..., Any], signature: Any, *variant: object) -> Any:
    """One specialisation of a function, releasing the GIL, from the disk cache if it is there.

    Numba's cache overlooks edits to helpers in other files, and two processes that add different
    specialisations to one index can mix up their files. So each specialisation gets an index of its
    own, named after the variant, the processor and every source of the library.
    """
    name = "_".join(map(str, (function.__name__, *variant, _fingerprint())))
    function.__name__ = function.__qualname__ = re.sub(r"\W", "_", name)
    with global_compiler_lock:
        dispatcher = _dispatcher(function)
        try:
            dispatcher.enable_caching()
            dispatcher.compile(signature)
        except Exception:  # Its cache is damaged or cannot be written. Any other fault will recur.
            if not dispatcher.signatures:
                _remove_from_cache(dispatcher)
                dispatcher = _dispatcher(function)
                dispatcher.compile(signature)
        dispatcher.disable_compile()
    return dispatcher


def _dispatcher(function: Callable[..., Any]) -> Any:
    return numba.njit(nogil=True, error_model="numpy")(function)


def _remove_from_cache(dispatcher: Any) -> None:
    """So that the next process writes it anew."""
    if folder := dispatcher.stats.cache_path:
        with contextlib.suppress(OSError):
            for path in Path(folder).glob(f"*.{dispatcher.__name__}-*"):
                path.unlink()
