"""Sums of vectors and matrices over the observations, and the equations that they stand in."""

from __future__ import annotations

import sympy as sp

from derivations.estimation.arrangement import is_negative
from derivations.estimation.notation import Equation, Inner, MatrixSum, Partial
from derivations.estimation.rule import Rule, each, rule, rule_for
from derivations.estimation.rules.algebra import multiply_out, reduced, with_factors_out
from derivations.estimation.rules.matrices import added, affine_parts, factors_of, gradient, terms_of
from derivations.estimation.rules.sums import split_factors


def _summed(term: sp.MatrixExpr, limits: sp.Tuple) -> sp.MatrixExpr:
    """The sum of a product, with its constant factors outside it, on either side."""
    index, low, high = limits
    if not term.has(index):
        return (high - low + 1) * term
    scalar, matrices = factors_of(term)
    constant, weight = split_factors(with_factors_out(scalar), index)
    places = [place for place, matrix in enumerate(matrices) if matrix.has(index)] or range(len(matrices))
    first, last = places[0], places[-1] + 1
    total = MatrixSum(weight * sp.prod(matrices[first:last]), limits)
    return constant * sp.prod([*matrices[:first], total, *matrices[last:]])


@rule("take out constant factors")
def pull_constants(expression: sp.Basic) -> sp.Basic:
    pulled = each(MatrixSum, lambda total: _summed(*total.args))(expression)
    return each(sp.MatMul, lambda product: product.doit(deep=False))(pulled)


def open_sums(unknown: sp.MatrixSymbol) -> Rule:
    """Take the unknown out of each sum, where that is linear in it: (w'x) x is (x x') w."""

    def monomials(term: sp.MatrixExpr) -> list[sp.MatrixExpr]:
        scalar, matrices = factors_of(term)
        column, found = sp.prod(matrices), []
        for part in multiply_out(scalar):
            weight, inner = split_factors(part, unknown)
            is_linear = isinstance(inner, Inner) and inner.args[0] == unknown
            found.append(weight * column * inner.args[1].T * unknown if is_linear else part * column)
        return found

    def open_sum(total: MatrixSum) -> sp.MatrixExpr:
        term, limits = total.args
        return added([_summed(m, limits) for part in terms_of(term) for m in monomials(part)], *total.shape)

    opened = each(MatrixSum, open_sum)
    return Rule(
        "open_sums", "sum term by term", lambda column: added(terms_of(opened(column)), *column.shape)
    )


def jacobian(column: sp.MatrixExpr, unknown: sp.MatrixSymbol) -> sp.MatrixExpr:
    """Of a column whose terms hold the unknown once: as their last factor, in a sum, or in their scalar."""

    def of_term(term: sp.MatrixExpr) -> sp.MatrixExpr:
        scalar, (*front, last) = factors_of(term)
        if scalar.has(unknown):
            slope, (direction,) = factors_of(gradient(scalar, unknown))
            return reduced(slope) * sp.prod([*front, last]) * direction.T
        if isinstance(last, MatrixSum):
            return scalar * sp.prod([*front, _summed(jacobian(last.function, unknown), last.args[1])])
        return affine_parts(term, unknown)[0]

    return added([of_term(term) for term in terms_of(column) if term.has(unknown)], column.rows, unknown.rows)


@rule_for(Partial, "differentiate")
def by_covariance(partial: Partial) -> sp.MatrixExpr:
    """Of a combination of ln det Σ and sums of r'Σ⁻¹r. It is written Σ⁻¹ (...) Σ⁻¹, which shows its zero."""
    scalar, unknown = partial.args
    middle = []
    for term in sp.Add.make_args(scalar):
        weight, part = split_factors(term, unknown)
        if part == sp.log(sp.Determinant(unknown)):
            middle.append(weight * unknown)
        elif isinstance(part, sp.Sum) and isinstance(form := part.function, Inner):
            offset = form.args[0]
            if form.args[1] != unknown.I * offset:
                raise ValueError(f"{form} is no quadratic form in the inverse of {unknown}")
            middle.append(-weight * MatrixSum(sp.MatMul(offset, sp.Transpose(offset)), *part.limits))
        elif part != 1:
            raise ValueError(f"we have no rule for the derivative of {part} by {unknown}")
    return sp.MatMul(sp.S.Half, unknown.I, added([2 * term for term in middle], *unknown.shape), unknown.I)


@rule("cancel the constant factor")
def cancel_factors(equation: Equation) -> Equation:
    """From `c A column = 0` to `column = 0`. The factors must be invertible."""
    return Equation(factors_of(equation.left)[1][-1], equation.right)


def solve_linear(unknown: sp.MatrixSymbol, name: sp.MatrixSymbol) -> Rule:
    """From a linear equation with zero on the right to its solution, under a name of its own."""

    def solve(equation: Equation) -> Equation:
        slope, rest = affine_parts(equation.left, unknown)
        parts = [factors_of(term) for term in terms_of(slope)]
        if all(is_negative(scalar) for scalar, _ in parts):
            return solve(
                Equation(added([-term for term in terms_of(equation.left)], *unknown.shape), equation.right)
            )
        if all(matrices == [sp.Identity(unknown.rows)] for _, matrices in parts):
            return Equation(
                name, sp.MatMul(1 / sp.Add(*(scalar for scalar, _ in parts)), -rest).doit(deep=False)
            )
        scalar, matrices = factors_of(-rest)
        return Equation(name, sp.MatMul(*([] if scalar == 1 else [scalar]), sp.Inverse(slope), *matrices))

    return Rule("solve_linear", "solve", solve)
