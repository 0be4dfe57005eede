"""A neighbour graph for scikit-learn estimators that take `metric="precomputed"`."""

import contextlib
import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from pairspec.arrays import Data
from pairspec.dispatch import find_backend
from pairspec.engine.measure import Measure
from pairspec.engine.nearest import require_k
from pairspec.engine.within import require_threshold
from pairspec.index import Index
from pairspec.metrics.catalogue import RECORDS
from pairspec.rows.table import Table
from pairspec_reference.catalogue import find_metric
from pairspec_reference.signatures import declared_forms

_FORMAT = 4
"""Of a pickled transformer. Version 2 added column names and the layout of series, and 3 estimates.
In 4, an index holds them and the rows."""


def _without_infinities(graph: csr_matrix) -> csr_matrix:
    """Scikit-learn rejects them, and rows that cannot be compared are no neighbours."""
    kept = graph.data < np.inf
    if kept.all():
        return graph
    starts = np.concatenate([[0], np.cumsum(kept)])[graph.indptr]
    return csr_matrix((graph.data[kept], graph.indices[kept], starts), shape=graph.shape)


def _index_of_format_3(state: dict[str, Any]) -> Index:
    """It takes the rows, their names and the estimates out of the state."""
    metric = find_metric(state["metric"]).name
    params = {**(state["metric_params"] or {}), **state.pop("estimates_")}
    for option in RECORDS[metric].form.options:
        params[option] = state["reading_options_"].get(option, False)
    rows = {"form": "plain", "values": state.pop("rows_"), "names": state.pop("names_")}
    how = {"backend": state["backend"], "workers": state["workers"]}
    index = Index.__new__(Index)
    index.__setstate__({"format": 1, "rows": rows, "metric": metric, "params": params, **how})
    return index


class NeighborsTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns rows into a sparse graph of their distances to the fitted rows.

    Give exactly one of `n_neighbors` and `radius`. There is no default, because a graph of k
    neighbours silently gives DBSCAN the wrong clusters. As in scikit-learn, each row is sorted by
    distance, a fitted row is its own neighbour, and so one extra neighbour is stored. Rows at
    infinity are left out.

    Args:
        n_neighbors: For estimators that ask by count, such as `KNeighborsClassifier`.
        radius: For those that ask by distance, such as `DBSCAN`. It must be at least their `eps`.
        metric: A metric's name or alias. Its distances must not be negative.
        metric_params: The metric's parameters, and for DTW also `channels_first`. `V`, `VI` and
            `ranges` are estimated from the fitted rows if they are left out.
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

    def fit(self, X: Data, y: object = None) -> Self:
        """Remember the rows, or for DTW the series, among which neighbours are looked for."""
        if (self.n_neighbors is None) == (self.radius is None):
            raise ValueError("give exactly one of n_neighbors and radius")
        measure = self._measure()
        metric = measure.record.metric
        if metric.least(measure.params) < 0:
            raise ValueError(
                f"{metric.name} can be negative, and scikit-learn rejects a graph with negative "
                "distances; use pairspec.nearest, or a metric such as cosine"
            )
        if self.n_neighbors is None:
            require_threshold(self.radius, 0, "radius")
        else:
            require_k(self.n_neighbors, 0, 0, itself=False, name="n_neighbors")
        table = self._read(X, measure, reset=True)
        with self._as_scikit_learn_words_it(X, measure):
            self.index_ = self._index(table, self.metric_params or {})
        self.reading_options_ = dict(measure.settled(table).options)
        self.n_samples_fit_ = self._n_features_out = len(table)
        return self

    def _index(self, rows: Any, params: dict[str, Any]) -> Index:
        return Index(rows, self.metric, backend=self.backend, workers=self.workers, **params)

    def transform(self, X: Data) -> csr_matrix:
        """The graph, as a CSR matrix of shape (rows of X, fitted rows)."""
        check_is_fitted(self)
        measure = self._measure()
        options = {name: self.reading_options_.get(name, False) for name in measure.options}
        measure = replace(measure, options=options)
        table: Any = self._read(X, measure, reset=False)
        if self.n_neighbors is not None:
            require_k(self.n_neighbors, 1, self.n_samples_fit_, itself=False, name="n_neighbors")
            k = min(self.n_neighbors + 1, self.n_samples_fit_)
            with self._as_scikit_learn_words_it(X, measure):
                distances, indices = self.index_.nearest(table, k)
            parts = distances.ravel(), indices.ravel(), np.arange(0, indices.size + 1, k)
        else:
            require_threshold(self.radius, 0, "radius")
            with self._as_scikit_learn_words_it(X, measure):
                graph = self.index_.within(table, self.radius)
            for start, stop in itertools.pairwise(graph.indptr.tolist()):
                order = start + graph.data[start:stop].argsort(kind="stable")
                graph.data[start:stop] = graph.data[order]
                graph.indices[start:stop] = graph.indices[order]
            parts = graph.data, graph.indices, graph.indptr
        return _without_infinities(csr_matrix(parts, shape=(len(table), self.n_samples_fit_)))

    def _measure(self) -> Measure:
        return find_backend(self.backend).measure(self.metric, self.metric_params or {})

    def _read(self, X: Data, measure: Measure, reset: bool) -> Table:
        with self._as_scikit_learn_words_it(X, measure):
            table = measure.read(X, "X")
            if not len(table):
                raise ValueError("X has 0 samples, where at least one is needed")
        form = measure.record.form
        if form.is_tabular and (reset or not form.has_fixed_columns):
            counted: Any = np.empty((0, table.width))
            if table.names is not None and hasattr(X, "shape"):
                counted = X
            validate_data(self, counted, reset=reset, skip_check_array=True)
        return table

    @contextlib.contextmanager
    def _as_scikit_learn_words_it(self, X: Data, measure: Measure) -> Iterator[None]:
        """Its estimator checks want its own words for an array of numbers that both refuse."""
        try:
            yield
        except TypeError, ValueError:
            form, space = measure.record.form, measure.record.metric.space
            if (
                type(X) is np.ndarray
                and form.is_tabular
                and not (space.takes_text or space.takes_missing)
            ):
                check_array(X, estimator=self, input_name="X")
            raise

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "format": _FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        version = state.pop("format", 1)
        if version > _FORMAT:
            raise ValueError(
                f"this transformer has format {version}; pairspec reads up to {_FORMAT}"
            )
        if version == 1 and "rows_" in state:
            names = state.get("feature_names_in_")
            state |= {
                "names_": {} if names is None else {"names": tuple(names)},
                "reading_options_": {},
            }
        if version < 3 and "rows_" in state:
            state["estimates_"] = {}
        if version < 4 and "rows_" in state:
            state["index_"] = _index_of_format_3(state)
        super().__setstate__(state)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        with contextlib.suppress(TypeError, ValueError):  # `fit` refuses an unknown metric.
            metric = find_metric(self.metric)
            tags.input_tags.allow_nan = metric.space.takes_missing
            tags.input_tags.sparse = "sparse" in declared_forms(
                find_backend(self.backend), metric.name
            )
        return tags
