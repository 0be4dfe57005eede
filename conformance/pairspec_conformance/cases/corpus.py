"""The corpus: for each check a source of cases, each with the lowest level that may cover it."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from pairspec_conformance.cases import families as f
from pairspec_conformance.cases.builder import Builder
from pairspec_conformance.cases.case import Case
from pairspec_conformance.cases.families import Family
from pairspec_conformance.cases.growth import Growth
from pairspec_conformance.cases.layouts import EXOTIC_LAYOUTS, LAYOUTS
from pairspec_reference.laws import ZERO_DIAGONAL
from pairspec_reference.levels import Level
from pairspec_reference.parameters import for_columns

BASIC, ACCURATE, ROBUST = Level
Cases = Iterator[tuple[Level, Case | None]]
"""None stands for a large case that the metric's space does not have."""
Source = Callable[[Builder], Iterable[tuple[Level, Case | None]]]

# Sizes lie just past round numbers, and n × m × d stays small enough for a target that broadcasts.
_TALL, _BROAD, _SQUARE = Growth(1031, 37), Growth(35, 2053), Growth(261, 259)
DEEP, BULKY = Growth(70, 131, 133), Growth(301, 263, 131)
SHAPES = (
    DEEP,
    Growth(3, 2, 4133, "tail"),
    _TALL,
    _BROAD,
    _SQUARE,
    Growth(1030, 9, 131),
    Growth(1027, 1033),
    Growth(1, 5003, 17),
    Growth(4111, 1),
    Growth(19, 21, 1031),
    Growth(64, 256, 64),
    Growth(5, 4, 259, "tail"),
    Growth(2, 2, 270, "stagger"),
    Growth(2, 66001),
    Growth(66001, 2),
)


def small(level: Level, family: Family, thorough: int, light: int) -> Source:
    return lambda b: ((level, case) for case in b.cases(family, thorough, light))


def hard_families(b: Builder) -> list[tuple[Level, Family]]:
    """Those that a fast path for large input is most likely to get wrong."""
    if b.dtype.startswith("float"):
        accurate = [(ACCURATE, family) for family in (f.near_duplicates, f.offset, f.scales)]
        return [*accurate, (ROBUST, f.overflow), (ROBUST, f.underflow)]
    if b.dtype in ("bool", "str") or "integer_wrap" not in b.sampler.special_checks:
        return [(ACCURATE, f.near_duplicates)]
    hard: list[tuple[Level, Family]] = [(ACCURATE, f.integer_wrap), (ACCURATE, f.offset)]
    if b.dtype.endswith("64"):
        hard.append((ROBUST, f.big_integers))
    return hard


def formula(b: Builder) -> Cases:
    corners = (1, 1, 1), (1, 3, 2), (3, 1, 4), (3, 3, 3), (2, 4, 1)
    for turn in b.turns(max(14, b.variety()), 3):
        yield BASIC, b.case(f.plain, turn)
    for turn, shape in enumerate(corners if b.thorough else corners[::3]):
        yield BASIC, b.case(f.plain, turn, shape)
    for order in b.sampler.more_formula_cases(b.thorough, b.effort):
        yield BASIC, b.case(*order)
    # Each value of a parameter meets rows on which it matters, as it does not in a single column.
    for turn in b.turns(b.variety(), 0):
        case = b.case(f.plain, f.TURNS_TO_NOISE * turn, (1, 1, 4), params_turn=turn)
        if b.metric.degree(b.metric.read_params(case.params)) > f.HIGH_POWER:
            case = b.case(f.ones_and_twos, turn, (1, 1, 4))  # Plain rows may be outside `basic`.
        yield BASIC, case


def degenerate(b: Builder) -> Cases:
    """Zero rows are special to some metrics only; the runner raises those cases to `robust`."""
    yield from small(ACCURATE, f.degenerate, 4, 2)(b)
    yield ACCURATE, b.grown(f.degenerate, 0, DEEP)
    if b.thorough:
        yield ACCURATE, b.grown(f.degenerate, 4, _TALL)


def for_laws(b: Builder) -> Cases:
    """Right values imply the laws, so a few cases do: they name what a wrong value breaks."""
    for family in (f.plain, f.grid) if b.thorough else (f.grid,):
        yield from ((BASIC, case) for case in b.cases(family, 2, 1, arranged=False))
    if not b.thorough:
        return
    yield from small(ACCURATE, f.near_duplicates, 2, 0)(b)
    yield from small(ACCURATE, f.aligned, b.sampler.aligned_law_cases, 0)(b)
    if b.name == ZERO_DIAGONAL.name:
        yield from small(ROBUST, f.plain, 4, 0)(b)
    for weighted in b.with_optional_columns():
        yield from small(BASIC, f.grid, 3, 0)(weighted)


_SHAPES_OF_CLAIMS = (
    *((1, 3, width) for width in (47, 64, 65, 100, 128, 129, 256, 300, 384, 768, 1024, 1536)),
    *((1, 1, width) for width in range(130, 160)),  # Each remainder of a vector loop.
    *((1, 131, 3), (9, 17, 8), (32, 32, 16), (67, 35, 5)),
)


def for_claims(b: Builder) -> Cases:
    """With no reference, the laws are all that there is to check, so they get many cases."""
    for level, family in (
        (BASIC, f.plain),
        (BASIC, f.grid),
        (BASIC, f.sixteenths),
        (ACCURATE, f.sixteenths),
        (ACCURATE, f.near_duplicates),
        (ACCURATE, f.aligned),
    ):
        yield from small(level, family, 30, 10)(b)
    for turn, shape in enumerate(_SHAPES_OF_CLAIMS):
        yield BASIC, b.case(f.sixteenths, turn, shape)
        if shape[0] == 1:
            yield ACCURATE, b.case(f.one_column_apart, turn, shape)


def itself(b: Builder) -> Cases:
    hard = hard_families(b) if b.thorough else hard_families(b)[:1]
    for level, family in (BASIC, f.plain), *hard:
        for turn, columns in zip(b.turns(2, 1), itertools.cycle((2, 3, 4, 5))):
            yield level, replace(b.case(family, turn, (3, 1, columns)), y=None)
    yield BASIC, b.grown(f.plain, 0, Growth(133, 133, 67), itself=True)
    if b.thorough:
        yield BASIC, b.grown(f.plain, 1, Growth(531, 531), itself=True)
        yield ACCURATE, b.grown(f.near_duplicates, 2, Growth(261, 261, 67), itself=True)


def layouts(b: Builder) -> Cases:
    for turn, layout in enumerate(LAYOUTS):
        if layout == "c" or not (b.thorough or layout in ("fortran", "strided", "byte-swapped")):
            continue
        level = ROBUST if layout in EXOTIC_LAYOUTS else BASIC
        yield level, replace(b.case(f.plain, turn, (3, 2, 4)), layout=layout)
        if not b.thorough:
            continue
        for weighted in b.with_optional_columns():
            yield level, replace(weighted.case(f.plain, 0, (3, 2, 4)), layout=layout)
        if grown := b.grown(f.plain, turn, Growth(67, 131, 35)):
            yield level, replace(grown, layout=layout)
        if layout in ("fortran", "sliced", "strided"):
            for level, family in hard_families(b):
                yield level, replace(b.case(family, turn, (2, 2, 3)), layout=layout)


def mixed(b: Builder) -> Cases:
    for turn, side in zip(b.turns(4, 0), itertools.cycle("xy")):
        whole = replace(b, dtype="int64").case(f.grid, turn, (2, 2, 3)).x
        case = b.case(f.plain, f.TURNS_TO_NOISE * turn, (2, 2, 3), params_turn=turn)
        yield ACCURATE, replace(case, **{side: whole})


def large(b: Builder) -> Cases:
    shapes = SHAPES if b.thorough and b.dtype != "str" else SHAPES[:4]
    for turn, growth in enumerate(shapes * b.effort):
        yield BASIC, b.grown(f.plain, turn, growth)
    if b.dtype in ("float64", "float32"):
        yield BASIC, b.grown(f.plain, 0, BULKY)
        yield ACCURATE, b.grown(f.offset, 3, BULKY)
    if b.thorough or b.dtype in ("uint8", "int64"):
        yield BASIC, b.grown(f.spike, 0, Growth(1100, 1, 1101, "spikes"))
    # A counter of 8 or 16 bits, and a sum of 32.
    may_wrap = b.thorough or b.dtype.endswith("int8") or b.metric.space.only_counts
    for columns in (300, 70001) if may_wrap else (300,):
        if case := b.grown(f.far_apart, 0, Growth(1, 2, columns)):
            case = b.sampler.with_large_terms(case)
            yield ACCURATE, replace(case, x=case.x[:1])
    fewer = [DEEP, _SQUARE, Growth(1030, 9, 131), _BROAD] if b.thorough else [DEEP]
    hard = itertools.product(range(b.effort), hard_families(b), fewer)
    for turn, (_, (level, family), growth) in enumerate(hard):
        yield level, b.grown(family, turn, growth)
    if b.thorough:  # One query, and the widths of embeddings, often have a fast path of their own.
        for turn, (level, family) in enumerate(hard_families(b)[:2]):
            for growth in Growth(1, 1024, 128), Growth(32, 64, 768), Growth(8, 8, 1536):
                yield level, b.grown(family, turn, growth)


def repeated(b: Builder) -> Cases:
    for turn, m in zip(b.turns(3, 1), itertools.cycle((3, 4))):
        yield BASIC, b.case(f.plain, turn, (3, m, 4))
    if b.thorough:
        yield BASIC, replace(b.case(f.plain, 3, (3, 2, 4)), layout="fortran")
        yield BASIC, b.grown(f.plain, 0, Growth(261, 259, 19))


def no_rows(b: Builder) -> Cases:
    case = b.case(f.plain, 0, (2, 3, 4))
    for n, m in (0, 3), (2, 0), (0, 0):
        yield ROBUST, replace(case, x=case.x[:n], y=case.y[:m])


def non_finite(b: Builder) -> Cases:
    spots = list(enumerate(itertools.product((0, -1), "xy", (np.nan, np.inf, -np.inf))))
    among_many_rows = (4, 6, 9)
    for turn, (column, side, value) in spots if b.thorough else spots[::4]:
        if turn in among_many_rows:
            case = b.grown(f.plain, turn, Growth(70, 131))
        else:
            case = b.case(f.plain, turn, (2, 2, 3))
        assert case
        for rows in case.x, case.y:  # A missing value in the other row would hide it.
            rows[:, column] = np.nan_to_num(rows[:, column])
        getattr(case, side)[1, column] = value
        yield ROBUST, case


def own_kinds(b: Builder) -> Cases:
    """The families that the metric's space has for itself, alone and in a large batch."""
    for turn, family in enumerate(b.sampler.own_families):
        yield from small(ACCURATE, family, 12, 2)(b)
        yield from small(ROBUST, family, 4, 1)(b)
        for variant in b.turns(4, 0):
            yield ACCURATE, b.grown(family, 4 * turn + variant, Growth(37, 67, 35))


def invalid_rows(b: Builder) -> Cases:
    yield from ((ROBUST, case) for case in b.sampler.invalid(b.case(f.plain, 0, (1, 1, 4))))


def bad_shapes(b: Builder) -> Cases:
    case = b.case(f.plain, 0, (2, 2, 3), arrangement=b.sampler.of_three_columns)
    yield from ((ROBUST, mismatched) for mismatched in b.sampler.mismatched(case))
    for weighted in b.with_optional_columns():
        case = weighted.case(f.plain, 0, (2, 2, 3))
        for columns in [0], [0, 1, 2, 0]:
            yield ROBUST, replace(case, params=for_columns(case.params, np.array(columns)))


def memory(b: Builder) -> Cases:
    shape = 4, 5, 6 if b.sampler.costs_the_square else 7
    for turn in range(2 if b.variety() and b.dtype == "float64" else 1):
        yield ROBUST, b.case(f.plain, turn, shape)
    if b.dtype == "float64":
        yield from (
            (ROBUST, weighted.case(f.plain, 0, shape)) for weighted in b.with_optional_columns()
        )


def with_ties(*itself: bool) -> Source:
    """For the optional operations. Whether x meets itself follows the given values in turn."""

    def source(b: Builder) -> Cases:
        hard = hard_families(b)
        chosen = [(BASIC, f.plain), (ACCURATE, f.grid), (ACCURATE, f.grid), *hard]
        chosen += [(ACCURATE, family) for family in b.sampler.own_families]
        if not b.thorough:
            chosen = [chosen[1], hard[-1]]
        size = 4 if b.thorough and not b.sampler.costs_the_square else 3
        for turn, (level, family) in enumerate(chosen):
            case = b.case(family, turn, (size, size, (2, 3, 4)[turn % 3]))
            yield level, replace(case, y=None) if itself[turn % len(itself)] else case
        if b.thorough:
            for turn, (family, columns) in enumerate(_LARGE_WITH_TIES):
                growth = Growth(139, 139, columns)
                yield ACCURATE, b.grown(family, turn, growth, itself[turn % len(itself)])
        if b.thorough and not b.per_column:
            for growth in _SHAPES_OF_OPERATIONS:
                if not all(itself) or growth.n == growth.m:
                    yield BASIC, b.grown(f.plain, 0, growth, all(itself))

    def also_with_columns(b: Builder) -> Cases:
        yield from source(b)
        if b.thorough:
            for weighted in b.with_optional_columns():
                yield from source(weighted)

    return also_with_columns


_SHAPES_OF_OPERATIONS = (
    *(Growth(1, 1024, 128), Growth(64, 64, 128), Growth(16, 16, 768)),
    *(Growth(9, 2051), Growth(33, 33, 63)),
)
_LARGE_WITH_TIES = ((f.grid, None), (f.near_duplicates, 67), (f.offset, None))
