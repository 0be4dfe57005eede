"""The two inner loops that run a recipe: a register tile of pairs, and one pair of rows.

           a panel of y: its rows lie across the lanes
          ┌───────────────┐
rows of x │ sums, held in │   for each column: load the panel's vector once,
(up to 6) │ registers     │   and take one step with each row's value
          └───────────────┘
"""

import functools
import itertools
import operator
from dataclasses import replace

import numpy as np
from numba import types
from numpy.typing import DTypeLike

from pairspec.backends.numba import processor
from pairspec.backends.numba.recipe import Given, Recipe, Sums
from pairspec.backends.numba.simd import (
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


def tile_shape(recipe: Recipe, dtype: DTypeLike) -> tuple[int, int]:
    """The rows of x and of y in a tile: as many as leave all of its sums in registers."""
    if recipe.first_pass:  # Its steps are long chains, which need many lanes more than registers.
        return 1, min(64, 8 * processor.lanes(dtype))
    vectors = processor.REGISTERS // (8 if len(recipe.merges) <= 3 else 16)
    free = processor.REGISTERS - vectors - 1 - recipe.spare
    rows = min(6, max(2, free // (vectors * len(recipe.merges))))
    return rows, max(SQUARE, vectors * processor.lanes(dtype))


def _merged(recipe: Recipe, first: Sums, second: Sums) -> Sums:
    return tuple(merge(a, b) for merge, a, b in zip(recipe.merges, first, second, strict=True))


def _each_parameter(recipe: Recipe, per_column: Memory | None, size: Vec) -> list[Memory]:
    if per_column is None:
        return []
    return [per_column + size * count for count in range(recipe.column_parameters)]


def _tile_sums(
    recipe: Recipe,
    rows: list[Memory],
    panel: Memory,
    parameters: list[Memory],
    width: int,
    depth: Vec,
    given: list[Given],
) -> list[Sums]:
    zeros = [depth.constant(0, panel.dtype, width)] * len(recipe.merges)
    sums = [Variables(zeros) for _ in rows]
    with loop(0, depth) as k:
        b = (panel + k * width).load(width)
        columns = tuple(b.like((values + k).load()) for values in parameters)
        given = [replace(known, columns=columns) for known in given]
        for row, running, known in zip(rows, sums, given, strict=True):
            running.set(recipe.step(running.get(), (row + k).load().spread(width), b, known))
    return [running.get() for running in sums]


@emitted(types.boolean)
def tile(
    recipe: Recipe,
    x: Memory,
    i: Vec,
    k: Vec,
    depth: Vec,
    panels: Memory,
    panel_at: Vec,
    partials: Memory,
    partial_at: Vec,
    of_x: Memory,
    of_y: Memory,
    constant: Vec,
    trusted_from: Vec,
    per_column: Memory | None,
    out: Memory,
    j: Vec,
) -> Vec:
    """Some rows of x from i on, against a panel of y, over `depth` columns from k on.

    The sums wait in `partials` until the last column is reached. Returns whether NaN was written.
    """
    (height, width), count, real = tile_shape(recipe, x.dtype), len(recipe.merges), of_x.dtype
    rows = [x.row((i + r).minimum(x.shape[0] - 1)) + k for r in range(height)]
    parameters = [values + k for values in _each_parameter(recipe, per_column, x.shape[1])]
    where = rows, panels + panel_at, parameters, width, depth
    known = Given.at_first(constant, trusted_from)
    firsts: list[Sums] = [()] * height
    if recipe.first_pass:
        firsts = _tile_sums(recipe.first_pass, *where, [known] * height)
    sums = _tile_sums(recipe, *where, [replace(known, first_pass=first) for first in firsts])

    columns, last = out.shape[1] - j, (k + depth).equals(x.shape[1])
    marked = Variables([i.constant(0, np.int64)])

    def add_up(r: Vec | int, running: Sums) -> Sums:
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

    def finish(r: Vec | int, totals: Sums, first: Sums, theirs: Vec, lanes: Vec | None) -> Vec:
        given = replace(known, first_pass=first, of_x=(of_x + i + r).load(), of_y=theirs)
        value = recipe.finish(totals, given)
        (out.row(i + r) + j).store(value, lanes)
        return value

    with either((columns >= width) & (x.shape[0] - i >= height)) as (whole, ragged):
        with whole:  # Straight from the registers.
            added = add_up(0, sum(sums, ()))
            totals = [added[r * count : (r + 1) * count] for r in range(height)]
            with when(last):
                theirs = (of_y + j).load(width)
                values = (finish(r, totals[r], firsts[r], theirs, None) for r in range(height))
                seen = functools.reduce(operator.add, values)
                marked.set([seen.differs(seen).bits()])
        with ragged:
            per_row = count + len(firsts[0])
            spilled = stacked([v for r in range(height) for v in (*sums[r], *firsts[r])])
            with loop(0, (x.shape[0] - i).minimum(height)) as row:
                kept = tuple(
                    (spilled + (row * per_row + s) * width).load(width) for s in range(per_row)
                )
                total = add_up(row, kept[:count])
                with when(last):
                    value = finish(
                        row, total, kept[count:], (of_y + j).load(width, columns), columns
                    )
                    nans = value.differs(value) & columns.leading(width)
                    marked.set([marked.get()[0] | nans.bits()])
    return marked.get()[0].differs(0)


def _row_sums(
    recipe: Recipe,
    a: Memory,
    b: Memory,
    per_column: Memory | None,
    size: Vec,
    dtype: DTypeLike,
    g: Given,
) -> Sums:
    count, lanes = len(recipe.merges), processor.lanes(dtype)
    totals = Variables([size.constant(0, float, 1)] * count)

    def step(sums: Sums, k: Vec | int, remaining: Vec | None) -> Sums:
        width = sums[0].lanes
        u, v, *columns = (
            (row + k).load(width, remaining).astype(dtype)
            for row in (a, b, *_each_parameter(recipe, per_column, size))
        )
        firsts = tuple(total.first().astype(dtype).spread(width) for total in g.first_pass)
        return recipe.step(sums, u, v, replace(g, first_pass=firsts, columns=tuple(columns)))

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
    recipe: Recipe,
    x: Memory,
    i: Vec,
    y: Memory,
    j: Vec,
    constant: Vec,
    trusted_from: Vec,
    per_column: Memory | None,
    out: Memory,
) -> Vec:
    """Row i of x against row j of y. Floats are summed in at least the precision of `out`."""
    dtype = x.dtype
    if dtype.kind == "f":
        dtype = np.promote_types(dtype, float if recipe.double else out.dtype)
    rows = x.row(i), y.row(j), per_column, x.shape[1], dtype
    given = Given.at_first(constant, trusted_from)
    if recipe.first_pass:
        given = replace(given, first_pass=_row_sums(recipe.first_pass, *rows, given))
    return recipe.finish(_row_sums(recipe, *rows, given), given).first()


@emitted(types.none)
def transpose_square(_: None, source: Memory, i: Vec, j: Vec, goal: Memory, r: Vec, c: Vec) -> None:
    """The square of `source` at (i, j), transposed into `goal` at (r, c)."""
    # In strips 16 bytes wide: shuffles within those are the cheap ones on every processor.
    side = 16 // source.dtype.itemsize
    parts = (
        processor.lanes(source.dtype) // side if processor.VECTOR_BYTES <= 32 else SQUARE // side
    )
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
def not_above(_: None, block: Memory, i: Vec, j: Vec, limit: Vec) -> Vec:
    """One bit for each of the 64 entries of row i from j on that is NaN or at most the limit."""
    start, remaining, width = block.row(i) + j, block.shape[1] - j, processor.lanes(block.dtype)
    parts, bits = range(0, 64, width), Variables([j.like(0)])
    with either(remaining >= 64) as (whole, ragged):
        with whole:
            above = [(start + k).load(width) > limit for k in parts]
            # Mostly there is none, which is quicker to tell.
            with when((functools.reduce(operator.and_, above) ^ True).bits().differs(0)):
                each = ((mask ^ True).bits() << k for k, mask in zip(parts, above, strict=True))
                bits.set([functools.reduce(operator.or_, each)])
        with ragged, loop(0, remaining, width) as at:
            kept = ((start + at).load(width, remaining - at) > limit) ^ True
            bits.set([bits.get()[0] | (kept & (remaining - at).leading(width)).bits() << at])
    return bits.get()[0]
