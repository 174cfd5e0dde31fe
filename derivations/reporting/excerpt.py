"""The source lines of a diagnostic, with carets under the right characters."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rich.cells import cell_len

from derivations.formula.tree import Span
from derivations.reporting.diagnostics import Diagnostic
from derivations.reporting.printable import printable

TAB = "    "


class Line(NamedTuple):
    """A line as it is shown. A gap in the excerpt has no number."""

    number: int | None
    text: str
    carets: str = ""


def excerpt(diagnostic: Diagnostic, width: int) -> list[Line]:
    """The lines of the left side, the sign and the underline, in at most `width` terminal cells each."""
    source, left = diagnostic.source, diagnostic.context
    sign = Span(diagnostic.offset, diagnostic.offset + 1)
    spans = {line for part in (left, sign, diagnostic.underline) for line in _ends(_lines(source.text, part))}
    lines: list[Line] = []
    previous = None
    for span in sorted(spans):
        if previous and source.text[previous.end : span.start].strip():
            lines.append(Line(None, ""))
        parts = _split(source.text, span, diagnostic.underline)
        focus = (sign if span.start <= sign.start <= span.end else left).start - span.start
        lines.append(Line(source.place(span.start).line, *_cut(*parts, width, focus)))
        previous = span
    return lines


def _lines(text: str, part: Span) -> Iterator[Span]:
    """Each line that the part touches, unless it is blank."""
    start = text.rfind("\n", 0, part.start) + 1
    while start < min(part.end, len(text)):
        end = text.find("\n", start)
        end = len(text) if end < 0 else end
        if text[start:end].strip():
            yield Span(start, end)
        start = end + 1


def _ends(lines: Iterable[Span]) -> list[Span]:
    """Of a tall part, the first two lines and the last."""
    every = list(lines)
    return every[:2] + every[-1:]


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
