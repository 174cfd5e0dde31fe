"""Identities of inverses and determinants that no contraction finds."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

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
    is_outer_product,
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


def with_updates_undone(poly: Poly) -> Poly:
    """The determinant lemma and the Sherman-Morrison formula, for each B that is known to have an inverse."""
    atoms = [atom for atom in poly.walk() if isinstance(atom, OfMatrix) and atom.table.free <= poly.free]
    invertible = list(dict.fromkeys(a.table for a in atoms if isinstance(a, Inverse) or is_definite(a.table)))

    def undone(atom: Atom) -> Poly:
        update = _as_update(atom.table, invertible) if isinstance(atom, OfMatrix) else None
        if update is None:
            return atom.to()
        if isinstance(atom, Determinant):
            return update.determinant()
        return update.inverse_at(*atom.args[1:]) if update.has_rank_one else atom.to()

    return Rewriting(OfMatrix, undone)(poly)


class _Update(NamedTuple):
    """The matrix scale × base × (I + relative), in which `relative` is at `row` and `column`."""

    scale: Poly
    base: Array
    row: Symbol
    column: Symbol
    relative: Poly

    @property
    def terms(self) -> dict[Monomial, Poly]:
        return terms_of(self.row, self.column, self.relative)

    @property
    def has_rank_one(self) -> bool:
        return len(self.terms) == 1 and is_outer_product(self.row, self.column, *self.terms)

    def trace(self) -> Poly:
        return summation([self.row], substitute(self.relative, self.column, self.row.to()))

    def inverse_at(self, row: Poly, column: Poly) -> Poly:
        plain, relative = inverted(self.base), substitute(self.relative, self.row, row)
        correction = summation([self.column], relative * plain.at(self.column.to(), column))
        return divide(plain.at(row, column) - divide(correction, self.trace() + 1), self.scale)

    def determinant(self) -> Poly:
        """det(I + U V) = det(I + V U), so the least of the rotations stands for them all."""
        whole = power(self.scale, size_of(self.row)) * determinant(self.base)
        if self.has_rank_one:
            return whole * (self.trace() + 1)
        forms = [(self.row, self.column, self.relative)]
        for factors, weight in self.terms.items() if len(self.terms) == 1 else ():
            forms += [(i, j, body * weight) for i, j, body in _rotations(self.row, self.column, factors)]
        found = [determinant(_plus_identity(*form)) for form in forms]
        return whole * min(found, key=lambda value: [a for a in value.atoms() if isinstance(a, Determinant)])


def _as_update(table: Table, invertible: list[Table]) -> _Update | None:
    (row, column), body = table.opened()
    terms, size = terms_of(row, column, body), size_of(row)
    others = (other.unpacked() for other in invertible if other != table and size_of(other.head[0]) == size)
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
            return _Update(scale, base, row, column, relative)
    return None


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
