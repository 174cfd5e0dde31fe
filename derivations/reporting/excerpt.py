"""The source lines of a diagnostic, with carets under the right characters."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from rich.cells import cell_len

from derivations.formula.tree import Span
from derivations.reporting.diagnostics import Diagnostic
from derivations.reporting.printable import printable

MOST_LINES = 5
TAB = "    "


class Line(NamedTuple):
    """A line as it is shown. A gap in the excerpt has no number."""

    number: int | None
    text: str
    carets: str = ""


def excerpt(diagnostic: Diagnostic, width: int) -> list[Line]:
    """From the left side down to the underline, in at most `width` terminal cells a line."""
    text, underline = diagnostic.source.text, diagnostic.underline
    first = min(diagnostic.context, diagnostic.offset, underline.start)
    spans = list(_lines(text, first, max(diagnostic.offset, underline.end - 1)))
    shown = _choose(spans, diagnostic) if len(spans) > MOST_LINES else range(len(spans))
    lines: list[Line] = []
    for index in shown:
        if lines and index - 1 not in shown:
            lines.append(Line(None, ""))
        number = diagnostic.source.place(spans[index].start).line
        lines.append(
            Line(number, *_cut(*_split(text, spans[index], underline), width, first - spans[index].start))
        )
    return lines


def _lines(text: str, first: int, last: int) -> Iterator[Span]:
    start = text.rfind("\n", 0, first) + 1
    while start <= last and start < len(text):
        end = text.find("\n", start)
        end = len(text) if end < 0 else end
        if text[start:end].strip():
            yield Span(start, end)
        start = end + 1


def _choose(spans: list[Span], diagnostic: Diagnostic) -> list[int]:
    """The lines that matter most: the first of the left side, the sign's, and the underline's first two."""
    sign, blamed = (
        sum(span.end < offset for span in spans) for offset in (diagnostic.offset, diagnostic.underline.start)
    )
    return sorted({0, sign - 1, sign, blamed, blamed + 1} & set(range(len(spans))))


def _split(text: str, line: Span, underline: Span) -> tuple[str, str, str]:
    """The line before, within and after the underline, which leaves out the spaces at its ends."""
    start, end = (min(max(offset, line.start), line.end) for offset in underline)
    marked = text[start:end]
    start += len(marked) - len(marked.lstrip())
    end = start + len(marked.strip())
    before, within, after = text[line.start : start], text[start:end], text[end : line.end].rstrip()
    return (before, within, after) if within else (text[line.start : line.end].rstrip(), "", "")


def _cut(before: str, within: str, after: str, width: int, focus: int) -> tuple[str, str]:
    """Fit a line to the width, around its underline or, failing that, from `focus` on."""
    if not within:
        if cell_len(_shown(before)) > width and 0 < focus < len(before):
            before = "…" + before[focus:]
        return _head(_shown(before), width), ""
    before, within, after = map(_shown, (before, within, after))
    room = max(width - cell_len(within) - min(cell_len(after), width // 5), width // 4)
    before = _head(before[::-1], room)[::-1]
    line = _head(before + within + after, width)
    indent = cell_len(before)
    return line, " " * indent + "^" * max(min(cell_len(within), cell_len(line) - indent), 1)


def _shown(text: str) -> str:
    return printable(text.replace("\t", TAB))


def _head(text: str, width: int) -> str:
    """As much of the start as fits, with an ellipsis for the rest."""
    if cell_len(text) <= width:
        return text
    text = text[:width]
    while cell_len(text) >= width:
        text = text[:-1]
    return text + "…"
