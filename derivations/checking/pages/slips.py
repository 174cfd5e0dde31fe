"""Signs that a failure is the author's slip: a small edit that mends it, or a fault that shows in the formula."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from derivations.checking.attempts import Attempt
from derivations.checking.pages.chain import Ruling
from derivations.checking.pages.evidence import Evidence
from derivations.checking.pages.link import Link
from derivations.checking.repairs import find_mend
from derivations.checking.step import Repair, Verdict
from derivations.context.facts import Definition
from derivations.context.matching import plain
from derivations.context.naming import as_latex
from derivations.context.problem import Problem
from derivations.formula.edits import Edit
from derivations.formula.symbols import free_symbols, stem
from derivations.formula.symbols import replace as swap
from derivations.formula.tree import ZERO, Call, Covariance, Expectation, Expr, Index, Reduction, Span, Sym

_REPAIR_WORK = 120_000
_RENAMINGS = ("name", "index", "limit")


class Slip(NamedTuple):
    description: str = ""
    blame: Span | None = None
    repair: Repair | None = None
    is_trivial: bool = False
    """The repair does no more than make one side a copy of the other."""


def telling_mend(evidence: Evidence, failed: Attempt, in_chain: bool, places: Sequence[int]) -> Slip | None:
    def is_telling(place: int, edit: Edit) -> bool:
        """To drop or rename what the page leaves unexplained is no repair: it may be zero, or just that."""
        before, after = edit.site.node, edit.correction
        if edit.kind in _RENAMINGS:
            return not evidence.lone or _is_near(edit, in_chain)
        if not in_chain and sum(isinstance(n, Call) for n in before.walk()) > sum(isinstance(n, Call) for n in after.walk()):
            return False
        return not evidence.lone or _names(failed.claim.parts[place]) == _names(edit.tree)

    mend = find_mend(failed, places, _REPAIR_WORK, is_telling)
    return mend and Slip("", mend.blame, mend.repair, mend.is_trivial)


def _names(tree: Expr) -> set[Expr]:
    return {node for node in tree.walk() if stem(node)}


def _is_near(edit: Edit, in_chain: bool) -> bool:
    r"""`x_0` for `x_o`, or in a chain one letter for another. `\hat\mu` for `\mu` is too often meant."""
    old, new = stem(edit.site.node), stem(edit.correction)
    if old is None or new is None or isinstance(edit.site.holder, Index):
        return edit.kind != "name" or old is not None
    if old != new and plain(old) == plain(new):
        return False
    return old.letter == new.letter or (in_chain and old.letter.lower() != new.letter.lower())


def visible_slip(evidence: Evidence) -> Slip | None:
    problem = evidence.problem
    return problem and (_pulled_out(problem) or _lost_index(problem))


def _pulled_out(problem: Problem) -> Slip | None:
    """A random variable that one side has only under expectations, and the other also outside them."""
    sides = problem.claim.children[:2]
    averages = [{node: ZERO for node in side.walk() if isinstance(node, Expectation | Covariance)} for side in sides]
    left, right = (free_symbols(swap(side, dict(hidden))) for side, hidden in zip(sides, averages, strict=True))
    for symbol in problem.setting.random:
        inside = all(any(symbol in free_symbols(node) for node in nodes) for nodes in averages)
        if inside and (symbol in left) != (symbol in right):
            return Slip(f"{as_latex(symbol)} is random, and only one side has it outside an expectation")
    return None


def _lost_index(problem: Problem) -> Slip | None:
    """A sum of `w` where the other side has a sum of `w_j`."""
    sides = problem.claim.children[:2]
    for side, other in (sides, sides[::-1]):
        indexed = {Sym(name.letter) for node in other.walk() if isinstance(node, Index) and (name := stem(node))}
        for node in side.walk():
            if isinstance(node, Reduction) and node.variable not in free_symbols(node.body):
                for symbol in free_symbols(node.body):
                    if symbol in indexed and symbol not in free_symbols(other):
                        return Slip(f"{as_latex(symbol)} lacks its index, {as_latex(node.variable)}", symbol.span)
    return None


def stray_argument(link: Link) -> Ruling | None:
    """In `Q(p) = F^{-1}(x)`, a function of p is set equal to one of an x that nothing explains."""
    match link.left, link.right:
        case Call(first, (Sym() as meant,), ()), Call(second, (Sym() as found,), ()):
            letters = all(name == Sym(name.letter.lower()) and len(name.letter) == 1 for name in (meant, found))
        case _:
            return None
    ledger = link.ledger
    explained = any(ledger.definition_of(name) or ledger.cases.latest(Definition, name) for name in (meant, found))
    both_named = isinstance(first, Index) and any(isinstance(n, Index) and n.indices == first.indices for n in second.walk())
    inverse = stem(second) is None and (both_named or ledger.is_fresh(link.left))
    if not letters or meant == found or explained or not inverse or link.place or found.span is None:
        return None
    old, new = as_latex(found), as_latex(meant)
    reason = f"the right side has {old} where the left side's argument is {new}"
    repair = Repair(found.span, new, f"{new} in place of {old}")
    return Ruling(replace(link.step, verdict=Verdict.REFUTED, reason=reason, blame=found.span, repair=repair))
