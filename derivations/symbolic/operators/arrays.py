"""Vectors and matrices of any size, as functions from a row and a column to a normal form."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import accumulate, pairwise
from typing import NamedTuple, TypeAlias

from derivations.symbolic.algebra.polynomial import ONE, ZERO, Poly, constant, product, total
from derivations.symbolic.algebra.steps import delta, within
from derivations.symbolic.algebra.symbols import Symbol, counting, one_to
from derivations.symbolic.algebra.workspace import OutOfScopeError
from derivations.symbolic.operators.sums import summation

_LONGEST_LISTED = 16


class Axis(NamedTuple):
    """Consecutive blocks. The length of each is a product, as that of a Kronecker product is."""

    blocks: tuple[tuple[Poly, ...], ...]

    @classmethod
    def of(cls, size: Poly) -> Axis:
        count = size.integer
        return cls(((),) * count if count is not None and 0 < count <= _LONGEST_LISTED else ((size,),))

    @property
    def size(self) -> Poly:
        return total(product(block) for block in self.blocks)

    @property
    def is_listed(self) -> bool:
        return not any(self.blocks)

    def places(self) -> Iterator[tuple[list[Symbol], Poly]]:
        """Fresh indices and a place in terms of them, so that together they cover the axis."""
        start = ZERO
        for block in self.blocks:
            indices = [one_to(size) for size in block]
            place = ONE
            for index, size in zip(indices, block, strict=True):
                place = index.to() if place is ONE else (place - 1) * size + index.to()
            yield indices, start + place
            start += product(block)

    def summed(self, summand: Callable[[Poly], Poly]) -> Poly:
        return total(summation(indices, summand(place)) for indices, place in self.places())

    def meeting(self, other: Axis) -> Axis:
        """The finer of two axes that have to be equally long."""
        if self != other and self.size != other.size:
            raise OutOfScopeError
        return max(self, other, key=lambda axis: (len(axis.blocks), len(axis.blocks[0])))

    def times(self, other: Axis) -> Axis:
        if len(other.blocks) > 1 and any(self.blocks):
            return Axis(((self.size, other.size),))
        return Axis(tuple(outer + inner for outer in self.blocks for inner in other.blocks))


SINGLE = Axis(((),))


class Array:
    """`factors` is set for a product, `tensors` for a Kronecker product, and `inverts` for an inverse."""

    def __init__(self, rows: Axis, columns: Axis, entry: Callable[[Poly, Poly], Poly]) -> None:
        self.rows, self.columns, self._entry = rows, columns, entry
        self.factors: Sequence[Array] = (self,)
        self.tensors: Sequence[Array] = ()
        self.inverts: Array | None = None
        self._entries: dict[tuple[Poly, Poly], Poly] = {}

    def at(self, row: Poly, column: Poly) -> Poly:
        if (row, column) not in self._entries:
            self._entries[row, column] = self._entry(row, column)
        return self._entries[row, column]

    @property
    def is_square(self) -> bool:
        return self.rows.size == self.columns.size

    def entries(self) -> Iterator[tuple[list[Symbol], Poly]]:
        """Typical entries, each with the indices that it holds for."""
        for above, row in self.rows.places():
            for beside, column in self.columns.places():
                yield above + beside, self.at(row, column)


Value: TypeAlias = Poly | Array


def array(rows: Axis, columns: Axis, entry: Callable[[Poly, Poly], Poly]) -> Value:
    return entry(ONE, ONE) if rows == columns == SINGLE else Array(rows, columns, entry)


def as_array(value: Value) -> Array:
    return value if isinstance(value, Array) else Array(SINGLE, SINGLE, lambda i, j: value)


def identity(axis: Axis) -> Value:
    return array(axis, axis, lambda i, j: _same_place(axis, i, j))


def _same_place(axis: Axis, one: Poly, other: Poly) -> Poly:
    if len(axis.blocks) == 1 and len(axis.blocks[0]) == 2:
        digits = (_digits(place, axis.blocks[0][1]) for place in (one, other))
        return product(delta(left - right) for left, right in zip(*digits, strict=True))
    return delta(one - other)


def entrywise(function: Callable[..., Poly], *values: Value) -> Value:
    """A scalar among arrays stands for each entry."""
    arrays = [value for value in values if isinstance(value, Array)]
    if not arrays:
        return function(*values)
    rows, columns = (
        reduce(Axis.meeting, axes) for axes in zip(*((a.rows, a.columns) for a in arrays), strict=True)
    )
    return Array(rows, columns, lambda i, j: function(*(as_array(value).at(i, j) for value in values)))


def transposed(value: Value) -> Value:
    return _transposed(value) if isinstance(value, Array) else value


def _transposed(matrix: Array) -> Array:
    turned = Array(matrix.columns, matrix.rows, lambda i, j: matrix.at(j, i))
    if len(matrix.factors) > 1:
        turned.factors = [_transposed(factor) for factor in reversed(matrix.factors)]
    turned.inverts = matrix.inverts and _transposed(matrix.inverts)
    return turned


def multiplied(values: Sequence[Value]) -> Value:
    """A run such as x^T A x is a scalar, wherever it stands."""
    scalars: list[Poly] = []
    runs: list[list[Array]] = []
    for value in values:
        if isinstance(value, Poly):
            scalars.append(value)
            continue
        if not runs or value.rows == SINGLE:
            runs.append([])
        runs[-1].append(value)
        if value.columns == SINGLE and runs[-1][0].rows == SINGLE:
            scalars.append(_chained(runs.pop()).at(ONE, ONE))
    scale = product(scalars)
    if not runs:
        return scale
    chain = _chained([link for run in runs for link in run])
    if scale == ONE:
        return chain
    first, *rest = chain.factors
    return _chained([Array(first.rows, first.columns, lambda i, j: first.at(i, j) * scale), *rest])


def _chained(arrays: Sequence[Array]) -> Array:
    links: list[Array] = []
    for link in (factor for matrix in arrays for factor in matrix.factors):
        if links and (links[-1].inverts is link or link.inverts is links[-1]):
            links.pop()
        else:
            links.append(link)
    if len(links) < 2:
        return links[0] if links else as_array(identity(arrays[0].rows))
    inner = [left.columns.meeting(right.rows) for left, right in pairwise(links)]

    def entry(row: Poly, column: Poly) -> Poly:
        """One multiple sum is quicker than nested ones, unless the blocks would multiply."""
        if any(len(axis.blocks) > 1 for axis in inner):
            return inner[0].summed(lambda k: links[0].at(row, k) * tail.at(k, column))
        picks = [next(axis.places()) for axis in inner]
        places = pairwise([row, *(place for _, place in picks), column])
        body = product(link.at(*ends) for link, ends in zip(links, places, strict=True))
        return summation([index for indices, _ in picks for index in indices], body)

    tail = _chained(links[1:]) if any(len(axis.blocks) > 1 for axis in inner) else links[-1]
    chain = Array(links[0].rows, links[-1].columns, entry)
    chain.factors = links
    return chain


def trace(value: Value) -> Poly:
    matrix = as_array(value)
    return matrix.rows.meeting(matrix.columns).summed(lambda k: matrix.at(k, k))


def sum_of_entries(value: Value) -> Poly:
    return total(summation(indices, entry) for indices, entry in as_array(value).entries())


def diagonal(value: Value) -> Value:
    source = as_array(value)
    if SINGLE not in (source.rows, source.columns):
        return array(source.rows, SINGLE, lambda i, j: source.at(i, i))
    column = source if source.columns == SINGLE else _transposed(source)
    return array(column.rows, column.rows, lambda i, j: column.at(i, ONE) * delta(i - j))


def _digits(place: Poly, size: Poly) -> tuple[Poly, Poly]:
    """The a and b of (a - 1) size + b."""
    if (whole := place.integer) is not None and (count := size.integer):
        high, low = divmod(whole - 1, count)
        return constant(high + 1), constant(low + 1)
    if size == ONE:
        return place, ONE
    powers = place.powers_of(size.atom) if size.atom is not None else {0: place}
    if not powers.keys() <= {0, 1} or within(powers.get(0, ZERO), counting(ONE, size)) != ONE:
        raise OutOfScopeError
    return powers.get(1, ZERO) + 1, powers[0]


def kronecker(left: Value, right: Value) -> Value:
    outer, inner = as_array(left), as_array(right)

    def entry(row: Poly, column: Poly) -> Poly:
        (a, i), (b, j) = _digits(row, inner.rows.size), _digits(column, inner.columns.size)
        return outer.at(a, b) * inner.at(i, j)

    whole = array(outer.rows.times(inner.rows), outer.columns.times(inner.columns), entry)
    if isinstance(whole, Array):
        whole.tensors = (outer, inner)
    return whole


def stacked_columns(value: Value) -> Value:
    matrix = as_array(value)
    length = matrix.columns.times(matrix.rows)
    return array(length, SINGLE, lambda i, j: matrix.at(*reversed(_digits(i, matrix.rows.size))))


def quartered(matrix: Array) -> list[list[Array]]:
    """The blocks, with the first row and the first column of them apart from the others."""

    def halves(axis: Axis) -> list[tuple[Axis, Poly]]:
        return [(Axis(axis.blocks[:1]), ZERO), (Axis(axis.blocks[1:]), product(axis.blocks[0]))]

    def block(rows: Axis, top: Poly, columns: Axis, left: Poly) -> Array:
        return Array(rows, columns, lambda i, j: matrix.at(top + i, left + j))

    return [[block(*above, *beside) for beside in halves(matrix.columns)] for above in halves(matrix.rows)]


def from_blocks(rows: Sequence[Sequence[Value]]) -> Value:
    return _stacked([_transposed(_stacked([_transposed(as_array(b)) for b in row])) for row in rows])


def _stacked(parts: Sequence[Array]) -> Array:
    sizes = [part.rows.size for part in parts]
    starts = [ZERO, *accumulate(sizes)]

    def entry(row: Poly, column: Poly) -> Poly:
        for part, start, size in zip(parts, starts, sizes, strict=False):
            if within(row - start, counting(ONE, size)) == ONE:
                return part.at(row - start, column)
        if any(size != ONE for size in sizes):
            raise OutOfScopeError
        return total(part.at(ONE, column) * delta(row - k) for k, part in enumerate(parts, 1))

    columns = reduce(Axis.meeting, (part.columns for part in parts))
    return Array(Axis(tuple(block for part in parts for block in part.rows.blocks)), columns, entry)
