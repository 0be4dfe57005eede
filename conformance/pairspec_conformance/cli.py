"""The `pairspec` command."""

import argparse
import ast
import contextlib
import dataclasses
import io
import signal
import sys
import traceback
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from typing import Any

import rich.console
import rich.progress

from pairspec_conformance.errors import CannotJudge
from pairspec_conformance.reports import explaining, exports
from pairspec_conformance.reports.report import Report, write_reports
from pairspec_conformance.reports.text import printable
from pairspec_conformance.reports.vectors import write_vectors
from pairspec_conformance.run.options import Options
from pairspec_conformance.run.pool import Progress
from pairspec_conformance.run.runner import Run, results_of
from pairspec_conformance.storage import is_same_file, write_json
from pairspec_conformance.targets.loading import built_in_backends
from pairspec_reference import SPEC_VERSION, Level
lazy from pairspec_conformance.benchmarks import contest, figures

_WORDS = {"true": True, "false": False, "none": None, "inf": float("inf")}


def _param(text: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals or not name.isidentifier():
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    try:
        return name, _WORDS[value.lower()] if value.lower() in _WORDS else ast.literal_eval(value)
    except ValueError, SyntaxError:
        return name, value


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "pairspec", description="Hold distance code to its specification."
    )
    about = f"pairspec {version('pairspec')}, specification {SPEC_VERSION}"
    parser.add_argument("--version", action="version", version=about)
    commands = parser.add_subparsers(dest="subcommand", required=True)
    target = "a backend's or adapter's name, module:attribute or file.py:attribute"

    check = commands.add_parser(
        "check",
        help="judge an implementation",
        epilog="Exit code: 0 if the level holds, 1 if it does not, 2 if it could not be judged.",
    )
    check.set_defaults(action=_check)
    add = check.add_argument
    add("target", nargs="?", help=f"{target} (default: the built-in backends, in brief)")
    add("--command", help="a program that speaks the protocol, in place of a target")
    add("--metric", action="append", default=[], help="judge this metric; may be repeated")
    add("--dtype", action="append", default=[], help="judge this dtype; may be repeated")
    add(
        "--level",
        type=str.lower,
        choices=list(map(str, Level)),
        default=Options.level,
        help="the level that sets the exit code (default: %(default)s)",
    )
    add("--seed", type=int, default=Options.seed, help="draw other inputs")
    add("--effort", type=int, default=Options.effort, help="multiply the number of inputs")
    add(
        "--search",
        type=float,
        default=Options.search,
        metavar="SECONDS",
        help="also hunt for failures beyond the fixed inputs, for about so long",
    )
    add(
        "--form",
        action="append",
        default=[],
        metavar="sparse|bits",
        help="the target also takes rows in this form; may be repeated",
    )
    add("--pairwise", action="store_true", help="the function takes two vectors")
    add(
        "--param",
        type=_param,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="fix an argument; may be repeated",
    )
    add("--data", metavar="FILE.npy", help="also check rows of your own data")
    add("--known-failures", metavar="FILE", help="failures that do not fail the run")
    add("--update-known-failures", action="store_true", help="record this run's failures there")
    add(
        "--timeout",
        type=float,
        default=Options.timeout,
        metavar="SECONDS",
        help="when one call counts as a hang (default: %(default)s)",
    )
    add(
        "--jobs",
        type=int,
        metavar="N",
        help="copies of the target at once (default: one for each core)",
    )
    add("--no-isolate", dest="isolate", action="store_false", help="run the target in this process")
    add("--json", metavar="FILE", help="write the report as JSON")
    add("--junit", metavar="FILE", help="write the report as JUnit XML")
    add("--badge", metavar="FILE.svg", help="write a badge with the level reached")

    listing = commands.add_parser("list", help="list the metrics, their laws, and the targets")
    listing.set_defaults(action=lambda _: print(explaining.listing()))

    explain = commands.add_parser("explain", help="explain a law, a check or a metric")
    explain.add_argument("id", help="such as euclidean.triangle")
    explain.set_defaults(action=_explain)

    vectors = commands.add_parser("vectors", help="write language-neutral test vectors")
    vectors.add_argument("folder", metavar="DIR")
    vectors.set_defaults(action=lambda a: print(f"Wrote {write_vectors(a.folder)} vectors."))

    bench = commands.add_parser("bench", help="time a target beside the installed peers")
    bench.set_defaults(action=_bench)
    add = bench.add_argument
    add(
        "target",
        nargs="?",
        default="numba",
        help="a backend or an adapter, by name or as module:attribute (default: numba)",
    )
    add("--metric", action="append", default=[], help="time this metric only; may be repeated")
    add("--match", default="", metavar="TEXT", help="time the workloads whose name holds this text")
    add("--peer", action="append", help="compare with this target only; may be repeated")
    add("--json", metavar="FILE", help="write the figures as JSON")
    return parser


@contextlib.contextmanager
def _progress() -> Iterator[Progress]:
    console = rich.console.Console(stderr=True)
    columns = rich.progress.BarColumn(), rich.progress.MofNCompleteColumn(), "{task.description}"
    with rich.progress.Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        row = bar.add_task("starting", total=None)
        yield lambda done, total, doing: bar.update(
            row, completed=done, total=total, description=doing
        )


def _require_separate_files(arguments: argparse.Namespace) -> None:
    """No report may be written over a file that the run reads, or over another report."""
    source = (arguments.target or "").rpartition(":")[0]
    if source and not source.lower().endswith(".py"):
        source = source.replace(".", "/") + ".py"
    paths = {
        "the target": source,
        "--data": arguments.data,
        "--known-failures": arguments.known_failures,
    }
    for option in "--json", "--junit", "--badge":
        if path := vars(arguments)[option.removeprefix("--")]:
            for other, other_path in paths.items():
                if other_path and is_same_file(path, other_path):
                    raise CannotJudge(f"{option} would overwrite {path}, the file of {other}")
            paths[option] = path


def _built_in_runs(options: Options) -> list[Run]:
    if options.metric:
        return [Run(name, options) for name in built_in_backends()]
    # On all metrics every dtype would take too long.
    return [Run(name, options, brief=["float64"]) for name in built_in_backends()]


def _check(arguments: argparse.Namespace) -> int:
    given: dict[str, Any] = vars(arguments) | {"params": dict(arguments.param)}
    options = Options(**{field.name: given[field.name] for field in dataclasses.fields(Options)})
    named = arguments.target is not None or options.command is not None
    if not named and options.known_failures:
        raise CannotJudge("--known-failures belongs to one target; name it")
    _require_separate_files(arguments)
    with contextlib.ExitStack() as stack:
        runs = [Run(arguments.target, options)] if named else _built_in_runs(options)
        for run in runs:
            stack.callback(run.close)
        reports = list(map(Report.of, results_of(runs, stack.enter_context(_progress()))))
    print(*reports, sep="\n\n", flush=True)
    for path, write in (
        (arguments.json, write_reports),
        (arguments.junit, exports.write_junit),
        (arguments.badge, exports.write_badge),
    ):
        if path:
            write(path, reports)
    # Among the built-in backends, one may lack what was asked for if another has it.
    if all(report.problems for report in reports):
        return 2
    return max(dataclasses.replace(report, problems=()).exit_code for report in reports)


def _explain(arguments: argparse.Namespace) -> None:
    try:
        print(explaining.explanation(arguments.id))
    except ValueError as error:
        raise CannotJudge(str(error)) from None


def _bench(arguments: argparse.Namespace) -> None:
    with _progress() as progress:
        measured = contest.run(
            arguments.target, arguments.peer, arguments.metric, arguments.match, progress
        )
    print(figures.render(measured))
    if arguments.json:
        write_json(arguments.json, measured)


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return int(arguments.action(arguments) or 0)
    except CannotJudge as error:
        print(printable(f"pairspec: {error}"), file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    except Exception:  # Python would exit with 1, which would blame the target.
        traceback.print_exc()
    finally:
        signal.signal(signal.SIGTERM, previous)
    return 2
