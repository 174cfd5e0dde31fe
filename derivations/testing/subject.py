"""The function under test: calling it safely, and recording what it did."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from derivations.testing.entries import Array
from derivations.testing.errors import CannotTest

_Kind = inspect.Parameter


@dataclass(frozen=True)
class Outcome:
    """A call gives a `value` or an `error`."""

    value: Array | None = None
    error: Exception | None = None
    changed: tuple[str, ...] = ()
    """The arguments that it wrote to."""
    mishap: str = ""
    """"overflow" or "underflow", if NumPy or Python reported one."""


class Subject:
    def __init__(
        self,
        function: Callable[..., Any],
        needed: Sequence[str],
        sizes: Sequence[str],
        names: Mapping[str, str],
    ) -> None:
        """It must take the `needed` names, and may take `sizes`. `names` gives its own word for any of them."""
        self.function = function
        self.name = getattr(function, "__name__", "function").replace("<lambda>", "function")
        self.identity = getattr(function, "__module__", ""), getattr(function, "__qualname__", "")
        """The same in every run, as a key for Hypothesis's database."""
        if strays := [name for name in names if name not in (*needed, *sizes)]:
            raise CannotTest(f"names= maps {', '.join(strays)}, but the formula has only {', '.join(needed)}")
        slots = _slots(function, [names.get(name, name) for name in needed])
        self._names = {name: names.get(name, name) for name in needed}
        self._names |= {size: own for size in sizes if (own := names.get(size, size)) in slots}
        self._positional = [name for name, slot in slots.items() if slot.kind is _Kind.POSITIONAL_ONLY]
        self._check(slots)

    def _check(self, slots: Mapping[str, inspect.Parameter]) -> None:
        named = {n: s for n, s in slots.items() if s.kind not in (_Kind.VAR_POSITIONAL, _Kind.VAR_KEYWORD)}
        takes_any = any(slot.kind is _Kind.VAR_KEYWORD for slot in slots.values())
        unplaced = [name for name, own in self._names.items() if own not in named and not takes_any]
        unfilled = [
            n for n, slot in named.items() if slot.default is slot.empty and n not in self._names.values()
        ]
        if unplaced or unfilled:
            pairs = dict(zip(unplaced, unfilled, strict=False))
            raise CannotTest(
                f"the formula's arguments are ({', '.join(self._names)}), but {self.name} takes ({', '.join(named)})"
                + (f"; to match them, pass names={pairs!r}" if pairs else "")
            )

    def arguments(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Those of `values` that the function takes, under its own names."""
        return {own: values[name] for name, own in self._names.items()}

    def spelling(self) -> str:
        """The call as code, for arguments held in variables of the same names."""
        first = [name for name in self._positional if name in self._names.values()]
        rest = [f"{name}={name}" for name in self._names.values() if name not in first]
        return f"{self.name}({', '.join(first + rest)})"

    def call(self, values: Mapping[str, Any]) -> Outcome:
        originals = self.arguments(values)
        lent = {name: copy(value) for name, value in originals.items()}
        keywords = dict(lent)
        leading = [keywords.pop(name) for name in self._positional if name in keywords]
        mishaps: list[str] = []
        try:
            with (
                warnings.catch_warnings(action="ignore"),
                np.errstate(
                    all="ignore", over="call", under="call", call=lambda kind, _: mishaps.append(kind)
                ),
            ):
                value = _numeric(self.function(*leading, **keywords))
        except Exception as error:
            return Outcome(error=error, mishap="overflow" if isinstance(error, OverflowError) else "")
        changed = tuple(name for name in lent if not np.array_equal(lent[name], originals[name]))
        return Outcome(value, changed=changed, mishap=min(mishaps, default=""))


def _slots(function: Callable[..., Any], names: Sequence[str]) -> Mapping[str, inspect.Parameter]:
    if not callable(function):
        raise CannotTest(f"expected a function to test, not {function!r}")
    try:
        return inspect.signature(function).parameters
    except ValueError as error:
        if len(names) == 1:
            return {names[0]: _Kind(names[0], _Kind.POSITIONAL_ONLY)}
        raise CannotTest(
            f"{function!r} has no signature: wrap it in a lambda of {', '.join(names)}"
        ) from error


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
