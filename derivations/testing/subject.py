"""The function under test: calling it safely, and recording what it did."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from derivations.formula.names import python_name
from derivations.kernels.arguments import Signature
from derivations.testing.entries import Array
from derivations.testing.errors import CannotTest
from derivations.testing.intent import is_taken_squared, squared_name

_Slot = inspect.Parameter
_VARIADIC = (_Slot.VAR_POSITIONAL, _Slot.VAR_KEYWORD)
_UNTOLD = {"x": _Slot("x", _Slot.POSITIONAL_ONLY)}


@dataclass(frozen=True)
class Outcome:
    """A call gives a `value` or an `error`."""

    value: Array | None = None
    error: BaseException | None = None
    changed: tuple[str, ...] = ()
    """The arguments that it wrote to."""
    mishap: str = ""
    """An overflow or an underflow, if NumPy or Python reported one."""


class Subject:
    def __init__(self, function: Callable[..., Any], names: Mapping[str, str]) -> None:
        """`names` gives the function's own word for any of the formula's Python names."""
        if not callable(function):
            raise CannotTest(f"expected a function to test, not {function!r}")
        if not isinstance(names, Mapping):
            raise CannotTest(f"names={names!r} is not a mapping, such as {{'lambda_': 'rate'}}")
        self.function = function
        self.name = getattr(function, "__name__", "f").replace("<lambda>", "f")
        self.identity = getattr(function, "__module__", ""), getattr(function, "__qualname__", "")
        """The same in every run, as a key for Hypothesis's database."""
        self._names = names
        self._slots = _slots(function)
        self._squared: dict[str, str] = {}
        """The names under which it takes a symbol's square, and each symbol's own."""

    @property
    def takes(self) -> set[str] | None:
        """The formula's names that it has a place for, or None if it takes any."""
        takes_any = any(slot.kind is _Slot.VAR_KEYWORD for slot in self._slots.values())
        renamed = self._names.values()
        return None if takes_any else {*self._names, *(name for name in self._slots if name not in renamed)}

    def fit(self, signature: Signature) -> None:
        """Settle how the arguments are passed. A size is passed too, if the function requires it."""
        plain = [parameter.name for parameter in signature.parameters]
        needed = [squared_name(name) if is_taken_squared(name, self.takes or ()) else name for name in plain]
        self._squared = {new: name for new, name in zip(needed, plain, strict=True) if new != name}
        sizes = list(map(python_name, signature.sizes))
        if strays := [name for name in self._names if name not in (*needed, *sizes)]:
            raise CannotTest(
                f"names maps {', '.join(strays)}, but the formula's arguments are {_listed(needed)}"
            )
        if self._slots is _UNTOLD and len(needed) > 1:
            raise CannotTest(
                f"{self.name} has no named arguments: wrap it in a function of {_listed(needed)}"
            )
        named = {name: slot for name, slot in self._slots.items() if slot.kind not in _VARIADIC}
        required = [name for name, slot in named.items() if slot.default is slot.empty]
        if len(needed) == 1 and required and named[required[0]].kind is _Slot.POSITIONAL_ONLY:
            self._names = {needed[0]: required[0], **self._names}  # such a name is no part of an interface
        own = {name: self._names.get(name, name) for name in (*needed, *sizes)}
        self._names = {name: own[name] for name in own if name in needed or own[name] in required}
        unplaced = [name for name in needed if own[name] not in named and self.takes is not None]
        unfilled = [name for name in required if name not in self._names.values()]
        if unplaced or unfilled:
            shown = [name for name in named if name in required or name in own.values()] or list(named)
            pairs = dict(zip(unplaced, unfilled, strict=False))
            raise CannotTest(
                f"the formula's arguments are {_listed(needed)}, but {self.name} takes {_listed(shown)}"
                + (f"; to match them, pass names={pairs!r}" if pairs else "")
            )

    @property
    def _positional(self) -> list[str]:
        passed = (slot for slot in self._slots.values() if slot.name in self._names.values())
        return [slot.name for slot in passed if slot.kind is _Slot.POSITIONAL_ONLY]

    def arguments(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Those of `values` that the function takes, under its own names."""
        values = {**values, **{square: values[name] ** 2 for square, name in self._squared.items()}}
        return {own: values[name] for name, own in self._names.items()}

    def spelling(self) -> str:
        """The call as code, for arguments held in variables of the same names."""
        first = self._positional
        rest = [f"{name}={name}" for name in self._names.values() if name not in first]
        return f"{self.name}({', '.join(first + rest)})"

    def call(self, values: Mapping[str, Any]) -> Outcome:
        originals = self.arguments(values)
        lent = {name: copy(value) for name, value in originals.items()}
        keywords = dict(lent)
        leading = [keywords.pop(name) for name in self._positional]
        mishaps: list[str] = []
        try:
            with (
                warnings.catch_warnings(action="ignore"),
                np.errstate(
                    all="ignore", over="call", under="call", call=lambda kind, _: mishaps.append(kind)
                ),
            ):
                value = _numeric(self.function(*leading, **keywords))
        except (Exception, SystemExit) as error:
            return Outcome(error=error, mishap="overflow" if isinstance(error, OverflowError) else "")
        changed = tuple(name for name in lent if not np.array_equal(lent[name], originals[name]))
        return Outcome(value, changed=changed, mishap=min(mishaps, default=""))


def _slots(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    """Some built-in functions do not tell: they are taken to have one argument."""
    try:
        return inspect.signature(function).parameters
    except ValueError:
        return _UNTOLD


def _listed(names: Iterable[str]) -> str:
    return f"({', '.join(names)})"


def _numeric(result: Any) -> Array:
    """The result as floats, in its own precision if it has one."""
    value = np.asarray(result)
    if result is None or value.dtype.kind in "SU":
        raise TypeError(f"the result is {result!r}, not a number or an array")
    if value.dtype.kind == "c":
        return np.where(
            np.abs(value.imag) <= np.sqrt(np.finfo(value.dtype).eps) * np.abs(value).max(), value.real, np.nan
        )
    return value if value.dtype.kind == "f" else value.astype(float)
