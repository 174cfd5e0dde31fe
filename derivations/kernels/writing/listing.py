"""Straight-line code in which each value is computed once, and each buffer serves many values."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

_TEMPORARY = re.compile(r"\$\d+")
_LONGEST_INLINED = 72

Layout = tuple[str, ...]
"""The code of a buffer's dimensions, but for the last, which runs along the block."""


@dataclass(frozen=True)
class _Line:
    target: str
    code: str
    layout: Layout | None
    """Set for a call that can write into a buffer."""


class Listing:
    """Temporaries are called `$1`, `$2`, ... until the whole function is known."""

    def __init__(self, serials: Iterator[int]) -> None:
        self._serials = serials
        self._known: dict[str, str] = {}
        self._lines: list[_Line] = []

    def temporary(self) -> str:
        return f"${next(self._serials)}"

    def assign(self, code: str, layout: Layout | None = None) -> str:
        if code not in self._known:
            self._known[code] = self.temporary()
            self._lines.append(_Line(self._known[code], code, layout))
        return self._known[code]

    def write(self, statement: str) -> None:
        self._lines.append(_Line("", statement, None))

    def share_buffers(self) -> dict[str, Layout]:
        """Send results to buffers, each of which is free again after the last use of its value."""
        last_use = {name: at for at, line in enumerate(self._lines) for name in _TEMPORARY.findall(line.code)}
        buffers: dict[str, Layout] = {}
        busy_until: dict[str, int] = {}
        homes: dict[str, str] = {}
        for at, line in enumerate(self._lines):
            code = _TEMPORARY.sub(lambda found: homes.get(found[0], found[0]), line.code)
            if line.layout is None:
                self._lines[at] = _Line(line.target, code, None)
                continue
            free = [
                name for name, layout in buffers.items() if layout == line.layout and busy_until[name] <= at
            ]
            home = max(free, key=busy_until.__getitem__) if free else self.temporary()
            buffers[home], homes[line.target] = line.layout, home
            busy_until[home] = last_use.get(line.target, at)
            self._lines[at] = _Line("", f"{code[:-1]}, out={home})", line.layout)
        return buffers

    def statements(self, movable: bool = True) -> list[str]:
        """A short value that is used once is put in place. In a loop, one that reads a buffer must stay."""
        uses = Counter(name for line in self._lines for name in _TEMPORARY.findall(line.code))
        inlined: dict[str, str] = {}
        statements = []
        for line in self._lines:
            if "\n" in line.code:  # a loop: what it reads is computed before it
                waiting = filter(inlined.__contains__, _TEMPORARY.findall(line.code))
                statements += [f"{name} = {inlined.pop(name)}" for name in waiting]
            code = _TEMPORARY.sub(lambda found: inlined.pop(found[0], found[0]), line.code)
            can_move = len(code) < _LONGEST_INLINED and (movable or "$" not in code)
            if can_move and uses[line.target] == 1:
                inlined[line.target] = f"({code})"
            else:
                statements.append(f"{line.target} = {code}" if line.target else code)
        return statements


def name_temporaries(code: str, names: Iterator[str]) -> str:
    given = {found: next(names) for found in dict.fromkeys(_TEMPORARY.findall(code))}
    return _TEMPORARY.sub(lambda found: given[found[0]], code)
