"""An animal is an implementation, with the level that it reaches."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Animal:
    target: Any
    metric: str
    reaches: str
    options: dict = field(default_factory=dict)


FAULTY, HONEST = {}, {}


def _into(table):
    def declare(metric, reaches, **options):
        def register(target):
            table[target.__name__] = Animal(target, metric, reaches, options)
            return target

        return register

    return declare


faulty, honest = _into(FAULTY), _into(HONEST)
