"""What all nodes share: a source span, structural equality, and access to their children."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields
from itertools import chain, islice
from operator import attrgetter, is_
from typing import Any, ClassVar, NamedTuple, Self, TypeVar, dataclass_transform

from derivations.formula.once import once


class Span(NamedTuple):
    """Character offsets into a document's text. The end is exclusive."""

    start: int
    end: int


_Kind = TypeVar("_Kind")


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
def _record(cls: type[_Kind]) -> type[_Kind]:
    """Frozen for the type checker alone: at run time that would triple the cost of making a node."""
    return dataclass(eq=False, repr=False)(cls)


@_record
class Expr:
    """An immutable tree. Two trees are equal if they are built alike, wherever they were written."""

    span: Span | None = field(default=None, kw_only=True, compare=False, repr=False)

    _fields: ClassVar[tuple[str, ...]]
    _branches: ClassVar[tuple[str, ...]]
    _key: ClassVar[Callable[[Any], Any]]

    def __eq__(self, other: object) -> bool:
        kind = type(self)
        return self is other or (kind is type(other) and kind._key(self) == kind._key(other))

    def __hash__(self) -> int:
        return self._hash

    @once
    def _hash(self) -> int:
        return hash((type(self), type(self)._key(self)))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(repr(getattr(self, n)) for n in self._fields[1:])})"

    def __getstate__(self) -> dict[str, Any]:
        # A cached hash is worthless in another process.
        return {name: getattr(self, name) for name in self._fields}

    @once
    def children(self) -> tuple[Expr, ...]:
        found: list[Expr] = []
        for name in self._branches:
            _gather(getattr(self, name), found)
        return tuple(found)

    def but(self, **changes: Any) -> Self:
        """A copy with some fields changed. Several times quicker than `dataclasses.replace`."""
        copy = object.__new__(type(self))
        own, state = self.__dict__, copy.__dict__
        for name in self._fields:
            state[name] = own[name]
        state.update(changes)
        return copy

    def with_children(self, children: list[Expr]) -> Self:
        if all(map(is_, children, self.children)):
            return self
        supply, copy = iter(children), self.but(children=tuple(children))
        state = copy.__dict__
        for name in self._branches:
            state[name] = _refill(state[name], supply)
        return copy

    def map(self, change: Callable[[Expr], Expr]) -> Self:
        """This node, with `change` applied to each child."""
        children = self.children
        return self.with_children([change(child) for child in children]) if children else self

    def walk(self) -> Iterator[Expr]:
        """Every node of the tree, parents first, left to right. A shared subtree comes once."""
        return chain((self,), self._descendants)

    @once
    def _descendants(self) -> tuple[Expr, ...]:
        found: dict[int, Expr] = {}
        pending = list(self.children[::-1])
        while pending:
            current = pending.pop()
            if (identity := id(current)) not in found:
                found[identity] = current
                pending += current.children[::-1]
        return tuple(found.values())

    def holds(self, *kinds: type[Expr]) -> bool:
        """Whether the tree has a node of one of these kinds."""
        return not self._kinds.isdisjoint(kinds)

    @once
    def _kinds(self) -> frozenset[type[Expr]]:
        return frozenset(map(type, self.walk()))


def _gather(value: Any, found: list[Expr]) -> None:
    if isinstance(value, tuple):
        for item in value:
            _gather(item, found)
    elif value is not None:
        found.append(value)


def _refill(value: Any, supply: Iterator[Expr]) -> Any:
    if type(value) is not tuple:
        return None if value is None else next(supply)
    if value and type(value[0]) is tuple:
        return tuple([_refill(row, supply) for row in value])
    return tuple(islice(supply, len(value)))


_Node = TypeVar("_Node", bound=Expr)


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
def node(cls: type[_Node]) -> type[_Node]:
    """Declare a kind of node. Its children are the fields whose annotation mentions a node type."""
    cls = _record(cls)
    cls._fields = tuple(f.name for f in fields(cls))
    cls._branches = tuple(
        f.name for f in fields(cls) if any(kind in str(f.type) for kind in ("Expr", "Sym", "Outcome"))
    )
    cls._key = attrgetter(*(f.name for f in fields(cls) if f.compare))
    return cls
