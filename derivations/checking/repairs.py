"""The search for one small edit that makes a failed claim hold."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import islice, zip_longest
from typing import NamedTuple

from derivations.checking.attempts import Attempt, attempt
from derivations.checking.step import Repair
from derivations.formula.edits import Edit, small_edits
from derivations.formula.symbols import free_symbols
from derivations.formula.tree import Call, Index, Reduction, Span, Sym

_WORK_FOR_EACH = 150_000


class Mend(NamedTuple):
    edit: Edit
    place: int
    """Which part of the claim was edited."""
    mended: Attempt

    @property
    def blame(self) -> Span | None:
        return self.edit.site.node.span or self.edit.old.span

    @property
    def repair(self) -> Repair | None:
        span = self.edit.old.span
        return Repair(span, self.edit.replacement, self.edit.description) if span else None


def find_mend(
    failed: Attempt, places: Iterable[int], tries: int, worth_trying: Callable[[Edit], bool] = lambda _: True
) -> Mend | None:
    """The mended claim has to hold in other worlds than the one in which it failed."""
    candidates = (pair for pair in _edits(failed, places) if worth_trying(pair[1]))
    for place, edit in islice(candidates, tries):
        mended = attempt(
            failed.claim.with_part(place, edit.tree), failed.scope, failed.hold, work=_WORK_FOR_EACH, seed=1
        )
        if mended.holds and mended.testimony and not mended.testimony.narrowed:
            return Mend(edit, place, mended)
    return None


def _edits(failed: Attempt, places: Iterable[int]) -> Iterator[tuple[int, Edit]]:
    """Three edits of the likeliest part for each one of the others."""
    symbols = _plain_symbols(failed)
    first, *others = (_numbered(place, small_edits(failed.claim.parts[place], symbols)) for place in places)
    for turn in zip_longest(first, first, first, *others):
        yield from filter(None, turn)


def _numbered(place: int, edits: Iterator[Edit]) -> Iterator[tuple[int, Edit]]:
    return ((place, edit) for edit in edits)


def _plain_symbols(failed: Attempt) -> list[Sym]:
    """What the claim uses as a number, and so might have been meant elsewhere in it."""
    nodes = [node for part in failed.claim.parts for node in part.walk()]
    others = {node.children[0] for node in nodes if isinstance(node, Index | Call | Reduction)}
    symbols = (symbol for part in failed.claim.parts for symbol in free_symbols(part))
    return [symbol for symbol in dict.fromkeys(symbols) if symbol not in others]
