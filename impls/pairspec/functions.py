"""The public functions. They catch slips in the order of arguments, and hand on to a backend."""

import inspect
import numbers
import textwrap
from typing import TYPE_CHECKING, Any, cast, overload

import numpy as np
lazy from scipy.sparse import csr_array

from pairspec.arrays import DaskCollection, Data, Distances, Indices
from pairspec.dispatch import find_backend
from pairspec.forks import imported
from pairspec.metrics.catalogue import RECORDS
from pairspec.rows.reader import is_dask_array
from pairspec_reference.catalogue import METRICS

if TYPE_CHECKING:
    from dask.array import Array as DaskArray

    from pairspec.engine.backend import Backend
    from pairspec.lazy import Lazy


def _backend(name: str | None, x: Data, y: Data | None) -> Backend | Lazy:
    if type(x) is not np.ndarray or (y is not None and type(y) is not np.ndarray):
        _refuse_a_name(y)
        if is_dask_array(x) or is_dask_array(y):
            return cast("Lazy", imported("pairspec.lazy").Lazy(name))
    return find_backend(name)


def _refuse_a_name(y: object) -> None:
    if isinstance(y, str):
        raise TypeError(f"y must be rows, not the text {y!r}; for a metric, write metric={y!r}")


def refuse_a_number(rows: object, keyword: str, argument: str = "y") -> None:
    if type(rows) is not np.ndarray and isinstance(rows, numbers.Real):
        raise TypeError(
            f"{argument} must be rows, not the number {rows}; did you mean {keyword}={rows}?"
        )


@overload
def cdist(
    x: DaskCollection,
    y: Data | None = None,
    metric: str = "euclidean",
    *,
    backend: str | None = None,
    workers: int | None = None,
    progress: bool = False,
    **params: Any,
) -> DaskArray: ...
@overload
def cdist(
    x: Data,
    y: DaskCollection,
    metric: str = "euclidean",
    *,
    backend: str | None = None,
    workers: int | None = None,
    progress: bool = False,
    **params: Any,
) -> DaskArray: ...
@overload
def cdist(
    x: Data,
    y: Data | None = None,
    metric: str = "euclidean",
    *,
    backend: str | None = None,
    out: Distances | None = None,
    workers: int | None = None,
    progress: bool = False,
    **params: Any,
) -> Distances: ...
def cdist(
    x: Any,
    y: Any = None,
    metric: str = "euclidean",
    *,
    backend: str | None = None,
    out: Distances | None = None,
    workers: int | None = None,
    progress: bool = False,
    **params: Any,
) -> Any:
    """The distance from every row of x to every row of y.

    Args:
        x: n rows: an array, nested sequences, a data frame, a column of vectors, a CPU tensor, a
            SciPy sparse matrix, `Bits` or a Dask array. For `dtw`, a 2-D or 3-D array or a
            sequence of series.
        y: m rows. If omitted, x against itself: symmetric to the bit, with a diagonal of zeros
            for every metric that has one.
        metric: A metric's name or alias.
        backend: `"numba"` (the default), `"numpy"`, `"scipy"` or any installed one.
        out: An array to write to, of the result's shape and dtype. It may be memory-mapped.
        workers: The most threads to use. By default, one for each core.
        progress: Whether to show a progress bar on standard error.
        **params: The metric's parameters, and for `dtw` also `channels_first`. If y is omitted,
            `V`, `VI` and `ranges` may be too, and are then estimated from x.

    Returns:
        An n × m array: float32 if both inputs are float32, float16 or bfloat16, else float64. It
            is a lazy Dask array if an input is one.

    Raises:
        ValueError: Bad values, shapes or names. The message names the cause.
        TypeError: Bad types, or unknown or missing parameters.
        MemoryError: The result would not fit in memory.
    """
    if workers is not None or progress:  # A small call is quicker without them.
        params |= {"workers": workers, "progress": progress}
    return _backend(backend, x, y).cdist(x, y, metric, out=out, **params)


def pdist(
    x: Data,
    metric: str = "euclidean",
    *,
    backend: str | None = None,
    out: Distances | None = None,
    workers: int | None = None,
    progress: bool = False,
    **params: Any,
) -> Distances:
    """The n (n − 1) / 2 distances between the rows of x, in SciPy's condensed order.

    The arguments are those of [`cdist`][pairspec.cdist].
    """
    if not isinstance(metric, str) and hasattr(metric, "__len__"):
        raise TypeError("pdist takes one set of rows, then a metric's name; for two, use cdist")
    if workers is not None or progress:
        params |= {"workers": workers, "progress": progress}
    return _backend(backend, x, None).pdist(x, metric, out=out, **params)


@overload
def paired(
    x: DaskCollection,
    y: Data,
    metric: str = "euclidean",
    *,
    backend: str | None = None,
    workers: int | None = None,
    progress: bool = False,
    **params: Any,
) -> DaskArray: ...
@overload
def paired(
    x: Data,
    y: DaskCollection,
    metric: str = "euclidean",
    *,
    backend: str | None = None,
    workers: int | None = None,
    progress: bool = False,
    **params: Any,
) -> DaskArray: ...
@overload
def paired(
    x: Data,
    y: Data,
    metric: str = "euclidean",
    *,
    backend: str | None = None,
    out: Distances | None = None,
    workers: int | None = None,
    progress: bool = False,
    **params: Any,
) -> Distances: ...
def paired(
    x: Any,
    y: Any,
    metric: str = "euclidean",
    *,
    backend: str | None = None,
    out: Distances | None = None,
    workers: int | None = None,
    progress: bool = False,
    **params: Any,
) -> Any:
    """The distance from row i of x to row i of y, for every i.

    Columns whose names have nothing in common are matched by position. The arguments are those of
    [`cdist`][pairspec.cdist].
    """
    if y is None:
        raise TypeError(
            "paired needs y, with a row for each row of x; for x against itself, use cdist or pdist"
        )
    if workers is not None or progress:
        params |= {"workers": workers, "progress": progress}
    return _backend(backend, x, y).paired(x, y, metric, out=out, **params)


def distance(
    u: Data, v: Data, metric: str = "euclidean", *, backend: str | None = None, **params: Any
) -> float:
    """The distance between two vectors, two series, or the characters of two strings."""
    return find_backend(backend).distance(u, v, metric, **params)


@overload
def nearest(
    x: DaskCollection,
    y: Data | None = None,
    k: int = 1,
    metric: str = "euclidean",
    *,
    backend: str | None = None,
    workers: int | None = None,
    progress: bool = False,
    **params: Any,
) -> tuple[DaskArray, DaskArray]: ...
@overload
def nearest(
    x: Data,
    y: DaskCollection,
    k: int = 1,
    metric: str = "euclidean",
    *,
    backend: str | None = None,
    workers: int | None = None,
    progress: bool = False,
    **params: Any,
) -> tuple[DaskArray, DaskArray]: ...
@overload
def nearest(
    x: Data,
    y: Data | None = None,
    k: int = 1,
    metric: str = "euclidean",
    *,
    backend: str | None = None,
    workers: int | None = None,
    progress: bool = False,
    **params: Any,
) -> tuple[Distances, Indices]: ...
def nearest(
    x: Any,
    y: Any = None,
    k: int = 1,
    metric: str = "euclidean",
    *,
    backend: str | None = None,
    workers: int | None = None,
    progress: bool = False,
    **params: Any,
) -> Any:
    """For each row of x, the k nearest rows of y, without ever holding the n × m matrix.

    If y is omitted the rows are those of x, and a row is not its own neighbour. The other
    arguments are those of [`cdist`][pairspec.cdist].

    Returns:
        The distances and the indices into y, both n × k: nearest first, ties by index. Rows
            at infinity come last.
    """
    refuse_a_number(y, "k")
    return _backend(backend, x, y).nearest(
        x, y, k, metric, workers=workers, progress=progress, **params
    )


def within(
    x: Data,
    y: Data | None = None,
    threshold: float | None = None,
    metric: str = "euclidean",
    *,
    backend: str | None = None,
    workers: int | None = None,
    progress: bool = False,
    **params: Any,
) -> csr_array:
    """Every pair at a distance of at most `threshold`, without ever holding the n × m matrix.

    The threshold is required, and may be negative where the metric's distances can be. If y is
    omitted the rows are those of x, and each row meets itself too. The other arguments are those
    of [`cdist`][pairspec.cdist].

    Returns:
        An n × m `scipy.sparse.csr_array` with sorted indices. A distance of 0 is a stored entry.
    """
    _refuse_a_name(y)
    refuse_a_number(y, "threshold")
    if threshold is None:
        raise TypeError("within needs a threshold, as in within(x, threshold=0.5)")
    return _backend(backend, x, y).within(
        x, y, threshold, metric, workers=workers, progress=progress, **params
    )


def dtw_path(
    a: Data, b: Data, *, backend: str | None = None, **params: Any
) -> tuple[float, list[tuple[int, int]]]:
    """The DTW distance between two series, and an optimal path.

    Args:
        a: A series: (time,) or (time, channels).
        b: Another, with the same channels.
        backend: As for [`cdist`][pairspec.cdist].
        **params: `p`, `window` and `slope`; and `channels_first=True` for (channels, time).

    Returns:
        The distance, and the aligned steps (i, j) from (0, 0) to the last of both series.
    """
    return find_backend(backend).dtw_path(a, b, **params)


def _list_of_metrics() -> str:
    lines = []
    for name, metric in METRICS.items():
        optional = [*(p for p in metric.parameters if not p.required), *metric.to_be_estimated({})]
        arguments = [
            f"{p.name}={p.default}" if p in optional else p.name for p in metric.parameters
        ]
        arguments += [f"{option}=None" for option in RECORDS[name].form.options]
        aliases = "".join(f", or {alias}" for alias in metric.aliases)
        lines += [f"{name}({', '.join(arguments)}){aliases}", f"    {metric.summary}"]
    return "Metrics:\n" + textwrap.indent("\n".join(lines), "    ")


if cdist.__doc__:  # Python drops docstrings under -OO.
    cdist.__doc__ = inspect.cleandoc(cdist.__doc__) + "\n\n" + _list_of_metrics()
