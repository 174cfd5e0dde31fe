"""The maximum or minimum of a function that rises to one point and then falls, or the reverse."""

from __future__ import annotations

from derivations.context.problem import SCALAR
from derivations.formula import tree as t
from derivations.symbolic.algebra.derivatives import derivative
from derivations.symbolic.algebra.polynomial import ONE, Atom, Poly
from derivations.symbolic.algebra.powers import Exp, Log, Root
from derivations.symbolic.algebra.quotients import Reciprocal, cancelled, divide, factorised
from derivations.symbolic.algebra.signs import is_nonnegative, is_nonzero, is_positive
from derivations.symbolic.algebra.substitution import Substitution, substitute
from derivations.symbolic.algebra.symbols import REALS, Symbol
from derivations.symbolic.algebra.workspace import OutOfScopeError
from derivations.symbolic.operators.arrays import Value
from derivations.symbolic.operators.gaussian import summit
from derivations.symbolic.translation.scope import Scope


def extremum(tree: t.Reduction, scope: Scope) -> Value:
    variable = scope.variable(tree.variable)
    point = Symbol.fresh(scope.range_of(variable))
    way = 1 if tree.fold.endswith("max") else -1
    with scope.binding(tree.variable, point.to()).conditional() as inside:
        body = inside.scalar(tree.body)
        if variable.shape == SCALAR:
            best = _peak(point, body * way)
            return best if tree.fold.startswith("arg") else substitute(body, point, best)
    if point.range != REALS or variable.shape.columns != t.ONE or variable.first != 1:
        raise OutOfScopeError
    _, centre = summit(point, scope.axis(variable.shape.rows), body * way)
    return (
        centre
        if tree.fold.startswith("arg")
        else Substitution({}, {point: lambda i: centre.at(i, ONE)})(body)
    )


def _peak(point: Symbol, body: Poly) -> Poly:
    """Beyond an open end of the range there is no extremum at all, so only closed ends are checked."""
    slope = derivative(body, point)
    if not all(_is_smooth(atom, point) for atom in (body + slope).walk() if point in atom.free):
        raise OutOfScopeError
    if any(e < 0 for factors in slope.terms for atom, e in factors if atom == point) and not _is_signed(
        point.to()
    ):
        raise OutOfScopeError
    for base, exponent in factorised(slope).bases():
        line = base.coefficients(point)
        if exponent == 1 and line is not None and len(line) == 2 and is_nonzero(line[1]):
            best = -divide(*line)
            gaps = [
                (best - end.value) * way
                for end, way in zip(point.bounds(), (1, -1), strict=True)
                if end and not end.strict
            ]
            if is_positive(cancelled(divide(slope, best - point.to()))) and all(map(is_nonnegative, gaps)):
                return best
    raise OutOfScopeError


def _is_smooth(atom: Atom, point: Symbol) -> bool:
    """On one interval, which is all of where it is defined."""
    if isinstance(atom, Log | Root | Reciprocal):
        line = atom.args[0].coefficients(point)
        return line is not None and len(line) == 2 and _is_signed(atom.args[0])
    return isinstance(atom, Symbol | Exp)


def _is_signed(poly: Poly) -> bool:
    return is_positive(poly) or is_positive(-poly)
