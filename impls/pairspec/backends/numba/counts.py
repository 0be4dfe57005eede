"""The plans of the metrics that count: on labels, and on sets."""

import numpy as np

from pairspec import forms
from pairspec.backends.numba import target
from pairspec.backends.numba.plans import Plan, Planned
from pairspec.job import Job
from pairspec.kernel import Kernel, Use

_LOW_NIBBLES = 0x0F0F0F0F0F0F0F0F


def _on_numbers(job: Job) -> Plan:
    recipe = "labels" if job.metric.name == "hamming" else f"{job.metric.name}_numbers"
    return Plan(f"watched {recipe}", *job.dense(job.dtype), job.terms)


class Bits(Planned):
    """Boolean rows, packed."""

    step_cost = 1.0

    def row_plan(self) -> Plan:
        job = self.job
        return Plan(f"{job.metric.name}_row", *job.each(forms.bits), param=job.terms)

    def instant(self) -> Plan:
        return _on_numbers(self.job)

    def tile_plan(self) -> Plan:
        x, y = self.rows.x, self.rows.y
        ones = np.ones(x.shape[1])
        left, right = (np.einsum("ik,k", np.bitwise_count(w.view(np.uint64)), ones) for w in (x, y))
        kind = "nibbles" if target.COUNTS_BY_TABLE else "tile"
        if target.COUNTS_BY_TABLE:
            x, y = (np.hstack([w, w >> 4]) & _LOW_NIBBLES for w in (x, y))
        return Plan(f"{self.job.metric.name}_{kind}", x, y, self.job.terms, terms=(left, right))


class Labels(Planned):
    def row_plan(self) -> Plan:
        dtype = self.job.x.dtype
        return self._in_words(max(dtype.itemsize, 4) if dtype.itemsize > 1 else 1)

    def instant(self) -> Plan:
        return _on_numbers(self.job)

    def tile_plan(self) -> Plan:
        """Integers that lie close together still differ once their high bytes are cut off."""
        job = self.job
        if job.x.itemsize == 1:
            return self.rows
        low, high = min(job.each(np.min)).item(), max(job.each(np.max)).item()
        if job.x.dtype.kind == "f":  # Labels are often small integers all the same.
            narrow = high - low < 2**8 and abs(high) < 2**14
            whole = narrow and all(job.each(lambda rows: (np.rint(rows) == rows).all()))
            return self._in_words(1) if whole else self.rows
        return self._in_words(1 if high - low < 2**8 else 4 if high - low < 2**32 else 8)

    def _in_words(self, size: int) -> Plan:
        job, kind = self.job, self.job.x.dtype.kind.replace("u", "i")
        if size > 1:
            return Plan("labels", *job.dense(f"{kind}{size}"), job.terms)
        # Only a cast between integers is sure to wrap.
        x, y = job.each(lambda rows: rows.astype(np.int16) if kind == "f" else rows)
        x, y = (forms.words(rows.astype(np.uint8, copy=False)) for rows in (x, y))
        return Plan("byte_labels", x, y, job.terms)


def hamming(job: Job, use: Use) -> Kernel:
    return (Bits if job.x.dtype == bool else Labels)(job, use)
