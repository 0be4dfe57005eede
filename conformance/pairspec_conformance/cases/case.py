"""A case: a few rows and parameters, and perhaps how to grow them into a large input."""

import functools
import hashlib
import pickle
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from pairspec_conformance import storage
from pairspec_conformance.cases.growth import (
    MOVING_SPREADS,
    SPREADS,
    Growth,
    distinct_rows,
    moved,
    picks,
    source_columns,
)
from pairspec_conformance.cases.layouts import EVERY_LAYOUT
from pairspec_reference.formats import Array
from pairspec_reference.parameters import for_columns

Shape = tuple[int, int, int]
"""Rows of x, rows of y, and columns or steps."""


def _take(batch: Any, picks: Array) -> Any:
    return [batch[i] for i in picks] if isinstance(batch, list) else batch[picks]


def _contents(batch: Any) -> Any:
    if isinstance(batch, list):
        return list(map(_contents, batch))
    return batch.dtype.str, batch.shape, batch.tobytes()


@dataclass(frozen=True, eq=False)
class Case:
    """One input: rows x and y, the metric's parameters, and a memory layout."""

    x: Any
    y: Any
    """None means x against itself."""
    params: Mapping[str, Any] = field(default_factory=dict)
    layout: str = "c"
    growth: Growth | None = None
    origin: str = ""
    """The kind of input that it was drawn as, in words."""

    @property
    def other(self) -> Any:
        return self.x if self.y is None else self.y

    @functools.cached_property
    def distinct(self) -> tuple[Any, Any]:
        """The few rows of x and of y, at their full length."""
        if self.growth is None:
            return self.x, self.other
        return distinct_rows(self.x, self.other, self.growth)

    @functools.cached_property
    def digest(self) -> bytes:
        """The same for cases whose distinct rows and parameters are the same."""
        growth, spreading = self.growth, None
        if growth and growth.columns:
            spreading = growth if self._moves else (growth.columns, growth.spread)
        params = storage.plain_numbers(dict(self.params))
        contents = _contents(self.x), _contents(self.other), params, spreading
        return hashlib.sha256(pickle.dumps(contents)).digest()

    @property
    def _moves(self) -> bool:
        return bool(self.growth and self.growth.columns and self.growth.spread in MOVING_SPREADS)

    @functools.cached_property
    def full_params(self) -> Mapping[str, Any]:
        """The parameters that go with the rows at their full length."""
        if self.growth is None or self.growth.columns is None:
            return self.params
        few, width = self.x.shape[1], self.distinct[0].shape[1]
        return for_columns(self.params, source_columns(self.growth, few, width))

    @functools.cached_property
    def picks(self) -> tuple[Array, Array]:
        """Which of the distinct rows each row of x and of y is, or is as far away as."""
        x, y = self.distinct
        if self.growth is None:
            return np.arange(len(x)), np.arange(len(y))
        i, j = picks(self.growth, len(x), len(y))
        return (i, i) if self.y is None else (i, j)

    @functools.cached_property
    def shape(self) -> Shape:
        """Of the input that the target gets. The length of the longest row counts."""
        lengths = (len(row) for rows in self.distinct for row in rows)
        return len(self.picks[0]), len(self.picks[1]), max(lengths, default=0)

    def for_every_pair(self, values: Array) -> Array:
        """A matrix over the distinct rows, spread over the rows that the target gets."""
        i, j = self.picks
        return values if self.growth is None else values.take(j, axis=1).take(i, axis=0)

    def inputs(self) -> tuple[Any, Any]:
        """x and y as the target gets them."""
        if self.growth is None:
            return self.x, self.y
        if self._moves:
            every_row = np.arange(self.growth.n), np.arange(self.growth.m)
            x, y = moved(self.x, self.other, self.growth, *every_row)
        else:
            x, y = map(_take, self.distinct, self.picks, strict=True)
        return x, None if self.y is None else y

    def stored(self) -> dict[str, Any]:
        stored = {"x": storage.stored_batch(self.x), "y": storage.stored_batch(self.y)}
        stored |= {"params": storage.plain_numbers(dict(self.params)), "layout": self.layout}
        if self.growth:
            stored["growth"] = asdict(self.growth)
        if self.origin:
            stored["origin"] = self.origin
        return stored

    @classmethod
    def restored(cls, stored: Mapping[str, Any]) -> Case:
        growth = Growth(**stored["growth"]) if "growth" in stored else None
        if stored["layout"] not in EVERY_LAYOUT or (growth and growth.spread not in SPREADS):
            raise ValueError("unknown layout or spread")
        params = {name: storage.restored_number(v) for name, v in stored["params"].items()}
        x, y = storage.restored_batch(stored["x"]), storage.restored_batch(stored["y"])
        return cls(x, y, params, stored["layout"], growth, stored.get("origin", ""))
