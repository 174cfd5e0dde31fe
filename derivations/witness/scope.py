"""What a compiled tree runs in: its symbols' values, and a record of how the work went."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeAlias

from derivations.context.problem import Setting, Variable
from derivations.formula.budget import Budget
from derivations.formula.tree import Font, Sym
from derivations.witness.values import UnsettledError, Value

Name: TypeAlias = tuple[str, Font, tuple[str, ...], str]
"""A symbol's fields. A plain tuple is looked up ten times as fast as a `Sym`."""

Indices: TypeAlias = tuple[int, ...]

METHOD_BITS = 60


def name_of(symbol: Sym) -> Name:
    return (symbol.letter, symbol.font, symbol.accents, symbol.label)


class Member(NamedTuple):
    """A symbol, or one member of a family."""

    name: Name
    indices: Indices = ()


class Family(dict[Indices, Value]):
    """The members of an indexed family, each made when it is first asked for."""

    def __init__(self, arity: int, make: Callable[[Indices], Value]) -> None:
        self.arity = arity
        self.make = make

    def __missing__(self, indices: Indices) -> Value:
        member = self[indices] = self.make(indices)
        return member

    def having(self, indices: Indices, member: Value) -> Family:
        """A family that differs in one member."""
        changed = Family(self.arity, self.__getitem__)
        changed[indices] = member
        return changed


class Scope(dict[Name, Value]):
    """Values by name. A value is never changed in place, so its identity tells whether it has changed."""

    def __init__(self, setting: Setting, budget: Budget) -> None:
        self.setting = setting
        self.budget = budget
        self.variables: dict[Name, Variable] = {}
        self.memo: dict[object, tuple[list[Value], Value]] = {}
        self.branches: list[int] | None = None
        """While a method looks for kinks: the way that each comparison went."""
        self.bits = METHOD_BITS
        """The accuracy that quadrature and extrapolation aim for."""
        self.approximations = 0
        """How often one of them was used."""
        self.doubt = ""
        """Why a failure in this world would prove nothing."""

    def variable(self, name: Name) -> Variable:
        if name not in self.variables:
            symbol = Sym(*name)
            self.variables[name] = self.setting.variables.get(symbol) or Variable(symbol)
        return self.variables[name]

    def unknown_function(self, member: Member, arguments: list[Value]) -> Value:
        raise UnsettledError("a function is unknown")

    def branch(self, way: int) -> int:
        if self.branches is not None:
            self.branches.append(way)
        return way

    def member(self, member: Member) -> Value:
        value = self[member.name]
        return value[member.indices] if member.indices else value

    def restore(self, name: Name, before: Value | None) -> None:
        if before is None:
            self.pop(name, None)
        else:
            self[name] = before

    def run_with(self, member: Member, value: Value, run: Callable[[Scope], Value]) -> Value:
        """Run with one symbol, or one member of a family, bound to `value`."""
        name, indices = member
        bound = self[name].having(indices, value) if indices else value
        before = self.get(name)
        self[name] = bound
        try:
            return run(self)
        finally:
            self.restore(name, before)

    @contextmanager
    def binding(self, names: list[Name], values: list[Value]) -> Iterator[None]:
        before = [self.get(name) for name in names]
        self.update(zip(names, values, strict=True))
        try:
            yield
        finally:
            for name, value in zip(names, before, strict=True):
                self.restore(name, value)

    @contextmanager
    def watching(self, branches: list[int] | None) -> Iterator[None]:
        before, self.branches = self.branches, branches
        try:
            yield
        finally:
            self.branches = before

    @contextmanager
    def demanding(self, extra_bits: int) -> Iterator[None]:
        self.bits += extra_bits
        try:
            yield
        finally:
            self.bits -= extra_bits
