"""The formula's side of a test: its arguments, and its exact value, which the witness computes."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from flint import arb

from derivations.context import standalone
from derivations.context.problem import Domain, Quantity
from derivations.formula.names import python_name
from derivations.formula.tree import Expr, Sym
from derivations.kernels.arguments import signature_of
from derivations.testing.entries import Array
from derivations.testing.rounding import ROUNDING, with_rounding
from derivations.witness.oracle import NoValueError, evaluate

if TYPE_CHECKING:
    import sympy

Formula: TypeAlias = "str | sympy.Basic"
Point: TypeAlias = Mapping[Sym, Any]
"""A value for each argument, and for each size."""

_PRECISIONS = (192, 768, 3072)
"""Bits to try in turn. The last resolves 1 + exp(-2000)."""
_ACCURACY = 2.0**-60


class Reference:
    def __init__(self, quantity: Quantity) -> None:
        self.quantity = quantity
        self.signature = signature_of(quantity)

    @classmethod
    def of(cls, formula: Formula, given: Sequence[str]) -> Reference:
        givens = [given] if isinstance(given, str) else list(given)
        if isinstance(formula, str):
            return cls(standalone.quantity(formula, givens))
        from derivations.symbolic.conversion import from_sympy, implied_givens

        return cls(standalone.quantity(from_sympy(formula), [*implied_givens(formula), *givens]))

    def domain(self, symbol: Sym) -> Domain:
        variable = self.quantity.setting.variables.get(symbol)
        return variable.domain if variable else Domain()

    def arguments(self, point: Point) -> dict[str, Any]:
        """What a caller passes, by Python name."""
        return {parameter.name: point[parameter.symbol] for parameter in self.signature.parameters}

    def named(self, point: Point) -> dict[str, Any]:
        """The arguments, and the sizes that their lengths imply."""
        return {python_name(size): point[size] for size in self.signature.sizes} | self.arguments(point)

    def value(self, point: Point, tree: Expr | None = None) -> Array | None:
        """The formula, or another tree in its symbols, correctly rounded. None where it is undefined."""
        quantity = self.quantity if tree is None else Quantity(tree, self.quantity.setting)
        for precision in _PRECISIONS:
            with suppress(NoValueError):
                middles, radius = _enclosure(quantity, point, precision)
                if radius <= max(_ACCURACY * np.abs(middles).max(initial=0), 1e-200):
                    return middles
        return None

    def variant(self, point: Point, tree: Expr) -> Array | None:
        """A quick value for an edited tree, which may well make no sense."""
        with suppress(Exception):
            return _enclosure(Quantity(tree, self.quantity.setting), point, _PRECISIONS[0])[0]
        return None

    def rounding_error(self, point: Point, epsilon: float) -> float:
        """A bound on the error of the formula's best form, if each operation is off by `epsilon`."""
        with suppress(NoValueError):
            return _enclosure(self._rounded, {**point, ROUNDING: arb(1, epsilon)}, _PRECISIONS[-1])[1]
        return math.inf

    @cached_property
    def _rounded(self) -> Quantity:
        return with_rounding(self.quantity)


def _enclosure(quantity: Quantity, point: Point, precision: int) -> tuple[Array, float]:
    """The middles of the result's balls, and the largest radius."""
    values = {
        s: value.tolist() if isinstance(value, np.ndarray | np.generic) else value
        for s, value in point.items()
    }
    balls = np.array(evaluate(quantity, values, precision), dtype=object)
    return balls.astype(float), max((float(ball.rad()) for ball in balls.flat), default=0)
