"""Cases such as "if x > 0", which hold until the page turns to one that excludes them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product

from derivations.context.knowledge.domains import FLIPPED, domain_of, is_empty, is_name, meet, numeric
from derivations.context.knowledge.lines import Line, readable_trees
from derivations.context.problem import Domain
from derivations.formula.symbols import free_symbols
from derivations.formula.tree import Apply, Expr, Relation, Sym

_SIGNS = {"<": {-1}, "<=": {-1, 0}, "=": {0}, ">=": {0, 1}, ">": {1}, "!=": {-1, 1}}


@dataclass
class _Case:
    stated: Line
    lines: list[Line] = field(default_factory=list)
    """Those that hold only as long as it does."""


class Suppositions:
    def __init__(self) -> None:
        self._open: dict[frozenset[Sym], _Case] = {}

    def suppose(self, line: Line) -> list[Line]:
        """Open this case, and give the lines of the one that it ends."""
        symbols = _symbols(line)
        old = self._open.get(symbols)
        if old and old.stated is line:
            return []
        lines = [old.stated, *old.lines] if old else []
        ends = old and any(_exclusive(*pair) for pair in product(_relations(old.stated), _relations(line)))
        self._open[symbols] = _Case(line, [] if ends else lines)
        return lines if ends else []

    def note(self, line: Line) -> None:
        """This line was worked out, perhaps in one of the open cases."""
        own = _symbols(line)
        for symbols, case in self._open.items():
            if not symbols.isdisjoint(own):
                case.lines.append(line)

    def restrict(self, symbol: Sym) -> bool:
        return any(symbol in symbols for symbols in self._open)

    def clear(self) -> None:
        self._open.clear()


def is_simple_condition(line: Line) -> bool:
    """Whether it does no more than compare names and numbers."""
    signs = line.statement.signs
    comparable = bool(signs) and all(sign.comparison in _SIGNS for sign in signs)
    return comparable and all(tree is not None and _is_simple(tree) for tree in line.trees)


def _is_simple(side: Expr) -> bool:
    inner = side.args[0] if isinstance(side, Apply) and side.function == "abs" else side
    return is_name(inner) or numeric(inner) is not None


def _symbols(line: Line) -> frozenset[Sym]:
    return frozenset(symbol for tree in line.trees if tree for symbol in free_symbols(tree))


def _relations(line: Line) -> Iterator[Relation]:
    return (tree for tree in readable_trees(line.statement, line.trees) if isinstance(tree, Relation))


def _exclusive(first: Relation, second: Relation) -> bool:
    if first.children == second.children[::-1]:
        second = Relation(FLIPPED.get(second.comparison, second.comparison), *first.children)
    if first.children == second.children:
        return _SIGNS.get(first.comparison, {0}).isdisjoint(_SIGNS.get(second.comparison, {0}))
    one, other = _values(first), _values(second)
    return bool(one and other and one[0] == other[0] and is_empty(meet(one[1], other[1])))


def _values(relation: Relation) -> tuple[Expr, Domain] | None:
    if relation.comparison == "=" and (value := numeric(relation.right)) is not None:
        return relation.left, Domain(low=value, high=value)
    return domain_of(relation)
