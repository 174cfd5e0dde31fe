"""SymPy expressions as written trees: what the parser would have made of their LaTeX."""

from __future__ import annotations

import re
from fractions import Fraction
from typing import Any

import sympy
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.matexpr import MatrixElement

from derivations.formula import tree as t
from derivations.formula.latex import to_latex
from derivations.formula.names import LETTERS
from derivations.symbolic.conversion.outward import Shaped
from derivations.symbolic.conversion.vocabulary import (
    COMPARISONS,
    CONNECTIVES,
    FOLDS,
    FUNCTIONS,
    ConversionError,
)

_ACCENTS = ("hat", "bar", "tilde", "dot", "ddot", "check", "prime", "star", "dagger")
_SPELLINGS = {"lamda": "lambda", "Lamda": "Lambda"} | {sign: name for name, sign in LETTERS.items()}
_CONSTANTS: dict[Any, t.Expr] = {
    sympy.pi: t.Sym("pi"),
    sympy.E: t.apply("exp", t.ONE),
    sympy.oo: t.INFINITY,
    -sympy.oo: t.Neg(t.INFINITY),
}
_BINDERS = (*FOLDS.values(), sympy.Integral, sympy.Derivative, sympy.Subs, sympy.Limit)
_SIGNS: dict[str, t.Comparison] = {"positive": ">", "negative": "<", "nonnegative": ">=", "nonpositive": "<="}


def from_sympy(expr: Any) -> t.Expr:
    """Names are read as Python names are written: `mu_hat_1`, `lambda_`. See also `implied_givens`."""
    if not isinstance(expr, sympy.Basic | sympy.MatrixBase):
        raise ConversionError(f"expected LaTeX or a SymPy expression, not {type(expr).__name__}")
    tree = _leaf(expr) or _arithmetic(expr) or _binder(expr) or _function(expr)
    if tree is None:
        raise ConversionError(f"SymPy's {type(expr).__name__} is not supported")
    return tree


def implied_givens(expr: Any) -> list[str]:
    """What SymPy keeps in its symbols, and LaTeX says apart: signs, integers and shapes."""
    givens: list[t.Expr] = []
    labels = {base.label for base in expr.atoms(sympy.IndexedBase)}
    for symbol in sorted(expr.atoms(sympy.Symbol, sympy.MatrixSymbol, sympy.Indexed) - labels, key=str):
        tree = from_sympy(symbol)
        if symbol.is_Matrix:
            sizes = symbol.shape[:1] if symbol.cols == 1 else symbol.shape
            givens.append(t.Relation("in", tree, t.Space("R", _each(sizes))))
        elif symbol in expr.free_symbols or symbol.is_Indexed:
            if symbol.is_integer:
                givens.append(t.Relation("in", tree, t.Space("Z")))
            signs = [sign for name, sign in _SIGNS.items() if getattr(symbol, f"is_{name}")]
            givens.extend(t.Relation(sign, tree, t.ZERO) for sign in signs[:1])
    return [to_latex(given) for given in givens]


def _each(exprs: Any) -> tuple[t.Expr, ...]:
    return tuple(from_sympy(expr) for expr in exprs)


def _named(name: str) -> t.Expr:
    words = re.findall(r"[^\W\d_]+|\d+", name)
    if not words or words[0].isdigit():
        raise ConversionError(f"{name!r} is not the name of a symbol")
    letter, *rest = (_SPELLINGS.get(word, word) for word in words)
    symbol = t.Sym(letter, accents=tuple(word for word in rest if word in _ACCENTS))
    script = [word for word in rest if word not in _ACCENTS]
    if not all(word.isdigit() or len(word) == 1 for word in script):
        return symbol.but(label=" ".join(script))
    indices = tuple(t.number(int(word)) if word.isdigit() else t.Sym(word) for word in script)
    return t.Index(symbol, indices) if indices else symbol


def _number(value: Fraction) -> t.Expr:
    if value < 0:
        return t.Neg(_number(-value))
    top = t.number(value.numerator)
    return top if value.denominator == 1 else t.Div(top, t.number(value.denominator))


def _leaf(expr: Any) -> t.Expr | None:
    match expr:
        case sympy.MatrixBase():
            return t.Matrix(tuple(_each(row) for row in expr.tolist()))
        case sympy.BlockMatrix():
            return from_sympy(expr.blocks)
        case sympy.Identity():
            return t.Index(t.Sym("I", "bold"), (from_sympy(expr.rows),))
        case sympy.ZeroMatrix():
            return t.ZERO
        case sympy.Rational() | sympy.Float():
            return _number(Fraction(str(expr)))
        case sympy.Symbol() | sympy.MatrixSymbol() | sympy.IndexedBase() | sympy.Idx():
            return _named(expr.name)
        case sympy.Indexed():
            return t.Index(from_sympy(expr.base), _each(expr.indices))
        case MatrixElement():
            places = (expr.i + 1,) if expr.parent.cols == 1 else (expr.i + 1, expr.j + 1)
            return t.Index(from_sympy(expr.parent), _each(places))
        case Shaped():
            return from_sympy(expr.args[0])
    return _CONSTANTS.get(expr)


def _arithmetic(expr: Any) -> t.Expr | None:
    match expr:
        case sympy.Add():
            return t.total(*_each(expr.args))
        case sympy.Mul():
            return _product(expr.args)
        case sympy.MatPow():
            return t.Pow(from_sympy(expr.base), from_sympy(expr.exp))
        case sympy.Pow() if expr.exp.is_Number and expr.exp.is_negative:
            return _product((expr,))
        case sympy.Pow() if expr.exp == sympy.S.Half:
            return t.apply("sqrt", from_sympy(expr.base))
        case sympy.Pow():
            return t.Pow(from_sympy(expr.base), from_sympy(expr.exp))
    return None


def _product(factors: tuple[Any, ...]) -> t.Expr:
    if factors[0] == -1 and len(factors) > 1:
        return t.Neg(_product(factors[1:]))
    above, below = [], []
    for factor in factors:
        if isinstance(factor, sympy.Pow) and factor.exp.is_Number and factor.exp.is_negative:
            below.append(factor.base**-factor.exp)
        else:
            above.append(factor)
    top = t.product(*_each(above))
    return t.Div(top, t.product(*_each(below))) if below else top


def _binder(expr: Any) -> t.Expr | None:
    if type(expr) not in _BINDERS:
        return None
    body = from_sympy(expr.args[0])
    match expr:
        case sympy.Integral():
            for variable, *ends in map(_each, expr.limits):
                body = t.Integral(variable, body, *ends)
        case sympy.Derivative():
            for variable in _each(expr.variables):
                body = t.Derivative(body, variable)
        case sympy.Subs():
            for variable, value in zip(_each(expr.variables), _each(expr.point), strict=True):
                body = t.At(variable, body, value)
        case sympy.Limit():
            variable, target = _each(expr.args[1:3])
            side = 0 if expr.args[2].is_infinite else {"+": 1, "-": -1}.get(str(expr.args[3]), 0)
            body = t.Limit(variable, body, target, side)
        case _:
            for variable, low, high in map(_each, expr.limits):
                body = t.Reduction(_key_of(expr, FOLDS), variable, body, low, high)
    return body


def _key_of(expr: Any, table: dict[Any, Any]) -> Any:
    return next((key for key, kind in table.items() if isinstance(expr, kind)), None)


def _function(expr: Any) -> t.Expr | None:
    if name := _key_of(expr, FUNCTIONS):
        return t.Apply(name, _each(expr.args))
    if comparison := _key_of(expr, COMPARISONS):
        return t.Relation(comparison, *_each(expr.args))
    if connective := _key_of(expr, CONNECTIVES):
        return t.Logic(connective, _each(expr.args))
    match expr:
        case AppliedUndef():
            return t.Call(_named(expr.name), _each(expr.args))
        case sympy.KroneckerDelta():
            return t.apply("indicator", t.Relation("=", *_each(expr.args[:2])))
        case sympy.loggamma():
            return t.apply("log", t.apply("gamma", *_each(expr.args)))
        case sympy.beta():
            return from_sympy(expr.rewrite(sympy.gamma))
        case sympy.Piecewise():
            pieces = [piece for piece in expr.args if piece.cond != sympy.true]
            otherwise = from_sympy(expr.args[-1].expr) if len(pieces) < len(expr.args) else None
            return t.Cases(_each(p.expr for p in pieces), _each(p.cond for p in pieces), otherwise)
    return None
