"""Test vectors: the harness's small cases with their exact values, for use in any language."""

import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pairspec_conformance import storage
from pairspec_conformance.cases.builder import Builder
from pairspec_conformance.checks.catalogue import VECTOR_CHECKS, Check, checks_of
from pairspec_conformance.checks.expected import expect, lowest_level
from pairspec_reference import METRICS, SPEC_VERSION
from pairspec_reference.declaration import Metric
from pairspec_reference.formats import precision

VECTORS_VERSION = 1
_DTYPES = ("float64", "float32", "float16", "int8", "uint8", "int32", "int64", "uint64", "bool")


def _vectors(metric: Metric, check: Check) -> Iterator[dict[str, Any]]:
    free = tuple(parameter.name for parameter in metric.parameters)
    dtypes = (*_DTYPES, "str") if metric.space.takes_text else _DTYPES
    for dtype in (dtype for dtype in dtypes if dtype in check.dtypes):
        for level, case in check.source(Builder(metric, dtype, free, {}, 0, 1, check.name)):
            if case is None or case.growth:
                continue
            level, result = max(level, lowest_level(metric, case)), np.dtype(precision(dtype).dtype)
            want, stored = (
                expect(metric, case, dtype, level, result),
                replace(case, origin="").stored(),
            )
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


def _write(path: Path, metric: Metric, checks: list[Check]) -> int:
    vectors = {vector["id"]: vector for check in checks for vector in _vectors(metric, check)}
    content = {
        "format": "pairspec-vectors",
        "version": VECTORS_VERSION,
        "spec_version": SPEC_VERSION,
        "metric": metric.name,
        "faults": {check.name: check.words for check in checks},
        "vectors": list(vectors.values()),
    }
    storage.write_json(path, content)
    return len(vectors)


def write_vectors(folder: storage.PathLike) -> int:
    """Write one JSON file for each metric. Returns the number of vectors.

    Those with weights go in a folder of their own, out of the way of code that takes none.
    """
    count = 0
    for metric in METRICS.values():
        checks, file = checks_of(metric).values(), f"{metric.name}.json"
        count += _write(Path(folder, file), metric, [c for c in checks if c.name in VECTOR_CHECKS])
        for check in checks:
            if check.needs:
                count += _write(Path(folder, check.name, file), metric, [check])
    return count
