"""The numpy backend: the safe formulas, broadcast over pieces that stay in the cache."""

import functools
import itertools
import math
from typing import cast

import numpy as np

from pairspec.arrays import CACHE_ELEMENTS, Array
from pairspec.engine.backend import Backend
from pairspec.engine.blocks import spans
from pairspec.engine.job import Job
from pairspec.engine.kernel import Kernel, KernelFactory, Use
from pairspec.metrics import angles, haversine, missing, norms
from pairspec.metrics.catalogue import RECORDS
from pairspec.metrics.overlaps import SMALL_COSINE
from pairspec.rows.places import unit_vectors
from pairspec.rows.prepared import Rows
from pairspec_reference.spaces.gaps import fewest_to_correlate


class Broadcast(Kernel):
    """Runs any metric's formula on a block. Subclasses may convert the rows first."""

    def __init__(self, job: Job, use: Use) -> None:
        super().__init__(job, use)
        if use is not Use.PAIRS:
            self.x, self.y = self.operands()

    def operands(self) -> tuple[Array, Array]:
        return self.job.each("operand", self.operand)

    def operand(self, rows: Rows) -> Array:
        return self.job.record.form.operand(rows.values)

    def formula(self, a: Array, b: Array) -> Array:
        return self.job.record.formula(a, b, **self.job.params)

    def fill(self, rows: slice, columns: slice, out: Array) -> bool:
        x, y = self.x[rows], self.y[columns]
        pairs = max(1, 8 * CACHE_ELEMENTS // (x.itemsize * x.shape[1]))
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
        p, w = self.job.params["p"], self.job.params["w"]
        if self.job.dtype != np.float32 or not 1 / 4 <= p <= 1e6 or w is not None:
            return super().formula(a, b)
        gaps = np.abs(a - b)
        top = gaps.max(-1)
        gaps *= 1 / np.maximum(top, 1e-300)[..., None]
        return cast(Array, top * (gaps.astype(np.float32) ** p).sum(-1, dtype=float) ** (1 / p))


class Haversine(Broadcast):
    """On unit vectors, which needs no sine for each pair."""

    def operand(self, rows: Rows) -> Array:
        return unit_vectors(rows, self.job.params)

    def formula(self, a: Array, b: Array) -> Array:
        near, far = (sum((a[..., k] - c[..., k]) ** 2 for k in range(3)) for c in (b, -b))
        return haversine.arc(np.sqrt(near), np.sqrt(far), self.job.params["radius"])


class UnitRows(Broadcast):
    """The cosine distance is half the squared distance of the unit rows."""

    def __init__(self, job: Job, use: Use, less_their_means: bool = False) -> None:
        self.less_their_means = less_their_means
        super().__init__(job, use)

    def operand(self, rows: Rows) -> Array:
        return angles.directions(rows.values, self.job.params["w"], self.less_their_means)

    def ceiling(self) -> float:
        return 2.0 if self.less_their_means else angles.ceiling(self.job.x, self.job.y)

    def formula(self, a: Array, b: Array) -> Array:
        return norms.sqeuclidean(a, b) / 2


class Cosine(UnitRows):
    """A matrix product of the unit rows. Small distances and zero rows are left to the engine."""

    def fill(self, rows: slice, columns: slice, out: Array) -> bool:
        distances = 1 - self.x[rows] @ self.y[columns].T
        i, j = np.nonzero(distances < SMALL_COSINE)
        if len(i) > out.size / 4:
            super().fill(rows, columns, distances)
        else:
            distances[i, j] = np.nan
        np.minimum(distances, self.ceiling(), out=out, casting="same_kind")
        return bool(np.isnan(out.max()))


class InnerProduct(Broadcast):
    """A matrix product. What may have overflowed or underflowed is left to the engine."""

    def __init__(self, job: Job, use: Use) -> None:
        super().__init__(job, use)
        self.cost = 3 + job.terms / 16

    def fill(self, rows: slice, columns: slice, out: Array) -> bool:
        products, job = self.x[rows] @ self.y[columns].T, self.job
        sizes = np.abs(products)
        doubtful = ~(sizes < math.inf)
        tiny = sizes < 2.0**-900
        if tiny.any() and job.x.smallest_magnitude() * job.y.smallest_magnitude() < 2.0**-900:
            doubtful |= tiny
        np.subtract(0.0, products, out=out, casting="same_kind")
        out[doubtful] = np.nan
        return bool(doubtful.any())


class CorrelationWithGaps(Broadcast):
    """Six matrix products. Where they cancel, the formula takes over."""

    def operand(self, rows: Rows) -> Array:
        values = super().operand(rows)
        return values if rows.is_wide else missing.less_their_means(values)

    def fill(self, rows: slice, columns: slice, out: Array) -> bool:
        if self.job.y.is_wide:
            return super().fill(rows, columns, out)
        x, y = self.x[rows], self.y[columns]
        side = min(256, max(1, 2 * CACHE_ELEMENTS // self.job.terms))
        for r, c in itertools.product(spans(0, len(x), side), spans(0, len(y), side)):
            out[r, c] = self._by_products(x[r], y[c])
        return bool(np.isnan(out).any())

    def _by_products(self, x: Array, y: Array) -> Array:
        in_x, in_y = (np.asarray(values == values, float) for values in (x, y))
        a, b = np.where(in_x, x, 0), np.where(in_y, y, 0)
        moments = [ours @ theirs.T for ours, theirs in missing.factors_of_moments(a, b, in_x, in_y)]
        values, is_sound = missing.from_moments(moments, np.sqrt, 2.0**-900, 2.0**-26)
        enough = moments[0] >= fewest_to_correlate(self.job.terms, self.job.params["min_shared"])
        return np.where(enough, np.where(is_sound, np.minimum(values, 2), np.nan), np.inf)


class Warping(Kernel):
    def __init__(self, job: Job, use: Use) -> None:
        super().__init__(job, use)
        self.cost = 50 * job.terms  # It checks for Ctrl-C itself, and is faster on many pairs.


_FASTER: dict[str, KernelFactory] = {
    "minkowski": Minkowski,
    "negative_inner_product": InnerProduct,
    "cosine": Cosine,
    "correlation": functools.partial(Cosine, less_their_means=True),
    "nan_correlation": CorrelationWithGaps,
    "haversine": Haversine,
    "dtw": Warping,
}

BACKEND = Backend("numpy", {name: _FASTER.get(name, Broadcast) for name in RECORDS})
