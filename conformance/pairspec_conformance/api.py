"""The harness as Python functions."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pairspec_conformance.cases.case import Case
from pairspec_conformance.checks.catalogue import checks_of, find_check
from pairspec_conformance.checks.claimed import OWN, claim
from pairspec_conformance.checks.trial import Trial
from pairspec_conformance.reports.report import Report
from pairspec_conformance.run.findings import attempt
from pairspec_conformance.run.options import Options
from pairspec_conformance.run.runner import Run, results_of
from pairspec_conformance.storage import dtype_name


def check(target: Any = None, metric: str | Sequence[str] = (), **options: Any) -> Report:
    """Judge a target, as `pairspec check` does.

    Args:
        target: A backend, an object with `matrix(x, y)`, a function, or the name of one.
        metric: The metric or metrics to judge.
        **options: Any other field of [`Options`][pairspec_conformance.Options].

    Returns:
        The report, whose `passed` is the verdict.

    Raises:
        CannotJudge: The target does not load, or an option or a file is wrong.
    """
    with contextlib.closing(Run(target, Options(metric, **options))) as run:
        return Report.of(*results_of([run]))


def check_laws(
    target: Any,
    claims: Sequence[str] = ("symmetry", "zero_diagonal", "non_negative", "triangle"),
    *,
    at_most: float | None = None,
    **options: Any,
) -> Report:
    """Judge a distance of your own against the laws that it claims.

    It is allowed the rounding error of a sum: relative, or absolute if it has an upper limit.
    At `basic` it is also allowed that of a sum as large as the rows.

    Args:
        target: A function, an object with `matrix(x, y)`, or the name of one.
        claims: Any of `symmetry`, `zero_diagonal`, `non_negative`, `triangle`, `identity`,
            `translation` (by any vector), `uniform_translation` (by one number in every column),
            `scale` (multiplying both rows by c multiplies their distance by c) and `permutation`.
        at_most: The upper end of its range, if it claims one.
        **options: Fields of [`Options`][pairspec_conformance.Options], other than `metric`.
    """
    claimed = claim([claims] if isinstance(claims, str) else claims, at_most)
    settings: dict[str, Any] = {"dtype": "float64"} | options
    with contextlib.closing(Run(target, Options(**settings), claimed)) as run:
        return Report.of(*results_of([run]))


def replay(target: Any, check_id: str, case: Case, **options: Any) -> None:
    """Put a target to one check on one case. It runs in this process unless `isolate=True`.

    Args:
        target: As for [`check`][pairspec_conformance.check].
        check_id: Such as `"euclidean.symmetry"`.
        case: The input.
        **options: Fields of [`Options`][pairspec_conformance.Options], such as `level`.

    Raises:
        AssertionError: The check fails.
    """
    options = {"isolate": False} | options
    owner, _, name = check_id.partition(".")
    if owner == OWN:
        claims = [] if name == "range" else [name]  # A range is claimed by `at_most`.
        claimed = claim(claims, options.pop("at_most", None))
        run, check = Run(target, Options(**options), claimed), claimed.checks[name]
    else:
        metric, name = find_check(check_id)
        run, check = Run(target, Options(metric.name, **options)), checks_of(metric)[name]
    case = replace(case)  # Its arrays may have been written to since it was last used.
    batches = [batch[0] if isinstance(batch, list) else batch for batch in (case.x, case.other)]
    dtype = dtype_name(max((batch.dtype for batch in batches), key=lambda dtype: dtype.kind == "f"))
    with contextlib.closing(run):
        fault = attempt(Trial(run.link, run.metrics[0], dtype), check, case, run.level)
    if fault:
        values = f": got {fault.got!r}, exact {fault.exact!r}" if fault.allowed else ""
        raise AssertionError(f"{check_id}: the target {fault.message}{values}")
