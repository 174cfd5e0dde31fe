"""The environments that display mathematics, and the delimiters with which a macro may stand in for one."""

from __future__ import annotations

import re

from derivations.reading.latex.tokens import Token, spell

_PLAIN = (
    "equation align flalign eqnarray subeqnarray gather multline displaymath math"
    " aligned split gathered lgathered rgathered multlined"
)
_BREQN = ("dmath", "dseries", "darray")
_IEEE = ("IEEEeqnarray", "IEEEeqnarraybox", "IEEEeqnarrayboxm")
_COUNTED = ("alignat", "xalignat", "xxalignat", "alignedat")

NUMBERED_CASES = ("numcases", "subnumcases")
"""Their argument is the left side."""
WITH_OPTIONS = frozenset({*_BREQN, *_IEEE, "empheq"})
WITH_LAYOUT = frozenset({*_COUNTED, *_IEEE, "empheq", "array", "subarray"})
"""Their argument says how to set the columns."""
DISPLAYS = frozenset({*_PLAIN.split(), *_BREQN, *_IEEE, *_COUNTED, *NUMBERED_CASES, "empheq"})

DISPLAY = rf"\{{(?:{'|'.join(sorted(DISPLAYS))})\*?\}}"
r"""The pattern of what follows a display's `\begin` or `\end`."""
OPENING = rf"\\begin\s*{DISPLAY}|\\\["
CLOSING = rf"\\end\s*{DISPLAY}|\\\]"

_LONGEST_DELIMITER = max(map(len, DISPLAYS)) + 4


def delimiters(tokens: list[Token]) -> list[tuple[int, int]]:
    """The position of each delimiter of a display, with 1 if it opens, -1 if it closes, and 0 for `$$`."""
    found: list[tuple[int, int]] = []
    for position, token in enumerate(tokens):
        if token[0] in (r"\begin", r"\end", r"\[", r"\]", "$"):
            source = spell(tokens[position : position + _LONGEST_DELIMITER]).lstrip()
            if match := re.match(rf"({OPENING})|({CLOSING})|\$\$", source):
                found.append((position, bool(match[1]) - bool(match[2])))
    return found


def displayed(tokens: list[Token]) -> list[Token]:
    """What a wrapper's expansion displays, without the boxes and the words round it."""
    found = delimiters(tokens)
    if not found:
        return tokens
    (first, _), (last, direction) = found[0], found[-1]
    is_closed = last > first and direction <= 0
    return tokens[first + (tokens[first][0] == r"\[") : last if is_closed else None]
