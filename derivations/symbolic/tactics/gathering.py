"""Putting sums back under one sign, for identities that only hold of their terms taken together."""

from __future__ import annotations

from derivations.symbolic.algebra.polynomial import ONE, Atom, Poly, monomial, total
from derivations.symbolic.algebra.quotients import Reciprocal, inverse
from derivations.symbolic.algebra.signs import is_positive
from derivations.symbolic.algebra.steps import Step
from derivations.symbolic.algebra.substitution import substitute
from derivations.symbolic.algebra.symbols import Entry, Range, Symbol
from derivations.symbolic.algebra.trigonometry import Wave
from derivations.symbolic.operators.sums import Sum, sum_over, summation


def summand(poly: Poly, any_sum: bool = False) -> Poly | None:
    """A term whose sum over a fresh index is `poly`. None, if no sum has atoms with relations among them."""
    sums = [atom for atom in poly.atoms() if isinstance(atom, Sum) and atom.is_finite]
    ranges = [index.range for atom in sums for index in (atom.head if any_sum else _tangled(atom))]
    if not ranges:
        return None
    index = Symbol.fresh(ranges[0])
    terms = {atom: _term(atom, index) for atom in sums if any(own.range == index.range for own in atom.head)}
    pieces = []
    for factors, weight in poly.terms.items():
        exponents = dict(factors)
        candidates = [atom for atom in terms if exponents.get(atom, 0) > 0]
        if candidates:
            chosen = max(candidates, key=lambda atom: (bool(_tangled(atom)), atom))
            exponents[chosen] -= 1
            pieces.append(monomial(exponents) * terms[chosen] * weight)
        elif index.range.high and is_positive(count := sum_over(index, ONE)):
            pieces.append(monomial(exponents) * inverse(count) * weight)
        else:
            return None
    return total(pieces)


def _tangled(atom: Sum) -> list[Symbol]:
    knots = [inner for inner in atom.args[0].walk() if _has_relations(inner)]
    return [index for index in atom.head if any(index in knot.free for knot in knots)]


def _has_relations(atom: Atom) -> bool:
    return isinstance(atom, Reciprocal | Step | Wave) or (isinstance(atom, Entry) and bool(atom.range.values))


def _term(atom: Sum, index: Symbol) -> Poly:
    symbols, body = atom.opened()
    place = _place(atom, index.range)
    return summation(symbols[:place] + symbols[place + 1 :], substitute(body, symbols[place], index.to()))


def _place(atom: Sum, values: Range) -> int:
    return atom.head.index(next(own for own in (*_tangled(atom), *atom.head) if own.range == values))
