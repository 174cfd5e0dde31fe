"""The places where notation can be read in more than one way, and the way taken at each."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from derivations.reading.latex.items import Item


class Turn(NamedTuple):
    """A way to read something other than the likeliest."""

    description: str
    strained: bool = False


class Forks:
    """Answers the parser's questions: with the likeliest way, except at the forks in `taken`."""

    def __init__(self, taken: Mapping[Item, Turn] | None = None) -> None:
        self._taken = taken or {}
        self._met: dict[Turn, list[Item]] = {}

    def turns(self, item: Item, description: str, strained: bool = False) -> bool:
        """Whether to read the item in the way described, in place of the likeliest."""
        turn = Turn(description, strained)
        self._met.setdefault(turn, []).append(item)
        return self._taken.get(item) == turn

    def others(self) -> Iterator[tuple[Turn, Forks]]:
        """Each kind of fork turned everywhere, and then at each place alone. Strained ones come last."""
        for turn, items in sorted(self._met.items(), key=lambda entry: entry[0].strained):
            yield turn, Forks(dict.fromkeys(items, turn))
            if len(items) > 1:
                yield from ((turn, Forks({item: turn})) for item in items)
