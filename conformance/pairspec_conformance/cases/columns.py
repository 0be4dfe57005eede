"""The part of the corpus for a parameter of the columns, such as the weights."""

from dataclasses import replace

import numpy as np

from pairspec_conformance.cases import corpus
from pairspec_conformance.cases import families as f
from pairspec_conformance.cases.builder import Builder
from pairspec_conformance.cases.corpus import ACCURATE, BASIC, ROBUST, Cases, Source, small
from pairspec_conformance.cases.growth import Growth
from pairspec_reference.parameters import ColumnParameter


def with_parameter(parameter: ColumnParameter) -> Source:
    """What the other checks do without it, in brief, and then its extreme values."""

    def source(given: Builder) -> Cases:
        b = replace(given, per_column={parameter.name: parameter.samples})
        if not parameter.required:  # Or every other check has had it.
            yield from _small(b)
            yield from _large(b)
        if parameter.zero_leaves_out and b.dtype != "str":
            yield from _left_out(b, parameter.name)
        if parameter.extremes:
            b = replace(given, per_column={parameter.name: parameter.extremes})
            yield from _extreme(b, len(parameter.extremes))

    return source


def _small(b: Builder) -> Cases:
    yield from corpus.formula(b)
    for level, family in corpus.hard_families(b):
        yield from small(level, family, 10, 2)(b)
    if b.dtype != "str":
        yield from small(ACCURATE, f.aligned, 5, 1)(b)
        yield from small(ACCURATE, f.degenerate, 5, 1)(b)


def _large(b: Builder) -> Cases:
    if not b.thorough or b.dtype == "str":
        yield BASIC, b.grown(f.plain, 0, corpus.DEEP)
        return
    for turn, growth in enumerate((*corpus.SHAPES, corpus.BULKY)):
        yield BASIC, b.grown(f.plain, turn, growth)
    yield BASIC, b.grown(f.plain, 1, Growth(133, 133, 67), itself=True)
    for turn, (level, family) in enumerate(corpus.hard_families(b)):
        yield level, b.grown(family, turn, corpus.DEEP)


def _left_out(b: Builder, name: str) -> Cases:
    """A column of weight 0 holds what would spoil any distance, or hide a degenerate row."""
    fillings = [(ACCURATE, f.degenerate, 1.0)]
    if b.dtype.startswith("float"):
        junk = np.nan, np.inf, float(np.finfo(b.dtype).max)
        fillings += [(ROBUST, f.plain, value) for value in junk]
    for turn, (level, family, value) in enumerate(fillings):
        case = b.case(family, turn, (2, 2, 5))
        case.params[name][turn], case.params[name][-1] = 0.0, 1.0
        case.x[:, turn] = case.y[:, turn] = value
        yield level, case


def _extreme(b: Builder, kinds: int) -> Cases:
    """Those beyond ordinary magnitude are raised to `robust`, as any case is."""
    for level, family in (ACCURATE, f.plain), *corpus.hard_families(b):
        yield from small(level, family, 2 * kinds, 2)(b)
    for turn in b.turns(kinds, 0):
        yield ACCURATE, b.grown(f.plain, turn, Growth(35, 37, 19))
