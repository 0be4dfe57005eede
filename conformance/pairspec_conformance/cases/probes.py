"""Inputs on which the loss of any one column shows, even where the error bound is loose.

In float32, the bound on 4,096 terms is larger than any one of them. So each pair of a probe has few
terms that are not 0, and each column is among those of some pair. `Growth` has the two patterns.
"""

import math
from typing import Any

import numpy as np

from pairspec_conformance.cases.case import Case
from pairspec_conformance.cases.growth import Growth
from pairspec_conformance.cases.samplers import sampler_of
from pairspec_reference import tolerances
from pairspec_reference.declaration import Metric
from pairspec_reference.formats import precision
from pairspec_reference.levels import Level
from pairspec_reference.operations import exact_matrix
from pairspec_reference.parameters import Params, column_values, for_columns

_BLOCK = 32
"""Columns in a block. One of so many terms is more than float32 is allowed, up to 4,096 columns."""
_COARSE = 6
"""Rows on each side of a grid that still costs less than blocks."""

# The first column gives the rows a common direction, and differs by as much as the others do.
_BLOCK_VALUES = [5.5, 1.1], [4.4, 1.1]


def _on_a_column_that_counts(params: Params) -> Params:
    """The last of them decides, since that is where the weights come."""
    sizes = [np.abs(v).reshape(len(v), -1).sum(1) for v in column_values(params).values()]
    return for_columns(params, np.full(2, sizes[-1].argmax() if sizes else 0))


class Probes:
    """For one metric, dtype and set of parameters. The reference tells which are fine enough."""

    def __init__(self, metric: Metric, dtype: str, params: Params) -> None:
        self._metric, self._dtype, self._params = metric, dtype, _on_a_column_that_counts(params)
        self._needs: dict[int, tuple[int, bool]] = {}

    def _case(self, values: tuple[list[Any], list[Any]], growth: Growth) -> Case:
        x, y = (np.array([row], self._dtype) for row in values)
        return Case(x, y, self._params, growth=growth, origin="a probe of each column")

    def _grid(self, width: int, side: int) -> Case:
        values = sampler_of(self._metric).probe_values[np.dtype(self._dtype).kind]
        return self._case(values, Growth(side, side, width, "grid"))

    def _blocks(self, width: int) -> list[Case]:
        """With the blocks in x, and in y. Only where the bound is loose are they needed."""
        if precision(self._dtype).bits > 32 or width < 8 * _BLOCK:
            return []
        rows = math.ceil(width / _BLOCK)
        growths = Growth(rows, 1, width, "blocks"), Growth(1, rows, width, "blocks")
        return [self._case(_BLOCK_VALUES, growth) for growth in growths]

    def _shows(self, case: Case, lost: int) -> bool:
        """Whether the first pair is well out of bounds without this column."""
        metric, params = self._metric, self._metric.read_params(case.full_params)
        x, y = (rows[:1] for rows in case.distinct)
        exact = np.array(exact_matrix(x, y, metric, params), object)
        low, high = tolerances.enclose(metric, exact, x, y, params, self._dtype, Level.BASIC)
        kept = np.delete(np.arange(x.shape[1]), lost)
        try:
            without = exact_matrix(x[:, kept], y[:, kept], metric, for_columns(params, kept))[0][0]
        except ValueError:  # What is left of a row has no distance.
            return True
        return bool(abs(without - exact.item()) > 0.75 * (high.item() - low.item()))

    def _need(self, width: int) -> tuple[int, bool]:
        """At a power of two: the rows on each side of the grid, and whether blocks must help it."""
        if width not in self._needs:
            side, blocks = self._need(width // 2)[0] if width > 4 else 2, self._blocks(width)
            blocks_do = bool(blocks) and self._shows(blocks[0], 0) and self._shows(blocks[0], 1)
            while side * side < width and not self._shows(self._grid(width, side), 0):
                if blocks_do and side >= _COARSE:
                    return self._needs.setdefault(width, (side, True))
                side += side // 2
            self._needs[width] = side, False
        return self._needs[width]

    def at(self, width: int, one_sided: bool, least_rows: int = 1) -> list[Case]:
        """If `one_sided`, they also show a column that only x or y loses, as from its norm."""
        side, needs_blocks = self._need(1 << (width - 1).bit_length())
        finest = math.isqrt(width - 1) + 1  # Each pair then meets in one column.
        blocks = self._blocks(width) if needs_blocks or one_sided else []
        return [self._grid(width, max(min(side, finest), min(least_rows, width // 2))), *blocks]
