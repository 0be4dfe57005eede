"""The two inner loops that run a recipe: a register tile of pairs, and one pair of rows."""

from dataclasses import replace

import numpy as np
from numba import types
from numpy.typing import DTypeLike

from pairspec.backends.numba import recipes, target
from pairspec.backends.numba.recipes import Given, Recipe, Sums
from pairspec.backends.numba.vectors import Memory, Variables, Vec, emitted, loop, stacked, when

DEPTH = 255
"""How many steps a running sum takes before it moves on into float64.

That keeps float32 accurate on long rows and exact on 8-bit integers, and a byte can count them.
"""

SQUARE = 8
"""The side of the squares in which blocks are transposed."""


def tile_shape(name: str, dtype: DTypeLike) -> tuple[int, int]:
    """The rows of x and of y in a tile: as many as leave all of its sums in registers."""
    recipe = recipes.find(name)
    vectors = target.REGISTERS // 8
    free = target.REGISTERS - vectors - 1 - recipe.spare
    rows = min(6, max(2, free // (vectors * len(recipe.merges))))
    return rows, max(SQUARE, vectors * target.lanes(dtype))


def _merged(recipe: Recipe, first: Sums, second: Sums) -> Sums:
    return tuple(merge(a, b) for merge, a, b in zip(recipe.merges, first, second, strict=True))


def _tile_sums(
    recipe: Recipe, rows: list[Memory], panel: Memory, width: int, depth: Vec, given: list[Given]
) -> list[Sums]:
    zeros = [depth.constant(0, panel.dtype, width)] * len(recipe.merges)
    sums = [Variables(zeros) for _ in rows]
    with loop(0, depth) as k:
        b = (panel + k * width).load(width)
        for row, running, known in zip(rows, sums, given, strict=True):
            running.set(recipe.step(running.get(), (row + k).load().spread(width), b, known))
    return [running.get() for running in sums]


@emitted(types.boolean)
def tile(
    name: str,
    x: Memory,
    i: Vec,
    k: Vec,
    depth: Vec,
    panels: Memory,
    panel_at: Vec,
    partials: Memory,
    partial_at: Vec,
    left: Memory,
    right: Memory,
    param: Vec,
    floor: Vec,
    out: Memory,
    j: Vec,
) -> Vec:
    """Some rows of x from i on, against a panel of y, over `depth` columns from k on.

    The sums wait in `partials` until the last column is reached. Returns whether NaN was written.
    """
    recipe, (height, width) = recipes.find(name), tile_shape(name, x.dtype)
    count, real = len(recipe.merges), left.dtype
    rows = [x.row((i + r).minimum(x.shape[0] - 1)) + k for r in range(height)]
    given = [Given(param, floor)] * height
    scouted: list[Sums] = [()] * height
    if recipe.scout:
        scouted = _tile_sums(recipe.scout, rows, panels + panel_at, width, depth, given)
        given = [Given(param, floor, sums) for sums in scouted]
    sums = _tile_sums(recipe, rows, panels + panel_at, width, depth, given)

    # The finish may be long, so it is emitted once, in a loop over the rows.
    per_row = count + len(scouted[0])
    spilled = stacked(
        [v for pair in zip(sums, scouted, strict=True) for part in pair for v in part]
    )
    columns, last = out.shape[1] - j, (k + depth).equals(x.shape[1])
    marks = Variables([i.constant(0, real, width)])
    theirs = (right + j).load(width, columns)
    with loop(0, (x.shape[0] - i).minimum(height)) as r:
        loaded = [(spilled + (r * per_row + s) * width).load(width) for s in range(per_row)]
        parts = [recipe.tally(running) for running in loaded[:count]]
        totals = Variables([part.astype(real) for part in parts])
        with when(depth < x.shape[1]):
            slots = [partials + partial_at + (r * count + s) * width for s in range(count)]
            before = tuple((k > 0).choose(slot.load(width), 0) for slot in slots)
            after = _merged(recipe, before, tuple(part.astype(float) for part in parts))
            for slot, total in zip(slots, after, strict=True):
                slot.store(total)
            totals.set([total.astype(real) for total in after])
        with when(last):
            known = Given(param, floor, tuple(loaded[count:]), (left + i + r).load(), theirs)
            value = recipe.finish(totals.get(), known)
            (out.row(i + r) + j).store(value, columns)
            marks.set([marks.get()[0] + value])
    (seen,) = marks.get()
    return (seen.differs(seen) & columns.leading(width)).bits().differs(0)


def _row_width(recipe: Recipe, dtype: DTypeLike) -> int:
    return target.lanes(dtype) * (4 if len(recipe.merges) < 3 else 2)


def _row_sums(recipe: Recipe, a: Memory, b: Memory, size: Vec, dtype: DTypeLike, g: Given) -> Sums:
    count, width = len(recipe.merges), _row_width(recipe, dtype)
    totals = Variables([size.constant(0, float, 1)] * count)
    chunk = width * (DEPTH // 4)
    with loop(0, size, chunk) as start:
        sums = Variables([size.constant(0, dtype, width)] * count)

        def step(k: Vec, remaining: Vec | None) -> None:
            u, v = ((row + k).load(width, remaining).astype(dtype) for row in (a, b))
            sums.set(recipe.step(sums.get(), u, v, g))

        stop = (start + chunk).minimum(size)
        whole = stop & -width
        with loop(start, whole, width) as k:
            step(k, None)
        with when(whole < stop):
            step(whole, stop - whole)
        parts = tuple(map(recipe.tally, sums.get()))
        while (lanes := parts[0].lanes) > 1:
            halves = (range(lanes // 2), range(lanes // 2, lanes))
            parts = _merged(recipe, *(tuple(p.pick(half) for p in parts) for half in halves))
        totals.set(_merged(recipe, totals.get(), tuple(part.astype(float) for part in parts)))
    return totals.get()


@emitted(types.float64)
def pair(
    name: str, x: Memory, i: Vec, y: Memory, j: Vec, param: Vec, floor: Vec, out: Memory
) -> Vec:
    """Row i of x against row j of y. Floats are summed in at least the precision of `out`."""
    recipe, dtype = recipes.find(name), x.dtype
    if dtype.kind == "f":
        dtype = np.promote_types(dtype, float if recipe.double else out.dtype)
    rows, given = (x.row(i), y.row(j), x.shape[1], dtype), Given(param, floor)
    scouted = _row_sums(recipe.scout, *rows, given) if recipe.scout else ()
    width = _row_width(recipe, dtype)
    spread = tuple(total.first().astype(dtype).spread(width) for total in scouted)
    sums = _row_sums(recipe, *rows, replace(given, scouted=spread))
    return recipe.finish(sums, replace(given, scouted=scouted)).first()


@emitted(types.none)
def transpose_square(_: str, source: Memory, i: Vec, j: Vec, goal: Memory, r: Vec, c: Vec) -> None:
    """The square of `source` at (i, j), transposed into `goal` at (r, c)."""
    # In strips 16 bytes wide: shuffles within those are the cheap ones on every processor.
    side = 16 // source.dtype.itemsize
    parts = target.lanes(source.dtype) // side if target.VECTOR_BYTES <= 32 else SQUARE // side
    for top in range(0, SQUARE, side * parts):
        for column in range(0, SQUARE, side):
            rows = []
            for row in range(top, top + side):
                pieces = [
                    (source.row(i + row + side * part) + j + column).load(side)
                    for part in range(parts)
                ]
                while len(pieces) > 1:
                    pairs = zip(pieces[::2], pieces[1::2], strict=True)
                    pieces = [a.pick(range(2 * a.lanes), b) for a, b in pairs]
                rows.append(pieces[0])
            lanes = np.arange(side * parts)
            low = lanes // side * side + lanes % side // 2 + lanes % 2 * len(lanes)
            for _round in range(side.bit_length() - 1):
                pairs = zip(rows[: side // 2], rows[side // 2 :], strict=True)
                rows = [a.pick((low + up).tolist(), b) for a, b in pairs for up in (0, side // 2)]
            for offset, vector in enumerate(rows):
                (goal.row(r + column + offset) + c + top).store(vector)


@emitted(types.int64)
def nan_bits(_: str, block: Memory, i: Vec, j: Vec) -> Vec:
    """One bit for each NaN among the 64 entries of row i from j on."""
    values = (block.row(i) + j).load(64, block.shape[1] - j)
    return values.differs(values).bits()
