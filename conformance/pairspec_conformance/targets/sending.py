"""Pickling a target that cannot be imported by name, such as a lambda, for another process."""

import io
import operator
import types
from annotationlib import ForwardRef
from typing import Any

import cloudpickle


class _NotInstalled:
    """Stands for a lazy import that fails, and fails likewise only if it is used."""

    def __init__(self, why: str) -> None:
        self._why = why

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name) if name.startswith("_") else ImportError(self._why)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        raise ImportError(self._why)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Cloudpickle fails on lazy imports, and on annotations that only a type checker can read."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ForwardRef):
            return str, (value.__forward_arg__,)
        if isinstance(value, types.LazyImportType):
            try:
                return operator.getitem, ([value.resolve()], 0)
            except ImportError as error:
                return _NotInstalled, (str(error),)
        try:
            return super().reducer_override(value)
        except NameError, ImportError:
            if not isinstance(value, types.FunctionType):
                raise
            return super().reducer_override(_without_annotations(value))


def _without_annotations(function: types.FunctionType) -> types.FunctionType:
    bare = types.FunctionType(
        function.__code__,
        function.__globals__,
        function.__name__,
        function.__defaults__,
        function.__closure__,
        function.__kwdefaults__,
    )
    vars(bare).update(vars(function))
    return bare


def dumps(value: Any) -> bytes:
    stream = io.BytesIO()
    _Pickler(stream).dump(value)
    return stream.getvalue()
