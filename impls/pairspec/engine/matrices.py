"""The dense results: the full matrix, its condensed upper triangle, and row against row."""

import functools

import numpy as np

from pairspec.arrays import Array
from pairspec.engine import blocks, stand_ins, threads
from pairspec.engine.blocks import Block
from pairspec.engine.job import Job
from pairspec.engine.kernel import Kernel, Use, above_diagonal
from pairspec.engine.parts import Part, Parts


def _kernel(parts: Parts, job: Job, use: Use) -> Kernel:
    if parts.supplier.takes_other_values:
        return stand_ins.kernel_in_range(job, use, parts.supplier.kernel)
    return parts.supplier.kernel(job, use)


def _moved(span: slice, by: int) -> slice:
    return slice(span.start + by, span.stop + by)


def full(parts: Parts, out: Array) -> None:
    mirrored = parts.request.mirrored
    direct = out.strides[1] == out.itemsize and out.flags.aligned

    def fill(part: Part) -> None:
        job, own = part.job, out[part.rows, part.columns]
        kernel = _kernel(parts, job, Use.BLOCKS)
        workers = blocks.useful_workers(kernel.cost, job.workers, own.size)
        mirror = kernel.mirror if direct else functools.partial(Kernel.mirror, kernel)

        def work(block: Block) -> None:
            rows, columns = block
            target = own[block] if direct else blocks.scratch(rows, columns, job.dtype)
            blocks.compute_block(kernel, rows, columns, target)
            if not direct:
                own[block] = target
            if mirrored:
                mirror(out, _moved(rows, part.rows.start), _moved(columns, part.columns.start))

        cover = blocks.triangle if job.mirrored else blocks.rectangle
        threads.run(work, cover(kernel, workers), workers, job.progress)

    parts.each(fill, upper=mirrored)
    if parts.request.itself and parts.request.metric.has_zero_diagonal:
        np.fill_diagonal(out, 0)


def condense(values: Array, top: int, left: int, n: int, out: Array) -> None:
    """Write what a block of the n × n matrix has above the diagonal."""
    if values.shape == (n, n) and n <= 1024:
        out[...] = values[above_diagonal(n)]
        return
    for i, row in enumerate(values, top):
        first, column_zero = max(i + 1, left), i * (2 * n - i - 3) // 2 - 1
        out[column_zero + first : column_zero + left + len(row)] = row[first - left :]


def condensed(parts: Parts, out: Array) -> None:
    def fill(part: Part) -> None:
        job = part.job
        kernel = _kernel(parts, job, Use.BLOCKS)
        workers = blocks.useful_workers(kernel.cost, job.workers, len(job.x) * len(job.y) // 2)

        def work(block: Block) -> None:
            rows, columns = block
            values = blocks.scratch(rows, columns, job.dtype)
            blocks.compute_block(kernel, rows, columns, values)
            corner = part.rows.start + rows.start, part.columns.start + columns.start
            condense(values, *corner, parts.request.shape[0], out)

        cover = blocks.triangle if job.itself else blocks.rectangle
        threads.run(work, cover(kernel, workers), workers, job.progress)

    parts.each(fill, upper=True)


def paired(parts: Parts, out: Array) -> None:
    def fill(part: Part) -> None:
        job, own = part.job, out[part.rows]
        kernel = _kernel(parts, job, Use.PAIRS)
        workers = blocks.useful_workers(kernel.cost, job.workers, len(own))

        def work(span: slice) -> None:
            i = np.arange(span.start, span.stop)
            own[span] = blocks.compute_pairs(kernel, kernel.pairs, i, i)

        longest = max(1, blocks.block_entries(kernel.cost, workers) // 8)
        threads.run(work, blocks.spans(0, len(own), longest, workers), workers, job.progress)

    parts.each_row_by_row(fill)
