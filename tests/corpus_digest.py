"""Prints a digest of every check's inputs. `.ci/sweep` compares it between versions of NumPy."""

import hashlib
import json

import numpy as np

from pairspec_conformance.cases.builder import Builder
from pairspec_conformance.cases.data import data_cases, sample_rows
from pairspec_conformance.checks.catalogue import checks_of
from pairspec_conformance.checks.claimed import EVERY_CLAIM
from pairspec_reference import METRICS, changes

DTYPES = ("float64", "float32", "float16", "int8", "uint64", "bool", "str")


def digest(cases):
    stored = [case.stored() for case in cases if case]
    return f"{len(stored)} {hashlib.sha256(json.dumps(stored).encode()).hexdigest()[:16]}"


def lines(seed):
    for metric, checks in (*((m, checks_of(m)) for m in METRICS.values()), EVERY_CLAIM):
        free = tuple(parameter.name for parameter in metric.parameters)
        for check in checks.values():
            for dtype in DTYPES:
                if dtype in check.dtypes and (dtype != "str" or metric.space.takes_text):
                    drawn = check.source(Builder(metric, dtype, free, {}, seed, 1, check.name))
                    yield f"{metric.name}.{check.name} {dtype} {digest(c for _, c in drawn)}"
    rows = sample_rows(np.arange(1e6).reshape(-1, 10), seed)
    builder = Builder(METRICS["minkowski"], "float64", ("p",), {}, seed, 1, "data")
    yield f"data {digest(data_cases(builder, rows))}"
    yield f"orders {[order.tolist() for order in changes.orders(rows[:2])]}"


if __name__ == "__main__":
    print(*lines(seed=0), sep="\n")
