"""Expectations, covariances and densities."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from derivations.formula import tree as t
from derivations.symbolic.algebra.polynomial import NONNEGATIVE, NONZERO, ONE, Poly, product
from derivations.symbolic.algebra.quotients import divide
from derivations.symbolic.algebra.signs import record
from derivations.symbolic.algebra.workspace import OutOfScopeError
from derivations.symbolic.operators.arrays import SINGLE, Value, array, as_array, entrywise
from derivations.symbolic.operators.probability import Event, joint, label
from derivations.symbolic.operators.tables import Table
from derivations.symbolic.translation.averaging import Averaging
from derivations.symbolic.translation.conditions import truth
from derivations.symbolic.translation.scope import Scope, meaning


def _averaging(given: tuple[t.Expr, ...], scope: Scope) -> Callable[[Poly], Poly]:
    events = [part for part in given if isinstance(part, t.Relation | t.Logic)]
    variables = [scope.variable(part).symbol for part in given if part not in events]
    if any(symbol in scope.bound for symbol in variables):
        raise OutOfScopeError
    mean = Averaging(scope, [symbol for symbol in variables if symbol in scope.setting.random])
    if not events:
        return mean
    happens = product(truth(event, scope) for event in events)
    chance = mean(happens)
    return lambda poly: divide(mean(poly * happens), chance)


def _drawn(tree: t.Expr, given: tuple[t.Expr, ...], scope: Scope) -> Value:
    """Under a condition, a body only has to be defined for some values of its variables."""
    scope = replace(scope, is_averaged=True)
    if not given:
        return scope.value(tree)
    with scope.conditional() as inside:
        return inside.value(tree)


@meaning(t.Expectation)
def _expectation(tree: t.Expectation, scope: Scope) -> Value:
    return entrywise(_averaging(tree.given, scope), _drawn(tree.body, tree.given, scope))


@meaning(t.Covariance)
def _covariance(tree: t.Covariance, scope: Scope) -> Value:
    mean = _averaging(tree.given, scope)
    left, right = (as_array(_drawn(side, tree.given, scope)) for side in (tree.left, tree.right))
    if left.columns != SINGLE or right.columns != SINGLE:
        raise OutOfScopeError

    def entry(row: Poly, column: Poly) -> Poly:
        one, other = left.at(row, ONE), right.at(column, ONE)
        covariance = mean(one * other) - mean(one) * mean(other)
        if one == other:
            record(covariance, NONNEGATIVE)
        return covariance

    return array(left.rows, right.rows, entry)


@meaning(t.Density)
def _density(tree: t.Density, scope: Scope) -> Value:
    outcomes, given = ([_event(part, scope) for part in parts] for parts in (tree.outcomes, tree.given))
    evidence = joint(tree.measure, given)
    scope.require(evidence, NONZERO)
    return divide(joint(tree.measure, outcomes + given), evidence)


def _event(outcome: t.Outcome, scope: Scope) -> Event:
    variable = (label(outcome.variable), *map(scope.scalar, outcome.indices))
    if isinstance(outcome.value, t.Sym) and (
        scope.variable(outcome.value).axes or not isinstance(scope.value(outcome.value), Poly)
    ):
        return Event(variable, scope.name(outcome.value).to())
    value = scope.value(outcome.value)
    return Event(variable, value if isinstance(value, Poly) else Table.holding(value).to())
