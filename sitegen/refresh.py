"""Refreshes the stored evidence: `python -m sitegen.refresh [conformance] [bench] [dashboard]`."""

import argparse
import subprocess
from dataclasses import replace
from importlib.metadata import version

from pairspec_conformance import check
from pairspec_conformance.benchmarks.contest import slowing_variables
from pairspec_conformance.reports.report import write_reports
from pairspec_conformance.targets.adapters import ADAPTERS
from pairspec_conformance.targets.loading import built_in_backends
from sitegen import dashboard
from sitegen.evidence import STORED


def conformance() -> None:
    reports = []
    for name in *built_in_backends(), *ADAPTERS:
        report = check(name, level="robust")
        print(f"{name}: {report.reached()}")
        reports.append(
            report
            if name in ADAPTERS
            else replace(report, target_version=f"(pairspec {version('pairspec')})")
        )
    write_reports(STORED / "conformance.json", reports)


def _require_fair_timings() -> None:
    if slowing := slowing_variables():
        raise SystemExit(f"unset {' and '.join(slowing)}: stored figures must not slow the peers")


def bench() -> None:
    _require_fair_timings()
    subprocess.run(["pairspec", "bench", "--json", STORED / "bench.json"], check=True)


def published() -> None:
    """From the results that `asv run` has left."""
    _require_fair_timings()
    subprocess.run(["asv", "publish"], check=True)
    dashboard.store(STORED.parent / ".asv/html")


def main() -> None:
    steps = {"conformance": conformance, "bench": bench, "dashboard": published}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="+", choices=steps)
    for step in parser.parse_args().steps:
        steps[step]()


if __name__ == "__main__":
    main()
