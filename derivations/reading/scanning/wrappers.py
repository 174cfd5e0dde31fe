r"""A page's own commands and environments that stand for displays, such as `\be` and `\eq{...}`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Literal

from derivations.reading.latex.definitions import DEFINERS
from derivations.reading.latex.environments import CLOSING, delimiters
from derivations.reading.latex.macros import Macros
from derivations.reading.latex.tokens import Token, tokenise


class Wrappers:
    """Follows a page's definitions, and sorts what they define by the delimiters that it expands to."""

    def __init__(self, macros: Macros) -> None:
        self.macros = macros
        self._roles: dict[str, Literal["opens", "closes", "toggles", "encloses"]] = {}
        self._sort([*macros.table])

    def define(self, tokens: list[Token]) -> None:
        self._sort(self.macros.define(tokens))

    def opens(self, name: str) -> bool:
        return self._roles.get(name) in ("opens", "toggles")

    def closes(self, name: str) -> bool:
        return self._roles.get(name) in ("closes", "toggles") or re.fullmatch(CLOSING, name) is not None

    def encloses(self, name: str) -> bool:
        """Whether it is a command that displays its argument."""
        return self._roles.get(name) == "encloses"

    def _sort(self, names: Iterable[str]) -> None:
        for name in names:
            self._roles.pop(name, None)
            macro = self.macros.table.get(name)
            if macro is None or not self._may_delimit(macro.body):
                continue
            found = delimiters(self.macros.expand(tokenise(name)))
            directions = [direction for _, direction in found]
            if depth := sum(directions):
                self._roles[name] = "opens" if depth > 0 else "closes"
            elif directions.count(0) % 2:
                self._roles[name] = "toggles"
            elif found and macro.parameters and not name.startswith(r"\begin{"):
                self._roles[name] = "encloses"

    def _may_delimit(self, body: list[Token]) -> bool:
        """Spares most macros an expansion. One that itself defines something must not be run early."""
        words = {token[0] for token in body}
        is_delimited = not words.isdisjoint((r"\begin", r"\end", r"\[", r"\]", "$"))
        return (is_delimited or not self._roles.keys().isdisjoint(words)) and words.isdisjoint(DEFINERS)
