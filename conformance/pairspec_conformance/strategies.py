"""Hypothesis strategies, for property tests of your own."""

from collections.abc import Mapping, Sequence
from typing import Any

from hypothesis import strategies as st
from numpy.typing import DTypeLike

from pairspec_conformance.cases.builder import Builder
from pairspec_conformance.cases.strategies import small_cases
from pairspec_conformance.checks.expected import lowest_level
from pairspec_conformance.run.options import listed, read_dtype
from pairspec_reference import find_metric
from pairspec_reference.levels import Level
from pairspec_reference.names import unknown
from pairspec_reference.parameters import column_values

__all__ = ["pairs"]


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
    if min(max_rows, max_columns) < 1:
        raise ValueError("max_rows and max_columns must be at least 1")
    numbers = {parameter.name: parameter for parameter in found.number_parameters}
    fixed, varied = dict(params or {}), list(numbers) if vary is None else listed(vary)
    for key, value in fixed.items():
        if key not in numbers:
            raise ValueError(unknown("parameter to fix", key, numbers))
        numbers[key].read(value)
    names = [parameter.name for parameter in found.parameters]
    for key in varied:
        if key not in names:
            raise ValueError(unknown("parameter to vary", key, names))
    free = tuple(p.name for p in found.parameters if p.required or p.name in varied)
    builder = Builder(found, name, free, fixed, seed=0, effort=1, name="pairs")
    return (
        small_cases(builder, highest, max_rows, max_columns)
        .map(lambda drawn: drawn[1])
        .filter(lambda case: lowest_level(found, case) <= highest)
        .map(lambda case: (case.x, case.y, {**case.params, **column_values(case.params)}))
    )
