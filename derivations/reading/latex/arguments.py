"""A macro's parameters, and taking its arguments from the tokens that follow it."""

from __future__ import annotations

import re
from typing import NamedTuple

from derivations.reading.latex.tokens import Token

NO_VALUE = r"\NoValue"
"""Stands for an optional argument that is left out and has no default."""
CONDITIONAL = r"\\if(?!f\b)[a-zA-Z@]*+(?!\s*\{)"
r"""What a `\fi` closes. `\iff` is an arrow, and `\ifthenelse` and its kin take braces."""
_LONGEST_NAME = 40


class Parameter(NamedTuple):
    r"""With neither delimiter it is an ordinary one. With an opener alone it is a flag, such as a star."""

    opener: str = ""
    closer: str = ""
    default: tuple[str, ...] = (NO_VALUE,)
    """Its value where the opener is missing."""


class Pending:
    """The tokens yet to be read. It remembers how far into the text those taken reach."""

    def __init__(self, tokens: list[Token]) -> None:
        self._stack = tokens[::-1]  # so that taking and putting back are cheap
        self.end = 0

    def __bool__(self) -> bool:
        return bool(self._stack)

    def put_back(self, tokens: list[Token]) -> None:
        self._stack += reversed(tokens)

    def peek(self) -> str:
        return self._stack[-1][0] if self._stack else ""

    def braced_name(self) -> str:
        """The `{align*}` that comes next, if one does. It is not taken."""
        name, brace, _ = "".join(words_of(self._stack[:-_LONGEST_NAME:-1])).partition("}")
        return name + brace

    def token(self) -> Token:
        token = self._stack.pop()
        self.end = max(self.end, token[2])
        return token

    def skip(self, word: str) -> bool:
        found = bool(word) and self.peek() == word
        if found:
            self.token()
        return found

    def until(self, closer: str, opener: str = "{") -> list[Token]:
        """The tokens before `closer`, which does not count within braces or after a further `opener`."""
        taken: list[Token] = []
        braces = brackets = 0
        while self._stack and (braces > 0 or brackets > 0 or not self.skip(closer)):
            taken.append(self.token())
            word = taken[-1][0]
            if word in ("{", "}"):
                braces += 1 if word == "{" else -1
            elif braces <= 0:
                brackets += (word == opener) - (word == closer)
        return taken

    def argument(self) -> list[Token]:
        if self.skip("{"):
            return self.until("}")
        return [self.token()] if self._stack else []

    def option(self) -> list[Token] | None:
        return self.until("]") if self.skip("[") else None

    def skip_branch(self) -> bool:
        r"""Pass over a conditional's first branch, and tell whether an `\else` ends it."""
        depth = 0
        while self._stack:
            word = self.token()[0]
            if not depth and word in (r"\else", r"\fi"):
                return word == r"\else"
            depth += bool(re.fullmatch(CONDITIONAL, word) and self.peek() != "{") - (word == r"\fi")
        return False

    def value(self, parameter: Parameter, call: Token) -> list[Token]:
        opener, closer, default = parameter
        if not opener:
            return self.until(closer) if closer else self.argument()
        if not self.skip(opener):
            return [(word, *call[1:]) for word in default]
        return self.until(closer, opener) if closer else [(opener, *call[1:])]


def words_of(tokens: list[Token]) -> tuple[str, ...]:
    return tuple(token[0] for token in tokens)
