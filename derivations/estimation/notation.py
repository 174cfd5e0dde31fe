r"""What a derivation writes and SymPy lacks. None of it evaluates by itself: only rules do that.

A symbol's name is its LaTeX. One that ends in `^2`, as `\sigma^2` does, is a parameter in its own
right, which SymPy can differentiate by and solve for. One with the assumption `probability` lies
between 0 and 1.
"""

from __future__ import annotations

import re
from typing import Self

import sympy as sp
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.core.symbol import Str
from sympy.printing.latex import greek_letters_set

BAR = sp.Symbol(r"\mid")
"""Among a function's arguments, it comes before those that are given."""


def symbol(latex: str, **assumptions: bool) -> sp.Symbol:
    r"""A real symbol. A plain Greek letter takes SymPy's own name: `\mu` is `mu`."""
    plain = re.fullmatch(r"\\([a-z]+)(\^2)?", latex)
    name = latex[1:] if plain and plain[1] in greek_letters_set else latex
    return sp.Symbol(name, real=True, **assumptions)


def accented(original: sp.Symbol, accent: str) -> sp.Symbol:
    r"""With an accent on its letter: `\sigma^2` with "hat" is `\hat{\sigma}^2`."""
    letter, scripts = _letter_and_scripts(original)
    return _renamed(original, rf"\{accent}{{{letter}}}{scripts}")


def labelled(original: sp.Symbol, label: str) -> sp.Symbol:
    """With a word for a subscript, or with a tilde if it has a subscript already."""
    letter, scripts = _letter_and_scripts(original)
    if "_" in scripts:
        return accented(original, "tilde")
    return _renamed(original, rf"{letter}_{{\mathrm{{{label}}}}}{scripts}")


def _renamed(original: sp.Symbol, name: str) -> sp.Symbol:
    return (
        original.func(name, *original.shape)
        if original.is_Matrix
        else sp.Symbol(name, **original.assumptions0)
    )


def _letter_and_scripts(original: sp.Symbol) -> tuple[str, str]:
    letter = re.split(r"[_^]", original.name)[0]
    return "\\" * (letter in greek_letters_set) + letter, original.name.removeprefix(letter)


def function(latex: str) -> type[sp.Function]:
    """A real function with a name and no definition. Its arguments may be vectors."""
    named: type[sp.Function] = sp.Function(latex, real=True)
    return named


def is_square(expression: sp.Basic) -> bool:
    return isinstance(expression, sp.Symbol) and bool(expression.name.endswith("^2"))


class Typeset:
    """SymPy's own `latex`, and so Jupyter, prints such a node as a page would."""

    __slots__ = ()

    def _latex(self, printer: object) -> str:
        from derivations.estimation.printing import tex

        return tex(self)


class Operator(Typeset, sp.Expr):  # type: ignore[misc]
    """A scalar as far as SymPy's arithmetic is concerned, whatever its arguments are."""

    is_commutative = True
    is_number = False


class Expectation(Operator):
    """`Expectation(value)`."""


class Variance(Operator):
    """`Variance(value)`."""


class Covariance(Operator):
    """`Covariance(column)`: only a name for the matrix, to stand on the left of a line."""


class Partial(Operator):
    """`Partial(function, variable, ...)`: a derivative not yet taken. By a vector, it is the gradient."""


class Inner(Operator):
    """`Inner(a, b)`: the scalar product of two columns."""


class Bracket(Operator):
    """`Bracket(antiderivative, (variable, low, high))`: its change between the limits."""


class Extreme(Typeset, ExprWithLimits):  # type: ignore[misc]
    """`Extreme(term, (index, low, high))`, which binds its index as a sum does."""

    def __new__(cls, term: sp.Expr, limits: tuple[sp.Expr, ...]) -> Self:
        extreme: Self = sp.Expr.__new__(cls, term, sp.Tuple(*limits))
        extreme.is_commutative = True
        return extreme


class Largest(Extreme):
    """The largest of the terms."""


class Smallest(Extreme):
    """The smallest of the terms."""


class Equation(Typeset, sp.Basic):  # type: ignore[misc]
    """Unlike `sympy.Eq`, it never collapses to true or false."""

    @property
    def left(self) -> sp.Expr:
        return self.args[0]

    @property
    def right(self) -> sp.Expr:
        return self.args[1]


class Column(Typeset, sp.MatrixExpr):  # type: ignore[misc]
    """`Column(name, argument, size)`: a vector that depends on a scalar, such as φ(x)."""

    @property
    def shape(self) -> tuple[sp.Expr, sp.Expr]:
        return self.args[2], sp.S.One


class Member(Typeset, sp.MatrixExpr):  # type: ignore[misc]
    """`Member(name, index, size)`: one of a family of vectors, such as x_n."""

    def __new__(cls, name: str | Str, index: sp.Expr, size: sp.Expr) -> Self:
        member: Self = sp.Basic.__new__(cls, Str(str(name)), index, size)
        return member

    @property
    def shape(self) -> tuple[sp.Expr, sp.Expr]:
        return self.args[2], sp.S.One


class Symmetric(sp.MatrixSymbol):  # type: ignore[misc]
    """A positive definite matrix."""

    def _eval_transpose(self) -> Self:
        return self


class MatrixSum(Typeset, sp.MatrixExpr):  # type: ignore[misc]
    """`MatrixSum(term, (index, low, high))`. SymPy's own sum of matrices passes for a scalar."""

    @property
    def function(self) -> sp.MatrixExpr:
        return self.args[0]

    @property
    def limits(self) -> tuple[sp.Tuple]:
        return (self.args[1],)

    @property
    def variables(self) -> list[sp.Symbol]:
        return [self.args[1][0]]

    @property
    def shape(self) -> tuple[sp.Expr, sp.Expr]:
        return self.function.rows, self.function.cols


def normal(point: sp.Expr, mean: sp.Expr, variance: sp.Expr) -> sp.Expr:
    """The Gaussian density, by name."""
    return function(r"\mathcal{N}")(point, BAR, mean, variance)
