"""The corpus for sparse rows, packed bits and indexes."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pairspec_conformance.cases import families as f
from pairspec_conformance.cases import forms
from pairspec_conformance.cases.builder import Builder
from pairspec_conformance.cases.case import Case
from pairspec_conformance.cases.corpus import ACCURATE, BASIC, Cases, hard_families
from pairspec_conformance.cases.growth import Growth, narrowed
from pairspec_conformance.cases.randomness import stream
from pairspec_reference.formats import Array


def _thinned(case: Case, seed: int, turn: int) -> Case:
    """With about half of the values set to 0. Each row keeps one, so that it stays valid.

    On odd turns all rows lose the same columns, so that those that were close remain so.
    """
    rng = stream(seed, len(case.x), turn)
    shared = rng.uniform(size=case.x.shape[1]) < 0.5

    def thin(rows: Array) -> Array:
        kept = np.tile(shared, (len(rows), 1)) if turn % 2 else rng.uniform(size=rows.shape) < 0.5
        kept[np.arange(len(rows)), np.argmax(rows != 0, axis=1)] = True
        return np.where(kept, rows, np.zeros((), rows.dtype))

    y = None if case.y is None else thin(case.y)
    return replace(case, x=thin(case.x), y=y, origin=f"{case.origin}, thinned out")


def _in_turn(cases: Cases, layouts: Iterator[str]) -> Cases:
    for level, case in cases:
        yield level, case and replace(case, layout=next(layouts))


def _among_zeros(b: Builder, case: Case, n: int, m: int) -> Case | None:
    """Short rows in a wide matrix, where the shortcuts for sparse rows apply."""
    if b.sampler.fixed_width:
        return replace(case, growth=Growth(n, m))
    return b.sampler.grown(case, narrowed(b.metric, Growth(n, m, 131, "tail")), b.fixed)


def sparse(b: Builder) -> Cases:
    for turn, layout in enumerate(forms.SPARSE):
        case = b.case(f.plain, f.TURNS_TO_NOISE * turn, (2, 2, 4), params_turn=turn)
        if layout == forms.CANONICAL:
            yield BASIC, replace(case, layout=layout)
        elif layout in forms.NOT_CANONICAL:
            yield ACCURATE, replace(case, layout=layout)
        yield ACCURATE, replace(_thinned(case, b.seed, 2 * turn), layout=layout)

    def hard() -> Cases:
        families = [(ACCURATE, f.grid), *hard_families(b)]
        families += [(ACCURATE, family) for family in b.sampler.own_families]
        for turn, (level, family) in enumerate(families * b.effort):
            case = _thinned(b.case(family, turn, (2, 2, 5)), b.seed, turn)
            yield level, _among_zeros(b, case, 5, 37)
        yield ACCURATE, b.case(f.degenerate, 0, (3, 3, 3))
        yield ACCURATE, _among_zeros(b, replace(b.case(f.grid, 1, (3, 1, 3)), y=None), 35, 35)
        if b.thorough:  # A column or a row whose number needs more than 16 bits.
            for growth in Growth(1, 2, 70001), Growth(2, 66001):
                case = _thinned(b.case(f.grid, 0, (1, 2, 5)), b.seed, 0)
                yield ACCURATE, b.sampler.grown(case, narrowed(b.metric, growth), b.fixed)
        for weighted in b.with_optional_columns() if b.thorough else ():
            for turn, (level, family) in enumerate(families[:4] * b.effort):
                case = _thinned(weighted.case(family, turn + b.seed, (2, 2, 5)), b.seed, turn)
                yield level, case if turn % 2 else _among_zeros(b, case, 2, 2)

    yield from _in_turn(hard(), itertools.cycle(forms.BOTH_SPARSE))


def sparse_with_ties(b: Builder) -> Cases:
    def cases() -> Cases:
        for turn in b.turns(2, 1):
            case = _thinned(b.case(f.grid, turn, (4, 4, 4)), b.seed, 2 * turn)
            yield ACCURATE, _among_zeros(b, replace(case, y=None) if turn % 2 else case, 67, 67)
        if b.thorough:
            level, family = hard_families(b)[0]
            yield level, _thinned(b.case(family, 0, (3, 3, 4)), b.seed, 1)

    layouts = [layout for layout in forms.BOTH_SPARSE if layout != forms.CANONICAL]
    yield from _in_turn(cases(), itertools.cycle(layouts))


def bits(b: Builder) -> Cases:
    def cases() -> Cases:
        for turn, columns in enumerate((1, 7, 8, 9, 63, 64, 65, 167) * b.effort):
            yield BASIC, b.case(f.plain, turn, (2, 2, columns))
        yield ACCURATE, b.case(f.degenerate, 0, (3, 3, 8))
        for turn, growth in enumerate(
            [Growth(1, 131, 256), Growth(37, 67, 1031), Growth(67, 35, 881)]
        ):
            yield BASIC, b.grown(f.plain, turn, growth)
        yield ACCURATE, b.grown(f.far_apart, 0, Growth(1, 2, 4133))
        yield BASIC, b.grown(f.plain, 0, Growth(35, 35, 70), itself=True)
        for weighted in b.with_optional_columns():
            yield from ((BASIC, weighted.case(f.plain, turn, (2, 2, 11))) for turn in range(3))

    yield from _in_turn(cases(), itertools.cycle(["bits", *forms.BITS]))


def bits_with_ties(b: Builder) -> Cases:
    growths = Growth(1, 131, 67), Growth(67, 67, 19), Growth(35, 35, 256)
    for turn, growth in enumerate(growths * b.effort):
        case = b.grown(f.grid, turn, growth, itself=turn % 3 == 1)
        yield ACCURATE, case and replace(case, layout="bits")


def indexed(b: Builder) -> Cases:
    yield ACCURATE, b.case(f.grid, 0, (3, 3, 3))
    if not b.thorough:
        return
    yield BASIC, replace(b.case(f.plain, 0, (3, 1, 2)), y=None)
    for turn, (level, family) in enumerate(hard_families(b)[::2] * b.effort):
        yield level, b.case(family, turn, (2, 3, 3))
    for weighted in b.with_optional_columns():
        yield ACCURATE, weighted.case(f.grid, 0, (2, 3, 3))
    for turn, growth in enumerate([Growth(1, 259, 35), Growth(35, 1031)]):
        yield ACCURATE, b.grown(f.grid, turn, growth)
