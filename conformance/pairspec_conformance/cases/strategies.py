"""Hypothesis strategies for cases. Unlike the corpus, they can draw any value and any size."""

import functools
import math
from dataclasses import replace
from typing import Any

import numpy as np
from hypothesis import strategies as st

from pairspec_conformance.cases import families
from pairspec_conformance.cases.builder import Builder
from pairspec_conformance.cases.case import Case, Shape
from pairspec_conformance.cases.corpus import ACCURATE, BASIC, ROBUST, hard_families
from pairspec_conformance.cases.families import Draw
from pairspec_conformance.cases.growth import Growth, most_columns, narrowed
from pairspec_conformance.cases.layouts import EXOTIC_LAYOUTS, LAYOUTS
from pairspec_conformance.cases.probes import Probes
from pairspec_conformance.cases.randomness import stream
from pairspec_reference.formats import EXACT_INTEGERS, Array
from pairspec_reference.levels import Level
from pairspec_reference.parameters import Parameter

Leveled = tuple[Level, Case]
"""A case, and the lowest level that may cover it."""

_TURNS = st.integers(0, 999)
_MOST_TERMS = 200_000
_MOST_SIZE = 5000
_MOST_VALUES_ONE_BY_ONE = 200


def _number(parameter: Parameter) -> st.SearchStrategy[Any]:
    samples = st.sampled_from(parameter.samples)
    if parameter.span is None:
        return samples
    low, high = parameter.span
    # Each whole number may have code of its own.
    whole = st.integers(int(low), int(high)).map(lambda value: max(value, low))
    return samples | (st.floats(low, high) | whole).map(parameter.kind)


def _edges(low: float, high: float) -> st.SearchStrategy[int]:
    return st.sampled_from([edge for edge in families.EDGES if low <= edge <= high])


@st.composite
def _builders(draw: st.DrawFn, b: Builder, level: Level) -> Builder:
    """With a seed, and values for the free parameters."""
    numbers = {p.name: draw(_number(p)) for p in b.metric.number_parameters if p.name in b.free}
    per_column = {}
    for parameter in b.metric.column_parameters:
        if parameter.name in b.free and (parameter.required or draw(st.booleans())):
            extremes = parameter.extremes if level > BASIC else {}
            per_column[parameter.name] = {**parameter.samples, **extremes}
    seed = draw(st.integers(0, 2**32))
    return replace(b, fixed={**numbers, **b.fixed}, per_column=per_column, seed=seed)


@functools.cache
def _values(dtype: np.dtype[Any], level: Level) -> st.SearchStrategy[Any]:
    """Small whole numbers, moderate ones, edges, and any that the level may cover."""
    if dtype.kind == "b":
        return st.booleans()
    if dtype.kind == "U":
        return st.text(st.characters(min_codepoint=1, codec="utf-8"), max_size=3)
    if dtype.kind in "iu":
        most = math.inf if level is ROBUST else EXACT_INTEGERS
        low, high = int(max(np.iinfo(dtype).min, -most)), int(min(np.iinfo(dtype).max, most))
        moderate = st.integers(max(low, -5000), min(high, 5000))
        return st.integers(max(low, -9), 9) | moderate | _edges(low, high) | st.integers(low, high)
    bits: Any = 8 * dtype.itemsize
    largest = 2.0 ** {16: 14, 32: 24, 64: 96}[bits]
    large = st.floats(-largest, largest, width=bits).map(lambda v: v if abs(v) * largest > 1 else 0)
    if level is ROBUST:
        large = st.floats(allow_nan=False, allow_infinity=False, width=bits)
    hundredths = st.integers(-500_000, 500_000).map(lambda count: float(dtype.type(count / 100)))
    whole = st.integers(-9, 9) | st.integers(-2048, 2048) | _edges(-largest, largest)
    return whole | hundredths | large


@st.composite
def _rows(draw: st.DrawFn, dtype: np.dtype[Any], shape: tuple[int, int], level: Level) -> Array:
    """Unrelated rows, or rows near the first, which are where formulas cancel."""
    values, count = _values(dtype, level), math.prod(shape)
    rows = np.array(draw(st.lists(values, min_size=count, max_size=count)), dtype).reshape(shape)
    if not draw(st.booleans()):
        return rows
    if dtype.kind != "f":
        differs = draw(st.lists(st.booleans(), min_size=count, max_size=count))
        return np.where(np.reshape(differs, shape), rows, rows[0])
    with np.errstate(all="ignore"):
        near = rows[0] + rows * dtype.type(2.0 ** -draw(st.integers(0, np.finfo(dtype).nmant + 2)))
    return np.where(np.isfinite(near), near, rows)


@st.composite
def _value_by_value(draw: st.DrawFn, b: Builder, shape: Shape, level: Level) -> Leveled:
    n, m, width = shape
    width, turn, dtype = b.sampler.fixed_width or width, draw(_TURNS), np.dtype(b.dtype)
    rng, arrangement = stream(b.seed), draw(st.sampled_from(b.sampler.arrangements))
    params = b.number_params(turn, rng) | b.column_params(turn, rng, width)[0]
    size = n + m, width * (arrangement.channels or 1)
    rows = b.sampler.made_valid(draw(_rows(dtype, size, level)), params, level)
    batch = b.sampler.arranged(rows, arrangement, b.metric, Draw(rng, turn, size, dtype, params, 1))
    return ACCURATE, Case(batch[:n], batch[n:], params, origin="searched value by value")


@st.composite
def _of_a_family(draw: st.DrawFn, b: Builder, shape: Shape, level: Level) -> Leveled:
    every = [(BASIC, families.plain), (BASIC, families.grid), *hard_families(b)]
    if b.dtype not in ("bool", "str"):
        every += [(ACCURATE, families.aligned), (ACCURATE, families.arbitrary)]
    every += [(ACCURATE, family) for family in b.sampler.own_families]
    lowest, family = draw(st.sampled_from([pair for pair in every if pair[0] <= level]))
    arrangement = draw(st.sampled_from(b.sampler.arrangements))
    return lowest, b.case(family, draw(_TURNS), shape, arrangement=arrangement)


@st.composite
def small_cases(
    draw: st.DrawFn, builder: Builder, level: Level, most_rows: int = 3, widest: int = 8
) -> Leveled:
    """Valid input that the level may cover. `basic` is for well-conditioned families alone."""
    b, rows = draw(_builders(builder, level)), st.integers(1, most_rows)
    shape = draw(rows), draw(rows), draw(st.integers(1, widest))
    is_small = (shape[0] + shape[1]) * shape[2] <= _MOST_VALUES_ONE_BY_ONE
    if level > BASIC and is_small and not draw(st.booleans()):
        return draw(_value_by_value(b, shape, level))
    return draw(_of_a_family(b, shape, level))


@st.composite
def _in_any_form(draw: st.DrawFn, case: Case, in_python: bool) -> Case:
    """Now and then x against itself, or for a Python target in another memory layout."""
    if draw(st.integers(0, 7)) == 7:
        case = replace(case, y=None)
    if in_python and draw(st.integers(0, 3)) == 3:
        layouts = [name for name in LAYOUTS if name not in EXOTIC_LAYOUTS]
        case = replace(case, layout=draw(st.sampled_from(layouts)))
    return case


@st.composite
def by_values(draw: st.DrawFn, builder: Builder, level: Level, in_python: bool) -> list[Leveled]:
    """One small case."""
    lowest, case = draw(small_cases(builder, level))
    return [(lowest, draw(_in_any_form(case, in_python)))]


def _size(rng: np.random.RandomState, most: int) -> int:
    """Up to some limit, or beside a multiple of a power of two. Hypothesis favours small ones."""
    limit = rng.choice([8, 300, 300, 1100, _MOST_SIZE, _MOST_SIZE])
    size = rng.randint(max(1, min(most, limit))) + 1
    if rng.randint(6) == 0:
        size += rng.randint(-1, 2) - size % 2 ** rng.randint(3, 9)
    return max(1, size)


def _grown(b: Builder, case: Case, rng: np.random.RandomState) -> Case:
    sizes: dict[str, Any] = {}
    has_any_width = "widths" in b.sampler.special_checks
    for name in rng.permutation(["n", "m", "columns"] if has_any_width else ["n", "m"]).tolist():
        sizes[name] = _size(rng, _MOST_TERMS // math.prod(sizes.values()))
    if has_any_width:  # Fewer columns might all be of weight 0.
        sizes["columns"] = max(sizes["columns"], case.shape[2])
    if case.y is None:
        sizes["n"] = sizes["m"] = math.isqrt(sizes["n"] * sizes["m"])
    grown = b.sampler.grown(case, narrowed(b.metric, Growth(**sizes, spread="cycle")), b.fixed)
    assert grown
    return grown


@st.composite
def by_sizes(draw: st.DrawFn, builder: Builder, level: Level, in_python: bool) -> list[Leveled]:
    """A few rows grown to several sizes, and now and then a probe of each column."""
    b = draw(_builders(builder, level))
    rng = stream(b.seed, builder.seed % 2**64, draw(_TURNS))
    lowest, case = draw(_of_a_family(b, (3, 3, draw(st.integers(1, 7))), level))
    case = draw(_in_any_form(case, in_python))
    cases = [(lowest, _grown(b, case, rng)) for _ in range(8)]
    if "widths" in b.sampler.special_checks and rng.randint(2):
        params = b.case(families.plain, 0, (1, 1, 2)).params
        width = min(_size(rng, 4096), most_columns(b.metric))
        probes = Probes(b.metric, b.dtype, params).at(width, one_sided=True)
        cases += [(BASIC, probe) for probe in probes]
    return cases


@st.composite
def in_bulk(draw: st.DrawFn, builder: Builder, level: Level, in_python: bool) -> list[Leveled]:
    """Several pairs of rows, with far more values than could be drawn one by one."""
    b = draw(_builders(builder, level))
    b = replace(b, seed=b.seed + builder.seed)
    width = 6 if b.sampler.costs_the_square else 24
    first, lowest, family = draw(_TURNS), ACCURATE, families.assorted
    if level is BASIC or b.dtype in ("bool", "str"):
        lowest, family = BASIC, families.plain
    return [(lowest, b.case(family, first + turn, (1, 1, width))) for turn in range(10)]
