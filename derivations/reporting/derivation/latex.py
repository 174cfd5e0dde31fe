"""A derivation as LaTeX. A fragment needs the packages amsmath and amssymb."""

from __future__ import annotations

import re

from derivations.estimation.derivation import Derivation, Given, Prose
from derivations.reporting.derivation.rows import Part, Row, parts, render_prose

_PREAMBLE = r"""\documentclass[a4paper]{article}
\usepackage[margin=22mm]{geometry}
\usepackage{amsmath, amssymb}
\allowdisplaybreaks
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.6em}
\begin{document}
"""
_SPELT = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}


def as_latex(derivation: Derivation, document: bool = False) -> str:
    blocks = (rf"\section*{{{_prose(derivation.title)}}}", *map(_block, parts(derivation)))
    # A blank line before a display would open an empty paragraph.
    body = "\n\n".join(filter(None, blocks)).replace("\n\n\\begin{align*}", "\n\\begin{align*}") + "\n"
    return f"{_PREAMBLE}\n{body}\n\\end{{document}}\n" if document else body


def escape(words: str) -> str:
    return re.sub(r"[\\~^#$%&_{}]", lambda found: _SPELT.get(found[0], "\\" + found[0]), words)


def _block(block: Part) -> str:
    match block:
        case Given(latex):
            return f"% given: {' '.join(latex.split())}"
        case Prose(text, "heading"):
            return rf"\subsection*{{{_prose(text)}}}"
        case Prose(text, "stop"):
            return rf"\emph{{{_prose(text)}}}"
        case Prose(text):
            return _prose(text)
        case list():
            return "\\begin{align*}\n" + " \\\\\n".join(map(_row, block)) + "\n\\end{align*}"
    return ""


def _prose(text: str) -> str:
    return render_prose(text, escape, "${}$".format)


def _row(row: Row) -> str:
    """The reason goes in the tag, which amsmath moves down where a long row leaves it no room."""
    reason = rf"{{\footnotesize\itshape {escape(row.reason)}}}" if row.reason else ""
    note = r"\quad ".join(filter(None, (reason, escape(row.number))))
    return f"{row.left} &= {row.right}".lstrip() + (rf" \tag*{{{note}}}" if note else "")
