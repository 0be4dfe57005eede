"""What the corpus asks about a space, answered for points. Other spaces override what differs."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, cast

import numpy as np

from pairspec_conformance.cases import families
from pairspec_conformance.cases.case import Case, Shape
from pairspec_conformance.cases.families import Draw, Family
from pairspec_conformance.cases.growth import Growth
from pairspec_reference.declaration import Metric
from pairspec_reference.formats import Array
from pairspec_reference.levels import Level
from pairspec_reference.parameters import Params


class Order(NamedTuple):
    """The arguments of `Builder.case`."""

    family: Family
    turn: int
    shape: Shape
    params_turn: int | None = None


class Arrangement(NamedTuple):
    """How the values of a row become a series. Other rows stay as they are."""

    channels: int = 0
    """0 for an array with no axis of channels."""
    ragged: bool = False


def in_dtype(rows: Array, d: Draw) -> Array:
    if rows.dtype == d.dtype:
        return rows
    if d.dtype.kind == "u" and rows.dtype.kind == "f":
        rows = np.abs(rows)
    with np.errstate(under="ignore"):
        return cast(Array, np.clip(rows.astype(float), *d.ends).astype(d.dtype))


class Sampler:
    special_checks: tuple[str, ...] = ("offset", "integer_wrap", "widths")
    """Which it gets of the checks that not every space does."""
    main_dtypes: tuple[str, ...] = ("float64", "float32", "str")
    """Most code is written for these, so they get most of the cases."""
    stand_ins: ClassVar[Mapping[Family, Family]] = {}
    """Families of its own, in place of general ones that would miss their aim here."""
    own_families: tuple[Family, ...] = ()
    """Those aimed at faults that only its metrics can have."""
    probe_values: ClassVar[Mapping[str, tuple[list[Any], list[Any]]]] = {
        "f": ([1.1, 0], [-1.3, 0]),
        "i": ([1, 0], [-1, 0]),
        "u": ([2, 1], [0, 1]),
        "b": ([1, 0], [1, 0]),
        "U": (["a", "z"], ["b", "z"]),
    }
    """Of x and of y, by kind of dtype. A distance shows where their first values meet."""
    arrangements: tuple[Arrangement, ...] = (Arrangement(),)
    """Taken in turn."""
    of_three_columns = Arrangement()
    """One under which three values to a row or step are three columns."""
    fixed_width: int | None = None
    aligned_law_cases = 1
    costs_the_square = False
    """Whether a distance takes the square of a row's length in work."""
    shrinking_can_invalidate = False
    """Whether smaller or rounder rows may have no distance."""
    any_data_is_well_conditioned = True
    """Whether `basic` covers whatever rows of ordinary magnitude a user's file holds."""

    # Small cases.

    def shape(self, drawn: Shape, turn: int, thorough: bool) -> Shape:
        """For a case that asks for none. Longer rows come in fewer numbers."""
        n, m, columns = drawn
        return (min(n, 2), min(m, 2), columns) if columns > 9 else drawn

    def rows(self, family: Family, d: Draw) -> Array:
        """Valid rows of the family: those of x, then those of y."""
        rows = in_dtype(self.stand_ins.get(family, family)(d), d)
        if family in (families.far_apart, families.spike):  # These are exactly as they must be.
            return rows
        return self.adjusted(rows, d, may_be_degenerate=family is families.degenerate)

    def adjusted(self, rows: Array, d: Draw, may_be_degenerate: bool) -> Array:
        return rows

    def made_valid(self, rows: Array, params: Params, level: Level) -> Array:
        """Any finite values, changed as little as it takes to be rows that the level may cover."""
        return rows

    def arranged(
        self, rows: Array, how: Arrangement, metric: Metric, d: Draw
    ) -> Array | list[Array]:
        return rows

    def more_formula_cases(self, thorough: bool, effort: int) -> Iterator[Order]:
        if thorough:  # Every remainder of any unrolled loop.
            for columns in (*range(5, 18), 31, 32, 33, 63, 64, 65, 100):
                yield Order(families.plain, columns, (1, 1, columns), columns % 3)

    def mismatched(self, case: Case) -> Iterator[Case]:
        """The case with columns that do not match."""
        yield replace(case, y=case.y[..., :1])
        yield replace(case, x=case.x[..., :-1])

    def invalid(self, case: Case) -> Iterator[Case]:
        """A case of one row against one, with finite values that have no distance."""
        return iter(())

    # Large cases.

    def shape_to_grow(self, growth: Growth, turn: int, thorough: bool) -> Shape:
        columns = (3, 5, 7)[turn % 3]
        if growth.spread == "spikes":
            return 1, 1, 2
        if (growth.columns or 0) > 1000:
            return 2, 2, columns
        return (4, 5, columns) if thorough else (3, 3, columns)

    def grown(self, case: Case, growth: Growth, fixed: Params) -> Case | None:
        """None if this space has no such large case."""
        return None if growth.spread == "stagger" else replace(case, growth=growth)

    def rows_for_exact_values(self, case: Case) -> tuple[Any, Any]:
        """Rows that are as far apart as the case's distinct ones."""
        return case.distinct

    def with_large_terms(self, case: Case) -> Case:
        """A case of the family `far_apart`, with every sum in it as large as can be."""
        return case

    def growth_for_memory(self, case: Case, side: int) -> Growth:
        return Growth(side, side, 256)

    # Other people's rows, and those of benchmarks.

    def from_data(self, rows: Array) -> Array | None:
        """What it can use of the rows of a user's file."""
        return rows if rows.ndim == 2 else None

    def are_valid(self, rows: Array, params: Params) -> bool:
        return True

    def typical(self, rng: np.random.Generator, shape: tuple[int, int], dtype: str) -> Array:
        if np.dtype(dtype).kind in "iu":
            return rng.integers(100, size=shape)
        return rng.standard_normal(shape)
