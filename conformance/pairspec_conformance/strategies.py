"""Hypothesis strategies, for property tests of your own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

from hypothesis import strategies as st
from numpy.typing import DTypeLike

from pairspec_conformance.cases.builder import Builder
from pairspec_conformance.cases.case import Case
from pairspec_conformance.cases.families import ones_and_twos
from pairspec_conformance.cases.strategies import Leveled, small_cases
from pairspec_conformance.checks.expected import lowest_level
from pairspec_conformance.run.options import listed, read_dtype
from pairspec_reference import find_metric
from pairspec_reference.declaration import Metric
from pairspec_reference.levels import Level
from pairspec_reference.names import unknown
from pairspec_reference.parameters import column_values

__all__ = ["pairs"]


def _has_time_first(case: Case) -> bool:
    """Fewer steps than channels would look like the other order of axes, and may be refused."""
    return all(row.ndim == 1 or len(row) >= row.shape[1] for row in (*case.x, *case.y))


@st.composite
def _covered(
    draw: st.DrawFn, cases: st.SearchStrategy[Leveled], metric: Metric, level: Level, simplest: Case
) -> Case:
    """Under a high power few cases are, and a filter would fail Hypothesis's health check."""
    for _ in range(3):
        _, case = draw(cases)
        if _has_time_first(case) and lowest_level(metric, case) <= level:
            return case
    return replace(simplest, x=simplest.x.copy(), y=simplest.y.copy())


def _as_arguments(case: Case) -> tuple[Any, Any, dict[str, Any]]:
    return case.x, case.y, {**case.params, **column_values(case.params)}


def pairs(
    metric: str,
    dtype: DTypeLike = "float64",
    *,
    level: str | Level = "accurate",
    params: Mapping[str, Any] | None = None,
    vary: Sequence[str] | None = None,
    max_rows: int = 3,
    max_columns: int = 8,
) -> st.SearchStrategy[tuple[Any, Any, dict[str, Any]]]:
    """Valid input `(x, y, params)` for a metric: two batches of rows, and its keyword arguments.

    Values are drawn one by one, or from the kinds of input that the harness aims at known faults.
    For a metric that takes missing values, floats may be NaN.
    Series may also have channels, as (series, time, channels), or be a list of unequal lengths.

    Args:
        metric: Its name.
        dtype: Of x and y; `"str"` for strings.
        level: Only input that this level covers is drawn. `robust` covers every finite value.
        params: Parameters to fix, such as `{"p": 3}`.
        vary: The optional parameters to draw. By default all but the weights `w`.
        max_rows: Of x, and of y.
        max_columns: Of a row, unless the metric fixes their number; for series, the steps.
    """
    found, name, highest = find_metric(metric), read_dtype(dtype), Level.named(level)
    if name == "str" and not found.space.takes_text:
        raise ValueError(f"{found.name} is defined on numbers, not on strings")
    if not all(isinstance(most, Integral) and most >= 1 for most in (max_rows, max_columns)):
        raise ValueError("max_rows and max_columns must be integers of at least 1")
    if not isinstance(params, Mapping | None):
        raise TypeError(f'params must be a mapping such as {{"p": 3}}, not {params!r}')
    numbers = {parameter.name: parameter for parameter in found.number_parameters}
    fixed, varied = dict(params or {}), list(numbers) if vary is None else listed(vary)
    for key, value in fixed.items():
        if key in [parameter.name for parameter in found.column_parameters]:
            raise ValueError(f"{key} cannot be fixed, since the columns vary; name it in `vary`")
        if key not in numbers:
            raise ValueError(unknown("parameter to fix", str(key), numbers))
        numbers[key].read(value)
    names = [parameter.name for parameter in found.parameters]
    for key in varied:
        if key not in names:
            raise ValueError(unknown("parameter to vary", str(key), names))
    free = tuple(p.name for p in found.parameters if p.required or p.name in varied)
    builder = Builder(found, name, free, fixed, seed=0, effort=1, name="pairs")
    simplest = builder.case(ones_and_twos, 0, (1, 1, min(max_columns, 4)))
    if lowest_level(found, simplest) > highest:
        raise ValueError(f"with these options, no input to {found.name} is within level {highest}")
    drawn = small_cases(builder, highest, int(max_rows), int(max_columns))
    return _covered(drawn, found, highest, simplest).map(_as_arguments)
