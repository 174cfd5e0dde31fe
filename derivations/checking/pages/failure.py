"""An equation that nothing bore out: it is a definition, a condition, a gap in what we know, or a slip."""

from __future__ import annotations

from dataclasses import replace
from enum import Enum, auto
from fractions import Fraction
from functools import partial

from derivations.checking.attempts import Attempt, attempt
from derivations.checking.conditions import Rescue, find_rescue
from derivations.checking.pages.chain import Role, Ruling
from derivations.checking.pages.evidence import Evidence, weigh
from derivations.checking.pages.inquiry import Hearing
from derivations.checking.pages.link import Link
from derivations.checking.pages.slips import PLAIN_SLIPS, Slip, telling_mend, visible_slip
from derivations.checking.verdict import confirmed, refuted
from derivations.context.knowledge.domains import is_name, is_zero, numeric
from derivations.context.knowledge.facts import Definition, Distributed
from derivations.context.knowledge.kinds import SCALAR
from derivations.context.knowledge.stating import defining
from derivations.context.laws import density_call
from derivations.context.page.prose import supposes
from derivations.formula.symbols import free_symbols, stem
from derivations.formula.tree import (
    Add,
    Call,
    Covariance,
    Derivative,
    Div,
    Expectation,
    Expr,
    Integral,
    Matrix,
    Num,
    Relation,
    Sym,
    apply,
    minus,
    number,
)

UNEQUAL = "this line does not equal the one before"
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
    def __init__(
        self, link: Link, hearing: Hearing | None, solving: Hearing | None, fresh: bool, restated: bool
    ) -> None:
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
        if entries := self._named_entries(self._hearing):
            return replace(link.assumed("it names the entries"), facts=entries)
        evidence = self._weighed(self._hearing)
        if self._is_rounded(evidence):
            return link.undecided("it is not exact, but the decimals may be rounded")
        suspicious = (
            self._footing is not Footing.NONE
            or self._may_be_identity()
            or self._follows_from_definitions(evidence)
        )
        if suspicious and (ruling := self._explained(evidence)):
            return ruling
        if self._fresh:
            return link.assumed("a definition")
        if self._footing is Footing.NONE and evidence.failed and not self._looks_like_identity():
            return link.assumed("a condition", Role.LINK if _is_quantity(link.left) else Role.CONDITION)
        return replace(
            link.undecided(evidence.reason, suggestion=evidence.suggestion),
            failed=evidence.failed if evidence.failed and evidence.failed.fails else None,
        )

    def _weighed(self, hearing: Hearing) -> Evidence:
        link, evidence = self._link, weigh(hearing)
        failed = evidence.failed
        if (
            failed
            and failed.misshapen
            and not link.ledger.has_declared_shapes(hearing.claim.named(failed.scope))
        ):
            return replace(evidence, failed=None)
        facts = failed.posed.facts if failed and failed.posed else ()
        earlier = hearing.claim.sides[0].span.start < link.ledger.section_start
        distant = any(link.ledger.is_distant(f) for f in facts if isinstance(f, Definition | Distributed))
        return replace(evidence, is_distant=distant or (earlier and self._footing is Footing.RESTATED))

    def _is_rounded(self, evidence: Evidence) -> bool:
        """People write = for numbers that they have rounded, also on the way to the result."""
        decimals = [
            node
            for side in (self._link.left, self._link.right)
            for node in side.walk()
            if isinstance(node, Num) and node.places
        ]
        if not decimals or evidence.failed is None or evidence.unknowns:
            return False
        near = replace(
            evidence.failed.claim, join=partial(_nearly_equal, min(number.places for number in decimals))
        )
        return attempt(near, evidence.failed.scope, evidence.failed.hold).holds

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
            scalar = link.ledger.scope.kinds.of(link.left) is SCALAR
            plain = (
                evidence.is_clean
                and evidence.is_plain
                and premise.is_open
                and (stationary or (arrow and scalar))
            )
            if (slip and not slip.is_trivial) or plain:
                reason = "this equation does not follow from the one before"
                return replace(
                    self._refutation(evidence, slip if slip and not slip.is_trivial else None, reason),
                    role=Role.SOLVING,
                )
        if (arrow or premise.is_open) and not self._fresh and not link.left.holds(Derivative):
            return link.undecided(
                evidence.doubt or "we could not derive it from the equation before", Role.SOLVING
            )
        return None

    def _sets_to_zero(self) -> bool:
        link, head = self._link, self._link.line.trees[0]
        if link.place == 0 and (is_zero(link.left) or is_zero(link.right)):
            return not isinstance(link.left, Expectation | Covariance) and bool(
                free_symbols(link.left) or free_symbols(link.right)
            )
        return is_zero(link.right) and head is not None and head.holds(Derivative)

    def _restates_a_law(self) -> bool:
        left = self._link.left
        return isinstance(left, Call) and density_call(left) is not None

    def _is_new(self, name: Expr) -> bool:
        ledger = self._link.ledger
        if not isinstance(name, Call):
            return self._link.sign.defines or ledger.seen.isdisjoint(free_symbols(name))
        unseen = ledger.names.is_probability(name) or stem(name.function) not in ledger.seen
        return unseen and density_call(name) is None and all(map(is_name, name.args))

    def _named_entries(self, hearing: Hearing) -> tuple[Relation, ...]:
        """Two matrices that differ only where one of them has a new name."""
        ledger, (left, right) = self._link.ledger, hearing.claim.named(self._link.ledger.scope).children
        if (
            not isinstance(left, Matrix)
            or not isinstance(right, Matrix)
            or [*map(len, left.rows)] != [*map(len, right.rows)]
        ):
            return ()
        found = []
        for pair in zip(left.children, right.children, strict=True):
            named = [
                (a, b)
                for a, b in (pair[::-1], pair)
                if is_name(a) and ledger.is_fresh(a) and defining(a, b) and not is_name(b)
            ]
            found += [Relation("=", *named[0])] if named else []
        return tuple(found)

    def _may_be_identity(self) -> bool:
        link = self._link
        smallest = min(sum(1 for _ in side.walk()) for side in (link.left, link.right))
        numbers = not free_symbols(link.left) and not free_symbols(link.right)
        return numbers or (
            smallest >= (_SMALL if self._looks_like_identity() else _LARGE) and not supposes(link.line)
        )

    def _follows_from_definitions(self, evidence: Evidence) -> bool:
        """Once the definitions are put in, the same symbols stand on both sides."""
        facts = evidence.failed.posed.facts if evidence.failed and evidence.failed.posed else ()
        return (
            evidence.is_clean
            and any(isinstance(fact, Definition) for fact in facts)
            and not supposes(self._link.line)
        )

    def _looks_like_identity(self) -> bool:
        """The same symbols stand on both sides, and no row goes on to solve it."""
        link = self._link
        same = set(free_symbols(link.left)) == set(free_symbols(link.right))
        return same and link.line not in link.ledger.outline.continued and not supposes(link.line)

    def _explained(self, evidence: Evidence) -> Ruling | None:
        """A usual side condition excuses a step, and a far-fetched one only if no slip explains it."""
        failed = evidence.failed
        if failed is None or not evidence.is_worth_a_search:
            return None
        if not evidence.doubt and (rescue := find_rescue(failed, usual=True)):
            return self._rescued(rescue)
        slip = self._slip(evidence, failed)
        if (
            not evidence.doubt
            and not (slip and slip.kind in PLAIN_SLIPS)
            and (rescue := find_rescue(failed, usual=False))
        ):
            return self._rescued(rescue)
        if (slip or self._fails_plainly(evidence)) and not evidence.holds_literally():
            return self._refutation(evidence, slip, self._complaint())
        return None

    def _rescued(self, rescue: Rescue) -> Ruling:
        link = self._link
        if rescue.condition.kind == "independence" and link.ledger.speaks_of_independence:
            return Ruling(confirmed(link.step, rescue.rescued, rescue.condition.latex))
        return link.conditional("it does not hold in general", rescue.condition.latex)

    def _slip(self, evidence: Evidence, failed: Attempt) -> Slip | None:
        footing = self._footing
        if footing is Footing.CHAIN and (visible := visible_slip(evidence)):
            return visible
        places = (1,) if self._fresh or footing is Footing.NONE else (1, 0)
        if footing is not Footing.CHAIN and isinstance(self._link.left, Call) and not self._link.is_goal:
            places = (1,)
        slip = telling_mend(evidence, failed, footing is Footing.CHAIN or self._link.is_goal, places)
        excusable = (
            footing is Footing.NONE and slip and slip.is_trivial and not self._is_plain_identity(evidence)
        )
        return None if excusable else slip

    def _complaint(self) -> str:
        if self._footing not in (Footing.CHAIN, Footing.RESTATED):
            return "the two sides are not equal"
        return "the theorem does not agree with its proof" if self._link.is_goal else UNEQUAL

    def _fails_plainly(self, evidence: Evidence) -> bool:
        """With no repair to point to, nothing at all may be in doubt."""
        link = self._link
        if not evidence.is_clean or not evidence.is_plain or self._fresh:
            return False
        if self._footing is Footing.NONE:
            return self._is_plain_identity(evidence)
        computed = self._footing is Footing.MEANING and _is_quantity(link.left)
        return (self._footing is Footing.CHAIN or computed) and (
            numeric(link.right) is None or not evidence.unknowns
        )

    def _is_plain_identity(self, evidence: Evidence) -> bool:
        """An equation in no unknown, or in several that all stand on both sides, is seldom one to be solved."""
        return (
            evidence.is_clean and evidence.is_plain and evidence.unknowns != 1 and self._looks_like_identity()
        )

    def _refutation(self, evidence: Evidence, slip: Slip | None, reason: str) -> Ruling:
        assert evidence.failed is not None
        reason += f" [{self._footing.name} lone={len(evidence.lone)} {slip and slip.repair and slip.repair.description}]"
        if slip is None:
            return Ruling(refuted(self._link.step, evidence.failed, reason))
        reason = f"{reason}: {slip.description}" if slip.description else reason
        return Ruling(
            refuted(replace(self._link.step, blame=slip.blame), evidence.failed, reason, slip.repair)
        )


def _nearly_equal(places: int, left: Expr, right: Expr) -> Expr:
    """To within a unit in the last place of the result, or a twentieth."""
    last = right.places if isinstance(right, Num) and right.places else places + 2
    allowance = Add((number(Fraction(1, 10**last)), Div(apply("abs", right), number(20))))
    return Relation("<=", apply("abs", minus(left, right)), allowance)


def _is_quantity(tree: Expr) -> bool:
    """Whether this is something that one works out, such as a mean or a derivative."""
    primed = isinstance(tree, Call) and "prime" in (stem(tree.function) or Sym("")).accents
    return primed or tree.holds(Expectation, Covariance, Derivative, Integral)
