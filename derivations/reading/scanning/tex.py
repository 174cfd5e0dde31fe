"""TeX documents."""

from __future__ import annotations

import re

from derivations.reading.scanning.scanner import (
    ENVIRONMENTS,
    FORMULAS,
    Dialect,
    Rule,
    Scanner,
    delimited,
    hidden_until,
    hide,
    line_comment,
    turn,
)

_THEOREM = r"(?:theorem|thm|lemma|lem|proposition|prop|corollary|cor|claim)\*?"
_SHORTHAND = re.compile(
    rf"\\(?:def|(?:re)?newcommand)\{{?\\([a-zA-Z]+)\}}?\s*\{{\s*\\(begin|end)\{{(?:{ENVIRONMENTS})\*?\}}\s*\}}"
)
_VERBATIM = ("verbatim", "Verbatim", "lstlisting", "minted", "comment", "tikzpicture")


def _new_environment(scanner: Scanner, head: re.Match[str]) -> int:
    opening = scanner.braced(head.end())
    closing = scanner.find(r"\S", opening)
    end = scanner.braced(closing.start()) if closing and closing[0] == "{" else opening
    return scanner.mark("hidden", head.start(), end)


_RULES: dict[str, Rule] = {
    r"%[^\n]*": line_comment,
    r"\\(?:verb\*?|lstinline)(?P<quote>[^a-zA-Z\s{\[])[^\n]{0,500}?(?P=quote)": hide,
    r"\\(?:url|href)\{[^{}\n]*\}": hide,
    **{rf"\\begin\{{{name}\*?\}}": hidden_until(rf"\\end\{{{name}\*?\}}") for name in _VERBATIM},
    r"\\iffalse(?![a-zA-Z])": hidden_until(r"\\(?:fi|else)(?![a-zA-Z])"),
    r"\\(?:re)?newenvironment\*?\{[^{}]*\}[^{]{0,100}(?=\{)": _new_environment,
    r"\\(?:chapter|(?:sub)*section)(?![a-zA-Z])": turn("heading"),
    rf"\\begin\{{{_THEOREM}\}}": turn("theorem"),
    r"\\begin\{\w?proof\}": turn("proof"),
    rf"\\end\{{(?:{_THEOREM}|\w?proof)\}}": turn("end"),
    **FORMULAS,
}


def tex_dialect(text: str) -> Dialect:
    r"""The rules for a document, which may have shorthands of its own, such as `\be` and `\ee`."""
    shorthands: dict[str, list[str]] = {"begin": [], "end": []}
    for name, role in _SHORTHAND.findall(text):
        shorthands[role].append(rf"\\{name}(?![a-zA-Z])")
    if not all(shorthands.values()):
        return Dialect(_RULES)
    return Dialect(
        {**_RULES, "|".join(shorthands["begin"]): delimited("display", "|".join(shorthands["end"]))}
    )
