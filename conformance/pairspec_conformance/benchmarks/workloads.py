"""What is timed, and the speed-up over the fastest peer that the default backend aims for."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pairspec_conformance.benchmarks.data import FROM_NOISE, REAL
from pairspec_conformance.cases.samplers import sampler_of
from pairspec_reference import METRICS
from pairspec_reference.bits import Bits
from pairspec_reference.declaration import Metric
from pairspec_reference.parameters import WEIGHTS

MEAN_TARGET = 4.0
"""For the geometric mean over the kinds of matrix work."""
MOST_SLOWDOWN = 3.0
"""Of awkward data, against noise of the same shape."""


@dataclass(frozen=True)
class Workload:
    kind: str
    target: float | None
    metric: str
    shape: tuple[int, int | None, int]
    """Rows of x, rows of y (None: y is omitted), columns."""
    dtype: str = "float64"
    data: str = "noise"
    params: Mapping[str, Any] = field(default_factory=dict)
    operation: str = "cdist"
    """Or `nearest`; or `index`, which is that search on rows that were prepared beforehand."""
    k: int = 10
    form: str | None = None
    """`sparse` or `bits`, or None for dense rows."""
    yardstick: str | None = None
    """The peer against which the target is set, whoever is fastest."""
    beside_noise: bool = False
    """Whether it is held to `MOST_SLOWDOWN`."""
    per_column: tuple[str, ...] = ()
    """The parameters of the columns that it is given."""
    in_mean: bool = True
    """False for a kind of work whose peers are so slow that it would lift the mean."""

    @property
    def name(self) -> str:
        n, m, d = self.shape
        assumed = [(p.name, p.assumed) for p in METRICS[self.metric].number_parameters]
        params = [f"{key}={v}" for key, v in self.params.items() if (key, v) not in assumed]
        words = [self.metric, *params, *self.per_column, f"{n}x{m or 'self'}x{d}", self.dtype]
        if self.operation != "cdist":
            words.insert(0, self.operation)
        if self.k != Workload.k:
            words.append(f"k={self.k}")
        if self.form:
            words.append(self.form)
        if self.data != "noise":
            words.append(self.data)
        return " ".join(words)

    def all_params(self) -> dict[str, Any]:
        rng, params = np.random.RandomState(0), dict(self.params)
        for parameter in METRICS[self.metric].column_parameters:
            if parameter.name in self.per_column:
                draw = next(iter(parameter.samples.values()))
                params[parameter.name] = np.asarray(draw(rng, self.shape[2]), float)
        return params

    @property
    def is_matrix(self) -> bool:
        """Whether it counts towards the geometric mean."""
        return (
            self.in_mean and bool(self.target) and self.operation == "cdist" and self.shape[0] > 8
        )

    def inputs(self) -> tuple[Any, Any]:
        """x and y. Real data may raise `Unavailable`."""
        n, m, d = self.shape
        rng, count = np.random.default_rng(0), n + (m or 0)
        rows: Any
        if self.form == "bits":
            rows = Bits(rng.integers(256, size=(count, d // 8), dtype=np.uint8))
        elif self.data in REAL:
            rows = REAL[self.data](count, d).astype(self.dtype)
        else:
            noise = sampler_of(METRICS[self.metric]).typical(rng, (count, d), self.dtype)
            rows = FROM_NOISE[self.data](rng, noise)
        x, y = rows[:n], rows[n:]
        if not self.form:
            order: Any = "F" if self.data == "fortran" else "C"
            x, y = (np.array(part, self.dtype, order=order) for part in (x, y))
        return x, y if m else None


def _targeted() -> Iterator[Workload]:
    floats = "float64", "float32"
    products = [(metric, dtype) for metric in ("euclidean", "cosine") for dtype in floats]
    kind = "euclidean, cosine, d ≤ 32"
    for metric, dtype in products:
        yield Workload(kind, 1.5, metric, (2000, 2000, 32), dtype)
    yield Workload(kind, 1.5, "euclidean", (1999, 2203, 3))
    yield Workload(kind, 1.5, "euclidean", (1777, 2113, 19), "float32", "clustered")
    yield Workload(kind, 1.5, "euclidean", (1777, 2113, 19), data="duplicates")
    yield Workload(kind, 1.5, "cosine", (1777, 2113, 19), data="offset")
    kind = "euclidean, cosine, d ≥ 128"
    for metric, dtype in products:
        yield Workload(kind, 1, metric, (1000, 1000, 768), dtype)
    yield Workload(kind, 1, "euclidean", (1000, 1000, 128))
    yield Workload(kind, 1, "euclidean", (1213, 907, 301), "float32", "offset")
    yield Workload(kind, 1, "euclidean", (1213, 907, 301), data="fortran")
    yield Workload(kind, 1, "cosine", (1213, 907, 301), "float32", "duplicates")
    yield Workload(kind, 0.65, "euclidean", (1213, 907, 301), data="clustered")
    for metric, dtype in products:
        yield Workload("the same with y omitted", 1.6, metric, (2000, None, 256), dtype)
    kind = "manhattan, chebyshev"
    for metric in "manhattan", "chebyshev":
        for dtype, target in zip(floats, (6, 3), strict=True):
            yield Workload(kind, target, metric, (1000, 1000, 128), dtype)
    yield Workload(kind, 6, "manhattan", (1201, 803, 37), "int64")
    yield Workload(kind, 3, "manhattan", (1999, 2203, 7))
    for p, dtype in (3, "float64"), (1.5, "float32"), (2.7, "float64"), (2.7, "float32"):
        yield Workload("minkowski", 8, "minkowski", (500, 500, 128), dtype, params={"p": p})
    for shape, dtype in ((2000, 2000, 16), "int64"), ((1103, 997, 75), "float64"):
        yield Workload("hamming on labels", 5, "hamming", shape, dtype)
    for metric in "hamming", "jaccard", "dice":
        yield Workload("hamming, jaccard, dice on bool", 3, metric, (1000, 1000, 1024), "bool")
    for dtype in floats:
        radians = {"degrees": False}
        yield Workload("haversine", 20, "haversine", (2000, 2000, 2), dtype, params=radians)
    yield Workload("dtw", 15, "dtw", (100, 100, 128))
    yield Workload("dtw", 10, "dtw", (100, 100, 128), params={"window": 12})
    for metric, dtype in products[:3]:
        yield Workload("one query", 1, metric, (1, 100_000, 128), dtype)
    yield Workload("one tiny call", 0.5, "euclidean", (8, 8, 8), yardstick="scipy-raw")


def _searches() -> Iterator[Workload]:
    search = functools.partial(Workload, operation="nearest")
    kind = "nearest, d ≥ 16"
    for k in 10, 100:
        yield search(kind, 4, "euclidean", (1000, 50_000, 128), "float32", k=k)
        yield search(kind, 4, "cosine", (1000, 10_000, 384), "float32", "embeddings", k=k)
    yield search(kind, 4, "euclidean", (2003, 30_011, 24), "float32")
    yield search(kind, 4, "euclidean", (897, 900, 64), data="digits")
    for shape in (100_000, 16, 32), (50_003, 101, 96):
        yield search("the nearest of a few centres", 2, "euclidean", shape, "float32", k=1)
    for shape in (50_000, 50_000, 2), (20_000, 100_000, 3), (5000, 50_000, 8):
        yield search("nearest, d ≤ 8", 1, "euclidean", shape)

    awkward = functools.partial(
        search, "nearest on awkward data", 1, yardstick="sklearn", beside_noise=True
    )
    for data in "one outlier", "row numbers", "duplicates":
        yield awkward("euclidean", (5000, 10_000, 64), "float32", data)
    for data in "rare counts", "one-hot":
        yield awkward("cosine", (5000, 10_000, 64), "float32", data)
    for data in "a fifth at 0", "grid":
        yield awkward("euclidean", (20_000, 50_000, 2), data=data)
    yield awkward("euclidean", (20_000, 50_000, 1), "int64", "timestamps")
    tiny = awkward("euclidean", (2000, 2000, 64), "float32", "near 1e-22")
    yield replace(tiny, kind="a matrix near underflow", operation="cdist", in_mean=False)


def _indexes() -> Iterator[Workload]:
    index = functools.partial(Workload, operation="index")
    kind, large = "index, one query", (1, 300_000, 384)
    for metric in "cosine", "euclidean":
        yield index(kind, 2.5, metric, large, "float32")
    yield index(kind, None, "cosine", (1, 10_999, 384), "float32", "embeddings")
    kind = "index, one query in few bits"
    for dtype in "float16", "int8":
        yield index(kind, 1, "cosine", large, dtype)
    for metric, bits in ("hamming", 384), ("jaccard", 2048):
        yield index(kind, 1, metric, (1, 300_000, bits), "bool", form="bits")
    yield index("index, one point", 0.5, "euclidean", (1, 1_000_000, 2))
    for bits in 256, 1024:
        yield index("index on bits", 2, "hamming", (1000, 100_000, bits), "bool", form="bits")


def _on_sparse_rows() -> Iterator[Workload]:
    on_text = functools.partial(Workload, data="tf-idf", form="sparse", in_mean=False)
    for dtype in "float64", "float32":
        yield on_text(
            "sparse nearest", 2, "cosine", (5000, 6000, 2**18), dtype, operation="nearest"
        )
    for metric in "euclidean", "cosine", "manhattan":
        yield on_text("sparse matrices", 2, metric, (2000, 3000, 2**18))


def _beside_plain_loops() -> Iterator[Workload]:
    """The metrics and the weights for which the peers have no tuned code."""

    def workload(kind: str, name: str, dtype: str, *optional: str) -> Workload:
        usual = plain(METRICS[name], (1013, 887, 71), dtype)
        per_column = (*usual.per_column, *optional)
        return replace(usual, kind=kind, target=6, per_column=per_column, in_mean=False)

    on_sets = "rogerstanimoto", "russellrao", "sokalsneath", "yule"
    for name in "canberra", "braycurtis", "jensenshannon", "seuclidean", "nan_euclidean":
        yield workload(name, name, "float64")
    for name in on_sets:
        yield workload("further metrics on sets", name, "bool")
    for name in "euclidean", "manhattan", "canberra", "braycurtis":
        yield workload("with weights", name, "float64", WEIGHTS.name)
    for name in "jaccard", "dice", *on_sets:
        yield workload("with weights", name, "bool", WEIGHTS.name)
    # Pandas correlates only the columns of one frame with each other.
    correlations = workload("nan_correlation", "nan_correlation", "float64")
    yield replace(correlations, shape=(1013, None, 71))


def plain(metric: Metric, shape: tuple[int, int, int], dtype: str) -> Workload:
    """A metric's workload, from its declaration alone."""
    params = {p.name: p.samples[0] for p in metric.number_parameters if p.required}
    per_column = tuple(p.name for p in metric.column_parameters if p.required)
    shape = *shape[:2], sampler_of(metric).fixed_width or shape[2]
    return Workload("other", None, metric.name, shape, dtype, params=params, per_column=per_column)


def _all() -> dict[str, Workload]:
    workloads = [*_targeted(), *_beside_plain_loops()]
    covered = {(w.metric, w.dtype) for w in workloads if WEIGHTS.name not in w.per_column}
    weighted = {w.metric for w in workloads if WEIGHTS.name in w.per_column}
    for metric in METRICS.values():
        side = 101 if sampler_of(metric).costs_the_square else 701
        usual = [plain(metric, (side, side + 6, 45), dtype) for dtype in ("float64", "float32")]
        workloads += [w for w in usual if (w.metric, w.dtype) not in covered]
        for parameter in metric.column_parameters:
            if not parameter.required and metric.name not in weighted:
                kind = f"with {parameter.title or parameter.name}"
                per_column = (*usual[0].per_column, parameter.name)
                # Fewer rows, since SciPy takes some weighted metrics pair by pair in Python.
                smaller = plain(metric, (301, 307, 45), "float64")
                workloads.append(replace(smaller, kind=kind, per_column=per_column))
    workloads += [*_searches(), *_indexes(), *_on_sparse_rows()]
    return {workload.name: workload for workload in workloads}


WORKLOADS = _all()
