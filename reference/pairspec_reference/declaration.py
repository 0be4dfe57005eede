"""What is declared about a metric. Its checks, vectors, benchmarks and pages follow from this.

Other code asks a declaration, and assumes nothing: that distances are not negative, that the matrix
is symmetric and that its diagonal is 0 are laws, which a metric has or lacks.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from pairspec_reference.bounds import Bound
from pairspec_reference.exact import Exact
from pairspec_reference.formats import Array
from pairspec_reference.laws import SYMMETRY, ZERO_DIAGONAL, Law
from pairspec_reference.names import unknown
from pairspec_reference.parameters import ColumnParameter, Parameter, Params, for_columns
from pairspec_reference.signatures import Keyword
from pairspec_reference.spaces import Space


@dataclass(frozen=True, eq=False)
class Metric:
    """The one declaration of a metric."""

    name: str
    summary: str
    formula: str
    """In LaTeX."""
    definition: Callable[..., Exact]
    space: Space
    bound: Bound
    laws: tuple[Law, ...]
    choose_when: str
    example: tuple[Any, Any, Params]
    aliases: tuple[str, ...] = ()
    not_aliases: tuple[str, ...] = ()
    """Names that elsewhere mean its opposite. They are refused, with a pointer to this metric."""
    spelling: str = ""
    """The name as a heading, if that is more than a first capital."""
    parameters: tuple[Parameter | ColumnParameter, ...] = ()
    degenerate: str = ""
    degree: Callable[[Params], float] = lambda params: 1
    """The highest power of an input in the textbook formula: what decides when it overflows."""
    rounds_last: bool = False
    """Whether on small integers only its last step rounds, so that ties come out as ties."""

    # What follows from the above. Every call of the library asks, so it is worked out once.
    is_symmetric: bool = field(init=False)
    has_zero_diagonal: bool = field(init=False)
    equal_rows_are_at_zero: bool = field(init=False)
    """Unlike a zero diagonal, this allows for rows with too few values to be compared at all."""
    number_parameters: list[Parameter] = field(init=False)
    column_parameters: list[ColumnParameter] = field(init=False)

    def __post_init__(self) -> None:
        vars(self).update(
            is_symmetric=any(law is SYMMETRY for law in self.laws),
            has_zero_diagonal=any(law is ZERO_DIAGONAL for law in self.laws),
            equal_rows_are_at_zero=any(
                law.name == ZERO_DIAGONAL.name and law.holds for law in self.laws
            ),
            number_parameters=[p for p in self.parameters if isinstance(p, Parameter)],
            column_parameters=[p for p in self.parameters if isinstance(p, ColumnParameter)],
        )

    @property
    def title(self) -> str:
        return self.spelling or self.name.replace("_", " ").capitalize()

    @property
    def degree_of_scale(self) -> int | None:
        """The h for which d(cx, cy) = cʰ d(x, y), if there is one."""
        return next((law.degree for law in self.laws if law.holds and law.degree is not None), None)

    def law_id(self, law: Law) -> str:
        """The stable id of one of this metric's laws."""
        return f"{self.name}.{law.name}"

    def least(self, params: Params, dtype: DTypeLike = float) -> float:
        """The lower end of its range."""
        lows = (law.lowest(params, dtype) for law in self.laws if law.lowest and law.holds)
        return max(lows, default=-math.inf)

    def range(self, params: Params, dtype: DTypeLike = float) -> tuple[float, float]:
        """The least and the greatest that its laws allow of rows that can be compared."""
        highs = (law.highest(params, dtype) for law in self.laws if law.highest and law.holds)
        return self.least(params, dtype), min(highs, default=math.inf)

    @property
    def keywords(self) -> tuple[Keyword, ...]:
        return tuple(Keyword(p.name, isinstance(p, ColumnParameter)) for p in self.parameters)

    def to_be_estimated(self, params: Params) -> list[ColumnParameter]:
        """The parameters that were left out, and that one set of rows can supply."""
        return [p for p in self.column_parameters if p.estimate and params.get(p.name) is None]

    def read_params(self, given: Params, may_estimate: bool = False) -> dict[str, Any]:
        """Every parameter, validated, with the defaults filled in. One to be estimated is None."""
        names = [parameter.name for parameter in self.parameters]
        for name in given:
            if name not in names:
                raise TypeError(unknown(f"{self.name} parameter", name, names))
        params: dict[str, Any] = {}
        for left_out in self.to_be_estimated(given):
            if left_out.estimate and not may_estimate:
                raise TypeError(
                    f"with two inputs, {self.name} requires the parameter {left_out.name}: "
                    f"{left_out.meaning}. Only where y is omitted is it estimated, as "
                    f"{left_out.estimate.words}, since the distance of a pair would otherwise "
                    "depend on its batch"
                )
            params[left_out.name] = None
        for parameter in (p for p in self.parameters if p.name not in params):
            if parameter.required and parameter.name not in given:
                raise TypeError(
                    f"{self.name} requires the parameter {parameter.name}: {parameter.meaning}"
                )
            params[parameter.name] = parameter.read(given.get(parameter.name, parameter.default))
        return params

    def require_width(self, params: Params, width: int) -> None:
        """Raise unless the parameters of the columns are for rows of so many."""
        for parameter in self.column_parameters:
            values = params[parameter.name]
            if values is not None and len(values) != width:
                raise ValueError(
                    f"{parameter.name} is for {len(values)} columns, but the rows have {width}"
                )

    def counted_columns(self, params: Params) -> Array | None:
        """The columns that a weight of 0 does not leave out; None if that is all of them."""
        for parameter in self.column_parameters:
            values = params[parameter.name]
            if parameter.zero_leaves_out and values is not None and not values.all():
                return np.flatnonzero(values)
        return None

    def without_ignored_columns(
        self, rows: Sequence[Array], params: Params
    ) -> tuple[list[Array], dict[str, Any]]:
        """Rows and validated parameters, cut down to the columns that count."""
        counted = self.counted_columns(params)
        if counted is None:
            return list(rows), dict(params)
        return [row[..., counted] for row in rows], for_columns(params, counted)
