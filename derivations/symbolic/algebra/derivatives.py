"""Derivatives of normal forms. Each kind of atom knows its own."""

from __future__ import annotations

from derivations.symbolic.algebra.polynomial import ONE, ZERO, Atom, Exponent, Poly, product, rational, total
from derivations.symbolic.algebra.steps import delta
from derivations.symbolic.algebra.symbols import Entry, Leaf, Symbol
from derivations.symbolic.algebra.workspace import OutOfScopeError


class Differentiation:
    """By a scalar `symbol`, or by the entry of it at `indices`. Entries vary independently."""

    def __init__(self, symbol: Symbol, *indices: Poly) -> None:
        if symbol.range.integer or symbol.range.values or symbol.range.structure:
            raise OutOfScopeError
        self.symbol, self.indices = symbol, indices
        self.done: dict[tuple[Atom, Exponent], Poly] = {}

    def __call__(self, poly: Poly) -> Poly:
        return total(
            self.of_power(*factor) * Poly({factors[:place] + factors[place + 1 :]: weight})
            for factors, weight in poly.terms.items()
            for place, factor in enumerate(factors)
            if self.symbol in factor[0].free
        )

    def of_power(self, atom: Atom, exponent: Exponent) -> Poly:
        if (atom, exponent) not in self.done:
            if isinstance(atom, Leaf):
                found = self.of_leaf(atom) * atom.to(exponent - 1) * rational(exponent)
            else:
                found = atom.derivative_of_power(self, exponent)
            self.done[atom, exponent] = found
        return self.done[atom, exponent]

    def of_leaf(self, leaf: Leaf) -> Poly:
        if len(leaf.args) != len(self.indices) or any(self.symbol in index.free for index in leaf.args):
            raise OutOfScopeError
        if not isinstance(leaf, Entry):
            return ONE
        return product(delta(own - index) for own, index in zip(leaf.args, self.indices, strict=True))


def derivative(poly: Poly, symbol: Symbol, *indices: Poly) -> Poly:
    return Differentiation(symbol, *indices)(poly) if symbol in poly.free else ZERO
