"""Sums as lists of terms, and products as lists of factors, however they were bracketed."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from derivations.context.problem import SCALAR, Setting
from derivations.formula.tree import ONE, ZERO, Add, Div, Expr, Mul, Neg, product, total
from derivations.kernels.fused import shape


class Factors(NamedTuple):
    negative: bool
    above: tuple[Expr, ...]
    below: tuple[Expr, ...]

    def tree(self) -> Expr:
        whole = product(*self.above)
        whole = Div(whole, product(*self.below)) if self.below else whole
        return Neg(whole) if self.negative else whole


def factors_of(tree: Expr) -> Factors:
    """The factors above the line stay in order, as matrices must."""
    match tree:
        case Neg(operand):
            inner = factors_of(operand)
            return inner._replace(negative=not inner.negative)
        case Mul(factors):
            parts = [factors_of(factor) for factor in factors]
            negative = sum(part.negative for part in parts) % 2 == 1
            return Factors(negative, sum((p.above for p in parts), ()), sum((p.below for p in parts), ()))
        case Div(numerator, denominator):
            top, bottom = factors_of(numerator), factors_of(denominator)
            below = (product(*bottom.above),) if bottom.above else ()
            return Factors(top.negative != bottom.negative, top.above + bottom.below, top.below + below)
    return Factors(False, () if tree == ONE else (tree,), ())


def scalar_factors(tree: Expr, setting: Setting) -> Factors:
    """Like `factors_of`, but the matrices stay together, as the last factor above or below the line."""

    def group(factors: tuple[Expr, ...]) -> tuple[Expr, ...]:
        scalars = tuple(factor for factor in factors if shape(factor, setting) == SCALAR)
        matrices = [factor for factor in factors if factor not in scalars]
        return (*scalars, product(*matrices)) if matrices else scalars

    negative, above, below = factors_of(tree)
    divisors = sum((group(factors_of(divisor).above) for divisor in below), ())
    return Factors(negative, group(above), divisors)


def terms_of(tree: Expr) -> list[Expr]:
    match tree:
        case Add(terms):
            return [term for part in terms for term in terms_of(part)]
        case Neg(operand):
            return [negated(term) for term in terms_of(operand)]
    return [] if tree == ZERO else [tree]


def negated(tree: Expr) -> Expr:
    return tree.operand if isinstance(tree, Neg) else tree if tree == ZERO else Neg(tree)


def added(terms: Iterable[Expr]) -> Expr:
    """A sum that keeps its terms' brackets, which decide the rounding, and drops zeros."""
    return total(*(term for term in terms if term != ZERO))


def multiplied(*factors: Expr) -> Expr:
    return ZERO if ZERO in factors else product(*(factor for factor in factors if factor != ONE))
