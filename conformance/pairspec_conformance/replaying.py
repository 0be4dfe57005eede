"""Running one check on one case again: what a counterexample's snippet calls."""

import contextlib
from typing import Any

from pairspec_conformance.checks.catalogue import checks_of, find_check
from pairspec_conformance.checks.examiner import attempt
from pairspec_conformance.checks.trial import Trial
from pairspec_conformance.claimed import own_run
from pairspec_conformance.inputs.cases import Case
from pairspec_conformance.runner import Options, Run
from pairspec_conformance.storage import dtype_name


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
    if owner == "own":
        run, checks = own_run(
            target, [name] * (name != "range"), options.pop("at_most", None), options
        )
        check = checks[0]
    else:
        metric, name = find_check(check_id)
        run, check = Run(target, Options(metric.name, **options)), checks_of(metric)[name]
    batches = [batch[0] if isinstance(batch, list) else batch for batch in (case.x, case.other)]
    dtype = dtype_name(max((batch.dtype for batch in batches), key=lambda dtype: dtype.kind == "f"))
    with contextlib.closing(run):
        fault = attempt(Trial(run.link, run.metrics[0], dtype), check, case, run.level)
    if fault:
        values = f": got {fault.got!r}, exact {fault.exact!r}" * bool(fault.allowed)
        raise AssertionError(f"{check_id}: the target {fault.message}{values}")
