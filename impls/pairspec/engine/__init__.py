"""The one engine around every backend's kernels: it validates, blocks, threads and repairs."""

from pairspec.engine.core import NUMERIC_DTYPES, Engine

__all__ = ["NUMERIC_DTYPES", "Engine"]
