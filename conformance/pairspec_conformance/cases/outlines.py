"""What Hypothesis draws: outlines, which a family of inputs then fills in for a metric and dtype.

One pool of outlines serves every check, which makes a case several times cheaper than drawing it
value by value. Every choice is an integer below 100: Hypothesis mixes the larger constants of
whatever local modules are imported into its draws, and a verdict must not depend on those.
"""

import functools
from dataclasses import dataclass

from hypothesis import HealthCheck, Phase, Verbosity, given, seed, settings
from hypothesis import strategies as st

_WIDTHS = (3, 2, 1, 4, 5, 2, 3, 1, 6, 7, 8, 9, 2, 3, 12, 16, 17, 23, 33)


@dataclass(frozen=True)
class Outline:
    """The shape of a case, and the seeds of its values."""

    n: int
    m: int
    columns: int
    entropy: tuple[int, ...]
    free: tuple[tuple[int, int], ...]
    """Values that follow no family: a signed mantissa, and a place in the range of exponents."""


_PERCENT = st.integers(0, 99)
OUTLINES = st.builds(
    Outline,
    n=st.integers(1, 4),
    m=st.integers(1, 4),
    columns=st.sampled_from(_WIDTHS),
    entropy=st.tuples(_PERCENT, _PERCENT, _PERCENT),
    free=st.lists(st.tuples(st.integers(-99, 99), _PERCENT), min_size=2, max_size=6).map(tuple),
)


@functools.lru_cache(maxsize=4)
def draw_outlines(seed_value: int, count: int) -> list[Outline]:
    drawn: list[Outline] = []

    @seed(seed_value)
    @settings(
        max_examples=count,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        derandomize=False,
        backend="hypothesis",
        verbosity=Verbosity.quiet,
        suppress_health_check=list(HealthCheck),
    )
    @given(OUTLINES)
    def collect(outline: Outline) -> None:
        drawn.append(outline)

    collect()
    return drawn
