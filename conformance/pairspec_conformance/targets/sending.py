"""Pickling a target that cannot be imported by name, such as a lambda, for another process."""

import io
import operator
import types
from typing import Any

import cloudpickle


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Cloudpickle fails on lazy imports, and on annotations that only a type checker can read."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, types.LazyImportType):
            return operator.getitem, ([value.resolve()], 0)
        try:
            return super().reducer_override(value)
        except NameError:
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
