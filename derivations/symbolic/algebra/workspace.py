"""What one attempt at a proof shares: its budget, its atoms, and what it knows of their signs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar, TypeVarTuple

from derivations.formula.budget import Budget

if TYPE_CHECKING:
    from derivations.symbolic.algebra.polynomial import Atom, Poly


class OutOfScopeError(Exception):
    """The normal form has no sound way to express this."""


class UndefinedError(Exception):
    """A side is undefined somewhere in a range on which it was promised to hold."""


@dataclass
class Knowledge:
    signs: dict[Poly, int] = field(default_factory=dict)
    """The signs open to each polynomial of which something is known."""
    general: list[tuple[Atom, Poly, int]] = field(default_factory=list)
    """The same, for every value of an index."""
    rules: dict[Atom, tuple[Any, ...]] = field(default_factory=dict)
    """The contractions that each array takes part in."""
    results: dict[Any, Any] = field(default_factory=dict)
    """Of `remembered` functions."""
    deduced: dict[Any, Any] = field(default_factory=dict)
    """A cache of signs, which is emptied whenever something is learnt."""


@dataclass
class Workspace:
    budget: Budget
    atoms: dict[Any, Atom] = field(default_factory=dict)
    colours: dict[Any, int] = field(default_factory=dict)
    """Serial numbers for whatever has to be sorted, and has no order of its own."""
    knowledge: Knowledge = field(default_factory=Knowledge)


_CURRENT: ContextVar[Workspace] = ContextVar("workspace")
workspace = _CURRENT.get


@contextmanager
def working(budget: Budget) -> Iterator[None]:
    """Atoms and polynomials mean nothing outside the block that made them."""
    token = _CURRENT.set(Workspace(budget))
    try:
        yield
    finally:
        _CURRENT.reset(token)


@contextmanager
def supposing() -> Iterator[Knowledge]:
    """What is learnt inside is forgotten at the end."""
    space = workspace()
    before = space.knowledge
    space.knowledge = Knowledge(
        dict(before.signs), list(before.general), dict(before.rules), dict(before.results)
    )
    try:
        yield space.knowledge
    finally:
        space.knowledge = before


def spend(units: int) -> None:
    workspace().budget.spend(units)


_Args = TypeVarTuple("_Args")
_Result = TypeVar("_Result")


def remembered(function: Callable[[*_Args], _Result]) -> Callable[[*_Args], _Result]:
    """Cache a function for as long as the present knowledge holds."""

    @wraps(function)
    def recall(*args: *_Args) -> _Result:
        memory, key = workspace().knowledge.results, (function, args)
        known: _Result | None = memory.get(key)
        if known is None:
            known = memory[key] = function(*args)
        return known

    return recall
