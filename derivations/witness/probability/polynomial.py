"""Polynomials whose coefficients are scalars or matrices, and whose indeterminates are numbered scalars."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from derivations.formula.budget import Budget
from derivations.witness.values import Function, Value, add, matrix, multiply

Monomial: TypeAlias = tuple[int, ...]
"""The indeterminates in order, each as often as its power."""

Polynomial: TypeAlias = dict[Monomial, Value]


def constant(value: Value) -> Polynomial:
    return {(): value}


def of_entries(layout: tuple[int, int], indeterminates: Sequence[int]) -> Polynomial:
    """The matrix with these indeterminates as its entries."""
    return {(x,): matrix(*layout, [int(x == y) for y in indeterminates]) for x in indeterminates}


def mapped(linear: Function, polynomial: Polynomial) -> Polynomial:
    return {monomial: linear(coefficient) for monomial, coefficient in polynomial.items()}


def summed(polynomials: Iterable[Polynomial]) -> Polynomial:
    result: Polynomial = {}
    for polynomial in polynomials:
        for monomial, coefficient in polynomial.items():
            result[monomial] = add(result[monomial], coefficient) if monomial in result else coefficient
    return result or constant(0)


def times(
    left: Polynomial, right: Polynomial, budget: Budget, bilinear: Callable[[Value, Value], Value] = multiply
) -> Polynomial:
    budget.spend(2 * len(left) * len(right))
    result: Polynomial = {}
    for first, a in left.items():
        for second, b in right.items():
            monomial = tuple(sorted(first + second)) if first and second else first or second
            term = bilinear(a, b)
            result[monomial] = add(result[monomial], term) if monomial in result else term
    return result


def multiplied(factors: Iterable[Polynomial], budget: Budget) -> Polynomial:
    result = None
    for factor in factors:
        result = factor if result is None else times(result, factor, budget)
    return result or constant(1)
