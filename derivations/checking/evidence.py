"""Whether a failure on a page is the author's slip, or only something that the page leaves unsaid."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from derivations.checking.attempts import Attempt
from derivations.checking.conditions import Rescue, find_rescue
from derivations.checking.inquiry import Hearing
from derivations.checking.repairs import Mend, find_mend
from derivations.context.naming import as_latex
from derivations.context.problem import Problem
from derivations.context.scope import Scope
from derivations.context.sizes import is_unnamed
from derivations.formula.symbols import free_symbols, stem
from derivations.formula.symbols import replace as swap
from derivations.formula.tree import ZERO, Covariance, Density, Expectation, Expr, Index, Reduction, Sym

_REPAIR_WORK = 100_000
_LONE_LIMIT = 3


@dataclass
class Evidence:
    failed: Attempt | None = None
    """The failure that speaks most clearly."""
    lone: tuple[Hashable, ...] = ()
    """What stands on one side only, with nothing to explain it."""
    doubt: str = ""
    rescue: Rescue | None = None
    mend: Mend | None = None
    slip: str = ""
    """A kind of mistake that shows in the formula itself."""
    lawless: bool = False

    @property
    def is_clean(self) -> bool:
        """Every symbol is accounted for, and we guessed nothing."""
        return self.failed is not None and self.failed.fails and not self.lone and not self.doubt and not self.lawless


def weigh(hearing: Hearing, *, search: bool = True) -> Evidence:
    """With `search`, look for a side condition that rescues the step, and else for a repair."""
    failures = [tried for tried in hearing.failures if tried.fails]
    fullest = hearing.failures[-1]
    if not failures:
        failed = fullest if fullest.misshapen else hearing.part
        evidence = Evidence(failed, doubt=fullest.obstacle)
    else:
        failed = min(reversed(failures), key=lambda tried: len(_lone(tried)))
        assert failed.posed is not None
        problem = failed.posed.problem
        doubt = next(iter(failed.posed.doubts), "" if fullest.fails else fullest.obstacle)
        evidence = Evidence(failed, _lone(failed), doubt, slip=_pulled_out(problem) or _lost_index(problem, failed.scope), lawless=any(known.law is None for known in problem.setting.random.values()))
    if hearing.excused:
        return Evidence(None, evidence.lone, hearing.excused)
    if search and evidence.failed is not None:
        _search(evidence, evidence.failed)
    return evidence


def _search(evidence: Evidence, failed: Attempt) -> None:
    if len(evidence.lone) > _LONE_LIMIT:
        return
    evidence.rescue = find_rescue(failed)
    if evidence.rescue is None:
        places = range(len(failed.claim.parts))[::-1][:2]
        evidence.mend = find_mend(failed, places, _REPAIR_WORK)


def _lone(failed: Attempt) -> tuple[Hashable, ...]:
    assert failed.posed is not None
    problem = failed.posed.problem
    left, right = (dict.fromkeys(_unknowns(side, problem)) for side in problem.claim.children[:2])
    explained = {symbol for side in (left, right) for symbol in _explained(side, problem)}
    return tuple(atom for atom in left | right if (atom in left) != (atom in right) and atom not in explained)


def _unknowns(side: Expr, problem: Problem) -> Iterator[Hashable]:
    yield from (symbol for symbol in free_symbols(side) if not is_unnamed(symbol))
    for node in side.walk():
        if isinstance(node, Density):
            yield from ((node.measure, outcome.variable) for outcome in (*node.outcomes, *node.given))


def _explained(atoms: dict[Hashable, None], problem: Problem) -> Iterator[Sym]:
    """A variable with a law may be averaged away for its parameters, and a matrix for its size."""
    setting = problem.setting
    for atom in atoms:
        if not isinstance(atom, Sym):
            continue
        variable, known = setting.variables[atom], setting.random.get(atom)
        parts: list[Expr | None] = [*variable.shape]
        if known and (known.law or known.mean or known.variance):
            parts += [atom, known.mean, known.variance, *(known.law.parameters if known.law else ())]
        yield from (symbol for part in parts if part for symbol in free_symbols(part))


def _pulled_out(problem: Problem) -> str:
    """A random variable that one side has only under expectations, and the other also outside them."""
    sides = problem.claim.children[:2]
    outside = [free_symbols(swap(side, _averages(side))) for side in sides]
    for symbol in problem.setting.random:
        if all(symbol in free_symbols(side) and _averages(side) for side in sides):
            if (symbol in outside[0]) != (symbol in outside[1]):
                return f"{as_latex(symbol)} is random, and only one side has it outside an expectation"
    return ""


def _lost_index(problem: Problem, scope: Scope) -> str:
    """A sum of `w` where the other side has a sum of `w_j`."""
    sides = problem.claim.children[:2]
    for side, other in (sides, sides[::-1]):
        indexed = {name.letter for node in other.walk() if isinstance(node, Index) and (name := stem(node))}
        for node in side.walk():
            if isinstance(node, Reduction) and node.region is None and node.variable not in free_symbols(node.body):
                for symbol in free_symbols(node.body):
                    if symbol == Sym(symbol.letter) and symbol.letter in indexed and symbol not in free_symbols(other):
                        return f"the term does not depend on {as_latex(node.variable)}: {as_latex(symbol)} lacks its index"
    return ""


def _averages(tree: Expr) -> dict[Expr, Expr]:
    return {node: ZERO for node in tree.walk() if isinstance(node, Expectation | Covariance)}
