"""Macro definitions, and their expansion within a stated limit."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from derivations.reading import limits
from derivations.reading.latex.tokens import Token, tokenise

DEFINERS = frozenset({
    r"\newcommand", r"\renewcommand", r"\providecommand", r"\DeclareRobustCommand", r"\def", r"\gdef",
    r"\let", r"\DeclareMathOperator", r"\DeclarePairedDelimiter",
})  # fmt: skip

RUNAWAY = "\0runaway "
"""Put before the name of a macro whose expansion was given up."""

# The physics package, and the shorthands that so many preambles define that web pages assume them.
_USUAL = r"""
\def\E{\mathbb{E}} \def\R{\mathbb{R}} \def\N{\mathbb{N}} \def\Z{\mathbb{Z}} \def\RR{\mathbb{R}}
\def\Re{\mathbb{R}} \def\reals{\mathbb{R}} \def\eps{\epsilon} \def\dd{\mathrm{d}} \def\grad{\nabla}
\def\qty{} \def\vb{\mathbf} \def\va{\vec} \def\qq#1{\quad\text{#1}\quad}
\DeclarePairedDelimiter\abs\lvert\rvert \DeclarePairedDelimiter\norm\lVert\rVert
\DeclarePairedDelimiter\expval\langle\rangle \DeclarePairedDelimiter\ev\langle\rangle
\DeclarePairedDelimiter\pqty() \DeclarePairedDelimiter\bqty[] \DeclarePairedDelimiter\Bqty\{\}
\def\eval#1{\left.#1\right|} \def\order#1{\mathcal{O}(#1)} \def\mqty#1{\begin{matrix}#1\end{matrix}}
"""


class Macro(NamedTuple):
    body: list[Token]
    parameters: tuple[str, ...] = ()
    r"""For each, the token that ends it, as the `|` in `\def\p(#1|#2)`; empty for an ordinary one."""
    prefix: str = ""
    """A token that must come before the first argument."""
    default: list[Token] | None = None
    """The value of an optional first argument."""
    starred: bool = False
    """A star may follow the name, and changes nothing."""


class Macros:
    """The macros in force. They change as definitions are met, so each page has its own."""

    def __init__(self, preamble: str = "") -> None:
        self._table = dict(_defined_in(preamble))

    def expand(self, tokens: list[Token]) -> list[Token]:
        return _expand(tokens, self._table)


@lru_cache(maxsize=8)
def _defined_in(preamble: str) -> dict[str, Macro]:
    table: dict[str, Macro] = {}
    pending = tokenise(_USUAL + preamble)[::-1]
    while pending:
        if (word := pending.pop()[0]) in DEFINERS:
            _define(word, pending, table)
    return table


def _expand(tokens: list[Token], table: dict[str, Macro]) -> list[Token]:
    words = {token[0] for token in tokens}
    if words.isdisjoint(DEFINERS) and table.keys().isdisjoint(words):
        return tokens
    result: list[Token] = []
    pending = tokens[::-1]  # the next token is the last, so that taking and putting back are cheap
    allowance = limits.MACRO_TOKENS
    while pending:
        word, start, end, blank = token = pending.pop()
        if word in DEFINERS:
            _define(word, pending, table)
        elif word not in table:
            result.append(token)
        elif (body := _invoke(table[word], token, pending, allowance)) is None:
            allowance = 0
            result.append((RUNAWAY + word, start, end, blank))
        else:
            allowance -= len(body) + 1
            pending += reversed(body)
    return result


def _invoke(macro: Macro, call: Token, pending: list[Token], allowance: int) -> list[Token] | None:
    """The macro's body with its arguments, or None if too long. Its own tokens stand at the whole call."""
    if allowance <= 0:
        return None
    _, start, end, blank = call
    source = _Taken(pending)
    arguments = _arguments(macro, call, source)
    end = max(end, source.end)
    result: list[Token] = []
    for word, _, _, spaced in macro.body:
        if word in arguments:
            result += arguments[word]
        else:
            result.append((word, start, end, spaced if result else blank))
        if len(result) > allowance:
            return None
    return result


class _Taken:
    """Takes tokens from the pending ones, and remembers how far it got."""

    def __init__(self, pending: list[Token]) -> None:
        self._pending = pending
        self.end = 0

    def peek(self) -> str:
        return self._pending[-1][0] if self._pending else ""

    def token(self) -> Token:
        token = self._pending.pop()
        self.end = max(self.end, token[2])
        return token

    def skip(self, word: str) -> bool:
        found = bool(word) and self.peek() == word
        if found:
            self.token()
        return found

    def until(self, closer: str) -> list[Token]:
        taken: list[Token] = []
        depth = 0
        while self._pending and (depth > 0 or not self.skip(closer)):
            taken.append(self.token())
            depth += (taken[-1][0] == "{") - (taken[-1][0] == "}")
        return taken

    def argument(self) -> list[Token]:
        if self.skip("{"):
            return self.until("}")
        return [self.token()] if self._pending else []

    def option(self) -> list[Token] | None:
        return self.until("]") if self.skip("[") else None


def _arguments(macro: Macro, call: Token, source: _Taken) -> dict[str, list[Token]]:
    source.skip(macro.prefix)
    if macro.starred:
        source.skip("*")
    values: list[list[Token]] = []
    if macro.default is not None:
        option = source.option()
        values.append([(word, *call[1:]) for word, *_ in macro.default] if option is None else option)
    values += [source.until(end) if end else source.argument() for end in macro.parameters[len(values) :]]
    return {f"#{number}": value for number, value in enumerate(values, 1)}


def _define(definer: str, pending: list[Token], table: dict[str, Macro]) -> None:
    source = _Taken(pending)
    source.skip("*")
    name = "".join(token[0] for token in source.argument())
    if definer == r"\let":
        source.skip("=")
        target = source.argument()
        macro = table.get(target[0][0], Macro(target)) if target else Macro([])
    elif definer == r"\DeclareMathOperator":
        macro = Macro([*tokenise(r"\operatorname{"), *source.argument(), *tokenise("}")])
    elif definer == r"\DeclarePairedDelimiter":
        body = [*tokenise(r"\left"), *source.argument(), *tokenise(r"#2\right"), *source.argument()]
        macro = Macro(_with_parameters(body), ("", ""), default=[], starred=True)
    else:
        macro = _plain_definition(source) if definer.endswith("def") else _latex_definition(source)
    if name.startswith("\\") and not (definer == r"\providecommand" and name in table):
        table[name] = macro


def _latex_definition(source: _Taken) -> Macro:
    count = "".join(token[0] for token in source.option() or ())
    default = source.option()
    parameters = ("",) * (int(count) if len(count) == 1 and count in "123456789" else 0)
    return Macro(_with_parameters(source.argument()), parameters, default=default)


def _plain_definition(source: _Taken) -> Macro:
    pattern = [token[0] for token in _with_parameters(source.until("{"))]
    ends = [word if word[0] != "#" else "" for word in pattern] + [""]
    parameters = tuple(ends[n + 1] for n, word in enumerate(pattern) if word[0] == "#")
    return Macro(_with_parameters(source.until("}")), parameters, prefix=ends[0])


def _with_parameters(tokens: list[Token]) -> list[Token]:
    """Join each `#` to its digit."""
    joined: list[Token] = []
    for token in tokens:
        if joined and joined[-1][0] == "#" and token[0].isdigit():
            joined[-1] = ("#" + token[0], *joined[-1][1:])
        else:
            joined.append(token)
    return joined
