"""An attribute that is worked out when it is first read."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, TypeVar

_Value = TypeVar("_Value")


class once(Generic[_Value]):
    """Like `functools.cached_property`, without the lock that makes that slow before Python 3.12."""

    def __init__(self, compute: Callable[[Any], _Value]) -> None:
        self.compute = compute

    def __get__(self, instance: object, owner: object) -> _Value:
        value = instance.__dict__[self.compute.__name__] = self.compute(instance)
        return value
