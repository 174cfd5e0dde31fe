"""A derivation for the terminal: signs aligned, and reasons in the margin."""

from __future__ import annotations

import textwrap

from rich.cells import cell_len

from derivations.estimation.derivation import Derivation, Prose
from derivations.reporting.derivation.rows import Part, Row, parts, render_prose
from derivations.reporting.derivation.unicode import as_unicode
from derivations.reporting.printable import printable

_UNBROKEN = "\N{NO-BREAK SPACE}"


def as_text(derivation: Derivation, width: int = 100) -> str:
    blocks = (_underlined(derivation.title, "═"), *(_block(block, width) for block in parts(derivation)))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _block(block: Part, width: int) -> str:
    match block:
        case Prose(text, "heading"):
            return _underlined(text, "─")
        case Prose(text, role):
            margin = "│ " if role == "stop" else ""
            lines = textwrap.fill(_prose(text), width, initial_indent=margin, subsequent_indent=margin)
            return lines.replace(_UNBROKEN, " ")
        case list():
            return _chain(block, width)
    return ""


def _prose(text: str) -> str:
    return printable(render_prose(text, str, lambda latex: as_unicode(latex).replace(" ", _UNBROKEN)))


def _underlined(text: str, stroke: str) -> str:
    heading = _prose(text).replace(_UNBROKEN, " ")
    return f"{heading}\n{stroke * cell_len(heading)}"


def _chain(found: list[Row], width: int) -> str:
    lefts = [as_unicode(row.left) for row in found]
    column = max(map(cell_len, lefts))
    lines = []
    for left, row in zip(lefts, found, strict=True):
        line = f"    {' ' * (column - cell_len(left))}{left} = {as_unicode(row.right)}"
        gap = width - cell_len(line) - cell_len(row.note)
        if row.note and gap < 3:
            lines += [line, row.note.rjust(width)]
        else:
            lines.append(f"{line}{' ' * gap}{row.note}".rstrip())
    return "\n".join(map(printable, lines))
