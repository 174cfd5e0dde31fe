"""Vectors and matrices, in expressions that are at most quadratic in the unknown vector.

SymPy's own matrix derivatives are silently wrong in places, and its scalars do not mix with its
1 by 1 matrices. So a scalar product is an `Inner`, and it is differentiated here.
"""

from __future__ import annotations

from collections.abc import Mapping

import sympy as sp

from derivations.estimation.notation import Equation, Inner, MatrixSum
from derivations.estimation.rule import Rule, each, rule
from derivations.estimation.rules.algebra import multiply_out


def factors_of(monomial: sp.MatrixExpr) -> tuple[sp.Expr, list[sp.MatrixExpr]]:
    scalar, matrices = monomial.as_coeff_matrices() if monomial.is_MatMul else (sp.S.One, [monomial])
    return scalar, matrices


def terms_of(matrix: sp.MatrixExpr) -> list[sp.MatrixExpr]:
    """Multiplied out, though not inside an inverse."""
    if isinstance(matrix, sp.MatAdd):
        return [term for part in matrix.args for term in terms_of(part)]
    if not isinstance(matrix, sp.MatMul):
        return [matrix]
    scalar, (first, *rest) = factors_of(matrix)
    tails = terms_of(sp.MatMul(*rest) if len(rest) > 1 else rest[0]) if rest else [1]
    return [scalar * head * tail for head in terms_of(first) for tail in tails]


def added(terms: list[sp.MatrixExpr], rows: sp.Expr, columns: sp.Expr) -> sp.MatrixExpr:
    return sum(terms, sp.ZeroMatrix(rows, columns))


def affine_parts(column: sp.MatrixExpr, unknown: sp.MatrixSymbol) -> tuple[sp.MatrixExpr, sp.MatrixExpr]:
    """The A and b of `column = A unknown + b`."""
    terms = terms_of(column)
    for term in terms:
        if term.count(unknown) > 1 or (term.has(unknown) and factors_of(term)[1][-1] != unknown):
            raise ValueError(f"{column} is not linear in {unknown}")
    slopes = [_without_last(term) for term in terms if term.has(unknown)]
    rest = [term for term in terms if not term.has(unknown)]
    return added(slopes, column.rows, unknown.rows), added(rest, column.rows, 1)


def _without_last(term: sp.MatrixExpr) -> sp.MatrixExpr:
    scalar, (*front, last) = factors_of(term)
    return scalar * (sp.MatMul(*front).doit() if front else sp.Identity(last.rows))


def gradient(scalar: sp.Expr, unknown: sp.MatrixSymbol) -> sp.MatrixExpr:
    """By the chain rule, through each scalar product and each sum."""
    masks = {inner: sp.Dummy() for inner in sp.ordered(scalar.atoms(Inner, sp.Sum)) if inner.has(unknown)}
    terms = []
    for inner, mask in masks.items():
        outer = scalar.xreplace(masks).diff(mask).xreplace({m: i for i, m in masks.items()})
        if outer == 0:
            continue
        if isinstance(inner, sp.Sum):
            terms.append(outer * MatrixSum(gradient(inner.function, unknown), *inner.limits))
            continue
        left, right = inner.args
        pairs = [(2, left, right)] if left == right else [(1, left, right), (1, right, left)]
        terms += [count * outer * affine_parts(a, unknown)[0].T * b for count, a, b in pairs]
    return added(terms, unknown.rows, 1)


def stack(rows: Mapping[sp.Expr, sp.MatrixSymbol]) -> Rule:
    """Write a sum of squares as a squared length. Each key of `rows` is the typical row of its matrix."""

    def column(entry: sp.Expr) -> sp.MatrixExpr:
        if entry.is_Add:
            return sp.MatAdd(*map(column, entry.args))
        sign, entry = entry.as_coeff_Mul()
        if isinstance(entry, Inner):
            weights, row = sorted(entry.args, key=rows.__contains__)
            return sign * rows[row] * weights
        return sign * rows[entry]

    def length(total: sp.Sum) -> sp.Expr:
        base, exponent = total.function.as_base_exp()
        return Inner(column(base), column(base)) if exponent == 2 else total

    return Rule("stack", "in matrix form", each(sp.Sum, length))


@rule("multiply out")
def expand_products(expression: sp.Basic) -> sp.Basic:
    if isinstance(expression, Equation):
        return Equation(*map(expand_products, expression.args))
    if expression.is_Matrix:
        return added(terms_of(expression), *expression.shape)
    return sp.Add(*multiply_out(each(Inner, _bilinear)(expression)))


def _bilinear(inner: Inner) -> sp.Expr:
    left, right = map(terms_of, inner.args)
    return sp.Add(*(_word(a, b) for a in left for b in right))


def _word(left: sp.MatrixExpr, right: sp.MatrixExpr) -> sp.Expr:
    """A product of two monomials, written alike whichever came first."""
    left, right = sorted((left, right), key=lambda side: -len(factors_of(side)[1]))
    scalar, (*front, last) = factors_of(left)
    for matrix in front:
        right = matrix.T * right
    other, matrices = factors_of(right)
    return scalar * other * Inner(last, sp.MatMul(*matrices).doit())


def collect_unknown(unknown: sp.MatrixSymbol) -> Rule:
    """From a linear equation with zero on the right, to `A unknown = b`."""

    def gather(equation: Equation) -> Equation:
        slope, rest = affine_parts(equation.left, unknown)
        return Equation(sp.MatMul(slope, unknown), -rest)

    return Rule("collect_unknown", "collect terms", gather)


def invert(name: sp.MatrixSymbol) -> Rule:
    """From `A unknown = b` to the solution, under a name of its own. A must be invertible."""

    def solve(equation: Equation) -> Equation:
        return Equation(
            name, sp.MatMul(sp.Inverse(_without_last(equation.left)), equation.right).doit(deep=False)
        )

    return Rule("invert", "multiply by the inverse", solve)


def divide(scalar: sp.Expr) -> Rule:
    """Divide both sides of an equation between columns by a scalar that is not zero."""

    def scaled(side: sp.MatrixExpr) -> sp.MatrixExpr:
        return expand_products(side / scalar) if side.is_Matrix else side / scalar

    return Rule("divide", "divide through", lambda equation: Equation(*map(scaled, equation.args)))


def complete_square(unknown: sp.MatrixSymbol, centre: sp.MatrixSymbol, inverse: sp.MatrixSymbol) -> Rule:
    """Expand a quadratic about its stationary point `centre`. `inverse` names the inverse of its Hessian."""

    def about(quadratic: sp.Expr) -> sp.Expr:
        offset = unknown - centre
        return Inner(offset, sp.MatMul(sp.Inverse(inverse), offset)) / 2 + quadratic.xreplace(
            {unknown: centre}
        )

    return Rule("complete_square", "complete the square", about)
