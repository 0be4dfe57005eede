"""A case: a few rows and parameters, and perhaps how to grow them into a large input."""

import functools
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from pairspec_conformance import storage
from pairspec_conformance.cases.layouts import LAYOUTS
from pairspec_reference.formats import Array
from pairspec_reference.parameters import for_columns

SPREADS = ("repeat", "tail", "stagger", "spikes")


@dataclass(frozen=True)
class Growth:
    """A large input made of a few rows, so that every exact distance in it is known cheaply.

    Rows are picked at random from the few. Columns, if given, come about by one of the spreads:
    `repeat` cycles through them; `tail` puts zeros first; `stagger` puts them first in x and last
    in y; `spikes` gives each row of x its last value in another column. A parameter of the
    columns, such as the weights, grows with them.
    """

    n: int
    m: int
    columns: int | None = None
    spread: str = "repeat"


def _take(batch: Any, picks: Array) -> Any:
    return [batch[i] for i in picks] if isinstance(batch, list) else batch[picks]


def _padded(rows: Array, before: int, after: int) -> Array:
    shape = (len(rows), before + rows.shape[1] + after, *rows.shape[2:])
    padded = np.zeros(shape, rows.dtype)
    padded[:, before : before + rows.shape[1]] = rows
    return padded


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
        x, y, growth = self.x, self.other, self.growth
        if growth is None or growth.columns is None:
            return x, y
        size = growth.columns
        spare = [max(size - rows.shape[1], 2) for rows in (x, y)]
        if growth.spread == "repeat":
            return x[:, np.arange(size) % x.shape[1]], y[:, np.arange(size) % y.shape[1]]
        if growth.spread == "tail":
            return _padded(x, spare[0], 0), _padded(y, spare[1], 0)
        if growth.spread == "stagger":
            return _padded(x, spare[0] - 1, 1), _padded(y, 1, spare[1] - 1)
        return _padded(x[:1], 0, spare[0]), _padded(y[:, :1], 0, spare[0] + x.shape[1] - 1)

    @property
    def full_params(self) -> Mapping[str, Any]:
        """The parameters that go with the rows at their full length."""
        if self.growth is None or self.growth.columns is None:
            return self.params
        few, columns = self.x.shape[1], np.arange(self.distinct[0].shape[1])
        if self.growth.spread == "spikes":  # A spike must count the same wherever it moves.
            return for_columns(self.params, np.where(columns == 0, 0, few - 1))
        if self.growth.spread == "repeat":
            return for_columns(self.params, columns % few)
        return for_columns(self.params, (columns - len(columns)) % few)

    @functools.cached_property
    def picks(self) -> tuple[Array, Array]:
        """Which of the distinct rows each row of x and of y is, or is as far away as."""
        x, y = self.distinct
        if self.growth is None:
            return np.arange(len(x)), np.arange(len(y))
        # RandomState, because its streams never change, and stored cases depend on them.
        sides = (1, len(x), self.growth.n), (2, len(y), self.growth.m)
        i, j = (np.random.RandomState(seed).randint(few, size=size) for seed, few, size in sides)
        for picks, few in (i, len(x)), (j, len(y)):
            picks[:few] = np.arange(few)[: len(picks)]
        return (i, i) if self.y is None else (i, j)

    def inputs(self) -> tuple[Any, Any]:
        """x and y as the target gets them."""
        if self.growth is None:
            return self.x, self.y
        x, y = map(_take, self.distinct, self.picks)
        if self.growth.spread == "spikes" and self.x.shape[1] > 1:
            for i, row in enumerate(x):
                row[1:] = np.roll(row[1:], i)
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
    def restored(cls, stored: Mapping[str, Any]) -> "Case":
        growth = Growth(**stored["growth"]) if "growth" in stored else None
        if stored["layout"] not in LAYOUTS or (growth and growth.spread not in SPREADS):
            raise ValueError("unknown layout or spread")
        params = {name: storage.restored_number(v) for name, v in stored["params"].items()}
        x, y = storage.restored_batch(stored["x"]), storage.restored_batch(stored["y"])
        return cls(x, y, params, stored["layout"], growth, stored.get("origin", ""))
