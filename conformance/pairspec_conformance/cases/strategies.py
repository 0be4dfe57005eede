"""Hypothesis strategies for cases. Unlike the corpus, they can draw any value and any size."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from pairspec_conformance.cases import families
from pairspec_conformance.cases.builder import Builder
from pairspec_conformance.cases.case import Case, Shape
from pairspec_conformance.cases.corpus import ACCURATE, BASIC, ROBUST, hard_families
from pairspec_conformance.cases.families import Draw
from pairspec_conformance.cases.growth import Growth
from pairspec_conformance.cases.layouts import EXOTIC_LAYOUTS, LAYOUTS
from pairspec_conformance.cases.probes import Probes
from pairspec_conformance.cases.randomness import stream
from pairspec_reference.formats import EXACT_INTEGERS, Array
from pairspec_reference.levels import Level
from pairspec_reference.parameters import Parameter

Leveled = tuple[Level, Case]
"""A case, and the lowest level that may cover it."""

_TURNS = st.integers(0, 999)
_MOST_TERMS = 2_000_000
_MOST_SIZE = 5000


def _number(parameter: Parameter) -> st.SearchStrategy[Any]:
    samples = st.sampled_from(parameter.samples)
    if parameter.span is None:
        return samples
    return samples | st.floats(*parameter.span).map(parameter.kind)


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


def _values(dtype: np.dtype[Any], level: Level) -> st.SearchStrategy[Any]:
    """Small whole numbers, moderate ones, and any that the level may cover."""
    if dtype.kind == "b":
        return st.booleans()
    if dtype.kind == "U":
        return st.text(st.characters(min_codepoint=1, codec="utf-8"), max_size=3)
    if dtype.kind in "iu":
        most = math.inf if level is ROBUST else EXACT_INTEGERS
        low, high = int(max(np.iinfo(dtype).min, -most)), int(min(np.iinfo(dtype).max, most))
        return st.integers(max(low, -9), 9) | st.integers(low, high)
    bits: Any = 8 * dtype.itemsize
    exponent = {16: 14, 32: 24, 64: 96}[bits]
    large = st.floats(2.0**-exponent, 2.0**exponent, width=bits)
    if level is ROBUST:
        large = st.floats(0, allow_infinity=False, width=bits)
    magnitudes = st.integers(0, 9).map(float) | st.floats(2**-10, 2**12, width=bits) | large
    return st.builds(math.copysign, magnitudes, st.sampled_from([1, -1]))


@st.composite
def _rows(draw: st.DrawFn, dtype: np.dtype[Any], shape: tuple[int, int], level: Level) -> Array:
    """Unrelated rows, or rows near the first, which are where formulas cancel."""
    values = _values(dtype, level)
    rows: Array = draw(arrays.arrays("U3" if dtype.kind == "U" else dtype, shape, elements=values))
    if not draw(st.booleans()):
        return rows
    if dtype.kind != "f":
        return np.where(draw(arrays.arrays(bool, shape)), rows, rows[0])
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
    lowest, family = draw(st.sampled_from([pair for pair in every if pair[0] <= level]))
    arrangement = draw(st.sampled_from(b.sampler.arrangements))
    return lowest, b.case(family, draw(_TURNS), shape, arrangement=arrangement)


@st.composite
def small_cases(
    draw: st.DrawFn, builder: Builder, level: Level, most_rows: int = 3, most_columns: int = 8
) -> Leveled:
    """Valid input that the level may cover. `basic` is for well-conditioned families alone."""
    b, rows = draw(_builders(builder, level)), st.integers(1, most_rows)
    shape = draw(rows), draw(rows), draw(st.integers(1, most_columns))
    if level > BASIC and not draw(st.booleans()):
        return draw(_value_by_value(b, shape, level))
    return draw(_of_a_family(b, shape, level))


def _sizes(most: int) -> st.SearchStrategy[int]:
    """Small ones, multiples of a power of two and their neighbours, and any other."""
    most = max(1, min(most, _MOST_SIZE))
    beside_a_multiple = st.builds(
        lambda factor, exponent, step: (factor * 2**exponent + step - 1) % most + 1,
        *(st.integers(1, 40), st.integers(3, 7), st.integers(-1, 1)),
    )
    # Hypothesis favours small integers, but draws from a list evenly.
    return st.integers(1, min(most, 300)) | beside_a_multiple | st.sampled_from(range(1, most + 1))


@st.composite
def _grown(draw: st.DrawFn, b: Builder, case: Case) -> Case:
    drawn: dict[str, Any] = {}
    names = ["n", "m", "columns"] if "widths" in b.sampler.special_checks else ["n", "m"]
    for name in draw(st.permutations(names)):
        drawn[name] = draw(_sizes(_MOST_TERMS // 8 // math.prod(drawn.values())))
    if "columns" in drawn:  # Fewer might leave only columns of weight 0.
        drawn["columns"] = max(drawn["columns"], case.shape[2])
    if case.y is None:
        drawn["n"] = drawn["m"] = min(drawn["n"], drawn["m"])
    grown = b.sampler.grown(case, Growth(**drawn, spread="cycle"), b.fixed)
    assert grown
    return grown


@st.composite
def any_cases(draw: st.DrawFn, builder: Builder, level: Level, in_python: bool) -> Leveled:
    """Also large ones, x against itself, and for a Python target any memory layout."""
    kind = draw(st.sampled_from(["small", "small", "grown", "grown", "probe of each column"]))
    if kind == "probe of each column" and "widths" in builder.sampler.special_checks:
        params = draw(_builders(builder, BASIC)).case(families.plain, 0, (1, 1, 2)).params
        probes = Probes(builder.metric, builder.dtype, params).at(
            draw(_sizes(4096)), one_sided=True
        )
        return BASIC, draw(st.sampled_from(probes))
    lowest, case = draw(small_cases(builder, level))
    if draw(st.integers(0, 7)) == 7:
        case = replace(case, y=None)
    if in_python and draw(st.integers(0, 3)) == 3:
        layouts = [name for name in LAYOUTS if name not in EXOTIC_LAYOUTS]
        case = replace(case, layout=draw(st.sampled_from(layouts)))
    return lowest, draw(_grown(builder, case)) if kind == "grown" else case
