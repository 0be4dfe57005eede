"""The part of the corpus that sweeps widths and row counts, as vector kernels split them.

A kernel works in registers, unrolled loops and tiles, and has other code for what is left over and
for a single query. Each such path is taken at some sizes only.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Set
from dataclasses import replace

from pairspec_conformance.cases import families as f
from pairspec_conformance.cases.builder import Builder
from pairspec_conformance.cases.case import Case
from pairspec_conformance.cases.corpus import BASIC, Cases
from pairspec_conformance.cases.growth import Growth, most_columns, narrowed
from pairspec_conformance.cases.probes import Probes
from pairspec_reference.operations import exact_matrix


def _with_neighbours(sizes: Iterable[int]) -> set[int]:
    return {size + step for size in sizes for step in (-1, 0, 1)}


EMBEDDING_WIDTHS = (64, 96, 100, 128, 256, 300, 384, 512, 768, 1024, 1536, 2048, 3072, 4096)
_MOST_COMMON_WIDTHS = (128, 256, 384, 512, 768, 1024, 1536)
_FEW_WIDTHS = {*range(1, 10), *_with_neighbours((16, 32, 64, 128)), *_MOST_COMMON_WIDTHS}
_MAIN_WIDTHS = {*_FEW_WIDTHS, *range(1, 34), *EMBEDDING_WIDTHS, *_with_neighbours((256, 512, 1024))}
_MANY_WIDTHS = {*_MAIN_WIDTHS, *range(1, 129), *range(128, 513, 32), *range(512, 1025, 64), 784}
WIDTHS = {
    *_MANY_WIDTHS,
    *range(1, 273),
    *range(32, 1025, 32),
    *range(256, 4097, 256),
    *_with_neighbours((320, 384, 768, 1536, 2048, 3072)),
    *(start + rest for start in (512, 1024) for rest in (2, 3, 4, 5, 6, 7, 8, 15, 16, 31, 32)),
    *(500, 1000, 1152, 1408, 1664, 2000, 2880, 4095),
}
_BEYOND = (4097, 5120, 8192)
"""Here a lost column shows in float64, but float32's bound may allow it."""
_QUANTISED = ("float16", "int8", "uint8", "bool")
"""Besides the main dtypes, these have kernels of their own in many libraries."""
_USUAL_DTYPES = ("float16", "int8", "uint8", "int64")
"""Where these do not get the whole sweep, they still get more widths than the rest."""

_BATCHES = ((2, 3), (1, 9), (9, 17), (5, 1), (8, 16), (1, 1), (3, 34))
"""A full tile, a ragged one and a single query take turns."""

_ROUND_COUNTS = (64, 128, 192, 256, 384, 512, 768, 1024, 2048, 4096, 8192)
_LARGE_COUNTS = sorted({*_with_neighbours(_ROUND_COUNTS), 100, 200, 500, 1000, 1536, 5000, 10000})
_MOST_DRAWS = 12
"""In search of rows whose neighbouring distances differ."""
_PERIOD = 7
"""Rows and columns repeat after so many, so that a slip by 1 or by a power of two shows."""


def _in_full(b: Builder) -> bool:
    """Whether the dtype gets the whole sweep. No vector kernel works on strings."""
    if b.dtype == "str":
        return False
    return b.thorough or b.effort > 1 or (b.dtype in _QUANTISED and not b.converts)


def _with_weights(b: Builder) -> list[Builder]:
    return b.with_optional_columns() if b.thorough else []


def _equal_neighbours(b: Builder, case: Case) -> int:
    """In the first row and the first column of its matrix, were they to repeat."""
    params = b.metric.read_params(case.params)
    (row,) = exact_matrix(case.x[:1], case.y, b.metric, params)
    column = [value for (value,) in exact_matrix(case.x, case.y[:1], b.metric, params)]
    lines = (line for line in (row, column) if len(line) > 1)
    return sum(line[i - 1] == line[i] for line in lines for i in range(len(line)))


def _noise(b: Builder, n: int, m: int, params_turn: int, width: int = _PERIOD) -> Case:
    """Among equal distances a misplaced one would not show, and small sets often have those."""
    drawn = []
    for turn in range(params_turn, params_turn + _MOST_DRAWS):
        case = b.case(f.plain, f.TURNS_TO_NOISE * turn, (n, m, width), params_turn)
        drawn.append((_equal_neighbours(b, case), case))
        if drawn[-1][0] == 0:
            break
    return min(drawn, key=lambda pair: pair[0])[1]


def _params_turns(b: Builder) -> range:
    """The first samples of a parameter are those that have code of their own."""
    return range(max(1, min(b.variety(), 6)))


def _dense(
    noise: Case, widths: Iterable[int], batches: Iterable[tuple[int, int]]
) -> Iterator[Case]:
    """Unlike a probe, these show columns that are mixed up, or given the wrong weights."""
    for width, (n, m) in zip(widths, itertools.cycle(batches)):
        if width >= _PERIOD:
            yield replace(noise, growth=Growth(n, m, width, "cycle"))


def _rows_for_tiles(b: Builder, width: int) -> int:
    """Enough for a whole tile and its edge, as far as that is cheap."""
    if b.loops_over_pairs or width > 1100:
        return 1
    return 17 if width <= 130 else 9


def _across_widths(b: Builder, probed: Set[int], dense: Set[int]) -> Iterator[Case]:
    turns, most = _params_turns(b), most_columns(b.metric)
    for turn in turns:
        noise = _noise(b, 2, 2, turn)
        # Every value of a parameter meets the common widths. They share out the others.
        common = _MOST_COMMON_WIDTHS if _in_full(b) and not b.per_column else ()
        own = sorted(w for w in {*sorted(probed)[turn :: len(turns)], *common} if w <= most)
        probes = Probes(b.metric, b.dtype, noise.params)
        for width in own:
            yield from probes.at(width, _in_full(b) and width in dense, _rows_for_tiles(b, width))
        yield from _dense(noise, (width for width in own if width in dense), _BATCHES)


def _widths(b: Builder) -> Iterator[Case]:
    noise = _noise(b, 2, 2, 0)
    if not _in_full(b):
        probed = _MANY_WIDTHS if b.dtype in _USUAL_DTYPES else _FEW_WIDTHS
        yield from _across_widths(b, probed, dense={17, 33})
        for batch in (1, 33), (16, 16):
            yield from _dense(noise, _MOST_COMMON_WIDTHS, [batch])
        for batch in (1, 67), (9, 47):
            yield from _dense(noise, [67], [batch])
        return
    yield from _across_widths(b, WIDTHS, _MAIN_WIDTHS)
    for batch in (1, 1), (1, 33):
        yield from _dense(noise, EMBEDDING_WIDTHS, [batch])
    yield from _dense(noise, _BEYOND, _BATCHES)
    yield from _dense(_noise(b, 1, 2, 0), range(65, 97), [(1, 9)])  # One query, at each remainder.
    for weighted in _with_weights(b):
        yield from _across_widths(weighted, _MAIN_WIDTHS, {*_FEW_WIDTHS, *EMBEDDING_WIDTHS})


def widths(b: Builder) -> Cases:
    """The narrowest first, so that a counterexample is small."""
    most = most_columns(b.metric)
    cases = (case for case in _widths(b) if case.growth and (case.growth.columns or 0) <= most)
    return ((BASIC, case) for case in sorted(cases, key=lambda case: case.shape[2]))


_FEW_SHAPES = (
    *((n, n * 5 % 17) for n in range(1, 17)),
    *((16, 32), (64, 64), (33, 31), (1, 64), (1, 131), (1, 1024), (256, 8), (8, 256)),
)


def _all_shapes() -> list[tuple[int, int]]:
    # Every count on each side; every corner of a small tile, alone and after whole tiles.
    shapes = [*_FEW_SHAPES, *((n, n * 37 % 131) for n in range(1, 131))]
    shapes += itertools.product(range(1, 9), range(1, 9))
    shapes += [(n, m + n // 36 * 8) for n in range(32, 40) for m in range(32, 40)]
    shapes += [(1, count) for count in range(9, 33)] + [(count, 1) for count in range(9, 18)]
    for rest in range(2, 17):
        shapes += [(1024 + rest, rest), (rest, 1024 + rest), (1, 256 + rest)]
    for count, few in zip(_LARGE_COUNTS, itertools.cycle((8, 5, 16, 3)), strict=False):
        shapes += [(1, count), (few, count), (count, few)]
    shapes += [(count, 1) for count in _ROUND_COUNTS]
    shapes += itertools.product((64, 128, 256), (64, 128, 256))
    return [*shapes, (16, 16), (127, 129), (255, 257), (257, 255), (512, 512), (1024, 1024)]


def _rows_and_columns_together(b: Builder) -> Iterator[Case]:
    """Each kind of count in x meets each kind in y, at each kind of width."""
    counts = 1, 5, 32, 47
    shapes = [*itertools.product(counts, counts, (3, 16, 67, 256))]
    shapes += [(1, 47, 1031), (47, 1, 1031), (33, 35, 1031), (32, 32, 768), (16, 32, 1536)]
    shapes += [(96, 96, 64), (99, 128, 67), (128, 99, 64)]  # Past a tile of 64 on every side.
    for few, many, width in (
        (1, 2053, 67),
        (5, 2053, 131),
        (8, 1024, 128),
        (1, 1024, 768),
        (5, 1031, 3),
    ):
        shapes += [(few, many, width), (many, few, width)]
    narrow, wide = (_noise(b, 3, 3, 0, width) for width in (3, _PERIOD))
    for n, m, width in sorted(shapes, key=math.prod):
        growth = narrowed(b.metric, Growth(n, m, width, "cycle"))
        yield replace(narrow if width < _PERIOD else wide, growth=growth)


def _across_shapes(b: Builder, shapes: Iterable[tuple[int, int]]) -> Cases:
    """All on a few rows, so that their exact distances are worked out just once."""
    few = _PERIOD if _in_full(b) and not (b.sampler.costs_the_square or b.per_column) else 3
    cases = [_noise(b, few, few, turn) for turn in _params_turns(b)]
    widths = (None, 32, 35) if _in_full(b) and "widths" in b.sampler.special_checks else (None,)
    for turn, (n, m) in enumerate(sorted(dict.fromkeys(shapes), key=math.prod)):
        if n * m <= 4200 or not b.sampler.costs_the_square:
            width = widths[turn // len(cases) % len(widths)] if n * m < 2**13 else None
            growth = Growth(n, m, width, "cycle")
            yield BASIC, b.sampler.grown(cases[turn % len(cases)], growth, b.fixed)


def _against_itself(b: Builder, counts: Iterable[int]) -> Cases:
    case = replace(_noise(b, 3, 1, 0), y=None)
    return ((BASIC, b.sampler.grown(case, Growth(n, n, None, "cycle"), b.fixed)) for n in counts)


def row_counts(b: Builder) -> Cases:
    if not _in_full(b):
        yield from _across_shapes(b, _FEW_SHAPES)
        yield from _against_itself(b, (8, 33))
        return
    yield from _across_shapes(b, _all_shapes())
    yield from _against_itself(b, (*range(1, 18), *sorted(_with_neighbours((32, 64, 128, 256)))))
    if "widths" in b.sampler.special_checks:
        yield from ((BASIC, case) for case in _rows_and_columns_together(b))
    for weighted in _with_weights(b):
        yield from _across_shapes(weighted, _FEW_SHAPES)


def lengths(b: Builder) -> Cases:
    """What the widths are to vectors."""
    steps = _with_neighbours((16, 32, 64, 128, 256) if _in_full(b) else (16,))
    for turn, length in enumerate(sorted(steps)):
        yield BASIC, b.grown(f.plain, turn, Growth(2, 2, length, "tail"))
