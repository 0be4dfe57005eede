"""Sparse_dot_topn, whose products of rows of length 1 are cosines."""

import os
from typing import Any, ClassVar

lazy from scipy.sparse import csr_matrix
lazy from sklearn.preprocessing import normalize

from pairspec_conformance.targets.adapters.adapter import FLOATS, Adapter, ReadyCall, one_minus


def _factors(x: Any, y: Any) -> tuple[Any, Any]:
    """As its own guide prepares them."""
    ours, theirs = (normalize(csr_matrix(rows)) for rows in (x, x if y is None else y))
    return ours, theirs.T.tocsr()


class SparseDotTopN(Adapter):
    module, distribution = "sparse_dot_topn", "sparse-dot-topn"
    also_needs = " scikit-learn"
    supported: ClassVar = {"cosine": FLOATS}
    translations: ClassVar = {"cosine": one_minus}

    def forms(self, metric: str) -> list[str]:
        return ["sparse"]

    def bind(self, x: Any, y: Any, metric: str, **params: Any) -> ReadyCall:
        search = self.bind_nearest(x, y, (x if y is None else y).shape[0], metric)
        return lambda: search().toarray()

    def bind_nearest(self, x: Any, y: Any, k: int, metric: str, **params: Any) -> ReadyCall:
        factors, threads = _factors(x, y), os.cpu_count()
        return lambda: self.library.sp_matmul_topn(*factors, k, sort=True, n_threads=threads)
