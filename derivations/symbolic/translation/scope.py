"""What the symbols of a tree stand for at one place in it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from derivations.context.domains import numeric
from derivations.context.problem import SCALAR, Problem, Setting, Variable
from derivations.context.shapes import shape_of
from derivations.formula import tree as t
from derivations.formula.symbols import free_symbols
from derivations.symbolic.algebra.polynomial import (
    NONZERO,
    Atom,
    Poly,
)
from derivations.symbolic.algebra.signs import is_nonnegative, is_positive, learn
from derivations.symbolic.algebra.special import function
from derivations.symbolic.algebra.steps import delta
from derivations.symbolic.algebra.symbols import Range, Symbol, counting, entry, infinity
from derivations.symbolic.algebra.workspace import OutOfScopeError, UndefinedError, spend, supposing
from derivations.symbolic.operators.arrays import SINGLE, Axis, Value, array, multiplied
from derivations.symbolic.operators.matrices import Determinant
from derivations.symbolic.translation.ranges import declared_range

_Node = TypeVar("_Node", bound=t.Expr)
_MEANINGS: dict[type[t.Expr], Callable[[Any, Scope], Value]] = {}


def meaning(
    kind: type[_Node],
) -> Callable[[Callable[[_Node, Scope], Value]], Callable[[_Node, Scope], Value]]:
    return lambda rule: _MEANINGS.setdefault(kind, rule)


class Style(NamedTuple):
    """Choices of normal form that suit the claim at hand."""

    by_density: bool = False
    """A mean is a sum over values, because the claim mentions the density of its random variables."""
    by_root: frozenset[t.Sym] = frozenset()
    """These definite matrices are the squares of their roots, because the claim mentions those."""

    @classmethod
    def of(cls, problem: Problem) -> Style:
        random = problem.setting.random
        definite = {
            s for s, v in problem.setting.variables.items() if v.domain.structure == "positive-definite"
        }
        nodes = list(problem.claim.walk()) if random or definite else []
        rooted = {n.base for n in nodes if isinstance(n, t.Pow) and (numeric(n.exponent) or 0) % 1}
        if any(isinstance(node, t.Derivative | t.At) for node in nodes):
            rooted.clear()
        by_density = any(isinstance(node, t.Density) for node in nodes)
        return cls(by_density, frozenset(definite.intersection(rooted).difference(random)))


@dataclass
class Scope:
    setting: Setting
    style: Style
    symbols: dict[t.Sym, Symbol] = field(default_factory=dict)
    """The free symbols met so far. All scopes share this."""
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
        return self._inner({**self.bound, symbol: value}, indices)

    def outermost(self, bound: Mapping[t.Sym, Poly]) -> Scope:
        """For the trees of the setting, which no binder of the claim reaches."""
        return self._inner(bound, None)

    @contextmanager
    def conditional(self, generalising: bool = False) -> Iterator[Scope]:
        """For a part that may never be evaluated, so that its being defined says nothing of the rest."""
        with supposing():
            yield self._inner(
                self.bound,
                self.indices if generalising else None,
            )

    def _inner(self, bound: Mapping[t.Sym, Poly], indices: tuple[Atom, ...] | None) -> Scope:
        return Scope(self.setting, self.style, self.symbols, bound, indices)

    def require(self, poly: Poly, signs: int) -> None:
        """The claim is only made where it is defined, and it is only defined where this holds."""
        narrows = signs != NONZERO and not is_nonnegative(poly)
        if narrows and (is_positive(-poly) or self._has_to_hold_throughout(poly)):
            raise UndefinedError
        learn(poly, signs, self.indices or ())

    def _has_to_hold_throughout(self, poly: Poly) -> bool:
        """A declared range cannot be narrowed, though a determinant is understood to be positive."""
        names = [atom.head for atom in poly.free if isinstance(atom.head, t.Sym) or not atom.is_integer()]
        declared = all(isinstance(name, t.Sym) and self.variable(name).declared for name in names)
        return declared and not any(isinstance(atom, Determinant) for atom in poly.atoms())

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
        if variable.runs_over is None:
            return declared_range(variable)
        low, high = map(self.outermost({}).end, variable.runs_over)
        return counting(low, None if high == infinity() else high)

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
        value = self.unsquared(symbol, *family)
        return multiplied([value, value]) if self.is_square(symbol) else value

    def is_square(self, tree: t.Expr) -> bool:
        return tree in self.style.by_root and tree not in self.bound and self.variable(tree).shape != SCALAR

    def unsquared(self, symbol: t.Sym, *family: Poly) -> Value:
        variable, name = self.variable(symbol), self.name(symbol)
        if name.range.structure == "diagonal":
            return self.member(variable, lambda i, j: delta(i - j) * entry(name, *family, i, i))
        return self.member(variable, lambda *places: entry(name, *family, *places))
