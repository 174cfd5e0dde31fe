"""What the symbols of a tree stand for at one place in it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from math import ceil, floor
from typing import Any, TypeVar

from derivations.context.problem import SCALAR, Setting, Variable
from derivations.context.shapes import shape_of
from derivations.formula import tree as t
from derivations.formula.symbols import free_symbols
from derivations.symbolic.algebra.polynomial import (
    NONZERO,
    NULL,
    ONE,
    ZERO,
    Atom,
    Bound,
    Poly,
    constant,
    rational,
)
from derivations.symbolic.algebra.signs import has_signs, learn
from derivations.symbolic.algebra.special import function
from derivations.symbolic.algebra.steps import delta, odd_factors
from derivations.symbolic.algebra.symbols import Leaf, Range, Symbol, counting, entry, infinity
from derivations.symbolic.algebra.workspace import OutOfScopeError, UndefinedError, spend, supposing
from derivations.symbolic.operators.arrays import SINGLE, Axis, Value, array

_Node = TypeVar("_Node", bound=t.Expr)
_MEANINGS: dict[type[t.Expr], Callable[[Any, Scope], Value]] = {}


def meaning(
    kind: type[_Node],
) -> Callable[[Callable[[_Node, Scope], Value]], Callable[[_Node, Scope], Value]]:
    return lambda rule: _MEANINGS.setdefault(kind, rule)


@dataclass
class Scope:
    setting: Setting
    symbols: dict[t.Sym, Symbol] = field(default_factory=dict)
    """The free symbols met so far. All scopes share this."""
    has_densities: bool = False
    """The claim mentions the density of its random variables."""
    bound: Mapping[t.Sym, Poly] = field(default_factory=dict)
    """A value for a scalar, and a name for an array."""
    indices: tuple[Atom, ...] | None = ()
    """The tree is evaluated at every value of these. None under a condition, where that is not so."""
    values: dict[t.Expr, Value] = field(default_factory=dict)

    def value(self, tree: t.Expr) -> Value:
        known = self.values.get(tree)
        if known is None:
            spend(5)
            if type(tree) not in _MEANINGS:
                raise OutOfScopeError
            try:
                known = _MEANINGS[type(tree)](tree, self)
            except OutOfScopeError:
                known = self._opaque(tree)
            self.values[tree] = known
        return known

    def _opaque(self, tree: t.Expr) -> Value:
        """A part that we cannot analyse may still cancel, as some function of all that it depends on."""
        if tree == t.INFINITY:
            raise OutOfScopeError
        symbols = dict.fromkeys(free_symbols(tree))
        if any(isinstance(node, t.Expectation | t.Covariance) for node in tree.walk()):
            symbols |= dict.fromkeys(self.parameters())
        sizes = (size for s in symbols for size in self.variable(s).shape)
        symbols |= dict.fromkeys([symbol for size in sizes for symbol in free_symbols(size)])
        args = [self.bound[symbol] if symbol in self.bound else self.name(symbol).to() for symbol in symbols]
        rows, columns = map(self.axis, shape_of(tree, self.setting))
        return array(rows, columns, lambda i, j: function(tree, *args, i, j))

    def parameters(self) -> list[t.Sym]:
        """The symbols on which the law of some random variable depends."""
        trees = (
            tree
            for known in self.setting.random.values()
            for tree in (
                known.mean,
                known.variance,
                *(known.cross or ()),
                *(known.law.parameters if known.law else ()),
            )
        )
        return [symbol for tree in trees if tree for symbol in free_symbols(tree)]

    def scalar(self, tree: t.Expr | None) -> Poly:
        value = None if tree is None else self.value(tree)
        if not isinstance(value, Poly):
            raise OutOfScopeError
        return value

    def end(self, tree: t.Expr | None) -> Poly:
        """A scalar that may be infinite."""
        if isinstance(tree, t.Neg):
            return -self.end(tree.operand)
        return infinity() if tree == t.INFINITY else self.scalar(tree)

    def axis(self, size: t.Expr) -> Axis:
        return SINGLE if size == t.ONE else Axis.of(self.scalar(size))

    def binding(self, symbol: t.Expr, value: Poly, index: Atom | None = None) -> Scope:
        if not isinstance(symbol, t.Sym):
            raise OutOfScopeError
        indices = self.indices if index is None or self.indices is None else (*self.indices, index)
        return Scope(self.setting, self.symbols, self.has_densities, {**self.bound, symbol: value}, indices)

    def outermost(self, bound: Mapping[t.Sym, Poly]) -> Scope:
        """For the trees of the setting, which no binder of the claim reaches."""
        return Scope(self.setting, self.symbols, self.has_densities, bound, None)

    @contextmanager
    def conditional(self, generalising: bool = False) -> Iterator[Scope]:
        """For a part that may never be evaluated, so that its being defined says nothing of the rest."""
        with supposing():
            yield Scope(
                self.setting,
                self.symbols,
                self.has_densities,
                self.bound,
                self.indices if generalising else None,
            )

    def require(self, poly: Poly, signs: int) -> None:
        """The claim is only made where it is defined, and it is only defined where this holds."""
        if signs != NONZERO and not has_signs(poly, signs | NULL) and self._has_to_hold_throughout(poly):
            raise UndefinedError
        learn(poly, signs, self.indices or ())

    def _has_to_hold_throughout(self, poly: Poly) -> bool:
        """Whether `poly` plainly changes sign within ranges that were declared, and so cannot be narrowed."""
        names = [atom.head for atom in poly.free if isinstance(atom.head, t.Sym) or not atom.is_integer()]
        if not all(isinstance(name, t.Sym) and self.variable(name).declared for name in names):
            return False
        terms = (factors for base in odd_factors(poly) for factors in base.terms)
        return all(isinstance(atom, Leaf) for factors in terms for atom, _ in factors)

    def variable(self, symbol: t.Expr | None) -> Variable:
        if not isinstance(symbol, t.Sym):
            raise OutOfScopeError
        return self.setting.variables.get(symbol) or Variable(symbol)

    def name(self, symbol: t.Sym) -> Symbol:
        """The atom that a symbol is, or whose entries it has."""
        if symbol in self.bound:
            atom = self.bound[symbol].atom
            if not isinstance(atom, Symbol):
                raise OutOfScopeError
            return atom
        if symbol not in self.symbols:
            self.symbols[symbol] = Symbol.named(symbol, self.range_of(self.variable(symbol)))
        return self.symbols[symbol]

    def range_of(self, variable: Variable) -> Range:
        domain = variable.domain
        if variable.runs_over is not None:
            low, high = map(self.outermost({}).end, variable.runs_over)
            return counting(low, None if high == infinity() else high)
        if domain.structure and variable.shape == SCALAR:
            strict = {"positive-definite": True, "positive-semidefinite": False}.get(domain.structure)
            return Range(None if strict is None else Bound(ZERO, strict))
        values = sorted(domain.values)
        least, most = (values[0], values[-1]) if values else (domain.low, domain.high)
        open_ends = (domain.low_open and not values, domain.high_open and not values)
        integer = (
            domain.integer or variable.is_size or (bool(values) and all(v.denominator == 1 for v in values))
        )
        ends = [
            None if end is None else Bound(constant(rational(end)), o)
            for end, o in zip((least, most), open_ends, strict=True)
        ]
        if integer and least is not None:
            ends[0] = Bound(constant(floor(least) + 1 if open_ends[0] else ceil(least)))
        if integer and most is not None:
            ends[1] = Bound(constant(ceil(most) - 1 if open_ends[1] else floor(most)))
        if integer and ends == [Bound(ZERO), Bound(ONE)]:
            values = [0, 1]
        return Range(ends[0], ends[1], integer, tuple(map(rational, values)), domain.structure)

    def member(self, variable: Variable, element: Callable[..., Poly]) -> Value:
        """An array shaped like `variable`, given each element by its indices as they are written."""
        rows, columns = map(self.axis, variable.shape)
        offset = variable.first - 1

        def at(row: Poly, column: Poly) -> Poly:
            places = [
                place for place, size in zip((row, column), variable.shape, strict=True) if size != t.ONE
            ]
            return element(*([place + offset for place in places] if offset else places))

        return array(rows, columns, at)

    def named(self, symbol: t.Sym, *family: Poly) -> Value:
        variable, name = self.variable(symbol), self.name(symbol)
        if name.range.structure == "diagonal":
            return self.member(variable, lambda i, j: delta(i - j) * entry(name, *family, i, i))
        return self.member(variable, lambda *places: entry(name, *family, *places))
