"""Two walks from a world to its neighbours: towards a violation, and towards a simpler one."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping

from flint import arb

from derivations.formula.budget import OutOfBudgetError
from derivations.witness.inquiry import Inquiry
from derivations.witness.observation import Observation, Status
from derivations.witness.sampling.sampler import Cell, Key
from derivations.witness.values import Value, ball

_DESCENT_STEPS = 60
_DESCENT_WORK = 5_000
_SHRINKING_WORK = 4_000
_SIZES = ("count", "dimension")


def descend(inquiry: Inquiry, seen: Observation) -> Observation:
    """A pattern search that narrows an inequality's margin, until it is violated or will not narrow."""
    floor = inquiry.budget.left - _DESCENT_WORK
    keys = [
        key for key, cell in seen.world.cells.items() if not cell.span.discrete and cell.role not in _SIZES
    ]
    steps = dict.fromkeys(keys, 0.5)
    for n in range(_DESCENT_STEPS if keys else 0):
        key = keys[n % len(keys)]
        if inquiry.budget.left < floor or (cell := seen.world.cells.get(key)) is None:
            break
        moved = (cell.value + steps[key] * ball(cell.span.room(cell.value))).mid()
        trial = inquiry.revisit(seen.world.pinned({key: moved}), [key]) if cell.span.holds(moved) else None
        if trial is not None and trial.status is Status.DIFFERS:
            return trial
        if trial is not None and trial.status is Status.AGREES and trial.margin < seen.margin:
            seen, steps[key] = trial, 2 * steps[key]
        else:
            steps[key] *= -0.5
    return seen


class _Shrinker:
    """Each change that it keeps leaves the claim failing in the same way, and the constraints met."""

    def __init__(self, inquiry: Inquiry, seen: Observation) -> None:
        self.inquiry, self.seen = inquiry, seen
        self.floor = inquiry.budget.left - _SHRINKING_WORK
        self.settled: dict[Key, None] = {}

    def accepts(self, changes: Mapping[Key, Value]) -> bool:
        frozen = {**self.settled, **changes}
        trial = self.inquiry.revisit(self.seen.world.pinned(changes), frozen)
        if trial is None or trial.status is not self.seen.status:
            return False
        if trial.error is not None and not self.inquiry.breaks_declared_range(trial):
            return False
        self.seen = trial
        self.settled.update(dict.fromkeys(changes))
        return True

    @property
    def has_time(self) -> bool:
        return self.inquiry.budget.left > self.floor

    def cells(self, *, sizes: bool) -> dict[Key, Cell]:
        cells = self.seen.world.cells.items()
        return {key: cell for key, cell in cells if cell.role != "hidden" and (cell.role in _SIZES) == sizes}

    def shrink_sizes(self) -> None:
        for key, cell in self.cells(sizes=True).items():
            smaller = (size for size in range(1, cell.value) if cell.span.holds(size))
            any(self.has_time and self.accepts({key: size}) for size in smaller)

    def round_values(self) -> None:
        cells = self.cells(sizes=False)
        rounded = {key: next(_roundings(cell), cell.value) for key, cell in cells.items()}
        if rounded and self.accepts(rounded):
            cells = {
                key: cell
                for key, cell in self.cells(sizes=False).items()
                if not key[1] and cell.role == "scalar"
            }
            for key, cell in cells.items():
                if self.has_time and abs(cell.value) > 1 and cell.span.holds(1):
                    self.accepts({key: 1})
            return
        for key in cells:
            if key in self.seen.world.cells:
                any(
                    self.has_time and self.accepts({key: value})
                    for value in _roundings(self.seen.world.cells[key])
                )


def _roundings(cell: Cell) -> Iterator[Value]:
    """Round numbers near the cell's value, roundest first. Zero hides too much to be an example."""
    x = float(cell.value)
    if cell.span.discrete or abs(x) > 10**9:
        return
    whole = round(x) or (1 if x > 0 else -1)
    fractions = [(round(x * scale), scale) for scale in (2, 4, 10, 100, 1000)]
    candidates = [whole, whole + 1, *(arb(top) / scale for top, scale in fractions if top % scale)]
    yield from (value for value in candidates if value != 0 and cell.span.holds(value))


def shrink(inquiry: Inquiry, seen: Observation) -> Observation:
    """The same failure at the smallest sizes and with round numbers, as far as a little work finds them."""
    shrinker = _Shrinker(inquiry, seen)
    with contextlib.suppress(OutOfBudgetError):
        shrinker.shrink_sizes()
        shrinker.round_values()
    return shrinker.seen
