"""The numpy backend: the direct formulas, broadcast over pieces that stay in the cache."""

import math
from typing import cast

import numpy as np

from pairspec import forms, formulas
from pairspec.engine import Engine
from pairspec.engine.blocks import spans
from pairspec.inputs import Array
from pairspec.job import Job
from pairspec.kernel import Kernel, Use


class Broadcast(Kernel):
    x: Array
    y: Array

    def __init__(self, job: Job, use: Use) -> None:
        super().__init__(job, use)
        self.x, self.y = job.each(self.operand) if use is not Use.PAIRS else (job.x, job.y)

    def operand(self, rows: Array) -> Array:
        return formulas.operand(self.job, rows)

    def formula(self, a: Array, b: Array) -> Array:
        return formulas.FORMULAS[self.job.metric.name](a, b, **self.job.params)

    def fill(self, rows: slice, columns: slice, out: Array) -> bool:
        x, y = self.x[rows], self.y[columns]
        pairs = max(1, 8 * formulas.CACHE_ELEMENTS // (x.itemsize * x.shape[1]))
        width = min(len(y), pairs)
        if width >= max(x.shape[1], 32):  # NumPy's inner loops then run along y, which is longer.
            x, y = np.asfortranarray(x), np.asfortranarray(y)
        else:
            width = min(len(y), max(pairs // len(x), math.isqrt(pairs)))
        for c in spans(0, len(y), width):
            for r in spans(0, len(x), max(1, pairs // width)):
                out[r, c] = self.formula(x[r, None], y[None, c])
        return False


class Minkowski(Broadcast):
    def formula(self, a: Array, b: Array) -> Array:
        """For a float32 result, powers of ratios to the largest difference can be float32 too."""
        p = self.job.params["p"]
        if self.job.dtype != np.float32 or not 1 / 4 <= p <= 1e6:
            return super().formula(a, b)
        gaps = np.abs(a - b)
        top = gaps.max(-1)
        ratios = np.multiply(gaps, 1 / np.maximum(top, 1e-300)[..., None], out=gaps).astype(
            np.float32
        )
        return cast(Array, top * (ratios**p).sum(-1, dtype=float) ** (1 / p))


class Haversine(Broadcast):
    """On unit vectors, which needs no sine for each pair."""

    def operand(self, rows: Array) -> Array:
        return forms.unit_vectors(rows, self.job.params["degrees"])

    def formula(self, a: Array, b: Array) -> Array:
        near, far = (sum((a[..., k] - c[..., k]) ** 2 for k in range(3)) for c in (b, -b))
        return formulas.arc(np.sqrt(near), np.sqrt(far), self.job.params["radius"])


class Cosine(Broadcast):
    """A matrix product of the unit rows. Small distances and zero rows are left to the engine."""

    def operand(self, rows: Array) -> Array:
        return formulas.unit_rows(rows)

    def fill(self, rows: slice, columns: slice, out: Array) -> bool:
        distances = 1 - self.x[rows] @ self.y[columns].T
        i, j = np.nonzero(distances < formulas.SMALL_COSINE)
        if len(i) > out.size / 4:
            super().fill(rows, columns, distances)
        else:
            distances[i, j] = np.nan
        np.minimum(distances, self.job.cosine_ceiling(), out=out, casting="same_kind")
        return bool(np.isnan(out.max()))

    def formula(self, a: Array, b: Array) -> Array:
        return formulas.sqeuclidean(a, b) / 2


class Warping(Kernel):
    def __init__(self, job: Job, use: Use) -> None:
        super().__init__(job, use)
        self.cost = 50 * job.terms  # It checks for Ctrl-C itself, and is faster on many pairs.


BACKEND = Engine(
    "numpy",
    dict.fromkeys(formulas.FORMULAS, Broadcast)
    | {"minkowski": Minkowski, "cosine": Cosine, "haversine": Haversine, "dtw": Warping},
)
