"""Comparing what a run covers with what the known-failures file says was covered before."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from pairspec_conformance.checks.catalogue import DATA, SEARCH, Check
from pairspec_conformance.run.known_file import Judged
from pairspec_conformance.run.results import Result, Status
from pairspec_conformance.targets.calls import Description

SUPPORTED = "supported"
"""What stands for the check in the id of something that is no longer supported."""
NEW_CHECK = "This check is new since the known failures were recorded; your code may be unchanged."

_NOT_IN_FORMAT_1 = (
    "widths",
    "lengths",
    "row_counts",
    "weights",
    "index",
    "sparse",
    "sparse_operations",
    "bits",
    "bits_operations",
)
"""The checks that are younger than that format, which does not list those that were run."""
_ON_REQUEST = (DATA.name, SEARCH.name)


def _lost(
    metric: str, before: Judged, about: Description, checks: Mapping[str, Check]
) -> dict[str, str]:
    """Each recorded parameter or check that the target can no longer be put to, and why."""
    accepted = about.metrics[metric].accepted
    lost = {name: f"it takes no {name}" for name in before.parameters if name not in accepted}
    for name in before.checks:
        check = checks.get(name)
        if check and check.form and check.form not in about.metrics[metric].forms:
            lost[name] = f"it does not declare the form of {metric}.{name}"
        elif check and not check.suits(about):
            lost[name] = f"it cannot be put to {metric}.{name}"
    return lost


def dropped(
    metric: str,
    before: Judged,
    about: Description,
    checks: Mapping[str, Check],
    refusals: Mapping[str, str],
) -> Iterator[Result]:
    """A result for all that was judged before and is refused now. `refusals` says why, by dtype."""
    for dtype in dict.fromkeys(before.dtypes):
        if dtype in refusals:
            yield Result(metric, SUPPORTED, dtype, Status.DROPPED, note=refusals[dtype])
    if lost := _lost(metric, before, about, checks):
        yield Result(metric, SUPPORTED, "any", Status.DROPPED, note=", and ".join(lost.values()))


def judged_now(
    metric: str,
    before: Judged,
    about: Description,
    checks: Mapping[str, Check],
    refusals: Collection[str],
    results: Sequence[Result],
) -> Judged:
    """What was judged before and is not refused, and what has been judged now."""
    own = [result for result in results if result.metric == metric and result.was_judged]
    lost = _lost(metric, before, about, checks)
    return Judged(
        (*(d for d in before.dtypes if d not in refusals), *(result.dtype for result in own)),
        about.metrics[metric].accepted,
        (
            *(name for name in before.checks if name not in lost),
            *(result.check for result in own if result.check not in _ON_REQUEST),
        ),
    )


def noting_new_check(result: Result, before: Judged | None, version: int) -> Result:
    """With a note, if it fails a check that the recording run did not have."""
    if version == 1:
        is_new = result.check in _NOT_IN_FORMAT_1
    else:
        is_new = bool(
            before and before.checks and result.check not in (*before.checks, *_ON_REQUEST)
        )
    if not is_new or result.status is not Status.FAILED or result.note:
        return result
    return replace(result, note=NEW_CHECK)
