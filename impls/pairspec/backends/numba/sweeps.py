"""The two inner loops that run a recipe: a register tile of pairs, and one pair of rows."""

import functools
import itertools
import operator
from dataclasses import replace

import numpy as np
from numba import types
from numpy.typing import DTypeLike

from pairspec.backends.numba import recipes, target
from pairspec.backends.numba.recipes import Given, Recipe, Sums
from pairspec.backends.numba.vectors import (
    Memory,
    Variables,
    Vec,
    either,
    emitted,
    joined,
    loop,
    stacked,
    when,
)

SQUARE = 8
"""The side of the squares in which blocks are transposed."""


def tile_shape(name: str, dtype: DTypeLike) -> tuple[int, int]:
    """The rows of x and of y in a tile: as many as leave all of its sums in registers."""
    recipe = recipes.find(name)
    if (
        recipe.scout
    ):  # Its steps are long chains, so it needs many side by side more than registers.
        return 1, min(64, 8 * target.lanes(dtype))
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

    columns, last = out.shape[1] - j, (k + depth).equals(x.shape[1])
    marked = Variables([i.constant(0, np.int64)])

    def settle(r: Vec | int, running: Sums) -> Sums:
        """The totals so far of the rows from r on, also left in `partials` for the next columns."""
        totals = Variables([recipe.tally(part).astype(partials.dtype) for part in running])
        with when(depth < x.shape[1]):
            slots = [partials + partial_at + (r * count + s) * width for s in range(len(running))]
            with when(k > 0):
                triples = zip(itertools.cycle(recipe.merges), slots, totals.get())
                totals.set([merge(slot.load(width), total) for merge, slot, total in triples])
            for slot, total in zip(slots, totals.get(), strict=True):
                slot.store(total)
        return tuple(total.astype(real) for total in totals.get())

    def finish(r: Vec | int, totals: Sums, scouts: Sums, theirs: Vec, lanes: Vec | None) -> Vec:
        value = recipe.finish(totals, Given(param, floor, scouts, (left + i + r).load(), theirs))
        (out.row(i + r) + j).store(value, lanes)
        return value

    with either((columns >= width) & (x.shape[0] - i >= height)) as (whole, ragged):
        with whole:  # Straight from the registers.
            settled = settle(0, sum(sums, ()))
            totals = [settled[r * count : (r + 1) * count] for r in range(height)]
            with when(last):
                theirs = (right + j).load(width)
                values = (finish(r, totals[r], scouted[r], theirs, None) for r in range(height))
                seen = functools.reduce(operator.add, values)
                marked.set([seen.differs(seen).bits()])
        with ragged:
            per_row = count + len(scouted[0])
            spilled = stacked([v for r in range(height) for v in (*sums[r], *scouted[r])])
            with loop(0, (x.shape[0] - i).minimum(height)) as row:
                kept = tuple(
                    (spilled + (row * per_row + s) * width).load(width) for s in range(per_row)
                )
                total = settle(row, kept[:count])
                with when(last):
                    value = finish(
                        row, total, kept[count:], (right + j).load(width, columns), columns
                    )
                    nans = value.differs(value) & columns.leading(width)
                    marked.set([marked.get()[0] | nans.bits()])
    return marked.get()[0].differs(0)


def _row_sums(recipe: Recipe, a: Memory, b: Memory, size: Vec, dtype: DTypeLike, g: Given) -> Sums:
    count, lanes = len(recipe.merges), target.lanes(dtype)
    totals = Variables([size.constant(0, float, 1)] * count)

    def step(sums: Sums, k: Vec | int, remaining: Vec | None) -> Sums:
        width = sums[0].lanes
        u, v = ((row + k).load(width, remaining).astype(dtype) for row in (a, b))
        scouted = tuple(total.first().astype(dtype).spread(width) for total in g.scouted)
        return recipe.step(sums, u, v, replace(g, scouted=scouted))

    def across_lanes(sums: Sums) -> Sums:
        parts = tuple(map(recipe.tally, sums))
        while (width := parts[0].lanes) > 1:
            halves = (range(width // 2), range(width // 2, width))
            parts = _merged(recipe, *(tuple(p.pick(half) for p in parts) for half in halves))
        return tuple(part.astype(float) for part in parts)

    with either(size > 2 * lanes) as (long, short):
        with short:
            totals.set(across_lanes(step((size.constant(0, dtype, 2 * lanes),) * count, 0, size)))
        with long:
            width = lanes * (4 if count < 3 else 2)
            chunk = width * (recipe.depth // 4)
            with loop(0, size, chunk) as start:
                sums = Variables([size.constant(0, dtype, width)] * count)
                stop = (start + chunk).minimum(size)
                whole = stop & -width
                with loop(start, whole, width) as k:
                    sums.set(step(sums.get(), k, None))
                with when(whole < stop):
                    sums.set(step(sums.get(), whole, stop - whole))
                totals.set(_merged(recipe, totals.get(), across_lanes(sums.get())))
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
    if recipe.scout:
        given = replace(given, scouted=_row_sums(recipe.scout, *rows, given))
    return recipe.finish(_row_sums(recipe, *rows, given), given).first()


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
                rows.append(joined(pieces))
            lanes = np.arange(side * parts)
            low = lanes // side * side + lanes % side // 2 + lanes % 2 * len(lanes)
            for _round in range(side.bit_length() - 1):
                pairs = zip(rows[: side // 2], rows[side // 2 :], strict=True)
                rows = [a.pick((low + up).tolist(), b) for a, b in pairs for up in (0, side // 2)]
            for offset, vector in enumerate(rows):
                (goal.row(r + column + offset) + c + top).store(vector)


@emitted(types.int64)
def not_above(_: str, block: Memory, i: Vec, j: Vec, limit: Vec) -> Vec:
    """One bit for each of the 64 entries of row i from j on that is NaN or at most the limit."""
    start, remaining, width = block.row(i) + j, block.shape[1] - j, target.lanes(block.dtype)
    parts, some, bits = range(0, 64, width), Variables([j.like(1)]), Variables([j.like(0)])
    with when(remaining >= 64):  # Mostly there is none, which is quicker to tell.
        above = functools.reduce(operator.and_, ((start + k).load(width) > limit for k in parts))
        some.set([(above ^ True).bits()])
    with when(some.get()[0].differs(0)):
        for k in parts:
            above = (start + k).load(width, remaining - k) > limit
            kept = (above ^ True) & (remaining - k).leading(width)
            bits.set([bits.get()[0] | kept.bits() << k])
    return bits.get()[0]
