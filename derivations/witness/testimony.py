"""The witness's public face: whether a claim holds in sampled worlds."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from derivations.context.problem import Problem
from derivations.formula.budget import Budget, OutOfBudgetError
from derivations.formula.tree import Expr, Logic, Pow, Relation, Sym
from derivations.witness import search
from derivations.witness.compiler import Trait, profile
from derivations.witness.display import show_apart, show_world
from derivations.witness.inquiry import Inquiry
from derivations.witness.observation import Observation, Status
from derivations.witness.scope import allowance
from derivations.witness.values import PRECISION, UndefinedError, UnsettledError, precision
from derivations.witness.world import World

_WORLDS = 6
_QUORUM = 2
"""The fewest worlds, none with a size of 1, in which a claim must agree."""
_FEWEST_TURNS = 3
_AMPLE_WORK = 6_000
"""Past this, a costly claim makes do with the fewest turns."""
_PATIENCE = 15_000
"""The work that may go on unusable worlds, and as much again for each world that agrees."""
_EXTRA_TURNS = 32
_EXTRA_WORK = {False: 400, True: 3_000}
"""A claim goes on to further worlds while it has cost less than this, by whether it is rugged."""
_MISHAPS = (UnsettledError, RecursionError, ArithmeticError, TypeError, ValueError)
"""What a claim that we cannot evaluate may raise, the last three from inside Arb."""


class Finding(Enum):
    HOLDS = auto()
    FAILS = auto()
    UNKNOWN = auto()


@dataclass(frozen=True)
class Testimony:
    finding: Finding
    worlds: int = 0
    """How many agreed."""
    reason: str = ""
    values: Mapping[Sym, str] = field(default_factory=dict)
    """The counterexample."""
    left: str = ""
    right: str = ""
    narrowed: bool = False
    """In some world one side was defined and the other was not."""
    partly: bool = False
    """It failed, yet held in some world with no size of 1."""


def examine(
    problem: Problem, budget: Budget, *, worlds: int = _WORLDS, seed: int = 0, shrink: bool = True
) -> Testimony:
    """Test a claim in about `worlds` worlds: more if it is cheap or has corners, and fewer if it is costly.

    Without `shrink`, a failure comes with no counterexample, and as soon as it is seen.
    """
    found: list[Testimony] = []
    with precision(PRECISION):
        for claim, premises in _directions(problem.claim):
            hearing = _Hearing(Inquiry(claim, premises, problem.setting, budget, seed), worlds)
            found.append(hearing.testimony(shrink))
            if found[-1].finding is Finding.FAILS:
                return replace(
                    found[-1], partly=any(part.partly or part.finding is Finding.HOLDS for part in found)
                )
    weakest = min(found, key=lambda part: (part.finding is Finding.HOLDS, part.worlds))
    return replace(weakest, narrowed=any(part.narrowed for part in found))


class Screen:
    """Sifts edits of a failing claim, at the cost of one evaluation each.

    It keeps the world in which the claim failed, and with it the value of every integral, sum and
    expectation that an edit leaves alone. Of an equivalence it keeps a world for either direction.
    """

    def __init__(self, problem: Problem, budget: Budget) -> None:
        self._budget, self._kept = budget, list[tuple[Inquiry, World]]()
        start = budget.left
        with precision(PRECISION), suppress(OutOfBudgetError, *_MISHAPS):
            for claim, premises in _directions(problem.claim):
                hearing = _Hearing(Inquiry(claim, premises, problem.setting, budget, 0), _WORLDS)
                if seen := hearing.failure() or next(iter(hearing.agreed), None):
                    self._kept.append((hearing.inquiry, seen.world))
        self._work = _AMPLE_WORK + 3 * (start - budget.left)

    def may_hold(self, claim: Expr) -> bool:
        """Whether an edit over the same setting holds there, at a cost like that of the original."""
        with precision(PRECISION), allowance(self._budget, self._work), suppress(UndefinedError, *_MISHAPS):
            return all(_holds_in(claim, inquiry, world) for inquiry, world in self._kept)
        return False


def _holds_in(claim: Expr, inquiry: Inquiry, world: World) -> bool:
    for conclusion, premises in _directions(claim):
        is_met = all(part in inquiry.premises or inquiry.agrees(part, world) for part in premises)
        if is_met and not inquiry.agrees(conclusion, world):
            return False
    return True


def _directions(claim: Expr) -> list[tuple[Expr, tuple[Expr, ...]]]:
    """Each conclusion, with the premises that its worlds must solve."""
    if not isinstance(claim, Logic) or claim.connective not in ("implies", "iff"):
        return [(claim, ())]
    first, second = claim.operands
    forwards = [(conclusion, (first, *premises)) for conclusion, premises in _directions(second)]
    if claim.connective == "implies":
        return forwards
    # A solved form needs no solving, so it shows a failure sooner.
    is_solved = isinstance(second, Relation) and isinstance(second.left, Sym | Pow)
    return [(first, (second,)), *forwards] if is_solved else [*forwards, (first, (second,))]


class _Hearing:
    def __init__(self, inquiry: Inquiry, worlds: int) -> None:
        self.inquiry, self.worlds = inquiry, worlds
        self.start = inquiry.budget.left
        self.agreed: list[Observation] = []
        self.solid = 0
        """Of the worlds that agreed, how many had no size of 1, in which too much is true."""
        self.wasted = 0
        self.is_rugged = False

    def failure(self) -> Observation | None:
        return self._sample() or self._hunt()

    def testimony(self, shrink: bool) -> Testimony:
        try:
            if failure := self.failure():
                return self._refutation(failure, shrink)
            reason = self.inquiry.obstacle
        except OutOfBudgetError:
            reason = "it takes too much work to evaluate"
        except RecursionError:
            reason = "it is nested too deeply to evaluate"
        except UnsettledError as error:
            reason = str(error)
        except _MISHAPS as error:
            return Testimony(Finding.UNKNOWN, reason=f"the witness failed, which is a bug of ours: {error!r}")
        if self.solid < min(_QUORUM, self.worlds):
            return Testimony(Finding.UNKNOWN, len(self.agreed), reason, narrowed=self.inquiry.narrowed)
        return Testimony(Finding.HOLDS, len(self.agreed), narrowed=self.inquiry.narrowed)

    def _sample(self) -> Observation | None:
        obstacle = ""
        for turn in range(self.worlds + _EXTRA_TURNS):
            if not self._goes_on(turn):
                break
            before = self.inquiry.budget.left
            seen = self.inquiry.visit(turn)
            if seen is None:
                self.wasted += before - self.inquiry.budget.left
                obstacle = obstacle or self.inquiry.obstacle
                continue
            if seen.status is not Status.AGREES:
                return seen
            self.agreed.append(seen)
            if not seen.world.cells:
                self.solid = _QUORUM
                break
            self._take_stock(seen)
        self.inquiry.obstacle = obstacle or "it could be tested at a size of 1 only"
        return None

    def _take_stock(self, seen: Observation) -> None:
        cells = seen.world.cells.values()
        sizes = [cell for cell in cells if cell.role in ("count", "dimension") and cell.span.high != 1]
        self.solid += all(cell.value > 1 for cell in sizes)
        if len(self.agreed) == 1:
            self.is_rugged = (
                profile(self.inquiry.claim).has(Trait.KINKED)
                or self.inquiry.has_inequality
                or bool(self.inquiry.premises)
                or any(cell.span.discrete and cell.role in ("scalar", "index") for cell in cells)
            )

    def _goes_on(self, turn: int) -> bool:
        spent = self.start - self.inquiry.budget.left
        if self.wasted > _PATIENCE * (1 + len(self.agreed)):
            return False
        if self.solid < _QUORUM:
            return turn < (2 * self.worlds if self.agreed else self.worlds)
        if turn < min(_FEWEST_TURNS, self.worlds):
            return True
        return spent < (_AMPLE_WORK if turn < self.worlds else _EXTRA_WORK[self.is_rugged])

    def _hunt(self) -> Observation | None:
        """Plain sampling misses a narrow violation, so go looking from the closest calls."""
        calls = [seen for seen in self.agreed if 0 < seen.margin < 1]
        closest = sorted(calls, key=lambda seen: seen.margin)[:1]
        starts = [*closest, *(seen for seen in calls[:_QUORUM] if seen is not closest[0])]
        return next(filter(None, (search.descend(self.inquiry, seen) for seen in starts)), None)

    def _refutation(self, seen: Observation, shrink: bool) -> Testimony:
        reason = seen.remark or "the sides differ"
        bare = Testimony(
            Finding.FAILS, len(self.agreed), reason, narrowed=self.inquiry.narrowed, partly=self.solid > 0
        )
        if not shrink:
            return bare
        seen = search.shrink(
            self.inquiry, seen, (self.start - self.inquiry.budget.left) // (len(self.agreed) + 1)
        )
        left, right = show_apart(seen.left, seen.right)
        return replace(bare, values=show_world(seen.world), left=left, right=right)
