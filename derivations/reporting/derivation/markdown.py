"""A derivation as Markdown that `derivations check` can read."""

from __future__ import annotations

import re

from derivations.estimation.derivation import Derivation, Given, Prose
from derivations.reporting.derivation.latex import escape
from derivations.reporting.derivation.rows import Part, Row, parts, render_prose


def as_markdown(derivation: Derivation) -> str:
    blocks = (f"# {_prose(derivation.title)}", *map(_block, parts(derivation)))
    return "\n\n".join(filter(None, blocks)).replace("-->\n\n<!--", "-->\n<!--") + "\n"


def _block(block: Part) -> str:
    match block:
        case Given(latex):
            return f"<!-- given: {' '.join(latex.split()).replace('-->', '-- >')} -->"
        case Prose(text, role):
            return {"heading": "## ", "stop": "> ", "paragraph": ""}[role] + _prose(text)
        case list():
            return "$$\n\\begin{aligned}\n" + " \\\\\n".join(map(_row, block)) + "\n\\end{aligned}\n$$"
    return ""


def _prose(text: str) -> str:
    return render_prose(text, lambda words: re.sub(r"([\\`*_<\[])", r"\\\1", words), "${}$".format)


def _row(row: Row) -> str:
    note = rf" && \text{{{escape(row.note)}}}" if row.note else ""
    return f"{row.left} &= {row.right}{note}".lstrip()
