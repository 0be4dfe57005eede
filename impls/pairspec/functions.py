"""The public functions. They only dispatch: to a backend, or to Dask."""

import sys
from typing import Any, cast

import numpy as np

from pairspec import inputs
from pairspec.dispatch import find_engine
from pairspec_reference.catalogue import find_metric
from pairspec_reference.model import Domain


def _backend(name: str | None, x: Any, y: Any) -> Any:
    dask = None if type(x) is type(y) is np.ndarray else sys.modules.get("dask.array")
    if dask and (isinstance(x, dask.Array) or isinstance(y, dask.Array)):
        from pairspec.lazy import Lazy

        return Lazy(name)
    return find_engine(name)


def cdist(
    x: Any,
    y: Any = None,
    metric: str = "euclidean",
    *,
    backend: str | None = None,
    out: Any = None,
    workers: int | None = None,
    progress: bool = False,
    **params: Any,
) -> Any:
    """The distance from every row of x to every row of y.

    Args:
        x: n rows: an array, nested lists, a data frame, a CPU tensor or a Dask array. For `dtw`,
            a 2-D or 3-D array or a list of series.
        y: m rows. If omitted, x against itself: symmetric to the bit, with a diagonal of zeros.
        metric: A metric's name or alias.
        backend: `"numba"` (the default), `"numpy"`, `"scipy"` or any installed one.
        out: An array to write to, of the result's shape and dtype. It may be memory-mapped.
        workers: The most threads to use. By default, one for each core.
        progress: Whether to show a progress bar on standard error.
        **params: The metric's parameters.

    Returns:
        An n × m array: float32 if both inputs are float32 or float16, else float64. It is a lazy
            Dask array if an input is one.

    Raises:
        ValueError: Bad values, shapes or names. The message names the cause.
        TypeError: Bad types, or unknown or missing parameters.
        MemoryError: The result would not fit in memory.
    """
    if workers is not None or progress:  # A tiny call is quicker without them.
        params |= {"workers": workers, "progress": progress}
    return _backend(backend, x, y).cdist(x, y, metric, out=out, **params)


def pdist(
    x: Any,
    metric: str = "euclidean",
    *,
    backend: str | None = None,
    out: Any = None,
    workers: int | None = None,
    progress: bool = False,
    **params: Any,
) -> Any:
    """The n (n − 1) / 2 distances between the rows of x, in SciPy's condensed order.

    The arguments are those of [`cdist`][pairspec.cdist].
    """
    return find_engine(backend).pdist(
        x, metric, out=out, workers=workers, progress=progress, **params
    )


def paired(
    x: Any,
    y: Any,
    metric: str = "euclidean",
    *,
    backend: str | None = None,
    out: Any = None,
    workers: int | None = None,
    progress: bool = False,
    **params: Any,
) -> Any:
    """The distance from row i of x to row i of y, for every i.

    The arguments are those of [`cdist`][pairspec.cdist].
    """
    return _backend(backend, x, y).paired(
        x, y, metric, out=out, workers=workers, progress=progress, **params
    )


def distance(
    u: Any, v: Any, metric: str = "euclidean", *, backend: str | None = None, **params: Any
) -> float:
    """The distance between two vectors, two series, or the characters of two strings."""
    series = find_metric(metric).domain is Domain.SERIES
    x, y = inputs.as_one_row(u, "u", series), inputs.as_one_row(v, "v", series)
    return float(find_engine(backend).cdist(x, y, metric, **params).item())


def nearest(
    x: Any,
    y: Any,
    k: int,
    metric: str = "euclidean",
    *,
    backend: str | None = None,
    workers: int | None = None,
    progress: bool = False,
    **params: Any,
) -> tuple[Any, Any]:
    """For each row of x, the k nearest rows of y, without ever holding the n × m matrix.

    If y is None the rows are those of x, and a row is not its own neighbour. The other arguments
    are those of [`cdist`][pairspec.cdist].

    Returns:
        The distances and the indices into y, both n × k: nearest first, ties by index.
    """
    return cast(
        tuple[Any, Any],
        _backend(backend, x, y).nearest(
            x, y, k, metric, workers=workers, progress=progress, **params
        ),
    )


def within(
    x: Any,
    y: Any,
    threshold: float,
    metric: str = "euclidean",
    *,
    backend: str | None = None,
    workers: int | None = None,
    progress: bool = False,
    **params: Any,
) -> Any:
    """Every pair at a distance of at most `threshold`, without ever holding the n × m matrix.

    If y is None the rows are those of x, and each row is within reach of itself. The other
    arguments are those of [`cdist`][pairspec.cdist].

    Returns:
        An n × m `scipy.sparse.csr_array` with sorted indices. A distance of 0 is a stored entry.
    """
    return find_engine(backend).within(
        x, y, threshold, metric, workers=workers, progress=progress, **params
    )


def dtw_path(
    a: Any, b: Any, *, backend: str | None = None, **params: Any
) -> tuple[float, list[tuple[int, int]]]:
    """The DTW distance between two series, and an optimal path.

    Args:
        a: A series: (time,) or (time, channels).
        b: Another, with the same channels.
        backend: As for [`cdist`][pairspec.cdist].
        **params: `p`, `window` and `slope`.

    Returns:
        The distance, and the aligned steps (i, j) from (0, 0) to the last of both series.
    """
    x, y = inputs.as_one_row(a, "a", series=True), inputs.as_one_row(b, "b", series=True)
    return find_engine(backend).dtw_path(x, y, **params)
