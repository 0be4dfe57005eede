"""A neighbour graph for scikit-learn estimators that take `metric="precomputed"`."""

import itertools
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from pairspec.dispatch import find_engine
from pairspec.engine.neighbours import require_k, require_threshold
from pairspec.functions import nearest, within
from pairspec_reference.catalogue import find_metric
from pairspec_reference.model import Domain


class NeighborsTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns rows into a sparse graph of their distances to the fitted rows.

    Give exactly one of `n_neighbors` and `radius`. There is no default, because a graph of k
    neighbours silently gives DBSCAN the wrong clusters. As in scikit-learn, each row is sorted by
    distance, a fitted row is its own neighbour, and so one extra neighbour is stored.

    Args:
        n_neighbors: For estimators that ask by count, such as `KNeighborsClassifier`.
        radius: For those that ask by distance, such as `DBSCAN`. It must be at least their `eps`.
        metric: A metric's name or alias.
        metric_params: The metric's parameters.
        backend: As for [`cdist`][pairspec.cdist].
        workers: As for [`cdist`][pairspec.cdist].
    """

    def __init__(
        self,
        *,
        n_neighbors: int | None = None,
        radius: float | None = None,
        metric: str = "euclidean",
        metric_params: dict[str, Any] | None = None,
        backend: str | None = None,
        workers: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.radius = radius
        self.metric = metric
        self.metric_params = metric_params
        self.backend = backend
        self.workers = workers

    def _check(self, X: Any, reset: bool) -> None:
        """Scikit-learn's own refusals. Its converted copy is dropped, since it may be rounded."""
        domain = find_metric(self.metric).domain
        if domain is not Domain.SERIES:
            if domain is not Domain.LABELS:
                check_array(X, estimator=self, input_name="X")
            validate_data(self, X, reset=reset, skip_check_array=True)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Remember the rows, or for DTW the series, among which neighbours are looked for."""
        if (self.n_neighbors is None) == (self.radius is None):
            raise ValueError("give exactly one of n_neighbors and radius")
        if self.n_neighbors is None:
            require_threshold(self.radius, "radius")
        else:
            require_k(self.n_neighbors, 0, 0, symmetric=False, name="n_neighbors")
        self._check(X, reset=True)
        job = find_engine(self.backend).read(X, None, self.metric, **self.metric_params or {})
        self.rows_ = job.given[0]
        self.n_samples_fit_ = self._n_features_out = len(self.rows_)
        return self

    def transform(self, X: Any) -> Any:
        """The graph, as a CSR matrix of shape (rows of X, fitted rows)."""
        check_is_fitted(self)
        self._check(X, reset=False)
        options: dict[str, Any] = {"backend": self.backend, "workers": self.workers}
        options |= self.metric_params or {}
        if self.n_neighbors is not None:
            require_k(self.n_neighbors, 1, self.n_samples_fit_, symmetric=False, name="n_neighbors")
            k = min(self.n_neighbors + 1, self.n_samples_fit_)
            distances, indices = nearest(X, self.rows_, k, self.metric, **options)
            parts = distances.ravel(), indices.ravel(), np.arange(0, indices.size + 1, k)
        else:
            assert self.radius is not None
            graph = within(X, self.rows_, self.radius, self.metric, **options)
            for row in itertools.starmap(slice, itertools.pairwise(graph.indptr.tolist())):
                order = graph.data[row].argsort()
                graph.data[row], graph.indices[row] = (
                    graph.data[row][order],
                    graph.indices[row][order],
                )
            parts = graph.data, graph.indices, graph.indptr
        return csr_matrix(parts, shape=(len(parts[2]) - 1, self.n_samples_fit_))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
