"""How much work a step on a page may take."""

from __future__ import annotations

_MOST, _LEAST, _REGAINED = 500_000, 90_000, 15_000


class Patience:
    """Work that settles nothing uses it up, so that a page beyond our reach is soon done with."""

    def __init__(self) -> None:
        self.work = _MOST

    def note(self, wasted: int) -> None:
        self.work = max(_LEAST, min(_MOST, self.work - 2 * wasted + _REGAINED))
