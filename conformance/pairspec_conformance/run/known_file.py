"""The known-failures file: TOML that people and the harness both write."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from pairspec_conformance import storage
from pairspec_conformance.cases.case import Case
from pairspec_conformance.checks.catalogue import DTYPES, Check, checks_of, find_check
from pairspec_conformance.checks.claimed import EVERY_CLAIM, OWN
from pairspec_conformance.checks.expected import lowest_level
from pairspec_conformance.errors import CannotJudge
from pairspec_conformance.run.known import Errors, Known, require_input_of
from pairspec_conformance.run.options import read_dtype
from pairspec_conformance.run.results import Result, Status
from pairspec_reference import find_metric
from pairspec_reference.declaration import Metric
from pairspec_reference.levels import Level
from pairspec_reference.names import normalise, unknown

KNOWN_VERSION = 2
_REQUIRED_KEYS = ("id", "dtype", "reason")
_KEYS = (*_REQUIRED_KEYS, "level", "counterexample", "errors", "fixed")
_TOP_KEYS = ("version", "failure", "judged")
_REMEDY = "delete that line and run with --update-known-failures"

Key = tuple[str, str]
"""A check's id, and a dtype."""


@dataclass(frozen=True)
class Judged:
    """What the recording runs covered of one metric."""

    dtypes: tuple[str, ...] = ()
    parameters: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()


def _check_of(entry: Mapping[str, Any]) -> tuple[Metric, Check]:
    owner, _, name = normalise(entry["id"], "id").partition(".")
    if owner == OWN:
        if name not in EVERY_CLAIM.checks:
            raise ValueError(unknown("law", name, EVERY_CLAIM.checks))
        return EVERY_CLAIM.metric, EVERY_CLAIM.checks[name]
    metric, name = find_check(entry["id"])
    if name not in checks_of(metric):
        raise ValueError(
            f"{metric.name}.{name} is a law that does not hold, so it is never checked"
        )
    return metric, checks_of(metric)[name]


def _key(entry: Mapping[str, Any]) -> Key:
    for key in entry:
        if key not in _KEYS:
            raise ValueError(unknown("key", key, _KEYS))
    for key in _REQUIRED_KEYS:
        if not isinstance(entry.get(key), str) or not entry[key].strip():
            raise ValueError(f'it needs {key} = "…"')
    if not isinstance(entry.get("fixed", False), bool):
        raise ValueError("fixed must be true or false, without quotes")
    (metric, check), dtype = _check_of(entry), normalise(entry["dtype"], "dtype")
    if dtype not in DTYPES:
        raise ValueError(unknown("dtype", dtype, DTYPES))
    if dtype not in check.dtypes:
        raise ValueError(f"{metric.name}.{check.name} is never checked on {dtype}")
    return f"{metric.name}.{check.name}", dtype


def _errors(stored: Any) -> Errors:
    try:
        errors = {Level.named(level): dict(worst.items()) for level, worst in stored.items()}
        if all(error >= 0 for worst in errors.values() for error in worst.values()):
            return errors
    except AttributeError, TypeError:
        pass
    raise ValueError(f'errors must look like {{basic = {{"wrong value" = 1e-8}}}}; or {_REMEDY}')


def _known(entry: Mapping[str, Any], dtype: str) -> Known:
    case, level = None, Level.named(entry.get("level", "basic"))
    if "counterexample" in entry:
        metric, check = _check_of(entry)
        try:
            case = Case.restored(json.loads(entry["counterexample"]))
            require_input_of(check, metric, dtype, case)
            level = max(level, lowest_level(metric, case))
        except Exception as error:
            why = error if type(error) is ValueError else f"{type(error).__name__}: {error}"
            raise ValueError(f"its counterexample is broken ({why}); {_REMEDY}") from None
    return Known(
        entry["reason"], level, case, _errors(entry["errors"]) if "errors" in entry else None
    )


def _judged(stored: Any) -> Judged:
    if not isinstance(stored, dict):
        raise ValueError("it must be a table")
    for key, names in stored.items():
        if key not in (keys := asdict(Judged())):
            raise ValueError(unknown("key", key, keys))
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise ValueError(f"{key} must be a list of names")
    lists = {key: tuple(normalise(name, key) for name in names) for key, names in stored.items()}
    return Judged(**lists | {"dtypes": tuple(map(read_dtype, lists.get("dtypes", ())))})


def _bytes(path: storage.PathLike, may_be_missing: bool) -> bytes:
    try:
        return Path(path).read_bytes()
    except FileNotFoundError:
        if may_be_missing:
            return b""
        raise CannotJudge(f"there is no file {path}; --update-known-failures creates it") from None
    except OSError as error:
        raise CannotJudge(f"{path} cannot be read as TOML: {error}") from None


def _inline(errors: Errors) -> tomlkit.items.InlineTable:
    table = tomlkit.inline_table()
    for level, worst in sorted(errors.items()):
        table[str(level)] = inner = tomlkit.inline_table()
        for symptom, error in sorted(worst.items()):
            rounded = float(f"{error:.2g}")
            inner[symptom] = rounded if math.isfinite(rounded) else error
    return table


class KnownFailures:
    """The file as it was when it was read."""

    def __init__(self, path: storage.PathLike, may_be_missing: bool = False) -> None:
        self._path, self._bytes = path, _bytes(path, may_be_missing)
        try:
            self._document = tomlkit.parse(self._bytes.decode("utf-8-sig"))
        except UnicodeDecodeError as error:
            raise CannotJudge(f"{path} is not UTF-8 text, as TOML must be: {error}") from None
        except TOMLKitError as error:
            raise CannotJudge(f"{path} cannot be read as TOML: {error}") from None
        if not self._document:
            self._document["version"] = KNOWN_VERSION
        content = self._document.unwrap()
        for name in content.keys() - _TOP_KEYS:
            raise CannotJudge(f"{path}: {unknown('key', name, _TOP_KEYS)}")
        storage.require_version(content.get("version"), KNOWN_VERSION, path)
        self.version: int = content["version"]
        self.entries: dict[Key, Known] = {}
        self.judged: dict[str, Judged] = {}
        self._tables: dict[Key, Any] = {}
        self._spellings: dict[str, str] = {}
        self._read_entries(content.get("failure", []))
        self._read_judged(content.get("judged", {}))

    def _read_entries(self, entries: Any) -> None:
        if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
            raise CannotJudge(f"{self._path}: each entry must start with [[failure]]")
        for number, entry in enumerate(entries):
            try:
                if (key := _key(entry)) in self._tables:
                    raise ValueError("{} on {} is listed twice".format(*key))
                self._tables[key] = self._document["failure"][number]
                if not entry.get("fixed"):
                    self.entries[key] = _known(entry, key[1])
            except (ValueError, TypeError) as error:
                raise CannotJudge(f"{self._path}, entry {number + 1}: {error}") from None

    def _read_judged(self, tables: Any) -> None:
        if not isinstance(tables, dict):
            raise CannotJudge(f"{self._path}: judged must be tables, such as [judged.euclidean]")
        for spelling, stored in tables.items():
            try:
                name = OWN if normalise(spelling, "metric") == OWN else find_metric(spelling).name
                self.judged[name], self._spellings[name] = _judged(stored), spelling
            except ValueError as error:
                raise CannotJudge(f"{self._path}, [judged.{spelling}]: {error}") from None
        if (
            self.version == 1
        ):  # It has no such tables, but an entry shows that its dtype was judged.
            for check_id, dtype in self.entries:
                name = check_id.partition(".")[0]
                self.judged[name] = Judged((*self.judged.get(name, Judged()).dtypes, dtype))

    def update(self, results: list[Result], judged: Mapping[str, Judged]) -> None:
        """Record failures and mark what is fixed, in the file as it is by now.

        Nothing that a person wrote is removed, and an entry that they changed meanwhile is left.
        """
        while True:
            now = KnownFailures(self._path, may_be_missing=True)
            now._record(r for r in results if now._state(r) == self._state(r))
            now._record_judged(self.judged, judged)
            now._document["version"] = KNOWN_VERSION
            text = tomlkit.dumps(now._document)
            if _bytes(self._path, may_be_missing=True) == now._bytes:
                return storage.write_text(self._path, text)

    def _state(self, result: Result) -> dict[str, Any] | None:
        """The part of a result's entry that an update may write."""
        table = self._tables.get((result.id, result.dtype))
        return None if table is None else {k: v for k, v in table.unwrap().items() if k != "reason"}

    def _new_entry(self, result: Result, kind: str) -> Any:
        entries = self._document.setdefault("failure", tomlkit.aot())
        is_inline = not isinstance(entries, tomlkit.items.AoT)
        table = tomlkit.inline_table() if is_inline else tomlkit.table()
        table.update(id=result.id, dtype=result.dtype, reason=f"Not explained yet ({kind}).")
        entries.append(table)
        return entries[-1]

    def _record(self, results: Iterable[Result]) -> None:
        for result in results:
            table = self._tables.get((result.id, result.dtype))
            if result.status is Status.FIXED and table is not None:
                table["fixed"] = True
            if result.status is not Status.KNOWN or result.failure is None:
                continue
            if table is None:
                table = self._new_entry(result, result.failure.fault.kind)
            elif "fixed" in table:
                table["fixed"] = False
            text = json.dumps(result.failure.case.stored())
            for key, value in {
                "level": tomlkit.string(str(result.failure.level)),
                "errors": _inline(result.errors),
                "counterexample": tomlkit.string(text, literal="'" not in text),
            }.items():
                if table.get(key) != value:
                    table[key] = value

    def _record_judged(self, before: Mapping[str, Judged], after: Mapping[str, Judged]) -> None:
        """Add the names that the run added, and remove those that it removed."""
        for metric in {**self.judged, **after}:
            old = before.get(metric, Judged())
            now, new = self.judged.get(metric, Judged()), after.get(metric, old)
            tables = self._document.setdefault("judged", tomlkit.table(is_super_table=True))
            table = tables.setdefault(self._spellings.get(metric, metric), {})
            for key, names in asdict(now).items():
                was, are = getattr(old, key), getattr(new, key)
                kept = [name for name in names if name in are or name not in was]
                merged = list(dict.fromkeys([*kept, *(name for name in are if name not in was)]))
                if key not in table or merged != list(names):
                    table[key] = merged
