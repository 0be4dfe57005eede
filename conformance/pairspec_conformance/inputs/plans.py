"""Plans: which cases a check is given, each with the lowest level that may cover it."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from pairspec_conformance.inputs import families as f
from pairspec_conformance.inputs.builder import Builder
from pairspec_conformance.inputs.cases import Case, Growth
from pairspec_conformance.inputs.families import Family
from pairspec_conformance.targets.calls import EXOTIC_LAYOUTS, LAYOUTS
from pairspec_reference.levels import Level
from pairspec_reference.model import Domain

BASIC, ACCURATE, ROBUST = Level
Planned = Iterator[tuple[Level, Case | None]]
Plan = Callable[[Builder], Iterable[tuple[Level, Case | None]]]

# Sizes lie just past round numbers, and n × m × d stays small enough for a target that broadcasts.
_TALL, _BROAD, _SQUARE = Growth(1031, 37), Growth(35, 2053), Growth(261, 259)
_DEEP, _BULKY = Growth(70, 131, 133), Growth(301, 263, 131)
_SHAPES = (
    _DEEP,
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


def small(level: Level, family: Family, thorough: int, light: int) -> Plan:
    return lambda b: ((level, case) for case in b.cases(family, thorough, light))


def _hard_families(b: Builder) -> list[tuple[Level, Family]]:
    """Those that a fast path for large input is most likely to get wrong."""
    if b.dtype.startswith("float"):
        accurate, robust = [f.near_duplicates, f.offset, f.scales], [f.overflow, f.underflow]
    elif b.dtype in ("bool", "str") or b.metric.domain is Domain.PLACES:
        accurate, robust = [f.near_duplicates], []
    else:
        accurate, robust = [f.integer_wrap, f.offset], [f.big_integers] * b.dtype.endswith("64")
    return [(ACCURATE, family) for family in accurate] + [(ROBUST, family) for family in robust]


def formula(b: Builder) -> Planned:
    corners = (1, 1, 1), (1, 3, 2), (3, 1, 4), (3, 3, 3), (2, 4, 1)
    for turn in b.turns(max(14, b.variety()), 3):
        yield BASIC, b.case(f.plain, turn)
    for turn, shape in enumerate(corners if b.thorough else corners[::3]):
        yield BASIC, b.case(f.plain, turn, shape)
    if b.metric.domain is Domain.SERIES:
        for turn in b.turns(30, 2):
            yield BASIC, b.case(f.shifted, turn, (1, 2, 6 + turn % 9))
        for turn in b.turns(2, 0):
            yield BASIC, b.case(f.shifted, turn, (1, 1, 45), params_turn=(0, 8)[turn % 2])
    elif b.thorough:  # Every remainder of any unrolled loop.
        for columns in (*range(5, 18), 31, 32, 33, 63, 64, 65, 100):
            yield BASIC, b.case(f.plain, columns, (1, 1, columns), params_turn=columns % 3)


def series_of(ragged: bool = False, channels: bool = False) -> Plan:
    def plan(b: Builder) -> Planned:
        for turn in b.turns(24 if ragged else 8, 2):
            family, count = (f.plain, f.shifted)[turn // 2 % 2], channels * (1 + (turn + 1) % 3)
            yield BASIC, b.case(family, turn, (2, 2, 7), channels=count, ragged=ragged)
        # A window is lopsided between unequal lengths, which shows only while it is narrow.
        for turn in b.turns(24, 0) if ragged and b.is_free("window") else ():
            case = b.case(f.plain, 10 * turn, (2, 2, 10), ragged=True)
            narrow = {"window": turn % 3} | ({"slope": None} if b.is_free("slope") else {})
            yield BASIC, replace(case, params={**case.params, **narrow})

    return plan


def degenerate(b: Builder) -> Planned:
    """Zero rows are special to some metrics only; the runner raises those cases to `robust`."""
    yield from small(ACCURATE, f.degenerate, 4, 2)(b)
    yield ACCURATE, b.grown(f.degenerate, 0, _DEEP)
    if b.thorough:
        yield ACCURATE, b.grown(f.degenerate, 4, _TALL)


def for_laws(b: Builder) -> Planned:
    """Right values imply the laws, so a few cases do: they name what a wrong value breaks."""
    for family in (f.plain, f.grid)[not b.thorough :]:
        yield from ((BASIC, case) for case in b.cases(family, 2, 1, varied=False))
    if b.thorough:
        yield from small(ACCURATE, f.near_duplicates, 2, 0)(b)
        angular = b.metric.domain in (Domain.DIRECTIONS, Domain.PLACES)
        yield from small(ACCURATE, f.aligned, 6 if angular else 1, 0)(b)
    if b.thorough and b.name == "zero_diagonal":
        yield from small(ROBUST, f.plain, 4, 0)(b)


def for_claims(b: Builder) -> Planned:
    """With no reference, the laws are all that there is to check, so they get many cases."""
    for level, family in (
        (BASIC, f.plain),
        (BASIC, f.grid),
        (ACCURATE, f.near_duplicates),
        (ACCURATE, f.aligned),
    ):
        yield from small(level, family, 30, 10)(b)


def itself(b: Builder) -> Planned:
    for level, family in (BASIC, f.plain), *_hard_families(b)[: None if b.thorough else 1]:
        for turn in b.turns(2, 1):
            yield level, replace(b.case(family, turn, (3, 1, 2 + turn % 4)), y=None)
    yield BASIC, b.grown(f.plain, 0, Growth(133, 133, 67), itself=True)
    if b.thorough:
        yield BASIC, b.grown(f.plain, 1, Growth(531, 531), itself=True)
        yield ACCURATE, b.grown(f.near_duplicates, 2, Growth(261, 261, 67), itself=True)


def layouts(b: Builder) -> Planned:
    for turn, layout in enumerate(LAYOUTS):
        if turn and (b.thorough or layout in ("fortran", "strided", "byte-swapped")):
            level = ROBUST if layout in EXOTIC_LAYOUTS else BASIC
            yield level, replace(b.case(f.plain, turn, (3, 2, 4)), layout=layout)
            large = b.thorough and b.grown(f.plain, turn, Growth(67, 131, 35))
            yield level, replace(large, layout=layout) if large else None
            for level, family in _hard_families(b) if b.thorough and turn < 4 else ():
                yield level, replace(b.case(family, turn, (2, 2, 3)), layout=layout)


def mixed(b: Builder) -> Planned:
    for turn in b.turns(4, 0):
        whole = replace(b, dtype="int64").case(f.grid, turn, (2, 2, 3)).x
        case = b.case(f.plain, 5 * turn, (2, 2, 3), params_turn=turn)
        yield ACCURATE, replace(case, **{"xy"[turn % 2]: whole})


def large(b: Builder) -> Planned:
    for round_ in range(b.effort):
        shapes = _SHAPES if b.thorough and b.dtype != "str" else _SHAPES[:4]
        for turn, growth in enumerate(shapes, round_ * len(shapes)):
            yield BASIC, b.grown(f.plain, turn, growth)
    if b.dtype in ("float64", "float32"):
        yield BASIC, b.grown(f.plain, 0, _BULKY)
        yield ACCURATE, b.grown(f.offset, 3, _BULKY)
    if b.thorough or b.dtype in ("uint8", "int64"):
        yield BASIC, b.grown(f.spike, 0, Growth(1100, 1, 1101, "spikes"))
    # A counter of 8 or 16 bits, and a sum of 32.
    counted = b.metric.domain in (Domain.LABELS, Domain.SETS)
    for columns in (300, 70001) if b.thorough or b.dtype.endswith("int8") or counted else (300,):
        case = b.grown(f.far_apart, 0, Growth(1, 2, columns))
        if case and b.metric.domain in (Domain.DIRECTIONS, Domain.SETS):
            case = replace(case, y=np.array([case.x[0], np.arange(3) == 0], case.x.dtype))
        yield ACCURATE, case and replace(case, x=case.x[:1])
    fewer = [_DEEP, _SQUARE, Growth(1030, 9, 131), _BROAD] if b.thorough else [_DEEP]
    hard = itertools.product(range(b.effort), _hard_families(b), fewer)
    for turn, (_, (level, family), growth) in enumerate(hard):
        yield level, b.grown(family, turn, growth)


def repeated(b: Builder) -> Planned:
    for turn in b.turns(3, 1):
        yield BASIC, b.case(f.plain, turn, (3, 3 + turn % 2, 4))
    if b.thorough:
        yield BASIC, replace(b.case(f.plain, 3, (3, 2, 4)), layout="fortran")
        yield BASIC, b.grown(f.plain, 0, Growth(261, 259, 19))


def no_rows(b: Builder) -> Planned:
    case = b.case(f.plain, 0, (2, 3, 4))
    for n, m in (0, 3), (2, 0), (0, 0):
        yield ROBUST, replace(case, x=case.x[:n], y=case.y[:m])


def non_finite(b: Builder) -> Planned:
    spots = itertools.product((0, -1), "xy", (np.nan, np.inf, -np.inf))
    for turn, (column, side, value) in enumerate(spots):
        if b.thorough or turn % 4 == 0:
            large = turn % 5 == 4 or turn == 6
            case = (
                b.grown(f.plain, turn, Growth(70, 131))
                if large
                else b.case(f.plain, turn, (2, 2, 3))
            )
            getattr(case, side)[1, column] = value
            yield ROBUST, case


def bad_shapes(b: Builder) -> Planned:
    series = b.metric.domain is Domain.SERIES
    case = b.case(f.plain, 0, (2, 2, 3), channels=3 * series)
    yield ROBUST, replace(case, y=case.y[..., :1])
    yield ROBUST, replace(case, x=case.x[..., :-1])
    if b.metric.domain is Domain.PLACES:
        yield ROBUST, replace(case, x=case.x[:, [0, 1, 1]], y=case.y[:, [0, 1, 1]])


def no_path(b: Builder) -> Planned:
    if b.is_free("slope"):
        case = b.case(f.plain, 0, (1, 1, 7))
        yield ROBUST, replace(case, x=case.x[:, :2], params={**case.params, "slope": 2.0})


def memory(b: Builder) -> Planned:
    series = b.metric.domain is Domain.SERIES
    for turn in range(2 if b.variety() and b.dtype == "float64" else 1):
        yield ROBUST, b.case(f.plain, turn, (4, 5, 6 if series else 7))


def with_ties(itself: bool | None = None) -> Plan:
    """For the optional operations; x against itself always, never or every other time."""

    def plan(b: Builder) -> Planned:
        hard = _hard_families(b)
        chosen = [(BASIC, f.plain), (ACCURATE, f.grid), (ACCURATE, f.grid), *hard]
        for turn, (level, family) in enumerate(chosen if b.thorough else [chosen[1], hard[-1]]):
            alone = turn % 2 == 1 if itself is None else itself
            size = 4 if b.thorough and b.metric.domain is not Domain.SERIES else 3
            case = b.case(family, turn, (size, size, 2 + turn % 3))
            yield level, replace(case, y=None) if alone else case
        for turn, family in enumerate((f.grid, f.near_duplicates, f.offset) if b.thorough else ()):
            alone = turn == 1 if itself is None else itself
            yield ACCURATE, b.grown(family, turn, Growth(139, 139, (None, 67)[turn % 2]), alone)

    return plan
