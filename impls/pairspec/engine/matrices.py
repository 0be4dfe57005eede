"""The dense results: the full matrix, its condensed upper triangle, and row against row."""

import functools

import numpy as np

from pairspec.arrays import Array
from pairspec.engine import blocks, threads
from pairspec.engine.blocks import Block
from pairspec.engine.kernel import Kernel, above_diagonal


def full(kernel: Kernel, out: Array) -> None:
    job = kernel.job
    workers = blocks.useful_workers(kernel, out.size)
    direct = out.strides[1] == out.itemsize and out.flags.aligned
    mirror = kernel.mirror if direct else functools.partial(Kernel.mirror, kernel)

    def work(block: Block) -> None:
        rows, columns = block
        target = out[block] if direct else blocks.scratch(kernel, *block)
        blocks.compute_block(kernel, rows, columns, target)
        if not direct:
            out[block] = target
        if job.mirrored:
            mirror(out, rows, columns)

    cover = blocks.triangle if job.mirrored else blocks.rectangle
    threads.run(work, cover(kernel, workers), workers, job.progress)
    if job.itself and job.metric.has_zero_diagonal:
        np.fill_diagonal(out, 0)


def condensed(kernel: Kernel, out: Array) -> None:
    n = len(kernel.job.x)
    workers = blocks.useful_workers(kernel, out.size)

    def work(block: Block) -> None:
        rows, columns = block
        values = blocks.scratch(kernel, rows, columns)
        blocks.compute_block(kernel, rows, columns, values)
        if values.shape == (n, n):
            out[...] = values[above_diagonal(n)]
            return
        for i, row in enumerate(values, rows.start):
            first = max(i + 1, columns.start)
            column_zero = i * (2 * n - i - 3) // 2 - 1
            out[column_zero + first : column_zero + columns.stop] = row[first - columns.start :]

    threads.run(work, blocks.triangle(kernel, workers), workers, kernel.job.progress)


def paired(kernel: Kernel, out: Array) -> None:
    workers = blocks.useful_workers(kernel, len(out))

    def work(part: slice) -> None:
        i = np.arange(part.start, part.stop)
        out[part] = blocks.compute_pairs(kernel, kernel.pairs, i, i)

    longest = max(1, blocks.block_entries(kernel, workers) // 8)
    threads.run(work, blocks.spans(0, len(out), longest, workers), workers, kernel.job.progress)
