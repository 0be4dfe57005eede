"""Test vectors: the harness's small cases with their exact values, for use in any language."""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from pairspec_conformance import storage
from pairspec_conformance.checks.catalogue import VECTOR_CHECKS, checks_of
from pairspec_conformance.checks.expected import expect, lowest_level
from pairspec_conformance.inputs.builder import Builder
from pairspec_conformance.targets.calls import Support
from pairspec_reference import METRICS, SPEC_VERSION
from pairspec_reference.bounds import precision
from pairspec_reference.model import Domain, Metric

VECTORS_VERSION = 1
_DTYPES = ("float64", "float32", "float16", "int8", "uint8", "int32", "int64", "uint64", "bool")


def _vectors(metric: Metric) -> Iterator[dict[str, Any]]:
    support = Support(None, tuple(parameter.name for parameter in metric.parameters))
    dtypes = (*_DTYPES, "str") if metric.domain is Domain.LABELS else _DTYPES
    for check in checks_of(metric).values():
        for dtype in (d for d in dtypes if check.name in VECTOR_CHECKS and d in check.dtypes):
            for level, case in check.plan(Builder(metric, dtype, support, 0, 1, check.name)):
                if case is None or case.growth:
                    continue
                level = max(level, lowest_level(metric, case))
                result = np.dtype(precision(dtype).dtype)
                want, stored = expect(metric, case, dtype, level, result), case.stored()
                # From the content, so that an id never comes to mean another vector.
                digest = zlib.crc32(repr(stored).encode())
                yield {
                    "id": f"{metric.name}.{check.name}.{dtype}.{digest:08x}",
                    "catches": check.name,
                    "level": str(level),
                    **{key: stored[key] for key in ("params", "x", "y")},
                    "result_dtype": result.name,
                    **{key: getattr(want, key).tolist() for key in ("exact", "low", "high")},
                }


def write_vectors(folder: storage.PathLike) -> int:
    """Write one JSON file for each metric. Returns the number of vectors."""
    count = 0
    for metric in METRICS.values():
        vectors = list({vector["id"]: vector for vector in _vectors(metric)}.values())
        faults = {v["catches"]: checks_of(metric)[v["catches"]].words for v in vectors}
        content = {"format": "pairspec-vectors", "version": VECTORS_VERSION}
        content |= {"spec_version": SPEC_VERSION, "metric": metric.name, "faults": faults}
        storage.write_json(Path(folder, f"{metric.name}.json"), content | {"vectors": vectors})
        count += len(vectors)
    return count
