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
from derivations.witness.display import show_apart, show_world
from derivations.witness.hearing import AMPLE_WORK, Hearing
from derivations.witness.inquiry import Inquiry
from derivations.witness.observation import Observation
from derivations.witness.scope import allowance
from derivations.witness.values import PRECISION, UndefinedError, UnsettledError, precision
from derivations.witness.world import World

_WORLDS = 6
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
    heard: list[Hearing] = []
    with precision(PRECISION):
        try:
            for claim, premises in _directions(problem.claim):
                heard.append(Hearing(Inquiry(claim, premises, problem.setting, budget, seed), worlds))
                with suppress(OutOfBudgetError):
                    if failure := heard[-1].failure():
                        return _refutation(heard, failure, shrink)
        except UnsettledError as error:
            return Testimony(Finding.UNKNOWN, reason=str(error))
        except RecursionError:
            return Testimony(Finding.UNKNOWN, reason="it is nested too deeply to evaluate")
        except _MISHAPS as error:
            return Testimony(Finding.UNKNOWN, reason=f"the witness failed, which is a bug of ours: {error!r}")
    return _summary(heard, budget)


def _refutation(heard: list[Hearing], seen: Observation, shrink: bool) -> Testimony:
    last, reason = heard[-1], seen.remark or "the sides differ"
    partly = any(hearing.solid for hearing in heard)
    bare = Testimony(Finding.FAILS, len(last.agreed), reason, narrowed=last.inquiry.narrowed, partly=partly)
    if not shrink:
        return bare
    seen = search.shrink(last.inquiry, seen, last.cost)
    left, right = show_apart(seen.left, seen.right)
    return replace(bare, values=show_world(seen.world), left=left, right=right)


def _summary(heard: list[Hearing], budget: Budget) -> Testimony:
    """Once one direction of an equivalence is convincing, the other is only a search for further roots."""
    weakest = min(heard, key=lambda hearing: (hearing.is_convinced, hearing.solid))
    narrowed = any(hearing.inquiry.narrowed for hearing in heard)
    if weakest.solid and any(hearing.is_convinced for hearing in heard):
        return Testimony(Finding.HOLDS, len(weakest.agreed), narrowed=narrowed)
    reason = weakest.obstacle or "it could be tested at small sizes only"
    if budget.left <= 0:
        reason = "it takes too much work to evaluate"
    return Testimony(Finding.UNKNOWN, len(weakest.agreed), reason, narrowed=narrowed)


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
                hearing = Hearing(Inquiry(claim, premises, problem.setting, budget, 0), _WORLDS)
                if seen := hearing.failure() or next(iter(hearing.agreed), None):
                    self._kept.append((hearing.inquiry, seen.world))
        self._work = AMPLE_WORK + 3 * (start - budget.left)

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
