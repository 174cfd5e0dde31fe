"""Inequalities that no estimate settles."""

from __future__ import annotations

from collections.abc import Callable
from math import lcm

from derivations.symbolic.algebra.derivatives import derivative
from derivations.symbolic.algebra.polynomial import NEGATIVE, NULL, ONE, ZERO, Atom, Bound, Poly, term, total
from derivations.symbolic.algebra.powers import Exp, Log, Root, exp
from derivations.symbolic.algebra.quotients import Reciprocal, cancelled, divide
from derivations.symbolic.algebra.signs import flipped, is_nonnegative, is_positive
from derivations.symbolic.algebra.special import Odd
from derivations.symbolic.algebra.substitution import Substitution, substitute
from derivations.symbolic.algebra.symbols import Leaf, Range, Symbol
from derivations.symbolic.algebra.trigonometry import Wave
from derivations.symbolic.translation.conditions import Comparison


def without_roots(poly: Poly) -> Poly:
    """Each variable that stands under a root is written as a power of a new one."""
    values: dict[Atom, Poly] = {}
    for root in poly.atoms():
        if (
            isinstance(root, Root)
            and isinstance(base := root.args[0].atom, Leaf)
            and is_nonnegative(base.to())
        ):
            degree = lcm(*(exponent.denominator for exponent in poly.powers_of(root)))
            if base.free and not base.is_integer():
                values[base] = Symbol.fresh(Range(Bound(ZERO, is_positive(base.to())))).to(degree)
    return Substitution(values)(poly)


def tangent_bound(goal: Comparison) -> Poly | None:
    """A harder goal without logarithms, from log u >= 1 - 1/u. They have to make up one c log u."""
    groups = goal.poly.collect(lambda atom: isinstance(atom, Log) and bool(atom.free))
    rest = groups.pop((), ZERO)
    if not groups or any(term(factors).atom is None for factors in groups):
        return None
    way = -1 if goal.signs & NEGATIVE else 1
    weight = next(iter(groups.values())) * way
    weight = weight if is_nonnegative(weight) else -weight
    shares = [cancelled(divide(part * way, weight)) for part in groups.values()]
    if not is_nonnegative(weight) or any(share.number is None for share in shares):
        return None
    logarithm = total(term(factors) * share for factors, share in zip(groups, shares, strict=True))
    return rest + weight * (ONE - exp(-logarithm)) * way


def by_slope(goal: Comparison, shown: Callable[[Comparison], bool]) -> bool:
    """It holds at one point, and the function moves the right way on each side of that."""
    for x in sorted(goal.poly.free):
        if isinstance(x, Symbol) and x in set(goal.poly.walk()) and not x.is_integer() and not x.range.values:
            ends = [end.value for end in x.bounds() if end]
            if any(_from_point(goal, x, start, shown) for start in dict.fromkeys([*ends, ZERO, ONE])):
                return True
    return False


def _from_point(goal: Comparison, x: Symbol, start: Poly, shown: Callable[[Comparison], bool]) -> bool:
    low, high = x.bounds()
    sides = [(Range(Bound(start), high), goal.signs), (Range(low, Bound(start)), flipped(goal.signs))]
    for (values, signs), way in zip(sides, (1, -1), strict=True):
        if not is_nonnegative((start - x.to()) * way):
            passing = Symbol.fresh(values)
            along = substitute(goal.poly, x, passing.to())
            if not is_smooth(along, passing) or not shown(
                Comparison(derivative(along, passing), signs | NULL)
            ):
                return False
    return shown(goal._replace(poly=substitute(goal.poly, x, start)))


def is_smooth(poly: Poly, x: Symbol) -> bool:
    """Whether it has a derivative by `x` all through the range of `x`."""
    inner = [atom for atom in poly.walk() if x in atom.free]
    bases = [atom.args[0] for atom in inner if isinstance(atom, Log | Root | Reciprocal)]
    for part in (poly, *(arg for atom in inner for arg in atom.args)):
        bases += [atom.to() for factors in part.terms for atom, e in factors if e < 0 and x in atom.free]
    known = all(
        isinstance(atom, Symbol | Exp | Log | Root | Reciprocal | Wave) or _is_entire(atom) for atom in inner
    )
    return known and all(is_positive(base) or is_positive(-base) for base in bases)


def _is_entire(atom: Atom) -> bool:
    return isinstance(atom, Odd) and atom.head in ("erf", "arctan")
