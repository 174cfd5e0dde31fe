"""What is the same on both sides of the bridge, but for its name."""

from __future__ import annotations

from typing import Any

import sympy

from derivations.formula.tree import Comparison, Fold


class ConversionError(ValueError):
    """The other side has no counterpart of this expression."""


FUNCTIONS: dict[str, Any] = {
    "exp": sympy.exp, "log": sympy.log, "abs": sympy.Abs, "sign": sympy.sign,
    "floor": sympy.floor, "ceil": sympy.ceiling, "min": sympy.Min, "max": sympy.Max, "mod": sympy.Mod,
    "sin": sympy.sin, "cos": sympy.cos, "tan": sympy.tan,
    "cot": sympy.cot, "sec": sympy.sec, "csc": sympy.csc,
    "sinh": sympy.sinh, "cosh": sympy.cosh, "tanh": sympy.tanh,
    "coth": sympy.coth, "sech": sympy.sech, "csch": sympy.csch,
    "arcsin": sympy.asin, "arccos": sympy.acos, "arctan": sympy.atan,
    "arsinh": sympy.asinh, "arcosh": sympy.acosh, "artanh": sympy.atanh,
    "gamma": sympy.gamma, "polygamma": sympy.polygamma, "digamma": sympy.digamma,
    "lower_gamma": sympy.lowergamma, "zeta": sympy.zeta, "bessel_i": sympy.besseli,
    "erf": sympy.erf, "erfc": sympy.erfc, "erfinv": sympy.erfinv,
    "factorial": sympy.factorial, "double_factorial": sympy.factorial2, "binomial": sympy.binomial,
    "transpose": sympy.Transpose, "trace": sympy.Trace, "det": sympy.Determinant,
    "kron": sympy.KroneckerProduct, "hadamard": sympy.HadamardProduct,
}  # fmt: skip

COMPARISONS: dict[Comparison, Any] = {
    "=": sympy.Eq, "!=": sympy.Ne, "<": sympy.Lt, "<=": sympy.Le, ">": sympy.Gt, ">=": sympy.Ge,
}  # fmt: skip

CONNECTIVES: dict[Any, Any] = {
    "and": sympy.And, "or": sympy.Or, "not": sympy.Not, "implies": sympy.Implies, "iff": sympy.Equivalent,
}  # fmt: skip

FOLDS: dict[Fold, Any] = {"sum": sympy.Sum, "product": sympy.Product}
