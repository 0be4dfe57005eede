"""A request: one call's metric, parameters and inputs, before any value has been looked at."""

from dataclasses import dataclass, field, replace

from pairspec.arrays import Dtype
from pairspec.metrics.record import Record
from pairspec.rows.bits import BitsTable
from pairspec.rows.inputs import Input
from pairspec.rows.table import result_dtype
from pairspec_reference.declaration import Metric
from pairspec_reference.parameters import Params


@dataclass(frozen=True, eq=False)
class Request:
    record: Record
    params: Params
    x: Input
    y: Input
    itself: bool
    """Whether y was omitted. It is then the very same object as x."""
    workers: int = 1
    progress: bool = False
    shape: tuple[int, int] = field(init=False)
    dtype: Dtype = field(init=False)
    """Of the result."""

    def __post_init__(self) -> None:
        dtype = result_dtype(self.x.table, self.y.table)
        vars(self).update(shape=(len(self.x), len(self.y)), dtype=dtype)

    @property
    def metric(self) -> Metric:
        return self.record.metric

    @property
    def mirrored(self) -> bool:
        """Whether the entries below the diagonal are copies of those above it."""
        return self.itself and self.metric.is_symmetric

    @property
    def is_on_bits(self) -> bool:
        """Whether one input is packed, the other packed or boolean, and every column counts."""
        tables = self.x.table, self.y.table
        if not any(isinstance(t, BitsTable) for t in tables) or self.y.counted_columns is not None:
            return False
        return all(
            t.dense_dtype.kind == "b" and t.missing is None and not t.is_sparse for t in tables
        )

    def simplified(self) -> Request:
        """The quickest one that has the same result, such as Euclidean for Minkowski at p = 2."""
        if self.record.on_bits and self.is_on_bits:
            record = self.record.on_bits
            return replace(self, record=record, params=record.metric.read_params({}))
        simpler = self.record.simpler(self.params)
        if simpler is None:
            return self
        return replace(self, record=simpler[0], params=simpler[1]).simplified()
