"""What tests that go through every metric need to know about each."""

import numpy as np
import pytest

from pairspec_reference import METRICS

NOT_IN_SCIPY = ("tanimoto", "nan_euclidean", "nan_correlation", "gower", "dtw")
WEIGHTED = [name for name, metric in METRICS.items() if "w" in [p.name for p in metric.parameters]]


def required(metric, columns):
    """A value for each parameter that two inputs need."""
    if metric == "seuclidean":
        return {"V": 2.0 ** np.arange(columns)}
    if metric == "mahalanobis":
        return {"VI": np.eye(columns) + 1}
    return {
        "minkowski": {"p": 2.7},
        "haversine": {"degrees": True},
        "gower": {"ranges": np.resize([4.0, 0, 1], columns)},
    }.get(metric, {})


def skip_if_lacking(backend, metric):
    if backend == "scipy" and metric in NOT_IN_SCIPY:
        pytest.skip(f"SciPy has no {metric}")


def slow(*values):
    """Values of a test's parameter that run only with --full."""
    return [pytest.param(value, marks=pytest.mark.slow) for value in values]


def entries(graph):
    """The stored values of a sparse matrix, by row and column."""
    coo = graph.tocoo()
    return dict(
        zip(zip(coo.row.tolist(), coo.col.tolist(), strict=True), coo.data.tolist(), strict=True)
    )
