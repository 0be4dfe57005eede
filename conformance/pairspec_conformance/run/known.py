"""The known-failures file: TOML that people and the harness both write."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from pairspec_conformance import storage
from pairspec_conformance.cases.case import Case
from pairspec_conformance.checks.catalogue import DTYPES, checks_of, find_check
from pairspec_conformance.errors import CannotJudge
from pairspec_conformance.run.results import Result, Status
from pairspec_reference.levels import Level
from pairspec_reference.names import normalise, unknown

KNOWN_VERSION = 1
_KEYS = ("id", "dtype", "reason", "level", "counterexample", "fixed")


@dataclass(frozen=True)
class Known:
    reason: str
    level: Level
    case: Case | None


def _key(entry: Any) -> tuple[str, str]:
    for key in entry:
        if key not in _KEYS:
            raise ValueError(unknown("key", key, _KEYS))
    for key in _KEYS[:3]:
        if not isinstance(entry.get(key), str) or not entry[key].strip():
            raise ValueError(f'it needs {key} = "…"')
    (metric, name), dtype = find_check(entry["id"]), normalise(entry["dtype"], "dtype")
    if name not in checks_of(metric):
        raise ValueError(
            f"{metric.name}.{name} is a law that does not hold, so it is never checked"
        )
    if dtype not in DTYPES:
        raise ValueError(unknown("dtype", dtype, DTYPES))
    if dtype not in checks_of(metric)[name].dtypes:
        raise ValueError(f"{metric.name}.{name} is never checked on {dtype}")
    return f"{metric.name}.{name}", dtype


def _known(entry: Any) -> Known:
    case = None
    if "counterexample" in entry:
        try:
            case = Case.restored(json.loads(entry["counterexample"]))
            find_check(entry["id"])[0].read_params(case.params)
            case.inputs()
        except Exception as error:
            raise ValueError(
                f"its counterexample is broken ({type(error).__name__}: {error}); delete that line "
                "and run with --update-known-failures"
            ) from None
    return Known(str(entry["reason"]), Level.named(entry.get("level", "basic")), case)


class KnownFailures:
    def __init__(self, path: storage.PathLike, may_be_missing: bool = False) -> None:
        self._path = path
        self._tables: dict[tuple[str, str], Any] = {}
        self.entries: dict[tuple[str, str], Known] = {}
        try:
            fresh = may_be_missing and not Path(path).exists()
            text = "" if fresh else Path(path).read_bytes().decode("utf-8-sig")
            self._document = tomlkit.parse(text)
        except FileNotFoundError:
            raise CannotJudge(
                f"there is no file {path}; --update-known-failures creates it"
            ) from None
        except UnicodeDecodeError as error:
            raise CannotJudge(f"{path} is not UTF-8 text, as TOML must be: {error}") from None
        except (OSError, TOMLKitError) as error:
            raise CannotJudge(f"{path} cannot be read as TOML: {error}") from None
        if not self._document:
            self._document["version"] = KNOWN_VERSION
        content = self._document.unwrap()
        for name in content.keys() - {"version", "failure"}:
            raise CannotJudge(f"{path}: {unknown('key', name, ['version', 'failure'])}")
        storage.require_version(content.get("version"), KNOWN_VERSION, path)
        entries = content.get("failure", [])
        if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
            raise CannotJudge(f"{path}: each entry must start with [[failure]]")
        for number, entry in enumerate(entries):
            try:
                if (key := _key(entry)) in self._tables:
                    raise ValueError("{} on {} is listed twice".format(*key))
                self._tables[key] = self._document["failure"][number]
                if entry.get("fixed") is not True:
                    self.entries[key] = _known(entry)
            except (ValueError, TypeError) as error:
                raise CannotJudge(f"{path}, entry {number + 1}: {error}") from None

    def update(self, results: Iterable[Result]) -> None:
        """Record failures and mark what is fixed. Nothing that a person wrote is removed."""
        for result in results:
            table = self._tables.get((result.id, result.dtype))
            if result.status is Status.FIXED and table is not None:
                table["fixed"] = True
            if result.status is Status.FIXED or result.failure is None:
                continue
            if table is None:
                table = tomlkit.table()
                reason = f"Not explained yet ({result.failure.fault.kind})."
                table.update(id=result.id, dtype=result.dtype, reason=reason)
                entries = self._document.setdefault("failure", tomlkit.aot())
                if not isinstance(entries, tomlkit.items.AoT):  # Written inline.
                    table, fields = tomlkit.inline_table(), table
                    table.update(fields.unwrap())
                entries.append(table)
                table = entries[-1]
            elif "fixed" in table:
                table["fixed"] = False
            text = json.dumps(result.failure.case.stored())
            for key, value in ("level", str(result.failure.level)), ("counterexample", text):
                if table.get(key) != value:
                    table[key] = tomlkit.string(value, literal='"' in value and "'" not in value)
        storage.write_text(self._path, tomlkit.dumps(self._document))
