"""Inverses and determinants, as atoms over a whole matrix."""

from __future__ import annotations

from collections.abc import Callable
from itertools import permutations
from typing import Any, NamedTuple

from derivations.symbolic.algebra.polynomial import (
    ANY_SIGN,
    NONNEGATIVE,
    ONE,
    POSITIVE,
    ZERO,
    Atom,
    Change,
    Monomial,
    Poly,
    constant,
    product,
    term,
    total,
)  # fmt: skip
from derivations.symbolic.algebra.powers import power
from derivations.symbolic.algebra.quotients import cancelled, divide, inverse
from derivations.symbolic.algebra.signs import is_nonnegative, is_nonzero, is_positive
from derivations.symbolic.algebra.steps import Delta, delta
from derivations.symbolic.algebra.substitution import Substitution, substitute
from derivations.symbolic.algebra.symbols import Entry, Symbol, one_to, order
from derivations.symbolic.algebra.workspace import OutOfScopeError, remembered, spend
from derivations.symbolic.operators.arrays import (
    Array,
    Axis,
    Value,
    as_array,
    entrywise,
    from_blocks,
    kronecker,
    multiplied,
    quartered,
)
from derivations.symbolic.operators.binding import Binder
from derivations.symbolic.operators.contraction import Rule
from derivations.symbolic.operators.sums import product_over, summation, unfolded

_LARGEST_EXPANDED = 4


class Table(Binder):
    """A whole matrix, as an argument of another atom."""

    @classmethod
    def holding(cls, matrix: Array) -> Table:
        row, column = one_to(matrix.rows.size), one_to(matrix.columns.size)
        places = (
            ONE if axis.size == ONE else i.to() for axis, i in ((matrix.rows, row), (matrix.columns, column))
        )
        return cls.closing((row, column), matrix.at(*places))

    def at(self, row: Poly, column: Poly) -> Poly:
        return Substitution(dict(zip(self.head, (row, column), strict=True)))(self.args[0])

    def unpacked(self, change: Substitution | None = None) -> Array:
        (row, column), body = self.opened(change)
        rows, columns = (Axis.of(size_of(index)) for index in (row, column))
        return Array(rows, columns, lambda i, j: Substitution({row: i, column: j})(body))


def size_of(index: Symbol) -> Poly:
    return index.range.high.value if index.range.high else ZERO


class OfMatrix(Atom):
    """Its first argument is a square `Table` whose leading term has the coefficient 1."""

    @property
    def table(self) -> Table:
        table = self.args[0].atom
        assert isinstance(table, Table)
        return table

    def changed_entry(self, change: Change) -> tuple[list[Symbol], Poly]:
        indices, body = self.table.opened()
        return indices, change(body)


class Inverse(OfMatrix):
    """An entry of the inverse. `head` says whether the matrix is symmetric."""

    def settle(self) -> None:
        self.ordered = not self.head

    def beside(self, row: Poly, column: Poly) -> Poly:
        return _inverse_entry(self.table, self.head, row, column)

    def substituted(self, change: Substitution, exponent: Any) -> Poly:
        places = [change(place) for place in self.args[1:]]
        if change.everywhere or not change.touched.isdisjoint(self.table.free):
            return change.raised(_inverted_anew(self.table, change).at(*places), exponent)
        return change.raised(self.beside(*places), exponent)

    def derivative(self, change: Change) -> Poly:
        (i, j), slope = self.changed_entry(change)
        _, row, column = self.args
        return -summation((i, j), self.beside(row, i.to()) * slope * self.beside(j.to(), column))

    def rules(self) -> tuple[Rule, ...]:
        return _cancellations(self.table, self.head)

    def signs(self) -> int:
        return POSITIVE if self.args[1] == self.args[2] and is_definite(self.table) else ANY_SIGN


class Determinant(OfMatrix):
    def substituted(self, change: Substitution, exponent: Any) -> Poly:
        return change.raised(determinant(self.table.unpacked(change)), exponent)

    def derivative(self, change: Change) -> Poly:
        """Jacobi's formula, which extends by continuity to a singular matrix."""
        (i, j), slope = self.changed_entry(change)
        return self.to() * summation((i, j), inverted(self.table.unpacked()).at(j.to(), i.to()) * slope)

    def signs(self) -> int:
        if is_definite(self.table):
            return POSITIVE
        return NONNEGATIVE if is_definite(self.table, strictly=False) else ANY_SIGN


def _inverted_anew(table: Table, change: Substitution) -> Array:
    if table not in change.derived:
        change.derived[table] = inverted(table.unpacked(change))
    found: Array = change.derived[table]
    return found


def _inverse_entry(table: Table, symmetric: bool, *places: Poly) -> Poly:
    return Inverse.of(table.to(), *(sorted(places, key=order) if symmetric else places), head=symmetric).to()


def terms_of(row: Symbol, column: Symbol, body: Poly) -> dict[Monomial, Poly]:
    """The matrices of which `body` is a combination, each with its scalar coefficient."""
    return body.collect(lambda atom: row in atom.free or column in atom.free)


def complexity(factors: Monomial) -> int:
    """What a contraction has to lower."""
    return sum(_complexity(atom) * abs(int(exponent)) for atom, exponent in factors)


def _complexity(atom: Atom) -> int:
    if isinstance(atom, Binder):
        return max(map(complexity, atom.args[0].terms), default=0)
    return 1 + _complexity(atom.table) if isinstance(atom, Inverse) else int(not isinstance(atom, Delta))


def is_outer_product(row: Symbol, column: Symbol, factors: Monomial) -> bool:
    return not any(row in atom.free and column in atom.free for atom, _ in factors)


def _leading(row: Symbol, column: Symbol, terms: dict[Monomial, Poly]) -> Monomial:
    """An outer product falls apart inside a sum, where no contraction would find it."""
    ranks = {factors: (not is_outer_product(row, column, factors), complexity(factors)) for factors in terms}
    tied = [factors for factors, rank in ranks.items() if rank == max(ranks.values())]
    return tied[0] if len(tied) == 1 else min(tied, key=lambda m: Table.closing((row, column), term(m)))


class Standard(NamedTuple):
    """A square matrix as a multiple of a table, or of its transpose."""

    scale: Poly
    table: Table
    is_turned: bool
    is_symmetric: bool


@remembered
def standard(table: Table) -> Standard:
    (row, column), body = table.opened()
    terms = {m: weight for m, part in terms_of(row, column, body).items() if (weight := cancelled(part))}
    if not terms:
        raise OutOfScopeError
    forms = []
    for indices in ((row, column), (column, row)):
        scale = terms[_leading(*indices, terms)]
        if scale.is_integer() and not is_nonzero(scale):
            scale = ONE  # Dividing by a quantity that varies continuously loses nothing, but this may be 0.
        scaled = total(term(factors) * cancelled(divide(weight, scale)) for factors, weight in terms.items())
        forms.append((Table.closing(indices, scaled), scale))
    chosen, scale = min(forms, key=lambda form: form[0])
    return Standard(scale, chosen, chosen != forms[0][0], forms[0] == forms[1])


@remembered
def _cancellations(table: Table, symmetric: bool) -> tuple[Rule, ...]:
    """M M^-1 = I and M^-1 M = I, each solved for the product with the leading term of M."""
    ways = (1,) if symmetric else (1, -1)
    return tuple(rule for way in ways if (rule := _cancellation(table, symmetric, way)))


def _cancellation(table: Table, symmetric: bool, way: int) -> Rule | None:
    (row, column), body = table.opened()
    terms = terms_of(row, column, body)
    lead = _leading(row, column, terms)
    if not complexity(lead):
        return None
    rest = body - term(lead) * terms[lead]
    near, middle = (row, column)[::way]
    far = Symbol.fresh(near.range)

    def value(start: Poly, end: Poly) -> Poly:
        k = Symbol.fresh(near.range)
        others = Substitution({near: start, middle: k.to()})(rest)
        summed = summation([k], others * _inverse_entry(table, symmetric, *(k.to(), end)[::way]))
        return divide(delta(start - end) - summed, terms[lead])

    inner, opened = unfolded(lead, lambda _: True)
    [(pattern, weight)] = (
        opened * _inverse_entry(table, symmetric, *(middle.to(), far.to())[::way])
    ).terms.items()
    return Rule((near, far), (middle, *inner), pattern, lambda start, end: value(start, end) / weight)


def _single(table: Table) -> Atom | None:
    """The atom that the whole matrix is, if it is just an entry of another matrix."""
    atom = table.args[0].atom
    plain = atom is not None and {arg.atom for arg in atom.args[-2:]} == set(table.head)
    return atom if atom and plain and all(arg.free.isdisjoint(table.head) for arg in atom.args[:-2]) else None


def _diagonal(table: Table) -> tuple[Symbol, Poly] | None:
    (row, column), body = table.opened()
    on_diagonal = delta(row.to() - column.to()).atom
    powers = body.powers_of(on_diagonal) if on_diagonal else {}
    return (row, substitute(powers[1], column, row.to())) if list(powers) == [1] else None


def inverted(matrix: Array) -> Array:
    if matrix.inverts is not None:
        return matrix.inverts
    if len(matrix.factors) > 1 and all(factor.is_square for factor in matrix.factors):
        return as_array(multiplied([inverted(factor) for factor in reversed(matrix.factors)]))
    if matrix.tensors and all(factor.is_square for factor in matrix.tensors):
        return as_array(kronecker(*map(inverted, matrix.tensors)))
    entries: list[Callable[[Poly, Poly], Poly]] = []

    def entry(row: Poly, column: Poly) -> Poly:
        # An inverse may cancel before any of its entries is needed.
        if not entries:
            entries.append(_entries_of_inverse(matrix))
        return entries[0](row, column)

    result = Array(matrix.columns, matrix.rows, entry)
    result.inverts = matrix
    return result


def _entries_of_inverse(matrix: Array) -> Callable[[Poly, Poly], Poly]:
    if _is_small(matrix):
        return _adjugated(matrix)
    if not _has_blocks(matrix):
        return _inverse_entries(Table.holding(matrix))
    [[corner, right], [below, _]] = quartered(matrix)
    first, second = inverted(corner), inverted(_schur_complement(matrix))
    upper, lower = multiplied([-ONE, first, right, second]), multiplied([below, first])
    top = entrywise(Poly.__sub__, first, multiplied([upper, lower]))
    return as_array(from_blocks([[top, upper], [multiplied([-ONE, second, lower]), second]])).at


def _has_blocks(matrix: Array) -> bool:
    return matrix.rows == matrix.columns and len(matrix.rows.blocks) > 1 and not matrix.rows.is_listed


def _schur_complement(matrix: Array) -> Array:
    """Of the first block, which has to be invertible but for isolated values, or else of no consequence."""
    [[corner, right], [below, rest]] = quartered(matrix)
    if any(not any(entry for _, entry in side.entries()) for side in (right, below)):
        return rest
    table = Table.holding(corner)
    if not (isinstance(_single(table), Entry) or is_definite(table)):
        raise OutOfScopeError
    return as_array(entrywise(Poly.__sub__, rest, multiplied([below, inverted(corner), right])))


def _is_small(matrix: Array) -> bool:
    return matrix.rows.is_listed and len(matrix.rows.blocks) <= _LARGEST_EXPANDED


@remembered
def _inverse_entries(whole: Table) -> Callable[[Poly, Poly], Poly]:
    if (along := _diagonal(whole)) is not None:
        return lambda i, j: delta(i - j) * inverse(substitute(along[1], along[0], i))
    scale, table, is_turned, is_symmetric = standard(whole)
    factor, way = inverse(scale), -1 if is_turned else 1
    if isinstance(inner := _single(table), Inverse):
        way *= 1 if inner.args[1].atom == table.head[0] else -1
        return lambda i, j: inner.table.at(*(i, j)[::way]) * factor
    return lambda i, j: _inverse_entry(table, is_symmetric, *(i, j)[::way]) * factor


def _adjugated(matrix: Array) -> Callable[[Poly, Poly], Poly]:
    places = range(1, len(matrix.rows.blocks) + 1)
    factor = inverse(_minor(matrix, list(places), list(places)))

    def entry(row: Poly, column: Poly) -> Poly:
        return factor * total(
            _minor(matrix, [k for k in places if k != j], [k for k in places if k != i])
            * chosen
            * (-1) ** (i + j)
            for i in places
            for j in places
            if (chosen := delta(row - i) * delta(column - j))
        )

    return entry


def _minor(matrix: Array, rows: list[int], columns: list[int]) -> Poly:
    spend(5)
    if not rows:
        return ONE
    return total(
        matrix.at(constant(rows[0]), constant(column))
        * _minor(matrix, rows[1:], [other for other in columns if other != column])
        * (-1) ** place
        for place, column in enumerate(columns)
    )


def determinant(value: Value) -> Poly:
    matrix = as_array(value)
    if not matrix.is_square:
        raise OutOfScopeError
    if matrix.inverts is not None:
        return inverse(determinant(matrix.inverts))
    if _is_small(matrix):
        places = list(range(1, len(matrix.rows.blocks) + 1))
        return _minor(matrix, places, places)
    if len(matrix.factors) > 1 and all(factor.is_square for factor in matrix.factors):
        return product(map(determinant, matrix.factors))
    if matrix.tensors and all(factor.is_square for factor in matrix.tensors):
        return product(power(determinant(a), b.rows.size) for a, b in permutations(matrix.tensors))
    if _has_blocks(matrix):
        return determinant(quartered(matrix)[0][0]) * determinant(_schur_complement(matrix))
    whole = Table.holding(matrix)
    if (along := _diagonal(whole)) is not None:
        return product_over(*along)
    scale, table, _, _ = standard(whole)
    inner = _single(table)
    own = inverse(determinant(inner.table.unpacked())) if isinstance(inner, Inverse) else None
    return power(scale, matrix.rows.size) * (own or Determinant.of(table.to()).to())


def is_definite(table: Table, strictly: bool = True) -> bool:
    """Whether it is positive definite, or semidefinite, term by term."""
    (row, column), body = table.opened()
    terms = terms_of(row, column, body)
    if not all(is_nonnegative(weight) and _is_gram(row, column, m) for m, weight in terms.items()):
        return False
    return not strictly or any(
        is_positive(weight) and len(m) == 1 and _is_kernel(*m[0], row, column, True)
        for m, weight in terms.items()
    )


def _is_kernel(atom: Atom, exponent: Any, row: Atom, column: Atom, strictly: bool) -> bool:
    """Whether one atom, as a function of two indices, is positive definite or semidefinite."""
    if isinstance(atom, Delta):
        return atom.to() == delta(row.to() - column.to())
    if exponent != 1 or {arg.atom for arg in atom.args[-2:]} != {row, column}:
        return False
    if any(not arg.free.isdisjoint((row, column)) for arg in atom.args[:-2]):
        return False
    if isinstance(atom, Inverse):
        return is_definite(atom.table, strictly=False)
    structure = atom.range.structure if isinstance(atom, Entry) else ""
    return structure == "positive-definite" or (structure == "positive-semidefinite" and not strictly)


def _is_gram(row: Symbol, column: Symbol, factors: Monomial) -> bool:
    """Whether a term is B^T C B with a semidefinite C, by peeling the same factor off both ends."""
    indices, body = unfolded(factors, lambda _: True)
    [(remaining, weight)] = body.terms.items()
    ends: tuple[Atom, Atom] = (row, column)
    while ends[0] != ends[1]:
        left, right = (tuple(factor for factor in remaining if end in factor[0].free) for end in ends)
        remaining = tuple(factor for factor in remaining if factor not in left + right)
        if left == right and (not left or (len(left) == 1 and _is_kernel(*left[0], *ends, False))):
            break
        onward = [
            [i for i in indices if i in term(side).free and i not in ends] or [row] for side in (left, right)
        ]
        mirror = {ends[0]: ends[1].to(), onward[0][0]: onward[1][0].to()} | {ends[0]: ends[1].to()}
        if any(len(side) > 1 for side in onward) or set(left) & set(right):
            return False
        if Substitution(mirror)(term(left)) != term(right):
            return False
        ends = (onward[0][0], onward[1][0])
    return is_nonnegative(term(remaining) * weight)
