"""How a test of numeric code can end badly."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any


class Mismatch(AssertionError):
    """The code does not compute the formula. `arguments` holds an input that shows it."""

    def __init__(self, message: str, arguments: Mapping[str, Any] | None = None) -> None:
        super().__init__(message)
        self.arguments = dict(arguments or {})


class WrongFormula(Mismatch):
    """It misses on benign input, changes its arguments, returns the wrong shape, or raises."""


class Unstable(Mismatch):
    """It is right on benign input, but cancellation, overflow or underflow spoils it on hard input."""


class CannotTest(ValueError):
    """The function, the formula and the givens do not fit together, so nothing was tested."""


class TailWarning(UserWarning):
    """The code passes, but where the result is very small, its leading digits are wrong."""
