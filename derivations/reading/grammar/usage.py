"""How a page uses its letters. That settles what one formula alone cannot, such as `a(x+y)`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeAlias

from derivations.reading.grammar.scope import is_differential, mentions
from derivations.reading.latex.items import SPACED, VALUES, Item, Items, has, runs

Key: TypeAlias = tuple[str, str, bool]

_ARITHMETIC = VALUES | {"plus", "times"}


def key(name: Item) -> Key:
    return name.text, name.font, name.sub is not None


def is_list(content: Items) -> bool:
    """Whether brackets hold what only a function's arguments can be."""
    return has(content, "comma", "bar", "semicolon", "colon", "relation")


def is_lone(content: Items) -> bool:
    """Whether brackets hold one symbol or call, round which a product would need none."""
    if len(content) == 2:
        return content[0].kind == "name" and content[1].is_group("()") and is_lone(content[1].parts[0][:1])
    return len(content) == 1 and content[0].kind in ("name", "number", "constant", "times")


class Usage:
    def __init__(self, formulas: Iterable[Items]) -> None:
        self.called: set[Key] = set()
        """The names seen with what can only be arguments."""
        self.factors: set[Key] = set()
        """The names seen in arithmetic, with no bracket after them."""
        self.matrices: set[str] = set()
        """The letters seen with two indices."""
        self.has_calculus = False
        self.has_top = False
        """A transpose is written somewhere with a sign that cannot be a power."""
        self.primes_transpose = False
        self.e_is_function = False
        self.d_is_quantity = False
        self.t_is_quantity = False
        self._numbered: dict[str, str] = {}
        for formula in formulas:
            for run in runs(formula):
                self._note(run)

    def _note(self, run: Items) -> None:
        last = len(run) - 1
        for position, item in enumerate(run):
            if item.kind == "name":
                self._note_name(
                    item, run[position - 1] if position else None, run[position + 1 : position + 2]
                )
                if item.text == "E" and position < last:
                    self.e_is_function |= _defines_function(run, position)
            elif item.kind == "operator":
                self.t_is_quantity |= mentions(item.sup or (), ["T"])
            elif item.kind in ("integral", "partial"):
                self.has_calculus = True
            elif item.kind == "mark" and item.text == "T":
                self.has_top = True

    def _note_name(self, name: Item, before: Item | None, rest: Items) -> None:
        after = rest[0] if rest else None
        if name.sub and (len(name.sub) > 1 or len(name.sub[0].text) == 2):
            self._note_indices(name.text, name.sub)
        if after is not None and after.is_group("()"):
            content = after.parts[0]
            if after.sup is None and after.space != SPACED and (is_list(content) or is_lone(content)):
                self.called.add(key(name))
            return
        if name.is_name("d") and not name.upright:
            self.d_is_quantity |= after is None or after.kind != "name"
        if name.text == "T" and name.upright:
            self.has_top = True
        if before is not None and (is_differential(before) or before.kind == "nabla"):
            return
        if after is not None and name.sup and name.sup[0].text == "prime" and name.text.isupper():
            self.primes_transpose |= after.text == name.text and after.sup is None
        if name.sup or (before and before.kind in _ARITHMETIC) or (after and after.kind in _ARITHMETIC):
            self.factors.add(key(name))

    def _note_indices(self, letter: str, script: Items) -> None:
        if len(script) > 1:
            if not has(script, "plus", "times"):
                self.matrices.add(letter)
        elif script[0].kind == "number" and script[0].text != "10":
            digits = script[0].text
            if self._numbered.setdefault(letter, digits) != digits:
                self.matrices.add(letter)


def _defines_function(run: Items, position: int) -> bool:
    """`E(w) = (w - t)^2` defines an error function: no expectation depends on its own variable."""
    name, group, *rest = run[position:]
    if name.font or name.upright or not group.is_group("()"):
        return False
    if position and run[position - 1].kind in ("nabla", "partial"):
        return True
    letters = [item.text for item in group.parts[0] if item.kind == "name"]
    value = [item for item in rest if item.kind != "cell"]
    if len(letters) != len(group.parts[0]) or not has(value[:1], "relation") or has(value, "integral"):
        return False
    return (
        all(letter.islower() for letter in letters)
        and mentions(value, letters)
        and not mentions(value, ["E"])
    )
