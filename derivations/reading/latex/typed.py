"""Signs as they are typed in plain text, where LaTeX would print something else: `!=` and `~`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from derivations.reading.latex.tokens import Token, spell
from derivations.reading.latex.vocabulary import COMPARISONS

_LAWS = (
    "[NUBFt]|MVN|Norm(?:al)?|Gaussian|Unif(?:orm)?|Bern(?:oulli)?|Bin(?:om(?:ial)?)?|Poi(?:s|sson)?|Beta"
    r"|Exp(?:onential)?|Gam(?:ma)?|Geom(?:etric)?|Dir(?:ichlet)?|Cat(?:egorical)?|Mult(?:inomial)?|Laplace"
    r"|Cauchy|\\Gamma|\\chi"
)
_LAW = re.compile(
    rf"\{{?(?:\\(?:math[a-z]+|text[a-z]*|operatorname|cal|rm)\{{?)?(?:{_LAWS})\}}?"
    r"(?:(?:[_^](?:\w|\{[^{}]*\}))*(?:\\left)?[(\[]|(?<=\\chi)\^2|(?<=t)_)"
)
_ZERO = re.compile(r"0(?![\d.!^])")
_DEPTHS = {**dict.fromkeys("([{", 1), **dict.fromkeys(")]}", -1)}
_SEPARATORS = frozenset({",", ";", r"\quad", r"\qquad"})


def with_typed_signs(tokens: list[Token]) -> list[Token]:
    words = {token[0] for token in tokens}
    if "!" in words and "=" in words:
        tokens = _with_unequal(tokens)
    if "~" in words:
        tokens = [token for statement in _statements(tokens) for token in _with_law(statement)]
    return tokens


def _with_unequal(tokens: list[Token]) -> list[Token]:
    marks = [n for n, token in enumerate(tokens) if token[0] == "!"]
    joined = [n for n in marks if spell(tokens[n + 1 : n + 2]) == "="]
    has_factorial = len(joined) < len(marks)
    result = [*tokens]
    for n in reversed(joined):
        _, start, _, is_apart = tokens[n]
        right = spell(tokens[n + 2 : n + 4])
        # Scanned text has `n !=n(n-1) !`, and no factorial is ever 0.
        if (is_apart and (right.startswith(" ") or not has_factorial)) or _ZERO.match(right.lstrip()):
            result[n : n + 2] = [(r"\neq", start, tokens[n + 1][2], is_apart)]
    return result


def _statements(tokens: list[Token]) -> Iterator[list[Token]]:
    start = 0
    for position in _outside_brackets(tokens):
        if tokens[position][0] in _SEPARATORS:
            yield tokens[start : position + 1]
            start = position + 1
    yield tokens[start:]


def _outside_brackets(tokens: list[Token]) -> Iterator[int]:
    depth = 0
    for position, token in enumerate(tokens):
        depth += _DEPTHS.get(token[0], 0)
        if depth <= 0:
            yield position


def _with_law(statement: list[Token]) -> list[Token]:
    """A `~` is a space, unless the statement has no other relation and the name of a law follows."""
    outside = [*_outside_brackets(statement)]
    if any(statement[n][0] in COMPARISONS for n in outside):
        return statement
    result = [*statement]
    for n in outside[1:]:
        word, start, end, is_apart = statement[n]
        follows_value = is_apart or statement[n - 1][0] not in ("}", "~")
        if word == "~" and follows_value and _LAW.match("".join(t[0] for t in statement[n + 1 : n + 30])):
            result[n] = (r"\sim", start, end, is_apart)
    return result
