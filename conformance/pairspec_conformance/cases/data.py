"""The user's own rows, sampled from a .npy file without loading it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pairspec_conformance.cases.builder import Builder
from pairspec_conformance.cases.case import Case
from pairspec_conformance.cases.growth import Growth, most_columns
from pairspec_conformance.cases.randomness import stream
from pairspec_conformance.cases.samplers import sampler_of
from pairspec_conformance.errors import CannotJudge
from pairspec_conformance.storage import PathLike
from pairspec_reference.declaration import Metric
from pairspec_reference.formats import Array

MOST_COLUMNS = 100_000
_SAMPLED_VALUES = 2**20


def _open(path: PathLike) -> Array:
    try:
        return np.lib.format.open_memmap(path, mode="r")
    except OSError as error:
        raise CannotJudge(f"{path} cannot be read: {error.strerror}") from None
    except Exception as error:
        if "Python objects" in str(error):
            raise CannotJudge(f"{path} holds pickled objects, which are never loaded") from None
        raise CannotJudge(
            f"{path} is not a whole .npy file, as numpy.save writes it: {error}"
        ) from None


def sample_rows(data: PathLike | Array, seed: int, may_have_gaps: bool = False) -> Array:
    """Runs of neighbouring rows from all over, since neighbours are often near-duplicates."""
    name, array = ("data", data) if isinstance(data, np.ndarray) else (data, _open(data))
    if array.ndim not in (2, 3) or not array.size:
        raise CannotJudge(f"{name} has shape {array.shape}; it must be rows × columns, not empty")
    if array.dtype.kind not in "biufU" or (array.dtype.kind == "f" and array.itemsize > 8):
        raise CannotJudge(f"{name} has dtype {array.dtype}; it must hold real numbers or strings")
    if array[0].size > MOST_COLUMNS:
        raise CannotJudge(
            f"{name} has {array[0].size} values to a row; the limit is {MOST_COLUMNS}"
        )
    most = max(4, min(_SAMPLED_VALUES // array[0].size, 2**14))
    if len(array) <= most:
        picks = np.arange(len(array))
    else:
        starts = stream(seed).randint(len(array) - 3, size=most // 4, dtype=np.int64)
        picks = np.unique(np.add.outer(starts, np.arange(4)))
    rows = np.array(array[picks], array.dtype.newbyteorder("="), order="C")
    if rows.dtype.kind != "f":
        return rows
    bad = np.isinf(rows) if may_have_gaps else ~np.isfinite(rows)
    if bad.any():
        row, column, *_ = at = np.argwhere(bad)[0]
        found = "NaN" if np.isnan(rows[tuple(at)]) else "infinity"
        raise CannotJudge(f"{name} has {found} at row {picks[row]}, column {column}")
    return rows


def rows_for(rows: Array, metric: Metric, dtype: str) -> Array | None:
    """The rows in this dtype, or None if they are not input for this metric and dtype."""
    if (rows.dtype.kind == "U") != (dtype == "str"):
        return None
    usable = sampler_of(metric).from_data(rows)
    if usable is None:
        return None
    rows = usable[..., : most_columns(metric)]
    if dtype in ("str", rows.dtype.name):
        return rows
    with np.errstate(all="ignore"):
        cast: Array = rows.astype(dtype)
    return cast if dtype in ("float32", "float64") and not np.isinf(cast).any() else None


def data_cases(builder: Builder, rows: Array) -> Iterator[Case]:
    """Some of the rows against others, alone and in a large batch."""
    work = rows[0].size ** (2 if builder.sampler.costs_the_square else 1)
    size = min(len(rows), 8, max(1, int((2500 / work) ** 0.5)))
    rng = stream(builder.seed)
    for turn in range(3 * builder.effort):
        params = builder.number_params(turn, rng)
        params |= builder.column_params(turn, rng, rows.shape[-1])[0]
        start = rng.randint(len(rows) - size + 1)
        x = rows[start : start + size]
        y = np.concatenate([x[: size // 2], rows[rng.randint(len(rows), size=size - size // 2)]])
        if not builder.sampler.are_valid(rows, params):
            continue
        yield Case(x, y, params)
        side = min(300, int((2e6 / work) ** 0.5))
        yield replace(Case(x, y, params), growth=Growth(side + 1, side))
