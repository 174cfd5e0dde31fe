"""Functions of which nothing is known, but that they are smooth."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from derivations.symbolic.algebra.polynomial import Atom, Bound, Change, Poly, total
from derivations.symbolic.algebra.quotients import cancelled
from derivations.symbolic.algebra.symbols import Symbol, order
from derivations.symbolic.operators.arrays import Array, Value
from derivations.symbolic.operators.tables import Table

Partial = tuple[int, tuple[Poly, ...]]
"""The place of an argument, with a row and a column if that is a matrix."""


class Signature(NamedTuple):
    function: Symbol
    arity: int
    """The number of arguments, among which the indices of the value come last."""
    partials: tuple[tuple[int, int], ...]
    """For each differentiation, the place of its argument, and how many indices it takes."""


class Unknown(Atom):
    """A partial derivative of some order. Its indices follow the arguments."""

    head: Signature

    def settle(self) -> None:
        self.free |= self.head.function.free
        self.ordered = not any(count for _, count in self.head.partials)

    def parts(self, args: Sequence[Poly]) -> tuple[Sequence[Poly], list[Partial]]:
        indices = iter(args[self.head.arity :])
        partials = [(place, tuple(next(indices) for _ in range(n))) for place, n in self.head.partials]
        return args[: self.head.arity], partials

    def rebuilt(self, *args: Poly) -> Poly:
        return called(self.head.function, *self.parts(args))

    def derivative(self, change: Change) -> Poly:
        args, partials = self.parts(self.args)

        def through(place: int, arg: Poly) -> Poly:
            def further(*indices: Poly) -> Poly:
                return called(self.head.function, args, [*partials, (place, indices)])

            if not isinstance(arg.atom, Table):
                return change(arg) * further()
            whole = arg.atom.unpacked()
            return whole.rows.summed(
                lambda i: whole.columns.summed(lambda j: change(whole.at(i, j)) * further(i, j))
            )

        return total(through(place, arg) for place, arg in enumerate(args))

    def bounds(self) -> tuple[Bound | None, Bound | None]:
        return (None, None) if self.head.partials else self.head.function.bounds()


def called(function: Symbol, args: Sequence[Poly], partials: Sequence[Partial] = ()) -> Poly:
    partials = sorted(partials, key=lambda partial: (partial[0], [order(index) for index in partial[1]]))
    head = Signature(function, len(args), tuple((place, len(indices)) for place, indices in partials))
    return Unknown.of(*map(cancelled, args), *(i for _, indices in partials for i in indices), head=head).to()


def as_arguments(value: Value) -> list[Poly]:
    """A short array entry by entry, and any other whole."""
    if not isinstance(value, Array):
        return [value]
    if value.rows.is_listed and value.columns.is_listed:
        return [entry for _, entry in value.entries()]
    return [Table.holding(value).to()]
