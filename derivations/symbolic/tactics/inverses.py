"""Identities of inverses and determinants that no contraction finds."""

from __future__ import annotations

from collections.abc import Iterator

from derivations.symbolic.algebra.polynomial import ONE, Atom, Monomial, Poly, term
from derivations.symbolic.algebra.powers import power
from derivations.symbolic.algebra.quotients import cancelled, divide
from derivations.symbolic.algebra.signs import is_nonzero
from derivations.symbolic.algebra.steps import delta
from derivations.symbolic.algebra.substitution import Rewriting, Substitution, substitute
from derivations.symbolic.algebra.symbols import Symbol
from derivations.symbolic.operators.arrays import Array, Axis, as_array, identity
from derivations.symbolic.operators.matrices import (
    Determinant,
    Inverse,
    OfMatrix,
    Table,
    determinant,
    inverted,
    is_definite,
    size_of,
    terms_of,
)  # fmt: skip
from derivations.symbolic.operators.sums import Sum, summation, unfolded
from derivations.symbolic.translation.conditions import Comparison


def multiplied_through(goal: Comparison) -> Iterator[Comparison]:
    """The goal times each matrix whose inverse stands at one end of some term. Nothing is lost by that."""
    seen = set()
    for atom in sorted(goal.poly.atoms(), reverse=True):
        for inner in atom.args[0].atoms() if isinstance(atom, Sum) else [atom]:
            for side in (0, 1) if isinstance(inner, Inverse) else ():
                index = inner.args[1 + side].atom
                if index in goal.indices and isinstance(index, Symbol) and isinstance(inner, Inverse):
                    if (inner.table, side, index) not in seen and inner.table.free <= goal.poly.free - {
                        *goal.indices
                    }:
                        seen.add((inner.table, side, index))
                        yield from _times(goal, inner.table, index, side)


def _times(goal: Comparison, table: Table, index: Symbol, side: int) -> Iterator[Comparison]:
    if index.range == table.head[0].range:
        k = Symbol.fresh(index.range)
        factor = table.at(*((k.to(), index.to()) if side else (index.to(), k.to())))
        yield goal._replace(poly=summation([k], factor * substitute(goal.poly, index, k.to())))


def with_least_determinants(poly: Poly) -> Poly:
    """det(B + U V) = det B det(I + V B^-1 U), for each B that is known to have an inverse."""
    tables = [atom for atom in poly.walk() if isinstance(atom, OfMatrix) and atom.free <= poly.free]
    invertible = [atom.table for atom in tables if isinstance(atom, Inverse) or is_definite(atom.table)]
    return Rewriting(Determinant, lambda atom: _factored(atom, list(dict.fromkeys(invertible))))(poly)


def _factored(atom: Atom, invertible: list[Table]) -> Poly:
    assert isinstance(atom, Determinant)
    (row, column), body = atom.table.opened()
    terms, size = terms_of(row, column, body), size_of(row)
    others = (
        table.unpacked() for table in invertible if table != atom.table and size_of(table.head[0]) == size
    )
    for base in (as_array(identity(Axis.of(size))), *others):
        own = terms_of(row, column, base.at(row.to(), column.to()))
        lead = next(iter(own))
        if len(own) + 1 != len(terms) or lead not in terms:
            continue
        scale = divide(terms[lead], own[lead])
        update = cancelled(divide(body, scale) - base.at(row.to(), column.to()))
        if len(terms_of(row, column, update)) == 1 and (is_nonzero(scale) or not scale.is_integer()):
            k = Symbol.fresh(row.range)
            relative = summation([k], inverted(base).at(row.to(), k.to()) * substitute(update, row, k.to()))
            return power(scale, size) * determinant(base) * _beside_identity(row, column, relative)
    return atom.to()


def _beside_identity(row: Symbol, column: Symbol, update: Poly) -> Poly:
    """det(I + update), by way of the least of the update's rotations."""
    terms = terms_of(row, column, update)
    if not any(row in atom.free and column in atom.free for factors in terms for atom, _ in factors):
        if len(terms) == 1:
            return summation([row], substitute(update, column, row.to())) + 1
    forms = [(row, column, update)]
    if len(terms) == 1:
        [(factors, weight)] = terms.items()
        forms += [(i, j, body * weight) for i, j, body in _rotations(row, column, factors)]
    found = [determinant(_plus_identity(*form)) for form in forms]
    return min(found, key=lambda value: [atom for atom in value.atoms() if isinstance(atom, Determinant)])


def _plus_identity(row: Symbol, column: Symbol, update: Poly) -> Array:
    axis = Axis.of(size_of(row))
    return Array(axis, axis, lambda i, j: delta(i - j) + Substitution({row: i, column: j})(update))


def _rotations(row: Symbol, column: Symbol, factors: Monomial) -> Iterator[tuple[Symbol, Symbol, Poly]]:
    """V U, for each inner index at which the term falls apart into U V."""
    indices, body = unfolded(factors, lambda _: True)
    [(links, weight)] = body.terms.items()
    for cut in indices:
        reached: set[Atom] = {row}
        for _ in indices:
            reached |= {
                i for a, _ in links if a.free & reached for i in (*indices, column) if i in a.free
            } - {cut}
        if column not in reached and cut.range.low and cut.range.low.value == ONE:
            left, right = (
                term(tuple(f for f in links if bool(f[0].free & reached) == near)) for near in (True, False)
            )
            other = Symbol.fresh(cut.range)
            turned = substitute(right, column, row.to()) * substitute(left, cut, other.to()) * weight
            yield cut, other, summation([row, *(index for index in indices if index != cut)], turned)
