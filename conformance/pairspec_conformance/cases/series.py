"""The part of the corpus that only series have."""

import itertools
from dataclasses import replace

from pairspec_conformance.cases import families as f
from pairspec_conformance.cases.builder import Builder
from pairspec_conformance.cases.corpus import BASIC, ROBUST, Cases
from pairspec_conformance.cases.samplers.sampler import Arrangement
from pairspec_reference.spaces.series import SLOPE, WINDOW

_PLAIN_AND_SHIFTED = (f.plain, f.plain, f.shifted, f.shifted)


def unequal_lengths(b: Builder) -> Cases:
    ragged = Arrangement(ragged=True)
    for turn, family in zip(b.turns(24, 2), itertools.cycle(_PLAIN_AND_SHIFTED)):
        yield BASIC, b.case(family, turn, (2, 2, 7), arrangement=ragged)
    # A window is lopsided between unequal lengths, which shows only while it is narrow.
    if WINDOW.name in b.free:
        no_slope = {SLOPE.name: None} if SLOPE.name in b.free else {}
        for turn, window in zip(b.turns(24, 0), itertools.cycle((0, 1, 2))):
            noise_of_like_lengths = 2 * f.TURNS_TO_NOISE * turn
            case = b.case(f.plain, noise_of_like_lengths, (2, 2, 10), arrangement=ragged)
            yield BASIC, replace(case, params={**case.params, WINDOW.name: window, **no_slope})


def channels(b: Builder) -> Cases:
    families, counts = itertools.cycle(_PLAIN_AND_SHIFTED), itertools.cycle((2, 3, 1))
    for turn, family, count in zip(b.turns(8, 2), families, counts, strict=False):
        yield BASIC, b.case(family, turn, (2, 2, 7), arrangement=Arrangement(count))


def no_path(b: Builder) -> Cases:
    if SLOPE.name in b.free:
        case = b.case(f.plain, 0, (1, 1, 7))
        yield ROBUST, replace(case, x=case.x[:, :2], params={**case.params, SLOPE.name: 2.0})
