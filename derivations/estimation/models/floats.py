"""Quick, rough values of SymPy expressions, with which to try an idea before printing it."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, TypeAlias

import mpmath
import sympy as sp
from flint import arb_mat

from derivations.estimation.notation import Extreme, Largest

Values: TypeAlias = Mapping[sp.Basic, Any]
"""A number for each symbol or `Indexed`, and a tuple for each `IndexedBase` that is summed over."""

_FUNCTIONS: dict[Any, Callable[..., float]] = {
    sp.Add: lambda *terms: math.fsum(terms),
    sp.Mul: lambda *factors: math.prod(factors),
    sp.Pow: math.pow,
    sp.Abs: abs,
    sp.Min: min,
    sp.Max: max,
    sp.sign: lambda x: (x > 0) - (x < 0),
    sp.factorial: lambda x: math.gamma(x + 1),
    sp.binomial: mpmath.fp.binomial,
    sp.polygamma: lambda order, x: float(mpmath.psi(int(order), x)),
    sp.besseli: lambda order, x: float(mpmath.besseli(order, x)),
    sp.floor: math.floor,
    sp.ceiling: math.ceil,
}


def value_of(expression: sp.Basic, values: Values) -> float:
    """NaN where the expression is undefined or too large."""
    try:
        return float(_compiled(expression)(values))
    except (ArithmeticError, ValueError, TypeError):
        return math.nan


@lru_cache(maxsize=4096)
def _compiled(expression: sp.Basic) -> Callable[[Values], Any]:
    """Closures rather than `lambdify`, which would run source made from users' names."""
    if expression.is_Symbol or expression.is_Indexed:
        return lambda values: values[expression]
    if expression.is_Atom:
        number = float(expression)
        return lambda _: number
    if isinstance(expression, sp.Sum | Extreme):
        return _folded(expression)
    if isinstance(expression, sp.Determinant):
        rows = [[_compiled(entry) for entry in row] for row in expression.arg.tolist()]
        return lambda values: float(arb_mat([[entry(values) for entry in row] for row in rows]).det())
    function = (
        _FUNCTIONS.get(expression.func)
        or getattr(math, expression.func.__name__, None)
        or getattr(mpmath.fp, expression.func.__name__, lambda *_: math.nan)
    )
    parts = [_compiled(part) for part in expression.args]
    return lambda values: function(*[part(values) for part in parts])


def _folded(total: sp.Sum | Extreme) -> Callable[[Values], float]:
    """The same few sums recur in formula after formula, so each remembers its values."""
    fold: Any = math.fsum if isinstance(total, sp.Sum) else max if isinstance(total, Largest) else min
    term, members = _compiled(total.function), {member: member.base for member in total.atoms(sp.Indexed)}
    ((index, _, size),) = total.limits
    labels = {base.label for base in members.values()}
    inputs = [*members.values(), *(name for name in total.atoms(sp.Symbol) - labels if name != index)]

    @lru_cache(maxsize=256)
    def value(numbers: tuple[Any, ...]) -> float:
        values, terms = dict(zip(inputs, numbers, strict=True)), []
        for place in range(values[size]):
            values |= {index: place + 1} | {member: values[base][place] for member, base in members.items()}
            terms.append(term(values))
        return float(fold(terms))

    return lambda values: value(tuple([values[name] for name in inputs]))
