"""Identities of inverses and determinants that no contraction finds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from derivations.symbolic.algebra.polynomial import ONE, Atom, Monomial, Poly, term
from derivations.symbolic.algebra.powers import power
from derivations.symbolic.algebra.quotients import cancelled, divide, inverse
from derivations.symbolic.algebra.signs import is_nonzero
from derivations.symbolic.algebra.substitution import Rewriting, Substitution, substitute
from derivations.symbolic.algebra.symbols import Symbol
from derivations.symbolic.operators.arrays import (
    SINGLE,
    Array,
    Axis,
    Value,
    as_array,
    entrywise,
    identity,
    multiplied,
)
from derivations.symbolic.operators.definiteness import is_definite
from derivations.symbolic.operators.matrices import Determinant, Inverse, determinant, inverted
from derivations.symbolic.operators.sums import summation, unfolded
from derivations.symbolic.operators.tables import OfMatrix, Table, complexity, size_of, standard, terms_of
from derivations.symbolic.translation.conditions import Comparison


def multiplied_through(goal: Comparison) -> Iterator[Comparison]:
    """The goal times each matrix whose inverse stands at one end of some term. Nothing is lost by that."""
    constants = goal.poly.free.difference(goal.indices)
    atoms = sorted(goal.poly.walk(), reverse=True)
    inverses = [atom for atom in atoms if isinstance(atom, Inverse) and atom.table.free <= constants]
    ends = dict.fromkeys(
        (atom.table, index, way)
        for atom in inverses
        for place, way in zip(atom.args[1:], (1, -1), strict=True)
        for index in goal.indices
        if place.atom == index and index.range == atom.table.head[0].range
    )
    for table, index, way in ends:
        k = Symbol.fresh(index.range)
        factor = table.at(*(index.to(), k.to())[::way])
        yield goal._replace(poly=summation([k], factor * substitute(goal.poly, index, k.to())))


def freed_of_inverses(equation: Comparison) -> Comparison:
    """The same equation, multiplied through for as long as that makes it simpler."""
    simplest = min(
        (equation, *multiplied_through(equation)), key=lambda e: sum(map(complexity, e.poly.terms))
    )
    return equation if simplest is equation else freed_of_inverses(simplest)


def with_least_updates(poly: Poly) -> Poly:
    """Woodbury's formula and the determinant lemma, towards the least of the equivalent matrices."""
    atoms = [atom for atom in poly.walk() if isinstance(atom, OfMatrix) and atom.table.free <= poly.free]
    tables = dict.fromkeys(a.table for a in atoms if isinstance(a, Inverse) or is_definite(a.table))
    bases, weights = _with_inverses(tables), _with_inverses(t for t in tables if len(t.args[0].terms) == 1)
    least: dict[Table, _Update | None] = {}

    def rewritten(atom: Atom) -> Poly:
        if not isinstance(atom, OfMatrix):
            return atom.to()
        if atom.table not in least:
            least[atom.table] = min(_updates(atom.table, bases, weights), key=_Update.rank, default=None)
        if (update := least[atom.table]) is None or atom.table in update.rank()[2:]:
            return atom.to()
        return update.determinant() if isinstance(atom, Determinant) else update.inverse.at(*atom.args[1:])

    updated = [atom.table.free for atom in atoms if len(atom.table.args[0].terms) > 1]
    return Rewriting(OfMatrix, rewritten, frozenset().union(*updated))(poly)


def _with_inverses(tables: Iterable[Table]) -> list[Array]:
    return [form for table in tables for form in (table.unpacked(), inverted(table.unpacked()))]


@dataclass
class _Update:
    """The matrix scale × base × (I + left weight^-1 right)."""

    scale: Poly
    base: Array
    left: Value
    right: Value
    weight: Value

    @cached_property
    def core(self) -> Array:
        """The matrix that is inverted in its place."""
        return as_array(entrywise(Poly.__add__, self.weight, multiplied([self.right, self.left])))

    def rank(self) -> tuple[int, ...]:
        """Symmetric ones come first, since an inverse and its transpose are then one atom."""
        if self.core.rows == SINGLE:
            return ()
        form = standard(Table.holding(self.core))
        return not form.is_symmetric, sum(map(complexity, form.table.args[0].terms)), form.table

    def determinant(self) -> Poly:
        whole = power(self.scale, self.base.rows.size) * determinant(self.base) * determinant(self.core)
        return divide(whole, determinant(self.weight))

    @cached_property
    def inverse(self) -> Array:
        plain = multiplied([inverse(self.scale), inverted(self.base)])
        middle = inverse(self.core.at(ONE, ONE)) if self.core.rows == SINGLE else inverted(self.core)
        correction = multiplied([self.left, middle, self.right, plain])
        return as_array(entrywise(Poly.__sub__, plain, correction))


def _updates(table: Table, bases: list[Array], weights: list[Array]) -> Iterator[_Update]:
    """Each way to see the matrix as a multiple of an invertible one, and one term more."""
    (row, column), body = table.opened()
    terms, axis = terms_of(row, column, body), Axis.of(size_of(row))
    for base in (as_array(identity(axis)), *(base for base in bases if base.rows == axis)):
        own = terms_of(row, column, base.at(row.to(), column.to()))
        if len(own) + 1 != len(terms) or not own.keys() <= terms.keys():
            continue
        lead = next(iter(own))
        scale = divide(terms[lead], own[lead])
        update = cancelled(divide(body, scale) - base.at(row.to(), column.to()))
        if len(terms_of(row, column, update)) == 1 and (is_nonzero(scale) or not scale.is_integer()):
            k = Symbol.fresh(row.range)
            relative = summation([k], inverted(base).at(row.to(), k.to()) * substitute(update, row, k.to()))
            for left, right in _splittings(row, column, relative):
                yield from (_Update(scale, base, left, *pair) for pair in _weighted(right, weights))


def _weighted(right: Array, weights: list[Array]) -> Iterator[tuple[Value, Value]]:
    """Pairs of weight × right and the weight, for the identity and for whatever cancels part of `right`."""
    yield right, identity(right.rows)
    for weight in weights:
        if weight.rows == right.rows:
            shorter = as_array(entrywise(cancelled, multiplied([weight, right])))
            if _complexity(shorter) < _complexity(right):
                yield shorter, weight


def _complexity(matrix: Array) -> int:
    return sum(complexity(factors) for _, entry in matrix.entries() for factors in entry.terms)


def _splittings(row: Symbol, column: Symbol, body: Poly) -> Iterator[tuple[Array, Array]]:
    """The pairs of matrices whose product has these entries."""
    yield as_array(identity(Axis.of(size_of(row)))), _as_matrix(row, column, body)
    terms = terms_of(row, column, body)
    for factors, weight in terms.items() if len(terms) == 1 else ():
        indices, opened = unfolded(factors, lambda _: True)
        [(links, scale)] = opened.terms.items()
        for cut in (None, *indices):
            near = _reached(row, [index for index in (*indices, column) if index != cut], links)
            if column not in near and (cut is None or cut.bounds()[0] == row.bounds()[0]):
                left, right = (
                    summation(
                        [index for index in indices if index != cut and (index in near) == side],
                        term(tuple(link for link in links if near.isdisjoint(link[0].free) != side)),
                    )
                    for side in (True, False)
                )
                yield _as_matrix(row, cut, left * weight * scale), _as_matrix(cut, column, right)


def _reached(start: Symbol, indices: list[Symbol], links: Monomial) -> set[Atom]:
    reached: set[Atom] = {start}
    for _ in indices:
        reached |= {
            index for atom, _ in links if atom.free & reached for index in indices if index in atom.free
        }
    return reached


def _as_matrix(row: Symbol | None, column: Symbol | None, body: Poly) -> Array:
    rows, columns = (SINGLE if index is None else Axis.of(size_of(index)) for index in (row, column))

    def entry(*places: Poly) -> Poly:
        return Substitution({i: place for i, place in zip((row, column), places, strict=True) if i})(body)

    return Array(rows, columns, entry)
