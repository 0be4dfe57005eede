"""Values as JSON holds them without loss, and files written without losing the old one."""

import json
import math
import os
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from pairspec_conformance.errors import CannotJudge

PathLike = str | os.PathLike[str]


def plain_numbers(value: Any) -> Any:
    """With "inf", "-inf" and "nan" for the floats that JSON lacks."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: plain_numbers(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain_numbers(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def restored_number(value: Any) -> Any:
    return float(value) if value in ("inf", "-inf", "nan") else value


def dtype_name(dtype: np.dtype[Any]) -> str:
    return "str" if dtype.kind == "U" else dtype.name


def stored_batch(batch: Any) -> Any:
    """Rows or series. 64-bit integers go as strings, since many JSON readers would round them."""
    if batch is None or isinstance(batch, list):
        return batch and [stored_batch(series) for series in batch]
    values = batch.ravel().tolist()
    if batch.dtype.kind in "iu" and batch.itemsize == 8:
        values = list(map(str, values))
    return {"dtype": dtype_name(batch.dtype), "shape": batch.shape, "values": plain_numbers(values)}


def restored_batch(stored: Any) -> Any:
    if stored is None or isinstance(stored, list):
        return stored and [restored_batch(series) for series in stored]
    return np.array(stored["values"], object).astype(stored["dtype"]).reshape(stored["shape"])


def require_version(found: Any, newest: int, path: PathLike) -> None:
    if type(found) is not int or found < 1:
        raise CannotJudge(
            f"{path}: the format's version is missing or no whole number; "
            f"it should be version = {newest}"
        )
    if found > newest:
        raise CannotJudge(f"{path} has version {found}, and this pairspec reads up to {newest}")


def is_same_file(first: PathLike, second: PathLike) -> bool:
    """Whether writing to one would replace the other. It would not for a device or a pipe."""
    if os.path.exists(first) and os.path.exists(second):
        return os.path.isfile(first) and os.path.samefile(first, second)
    return os.path.realpath(first) == os.path.realpath(second)


def write_text(path: PathLike, text: str) -> None:
    """All or nothing: an interrupted write leaves what was there."""
    try:
        if Path(path).exists() and not Path(path).is_file():  # Such as /dev/stdout.
            Path(path).write_bytes(text.encode(errors="backslashreplace"))
            return
        goal = Path(path).resolve()
        goal.parent.mkdir(parents=True, exist_ok=True)
        draft = goal.with_name(f".{goal.name}.{os.getpid()}")
        draft.write_bytes(text.encode(errors="backslashreplace"))
        if goal.exists():
            shutil.copymode(goal, draft)
        draft.replace(goal)
    except OSError as error:
        raise CannotJudge(f"{path} cannot be written: {error.strerror}") from None


def write_json(path: PathLike, content: Any) -> None:
    write_text(path, json.dumps(plain_numbers(content), allow_nan=False) + "\n")
