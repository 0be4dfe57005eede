"""Distances as objects, and the factory that creates them by name."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Self

from pairspec_reference.catalogue import unknown_metric
from pairspec_reference.names import normalise


class BaseDistance(ABC):
    """A distance that keeps its parameters in `params`, and as attributes of the same names."""

    params: dict[str, Any]

    def __init__(self, **params: Any) -> None:
        for name in "params", "matrix", "get_params", "set_params":
            if name in params:
                raise TypeError(f"a parameter cannot be called {name!r}, which would hide that")
        vars(self).update(params, params=params)

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name in vars(self).get("params", ()):
            self.params[name] = value

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """A copy of the parameters."""
        return dict(self.params)

    def set_params(self, **params: Any) -> Self:
        """Change parameters, if the constructor accepts the result; else nothing changes."""
        checked = type(self)(**(self.params | params))
        for name in self.params.keys() - checked.params.keys():
            vars(self).pop(name, None)
        vars(self).update(vars(checked))
        return self

    @abstractmethod
    def matrix(self, x: Any, y: Any) -> Any:
        """The distance from every row of x to every row of y."""

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in self.params.items())})"


class DistanceFactory:
    """Distance classes by name. Names are stripped and lower-cased."""

    _classes: ClassVar[dict[str, type]] = {}

    @classmethod
    def register[T: type](cls, *names: str) -> Callable[[T], T]:
        """A class decorator. If any name is taken, it raises `KeyError` and registers none."""
        keys = [normalise(name, "name") for name in names]
        if not keys or not all(keys):
            raise ValueError("give at least one name, and no empty one")

        def require_free() -> None:
            for key in keys:
                if key in cls._classes or keys.count(key) > 1:
                    raise KeyError(f"the name {key!r} is already registered")

        def decorate(distance: T) -> T:
            require_free()
            cls._classes.update(dict.fromkeys(keys, distance))
            return distance

        require_free()
        return decorate

    @classmethod
    def _find(cls, name: str) -> type:
        key = normalise(name, "name")
        if key not in cls._classes:
            raise KeyError(unknown_metric(name, cls._classes))
        return cls._classes[key]

    @classmethod
    def create(cls, name: str, /, **params: Any) -> Any:
        """A new distance object. An unknown name raises `KeyError` with the nearest one."""
        return cls._find(name)(**params)

    @classmethod
    def available(cls) -> list[str]:
        """Every name, aliases included, in alphabetical order."""
        return sorted(cls._classes)

    @classmethod
    def info(cls, name: str) -> dict[str, Any]:
        """The `name`, `class`, `module`, `aliases` and `summary` of a distance."""
        found, key = cls._find(name), normalise(name, "name")
        return {
            "name": key,
            "class": found.__name__,
            "module": found.__module__,
            "aliases": [n for n in cls.available() if cls._classes[n] is found and n != key],
            "summary": (found.__doc__ or "").strip().partition("\n")[0],
        }
