"""The values of estimators in closed form, with all the digits that the data support.

A formula on raw sums can cancel to nothing, as that of a parabola through calendar years does. So it is
evaluated in floats with a bound on the error, and again in longer numbers if that bound is too large.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Generic

import sympy as sp
from flint import ctx

from derivations.estimation.arithmetic import Arithmetic, Balls, Floats, Number, Operation, Rough, rounded
from derivations.estimation.data import Data, Point
from derivations.estimation.notation import Extreme

_TOLERANCE = 1e-9
"""For the bound, which is usually a hundred times the error or more."""
_FEW = 100
"""Up to this many observations, floats save no time."""
_BITS = (256, 2048)
_UNDERFLOW = 1e-300


class Formulas:
    """Each formula may mention the parameters before it."""

    def __init__(self, data: Data, formulas: Sequence[tuple[sp.Symbol, sp.Expr]]) -> None:
        self._formulas = formulas
        self._evaluators: dict[int, _Evaluator[Any]] = (
            {53: _Evaluator(data, Floats())} if len(data.sample) > _FEW else {}
        )
        self._evaluators |= {bits: _Evaluator(data, Balls()) for bits in _BITS}

    def completed(self, point: Point) -> Point:
        """With an estimate from each formula. One that has no value is NaN."""
        for bits, evaluator in self._evaluators.items():
            with ctx.workprec(bits):
                found = {
                    p: _settled(rough) for p, rough in evaluator.estimates(self._formulas, point).items()
                }
            if not any(map(math.isnan, found.values())):
                break
        return point | found


def _settled(estimate: Rough) -> float:
    value, error = estimate
    if abs(value) <= error < _UNDERFLOW:
        return 0.0
    return float(value) if error < _TOLERANCE * abs(value) else math.nan


class _Evaluator(Generic[Number]):
    def __init__(self, data: Data, arithmetic: Arithmetic[Number]) -> None:
        self._data, self._arithmetic = data, arithmetic
        self._statistics: dict[sp.Expr, Number] = {}
        """The sums that hold no parameter, which a search needs again and again."""
        self._known: dict[sp.Expr, Number] = {}
        self._point: Point = {}

    def estimates(self, formulas: Sequence[tuple[sp.Symbol, sp.Expr]], point: Point) -> dict[sp.Expr, Rough]:
        """One estimate passes to the next unrounded, since residuals can need its every digit."""
        self._point, self._known = dict(point), dict(self._statistics)
        found = {}
        for parameter, formula in formulas:
            self._known[parameter] = self._value(formula)
            found[parameter] = self._arithmetic.rough(self._known[parameter])
            self._point[parameter] = found[parameter].value
        return found

    def _value(self, expression: sp.Expr) -> Number:
        if expression in self._known:
            return self._known[expression]
        value = self._computed(expression)
        if not (expression.is_Add or expression.is_Mul or expression.is_Pow):  # those would fill the memory
            self._known[expression] = value
        return value

    def _computed(self, expression: sp.Expr) -> Number:
        arithmetic, data = self._arithmetic, self._data
        if expression.is_Symbol or expression.is_Indexed:
            return arithmetic.number(Rough(data.named(expression, self._point), 0.0))
        if expression.is_Integer:
            return arithmetic.number(Rough(int(expression), 0.0))
        if isinstance(expression, sp.Sum | Extreme):
            total = arithmetic.fold(expression.func, self._value(expression.function), len(data.sample))
            if not expression.has(*data.parameters):
                self._statistics[expression] = total
            return total
        operation, operands = _parts(expression)
        found = arithmetic.apply(operation, list(map(self._value, operands)))
        return arithmetic.number(rounded(data.value(expression, self._point))) if found is None else found


@lru_cache(maxsize=4096)
def _parts(expression: sp.Expr) -> tuple[Operation, Sequence[sp.Expr]]:
    """A quotient is one operation, so that N/N is exactly 1."""
    if isinstance(expression, sp.Determinant):
        return sp.Determinant, list(expression.arg)
    above, below = sp.fraction(expression)
    if below != 1:
        return operator.truediv, (above, below)
    return expression.func, [part for part in expression.args if isinstance(part, sp.Expr)]
