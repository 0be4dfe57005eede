"""A job: one call's metric, parameters and inputs, validated and in their working form."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from pairspec import forms, inputs
from pairspec.inputs import Array
from pairspec_reference.catalogue import find_metric
from pairspec_reference.model import Domain, Metric
from pairspec_reference.parameters import Params

T = TypeVar("T")
FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)


@dataclass
class Job:
    metric: Metric
    params: dict[str, Any]
    x: Any
    y: Any
    """Arrays of rows, or `forms.Series`. With y omitted, the very same object as x."""
    dtype: np.dtype[Any]
    """Of the result."""
    given: tuple[Any, Any]
    """The inputs as plain arrays, before they took their working form; y may be None."""
    known_finite: bool
    workers: int = 1
    progress: bool = False
    _least: float | None = None
    _ceiling: float | None = None
    _dense: dict[Any, tuple[Array, Array]] = field(default_factory=dict)

    @property
    def symmetric(self) -> bool:
        return self.given[1] is None

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.x), len(self.y)

    @property
    def values(self) -> tuple[Array, Array]:
        """The numbers of x and of y."""
        if self.metric.domain is Domain.SERIES:
            return self.x.values, self.y.values
        return self.x, self.y

    @property
    def wide(self) -> bool:
        return self.values[0].dtype.kind == "c"

    @property
    def terms(self) -> int:
        """The most terms that any one distance sums."""
        if self.metric.domain is Domain.SERIES:
            steps = self.x.lengths.max(initial=0) + self.y.lengths.max(initial=0)
            return int(steps * self.x.values.shape[1])
        return int(self.x.shape[1])

    def each(self, convert: Callable[[Any], T]) -> tuple[T, T]:
        """A function of x and of y, evaluated once if they are the same."""
        x = convert(self.x)
        return x, x if self.y is self.x else convert(self.y)

    def dense(self, dtype: DTypeLike) -> tuple[Array, Array]:
        """x and y in C order and this dtype. All kernels of a call share the one copy."""
        dtype = np.dtype(dtype)
        if dtype not in self._dense:
            self._dense[dtype] = self.each(lambda rows: forms.dense(rows, dtype))
        return self._dense[dtype]

    def require_finite(self) -> None:
        """Raise on NaN or infinity. It is put off while a kernel would show them in its results."""
        if not self.known_finite:
            inputs.require_finite(self.x, inputs.place("x"))
            inputs.require_finite(self.y, inputs.place("y"))
            self.known_finite = True

    def floor(self, limit: float, dtype: DTypeLike) -> float:
        """The limit below which a distance may have underflowed; 0 if none can be so small.

        Two floats that differ do so by at least an ulp of the smaller. So unless the input holds
        tiny values, a result below the limit is the true 0 of equal rows.
        """
        if self._least is None:
            sizes = (np.abs(values) for values in self.values if values.dtype.kind == "f")
            least = (float(size.min(where=size > 0, initial=math.inf)) for size in sizes)
            self._least = min([1.0, *least])
        return 0.0 if self._least * float(np.finfo(dtype).eps) / 2 >= limit else limit

    @functools.cached_property
    def has_whole_rows(self) -> bool:
        """Whether x and y each have a row that may be all integers, as its first columns are."""
        return all(_are_whole(rows[:, :4]).all(1).any() for rows in (self.x, self.y))

    def cosine_ceiling(self) -> float:
        """The end of the cosine distance's range on this input."""
        if self._ceiling is None:
            self._ceiling = 1.0 if min(self.each(lambda rows: rows.min(initial=0))) >= 0 else 2.0
        return self._ceiling


def _are_whole(values: Array) -> Any:
    return np.rint(values) == values if values.dtype.kind == "f" else np.ones(values.shape, bool)


def _is_single(batch: Any) -> bool:
    if isinstance(batch, list):
        return bool(batch) and all(map(_is_single, batch))
    return bool(batch.dtype.kind == "f" and batch.itemsize <= 4)


def _working_form(metric: Metric, params: Params, given: dict[str, Any]) -> list[Any]:
    if metric.domain is Domain.SERIES:
        batches = [forms.series(batch, name) for name, batch in given.items()]
        channels = [batch.values.shape[1] for batch in batches if len(batch)]
        if len(set(channels)) > 1:
            raise ValueError("x and y differ in their channels: {} and {}".format(*channels))
        values = forms.alike(*(batch.values for batch in batches))
        return [replace(b, values=v) for b, v in zip(batches, values, strict=True)]
    columns = [rows.shape[1] for rows in given.values()]
    if columns[0] != columns[-1]:
        raise ValueError("x and y differ in their columns: x has {} and y has {}".format(*columns))
    named = [(rows, inputs.place(name)) for name, rows in given.items()]
    match metric.domain:
        case Domain.LABELS:
            return forms.labels(*named)
        case Domain.SETS:
            return [forms.members(*pair) for pair in named]
        case Domain.PLACES:
            if columns[0] != 2:
                raise ValueError(f"x has {columns[0]} columns, not the two (latitude, longitude)")
            return [forms.places(*pair, params["degrees"]) for pair in named]
        case Domain.DIRECTIONS:
            return [forms.narrow(forms.real_numbers(*pair)) for pair in named]
    return forms.alike(*(forms.real_numbers(*pair) for pair in named))


def read_job(x: Any, y: Any, name: str, params: Params) -> Job:
    """Validate a call, except that points and directions may still hold NaN or infinity."""
    metric = find_metric(name)
    params = metric.read_params(params)
    passed = {"x": x} if y is None else {"x": x, "y": y}
    if metric.domain is Domain.PLACES:
        for argument, data in passed.items():
            inputs.require_latitude_first(data, argument)
    series = metric.domain is Domain.SERIES
    if not series and type(x) is not np.ndarray:
        inputs.require_same_columns(x, y)
    read = inputs.as_series if series else inputs.as_rows
    given = {argument: read(data, argument) for argument, data in passed.items()}
    rows = _working_form(metric, params, given)
    dtype = FLOAT32 if all(map(_is_single, given.values())) else FLOAT64
    checked = metric.domain not in (Domain.POINTS, Domain.DIRECTIONS)
    return Job(metric, params, rows[0], rows[-1], dtype, (given["x"], given.get("y")), checked)
