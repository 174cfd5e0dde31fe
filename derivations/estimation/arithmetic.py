"""Two kinds of number that know their own error: floats, which are quick, and balls, which are precise.

Each holds one value, or one for every observation.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar

import numpy as np
import sympy as sp
from flint import arb, arb_mat

from derivations.estimation.notation import Largest, Smallest

Number = TypeVar("Number")
Operation: TypeAlias = Callable[..., Any]
"""A SymPy class, or division."""

_ROUNDING = 2.0**-51
"""A few roundings: enough for a step of this relative size to move any float."""


class Rough(NamedTuple):
    value: Any
    error: Any


class Arithmetic(Protocol[Number]):
    def number(self, known: Rough) -> Number: ...

    def rough(self, number: Number) -> Rough: ...

    def apply(self, operation: Operation, operands: Sequence[Number]) -> Number | None:
        """None for an operation that it lacks. A determinant's operands are its entries, row by row."""

    def fold(self, operation: Operation, terms: Number, count: int) -> Number: ...


def rounded(value: Any) -> Rough:
    return Rough(value, _ROUNDING * np.abs(value))


def _rows(entries: Sequence[Any]) -> Any:
    return np.reshape(entries, (math.isqrt(len(entries)), -1))


_COMMON: Mapping[Operation, Callable[..., Any]] = {
    sp.Add: lambda *terms: reduce(operator.add, terms),
    sp.Mul: lambda *factors: reduce(operator.mul, factors),
    operator.truediv: operator.truediv,
    sp.Abs: abs,
    # NumPy takes these of a ball by calling its method of the same name.
    **{
        getattr(sp, name): getattr(np, name)
        for name in ("exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh")
    },
}


class Floats:
    """An operation's error is its own rounding, plus how far each operand's error moves it."""

    _OPERATIONS: Mapping[Operation, Callable[..., Any]] = {
        **_COMMON,
        sp.Pow: operator.pow,
        sp.Determinant: lambda *entries: np.linalg.det(_rows(entries)),
    }
    _FOLDS: Mapping[Operation, Callable[..., Any]] = {sp.Sum: np.sum, Largest: np.max, Smallest: np.min}

    def number(self, known: Rough) -> Rough:
        return Rough(np.float64(known.value), known.error)

    def rough(self, number: Rough) -> Rough:
        return number

    def apply(self, operation: Operation, operands: Sequence[Rough]) -> Rough | None:
        if (function := self._OPERATIONS.get(operation)) is None:
            return None
        values = [operand.value for operand in operands]
        value, error = rounded(function(*values))
        if operation is sp.Add:  # a partial sum can be far larger than the whole
            return Rough(value, sum(operand.error + rounded(operand.value).error for operand in operands))
        for place, operand in enumerate(operands):
            if np.any(operand.error):
                moved = function(*values[:place], operand.value + operand.error, *values[place + 1 :])
                error = error + np.abs(moved - value)
        return Rough(value, error)

    def fold(self, operation: Operation, terms: Rough, count: int) -> Rough:
        values = np.broadcast_to(terms.value, count)
        errors = terms.error + rounded(values).error
        return Rough(self._FOLDS[operation](values), errors.sum() if operation is sp.Sum else errors.max())


def _power(base: arb, exponent: arb) -> arb:
    """python-flint has no powers of a ball around zero, such as a residual in an exact fit."""
    if base.contains(0) and exponent > 0:
        return arb(0, base.abs_upper() ** exponent)
    return base**exponent


class Balls:
    """They work at python-flint's current precision."""

    _OPERATIONS: Mapping[Operation, Callable[..., Any]] = {
        **_COMMON,
        sp.Pow: np.frompyfunc(_power, 2, 1),
        sp.Determinant: lambda *entries: arb_mat(_rows(entries).tolist()).det(),
    }
    _FOLDS: Mapping[Operation, Callable[..., Any]] = {
        sp.Sum: operator.add,
        Largest: arb.max,
        Smallest: arb.min,
    }

    def number(self, known: Rough) -> Any:
        return np.frompyfunc(arb, 2, 1)(*known)

    def rough(self, number: arb) -> Rough:
        return Rough(float(number), float(number.rad()))

    def apply(self, operation: Operation, operands: Sequence[Any]) -> Any:
        function = self._OPERATIONS.get(operation)
        return function and function(*operands)

    def fold(self, operation: Operation, terms: Any, count: int) -> Any:
        return reduce(self._FOLDS[operation], np.broadcast_to(terms, count))
