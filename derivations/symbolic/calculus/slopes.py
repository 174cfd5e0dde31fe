"""The derivatives of the built-in functions of one variable."""

from __future__ import annotations

from derivations.formula.symbols import substitute
from derivations.formula.tree import ONE, TWO, Add, Apply, Const, Div, Expr, Mul, Neg, Pow, Sym, apply, minus


class CalculusError(ValueError):
    """We have no rule for this derivative."""


ARGUMENT = _X = Sym("x", label="argument")
_SQUARE = Pow(_X, TWO)
_BELL = Div(Mul((TWO, apply("exp", Neg(_SQUARE)))), apply("sqrt", Const("pi")))


def _of(function: str) -> Expr:
    return apply(function, _X)


SLOPES: dict[str, Expr] = {
    "exp": _of("exp"),
    "log": Div(ONE, _X),
    "sqrt": Div(ONE, Mul((TWO, _of("sqrt")))),
    "abs": _of("sign"),
    "sin": _of("cos"),
    "cos": Neg(_of("sin")),
    "tan": Pow(_of("sec"), TWO),
    "cot": Neg(Pow(_of("csc"), TWO)),
    "sec": Mul((_of("sec"), _of("tan"))),
    "csc": Neg(Mul((_of("csc"), _of("cot")))),
    "sinh": _of("cosh"),
    "cosh": _of("sinh"),
    "tanh": Pow(_of("sech"), TWO),
    "coth": Neg(Pow(_of("csch"), TWO)),
    "sech": Neg(Mul((_of("sech"), _of("tanh")))),
    "csch": Neg(Mul((_of("csch"), _of("coth")))),
    "arcsin": Div(ONE, apply("sqrt", minus(ONE, _SQUARE))),
    "arccos": Neg(Div(ONE, apply("sqrt", minus(ONE, _SQUARE)))),
    "arctan": Div(ONE, Add((ONE, _SQUARE))),
    "arsinh": Div(ONE, apply("sqrt", Add((_SQUARE, ONE)))),
    "arcosh": Div(ONE, apply("sqrt", minus(_SQUARE, ONE))),
    "artanh": Div(ONE, minus(ONE, _SQUARE)),
    "erf": _BELL,
    "erfc": Neg(_BELL),
    "erfinv": Div(Mul((apply("sqrt", Const("pi")), apply("exp", Pow(_of("erfinv"), TWO)))), TWO),
    "gamma": Mul((_of("gamma"), _of("digamma"))),
    "factorial": Mul((_of("factorial"), apply("digamma", Add((_X, ONE))))),
    "digamma": apply("polygamma", ONE, _X),
}
"""Each at `ARGUMENT`."""


def slope(call: Apply) -> Expr:
    """The derivative of a function by its last argument."""
    *others, argument = call.args
    if call.function == "polygamma":
        return apply("polygamma", Add((*others, ONE)), argument)
    if call.function not in SLOPES:
        raise CalculusError(f"no rule for the derivative of {call.function}")
    return substitute(SLOPES[call.function], {ARGUMENT: argument})
