"""An equation that nothing bore out: it is a definition, a condition, a gap in what we know, or a slip."""

from __future__ import annotations

from dataclasses import replace
from enum import Enum, auto

from derivations.checking.conditions import find_rescue
from derivations.checking.pages.chain import Role, Ruling
from derivations.checking.pages.evidence import Evidence, weigh
from derivations.checking.pages.inquiry import Hearing
from derivations.checking.pages.link import Link
from derivations.checking.pages.slips import Slip, telling_mend, visible_slip
from derivations.checking.verdict import confirmed, refuted
from derivations.context.domains import is_name, is_zero, numeric
from derivations.context.laws import density_call
from derivations.context.prose import supposes
from derivations.formula.symbols import free_symbols, stem
from derivations.formula.tree import Call, Covariance, Derivative, Expectation, Expr, Integral, Sym

_SMALL, _LARGE = 3, 6
"""Nodes on each side, below which a lone equation is taken for a condition."""


class Footing(Enum):
    """Why the two sides ought to be equal."""

    CHAIN = auto()
    RESTATED = auto()
    MEANING = auto()
    """The left side has a value by the page's definitions and laws."""
    NONE = auto()


class Failure:
    def __init__(self, link: Link, hearing: Hearing | None, solving: Hearing | None, fresh: bool, restated: bool) -> None:
        self._link, self._hearing, self._solving, self._fresh = link, hearing, solving, fresh
        self._footing = Footing.CHAIN if link.place else Footing.RESTATED if restated else self._own_footing()

    def _own_footing(self) -> Footing:
        link = self._link
        if link.is_goal or link.ledger.has_value(link.left):
            return Footing.NONE if link.statement.inline and is_name(link.left) else Footing.MEANING
        return Footing.NONE

    def ruling(self) -> Ruling:
        link = self._link
        if self._solving is not None and (ruling := self._unsolved(self._solving)):
            return ruling
        if self._sets_to_zero():
            return link.assumed("a condition", Role.CONDITION)
        if self._hearing is None or (self._fresh and not self._restates_a_law()):
            return link.assumed("a definition")
        if link.ledger.is_fresh(link.right) and self._is_new(link.right):
            return link.assumed("a definition", Role.NAMING)
        evidence = weigh(self._hearing)
        suspicious = self._footing is not Footing.NONE or self._may_be_identity()
        if suspicious and (ruling := self._rescued(evidence) or self._refuted(evidence)):
            return ruling
        if self._fresh:
            return link.assumed("a definition")
        if self._footing is Footing.NONE and evidence.failed and not self._looks_like_identity():
            return link.assumed("a condition", Role.LINK if _is_quantity(link.left) else Role.CONDITION)
        return link.undecided(evidence.reason, suggestion=evidence.suggestion)

    def _unsolved(self, solving: Hearing) -> Ruling | None:
        """A row that does not follow from the one before may be the next equation of a system."""
        link, evidence = self._link, weigh(solving)
        arrow = link.statement.joint in ("implies", "iff")
        premise = link.equations[-1]
        failed = evidence.failed
        sure = failed and failed.testimony and not failed.testimony.partly and not link.left.holds(Derivative)
        if failed and sure and not evidence.doubt and link.line not in link.ledger.outline.alternatives:
            slip = telling_mend(evidence, failed, in_chain=False, places=(3, 2))
            stationary = premise.line.trees[0] is not None and premise.line.trees[0].holds(Derivative)
            if slip or (evidence.is_clean and evidence.is_plain and (arrow or stationary) and premise.is_open):
                reason = "this equation does not follow from the one before"
                return replace(self._refutation(evidence, slip, reason), role=Role.SOLVING)
        if (arrow or premise.is_open) and not self._fresh and not link.left.holds(Derivative):
            return link.undecided(evidence.doubt or "we could not derive it from the equation before", Role.SOLVING)
        return None

    def _sets_to_zero(self) -> bool:
        link, head = self._link, self._link.line.trees[0]
        if link.place == 0 and (is_zero(link.left) or is_zero(link.right)):
            return not isinstance(link.left, Expectation | Covariance) and bool(free_symbols(link.left) or free_symbols(link.right))
        return is_zero(link.right) and head is not None and head.holds(Derivative)

    def _restates_a_law(self) -> bool:
        left = self._link.left
        return isinstance(left, Call) and density_call(left) is not None

    def _is_new(self, name: Expr) -> bool:
        if isinstance(name, Call):
            return density_call(name) is None
        return self._link.sign.defines or self._link.ledger.seen.isdisjoint(free_symbols(name))

    def _may_be_identity(self) -> bool:
        link = self._link
        smallest = min(sum(1 for _ in side.walk()) for side in (link.left, link.right))
        numbers = not free_symbols(link.left) and not free_symbols(link.right)
        return numbers or (smallest >= (_SMALL if self._looks_like_identity() else _LARGE) and not supposes(link.line))

    def _looks_like_identity(self) -> bool:
        """The same symbols stand on both sides, and no row goes on to solve it."""
        link = self._link
        same = set(free_symbols(link.left)) == set(free_symbols(link.right))
        return same and link.line not in link.ledger.outline.continued and not supposes(link.line)

    def _rescued(self, evidence: Evidence) -> Ruling | None:
        link = self._link
        rescue = evidence.failed and evidence.is_worth_a_search and find_rescue(evidence.failed)
        if not rescue:
            return None
        if rescue.condition.kind == "independence" and link.ledger.speaks_of_independence:
            return Ruling(confirmed(link.step, rescue.rescued, rescue.condition.latex))
        return link.conditional("it does not hold in general", rescue.condition.latex)

    def _refuted(self, evidence: Evidence) -> Ruling | None:
        failed, footing = evidence.failed, self._footing
        if failed is None or not evidence.is_worth_a_search:
            return None
        places = (1,) if self._fresh or footing is Footing.NONE else (1, 0)
        slip = visible_slip(evidence) if footing is Footing.CHAIN else None
        slip = slip or telling_mend(evidence, failed, in_chain=footing is Footing.CHAIN, places=places)
        if footing is Footing.NONE and slip and slip.is_trivial and not self._is_plain_identity(evidence):
            slip = None
        if (slip or self._fails_plainly(evidence)) and not evidence.holds_literally():
            linked = footing in (Footing.CHAIN, Footing.RESTATED)
            reason = "this line does not equal the one before" if linked else "the two sides are not equal"
            if self._link.is_goal and linked:
                reason = "the theorem does not agree with its proof"
            return self._refutation(evidence, slip, reason)
        return None

    def _fails_plainly(self, evidence: Evidence) -> bool:
        """With no repair to point to, nothing at all may be in doubt."""
        link = self._link
        if not evidence.is_clean or not evidence.is_plain or self._fresh:
            return False
        if self._footing is Footing.NONE:
            return self._is_plain_identity(evidence)
        computed = self._footing is Footing.MEANING and _is_quantity(link.left)
        return (self._footing is Footing.CHAIN or computed) and (numeric(link.right) is None or not evidence.unknowns)

    def _is_plain_identity(self, evidence: Evidence) -> bool:
        """An equation in no unknown, or in several that all stand on both sides, is seldom one to be solved."""
        return evidence.is_clean and evidence.is_plain and evidence.unknowns != 1 and self._looks_like_identity()

    def _refutation(self, evidence: Evidence, slip: Slip | None, reason: str) -> Ruling:
        assert evidence.failed is not None
        reason += f" [{self._footing.name} lone={len(evidence.lone)} {slip and slip.repair and slip.repair.description}]"
        if slip is None:
            return Ruling(refuted(self._link.step, evidence.failed, reason))
        reason = f"{reason}: {slip.description}" if slip.description else reason
        return Ruling(refuted(replace(self._link.step, blame=slip.blame), evidence.failed, reason, slip.repair))


def _is_quantity(tree: Expr) -> bool:
    """Whether this is something that one works out, such as a mean or a derivative."""
    primed = isinstance(tree, Call) and "prime" in (stem(tree.function) or Sym("")).accents
    return primed or tree.holds(Expectation, Covariance, Derivative, Integral)
