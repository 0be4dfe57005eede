"""Every check of a metric. They follow from the metric's declaration."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from pairspec_conformance.cases import columns, corpus, series, sizes, stored
from pairspec_conformance.cases import families as f
from pairspec_conformance.cases.case import Case
from pairspec_conformance.cases.corpus import Source, small
from pairspec_conformance.cases.samplers import sampler_of
from pairspec_conformance.checks import judges, operations
from pairspec_conformance.checks.judges import Judge
from pairspec_conformance.targets.calls import Description
from pairspec_reference import find_metric
from pairspec_reference.declaration import Metric
from pairspec_reference.laws import Law
from pairspec_reference.levels import Level
from pairspec_reference.names import correct_spelling, normalise
from pairspec_reference.parameters import ColumnParameter

BASIC, ACCURATE, ROBUST = Level
FLOATS = ("float64", "float32", "float16")
INTEGERS = tuple(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))
NUMBERS = (*FLOATS, *INTEGERS, "bool")
DTYPES = (*NUMBERS, "str")


@dataclass(frozen=True)
class Check:
    """One judge, and the inputs that it is given."""

    name: str
    words: str
    source: Source
    judge: Judge = judges.values
    dtypes: tuple[str, ...] = DTYPES
    special: bool = False
    """Whether only those spaces get it whose sampler names it."""
    needs: str | None = None
    """A parameter that the target must take."""
    form: str | None = None
    """A form of rows that the target must declare."""
    suits: Callable[[Description], bool] = lambda target: True
    """Whether this kind of target can be put to it."""
    replay_options: Mapping[str, Any] = field(default_factory=dict)
    """What `replay` needs to be told, besides the id, to find this very check."""
    concerns: Callable[[Case], bool] = lambda case: True
    """Whether its words say why a counterexample fails, once that is shrunk."""
    searched: bool = False
    """Whether `--search` hunts for further inputs."""
    draws: Literal["valid rows", "no rows", "NaN and infinity", "no distance"] = "valid rows"
    """What its inputs may be. A stored counterexample is held to the same."""


def _in_python(target: Description) -> bool:
    return target.kind != "command"


def has_many_rows(case: Case) -> bool:
    return max(case.shape[:2]) > 4


def has_long_rows(case: Case) -> bool:
    return case.shape[2] > 4


def _whole_matrix(target: Description) -> bool:
    return target.kind != "pairwise"


_VALUES = (
    Check("formula", "Well-conditioned input gives the defined value.", corpus.formula),
    Check(
        "unequal_lengths",
        "Series of different lengths give the defined value.",
        series.unequal_lengths,
        special=True,
    ),
    Check(
        "channels",
        "Series of several channels give the defined value.",
        series.channels,
        special=True,
    ),
    Check(
        "offset",
        "A large shared offset does not cancel the distance away.",
        small(ACCURATE, f.offset, 12, 2),
        dtypes=(*FLOATS, *INTEGERS),
        special=True,
    ),
    Check(
        "seams",
        "The poles and the date line are places like any other.",
        small(ACCURATE, f.offset, 12, 2),
        special=True,
    ),
    Check(
        "near_duplicates",
        "Rows that nearly coincide keep their digits, and equal rows are at 0.",
        small(ACCURATE, f.near_duplicates, 16, 2),
        dtypes=NUMBERS,
    ),
    Check(
        "aligned",
        "Parallel, opposite and orthogonal rows are within the bound and the range.",
        small(ACCURATE, f.aligned, 18, 3),
        dtypes=NUMBERS,
        special=True,
    ),
    Check(
        "antipodes",
        "Opposite points of the sphere are within the bound and the range.",
        small(ACCURATE, f.aligned, 18, 3),
        special=True,
    ),
    Check(
        "abundances",
        "Rows that are sparse, disjoint, in proportion or dominated by one column are within the "
        "bound and the range.",
        corpus.own_kinds,
        dtypes=NUMBERS,
        special=True,
    ),
    Check(
        "gaps",
        "Only the shared columns count, whatever the others hold. Too few give infinity.",
        corpus.own_kinds,
        dtypes=FLOATS,
        special=True,
    ),
    Check(
        "magnitudes",
        "Small and large values are as good as values near 1: no epsilon stands in for zero.",
        small(ACCURATE, f.scales, 12, 4),
        dtypes=FLOATS,
    ),
    Check("signed_zeros", "−0.0 equals 0.0.", small(ACCURATE, f.signed_zeros, 3, 2), dtypes=FLOATS),
    Check(
        "integer_wrap",
        "Integers neither wrap nor lose their low digits.",
        small(ACCURATE, f.integer_wrap, 4, 4),
        dtypes=INTEGERS,
        special=True,
    ),
    Check(
        "arbitrary",
        "Values from all over the dtype's range are within the bound.",
        small(ACCURATE, f.arbitrary, 10, 2),
        dtypes=(*FLOATS, *INTEGERS),
    ),
    Check(
        "overflow",
        "A term that overflows does not spoil a distance that is representable.",
        small(ROBUST, f.overflow, 16, 4),
        dtypes=FLOATS,
    ),
    Check(
        "underflow",
        "A term that underflows does not spoil a distance that is representable.",
        small(ROBUST, f.underflow, 14, 4),
        dtypes=FLOATS,
    ),
    Check(
        "big_integers",
        "Integers beyond 2⁵³ are compared and subtracted exactly.",
        small(ROBUST, f.big_integers, 6, 6),
        dtypes=("int64", "uint64"),
    ),
    Check(
        "degenerate",
        "Zero vectors, constant profiles and empty sets are at their defined distances.",
        corpus.degenerate,
        dtypes=NUMBERS,
    ),
)

VECTOR_CHECKS = frozenset(check.name for check in _VALUES)
"""The checks whose cases stand on their own as test vectors."""

_BEHAVIOUR = (
    Check(
        "itself",
        "x against itself is right, with y omitted or the same array.",
        corpus.itself,
        concerns=lambda case: case.y is None,
    ),
    Check(
        "layout",
        "Any memory layout gives the same values.",
        corpus.layouts,
        suits=_in_python,
        concerns=lambda case: case.layout != "c",
    ),
    Check(
        "mixed_dtypes",
        "Integers against floats are not cast to integers. Refusing them is fine.",
        corpus.mixed,
        dtypes=("float64",),
        suits=_in_python,
    ),
    Check(
        "large",
        "Every entry of a large or ragged shape is right: past any batch threshold, at the seam "
        "of any tile, in every column and in the tail of a long row.",
        corpus.large,
        concerns=lambda case: has_many_rows(case) or has_long_rows(case),
    ),
    Check(
        "widths",
        "Every column counts at every width: at each remainder of a vector loop, at multiples of "
        "the powers of two, and at the widths of embeddings.",
        sizes.widths,
        special=True,
        concerns=has_long_rows,
    ),
    Check(
        "lengths",
        "Series of a length at or beside a power of two give the defined value.",
        sizes.lengths,
        special=True,
        concerns=has_long_rows,
    ),
    Check(
        "row_counts",
        "Every entry is right at every number of rows: at each remainder of a tile, at multiples "
        "of the powers of two, and for one query against many.",
        sizes.row_counts,
        concerns=has_many_rows,
    ),
    Check(
        "repeatable",
        "Inputs are left unchanged, a repeated call gives the same result, and a later call "
        "does not overwrite an earlier result.",
        corpus.repeated,
        judges.repeats,
    ),
    Check(
        "no_rows",
        "No rows give an empty result.",
        corpus.no_rows,
        suits=_whole_matrix,
        draws="no rows",
    ),
    Check(
        "non_finite",
        "Infinity, and NaN where no value may be missing, raise, or spoil only the entries that "
        "they touch and never look like a distance.",
        corpus.non_finite,
        draws="NaN and infinity",
        dtypes=FLOATS,
    ),
    Check(
        "bad_shapes",
        "Rows whose columns do not match are refused.",
        corpus.bad_shapes,
        judges.no_distance,
        draws="no distance",
    ),
    Check(
        "invalid_rows",
        "A negative abundance is refused, and so is an empty row where it is no distribution.",
        corpus.invalid_rows,
        judges.no_distance,
        dtypes=("float64", "float32", "int64"),
        draws="no distance",
        special=True,
    ),
    Check(
        "no_path",
        "Series that the slope leaves no path between are refused.",
        series.no_path,
        judges.no_distance,
        draws="no distance",
        special=True,
    ),
    Check(
        "memory",
        "Memory does not grow with n × m × d.",
        corpus.memory,
        judges.memory,
        dtypes=("float64", "float32", "uint8", "int64", "bool"),
        suits=lambda target: _in_python(target) and _whole_matrix(target),
    ),
)


def _operation(name: str, words: str, source: Source) -> Check:
    judge = getattr(operations, name)
    return Check(name, words, source, judge, suits=lambda target: name in target.operations)


_OPERATIONS = (
    _operation(
        "pdist",
        "`pdist` gives the entries above the diagonal, row by row.",
        corpus.with_ties(True),
    ),
    _operation("paired", "`paired` gives row i against row i.", corpus.with_ties(False)),
    _operation(
        "nearest",
        "`nearest` gives the k nearest rows: nearest first, ties by index.",
        corpus.with_ties(False, True),
    ),
    _operation(
        "within",
        "`within` stores every pair up to the threshold, and no other.",
        corpus.with_ties(False, True),
    ),
    _operation(
        "index",
        "An index gives the matrix, the neighbours and the pairs within a threshold of the rows "
        "that it was built from, even once their array has changed.",
        stored.indexed,
    ),
)


def _form(
    name: str, words: str, sources: tuple[Source, Source], dtypes: tuple[str, ...]
) -> list[Check]:
    of_values = Check(
        name, words, sources[0], dtypes=dtypes, form=name, concerns=lambda case: case.layout != "c"
    )
    of_operations = replace(
        of_values,
        name=f"{name}_operations",
        words=f"What `{name}` says of the matrix holds for each optional operation, ties included.",
        source=sources[1],
        judge=operations.all_that_it_has,
        suits=lambda target: len(target.operations) > 1,
    )
    return [of_values, of_operations]


_SPARSE = _form(
    "sparse",
    "Sparse rows mean their `toarray()`, in any format and index type: repeated entries add up, "
    "their order does not matter, a stored zero is a zero, and the matrix is left unchanged.",
    (stored.sparse, stored.sparse_with_ties),
    ("float64", "float32", *INTEGERS, "bool"),
)
_BITS = _form(
    "bits",
    "Packed bits mean the booleans that they unpack to, at any number of columns.",
    (stored.bits, stored.bits_with_ties),
    ("bool",),
)
FORMS_NEED = {
    "sparse": "a metric on vectors and a dtype that SciPy holds",
    "bits": "a metric that counts and the dtype bool",
}
"""In words, for a run that leaves a form out."""


def forms_of(metric: Metric) -> list[str]:
    """Those that it is checked on."""
    return list(dict.fromkeys(c.form for c in checks_of(metric).values() if c.form))


DATA = Check("data", "Rows of your own data give the defined values.", lambda builder: ())
SEARCH = Check(
    "search",
    "Whatever input a search finds gives the defined value.",
    lambda builder: (),
    searched=True,
)


def law_check(law: Law) -> Check:
    return Check(law.name, law.words, corpus.for_laws, judges.of_law(law))


def _column_check(parameter: ColumnParameter) -> Check:
    words = f"With `{parameter.name}`, every kind of input gives the defined value."
    name = parameter.title or parameter.name
    return Check(
        name,
        words,
        columns.with_parameter(parameter),
        needs=parameter.name,
        concerns=lambda case: parameter.name in case.params,
    )


@functools.cache
def checks_of(metric: Metric) -> dict[str, Check]:
    laws = (law_check(law) for law in metric.laws if law.holds)
    of_columns = map(_column_check, metric.column_parameters)
    of_forms = _SPARSE if metric.space.row_axes == (1,) else []
    if metric.space.only_counts:
        of_forms = of_forms + _BITS
    every = (*_VALUES, *of_columns, *laws, *_BEHAVIOUR, *_OPERATIONS, *of_forms, DATA, SEARCH)
    special = sampler_of(metric).special_checks
    return {check.name: check for check in every if not check.special or check.name in special}


def find_check(check_id: str) -> tuple[Metric, str]:
    """The metric of a check's or a law's id, and the name that follows it."""
    metric_name, _, name = normalise(check_id, "id").partition(".")
    metric = find_metric(metric_name)
    names = {*checks_of(metric), *(law.name for law in metric.laws)}
    if name in names:
        return metric, name
    if meant := correct_spelling(name, names):
        raise ValueError(f"unknown id {check_id!r}; did you mean '{metric.name}.{meant}'?")
    raise ValueError(f"unknown id {check_id!r}; `pairspec explain {metric.name}` lists them")
