"""What all nodes share: a source span, structural equality, and access to their children."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields
from operator import attrgetter, is_
from typing import Any, ClassVar, NamedTuple, Self, TypeVar, dataclass_transform


class Span(NamedTuple):
    """Character offsets into a document's text. The end is exclusive."""

    start: int
    end: int


@dataclass(frozen=True, eq=False, repr=False)
class Expr:
    """An immutable tree. Two trees are equal if they are built alike, wherever they were written."""

    span: Span | None = field(default=None, kw_only=True, compare=False, repr=False)

    _fields: ClassVar[tuple[str, ...]]
    _branches: ClassVar[tuple[str, ...]]
    _key: ClassVar[Callable[[Any], Any]]
    # What an instance has worked out hides these.
    _hash: ClassVar[int | None] = None
    _children: ClassVar[tuple[Expr, ...] | None] = None
    _nodes: ClassVar[tuple[Expr, ...] | None] = None

    def __eq__(self, other: object) -> bool:
        kind = type(self)
        return self is other or (kind is type(other) and kind._key(self) == kind._key(other))

    def __hash__(self) -> int:
        known = self._hash
        if known is None:
            known = self.__dict__["_hash"] = hash((type(self), type(self)._key(self)))
        return known

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(repr(getattr(self, n)) for n in self._fields[1:])})"

    def __getstate__(self) -> dict[str, Any]:
        # A cached hash is worthless in another process.
        return {name: getattr(self, name) for name in self._fields}

    @property
    def children(self) -> tuple[Expr, ...]:
        known = self._children
        if known is None:
            found: list[Expr] = []
            for name in self._branches:
                _gather(getattr(self, name), found)
            known = self.__dict__["_children"] = tuple(found)
        return known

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
        supply, copy = iter(children), self.but(_children=tuple(children))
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
        if self._nodes is None:
            found: dict[int, Expr] = {}
            pending: list[Expr] = [self]
            while pending:
                current = pending.pop()
                if id(current) not in found:
                    found[id(current)] = current
                    pending += current.children[::-1]
            self.__dict__["_nodes"] = tuple(found.values())
        return iter(self._nodes or ())

    def holds(self, *kinds: type[Expr]) -> bool:
        """Whether the tree has a node of one of these kinds."""
        return not set(map(type, self.walk())).isdisjoint(kinds)


def _gather(value: Any, found: list[Expr]) -> None:
    if isinstance(value, tuple):
        for item in value:
            _gather(item, found)
    elif value is not None:
        found.append(value)


def _refill(value: Any, supply: Iterator[Expr]) -> Any:
    if isinstance(value, tuple):
        return tuple([_refill(item, supply) for item in value])
    return None if value is None else next(supply)


_Node = TypeVar("_Node", bound=Expr)


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
def node(cls: type[_Node]) -> type[_Node]:
    """Declare a kind of node. Its children are the fields whose annotation mentions a node type."""
    cls = dataclass(frozen=True, eq=False, repr=False)(cls)
    cls._fields = tuple(f.name for f in fields(cls))
    cls._branches = tuple(
        f.name for f in fields(cls) if any(kind in str(f.type) for kind in ("Expr", "Sym", "Outcome"))
    )
    cls._key = attrgetter(*(f.name for f in fields(cls) if f.compare))
    return cls
