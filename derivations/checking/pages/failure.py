"""An equation that nothing bore out: it is a definition, a condition, a gap in what we know, or a slip."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from enum import Enum, auto
from fractions import Fraction
from functools import partial

from derivations.checking.attempts import Attempt, attempt
from derivations.checking.conditions import CONDITION_KINDS, Rescue, find_rescue
from derivations.checking.pages.chain import Role, Ruling
from derivations.checking.pages.evidence import Evidence, weigh
from derivations.checking.pages.inquiry import Hearing
from derivations.checking.pages.link import Link
from derivations.checking.pages.slips import (
    PLAIN_SLIPS,
    Slip,
    breaks_the_rules,
    plain_mend,
    telling_mend,
    visible_slip,
)
from derivations.checking.pages.solving import is_solution_of, is_stationary
from derivations.checking.pages.suggestions import suggest
from derivations.checking.verdict import confirmed, refuted
from derivations.context.knowledge.domains import SCALES, is_generic, is_name, is_zero, numeric
from derivations.context.knowledge.facts import Definition, Distributed
from derivations.context.knowledge.kinds import SCALAR, is_identity
from derivations.context.knowledge.stating import defining
from derivations.context.laws import density_call
from derivations.context.page.prose import introduces, supposes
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
        if self._hearing is None:
            return link.assumed("a definition")
        evidence = self._weighed(self._hearing)
        if ruling := self._not_a_claim(self._hearing, evidence):
            return ruling
        if self._is_rounded(evidence):
            return link.undecided(r"it is not exact, but the decimals may be rounded: \approx would say so")
        suspicious = (
            self._footing is not Footing.NONE
            or self._may_be_identity()
            or self._follows_from_definitions(evidence)
        )
        if suspicious and (ruling := self._explained(evidence)):
            return ruling
        if self._fresh:
            return link.assumed("a definition")
        if ruling := self._under_conditions(evidence):
            return ruling
        if self._footing is Footing.RESTATED and evidence.is_distant and defining(link.left, link.right):
            return link.assumed("a new definition", Role.REDEFINITION)
        if (
            self._footing is Footing.NONE
            and evidence.failed
            and not (self._looks_like_identity() or self._follows_from_definitions(evidence))
        ):
            return link.assumed("a condition", Role.LINK if _is_quantity(link.left) else Role.CONDITION)
        failed = weigh(self._hearing).failed
        return replace(
            link.undecided(evidence.reason, suggestion=suggest(evidence, self._hearing.part)), failed=failed
        )

    def as_posterior(self) -> Ruling | None:
        """The density does not follow from the joint. That tells only if a small edit makes it."""
        assert self._hearing is not None
        evidence = replace(self._weighed(self._hearing), lone=())
        slip = evidence.failed and telling_mend(evidence, evidence.failed, in_chain=False, places=(1,))
        return (
            self._refutation(evidence, slip, "this density does not follow from the joint one")
            if slip
            else None
        )

    def _not_a_claim(self, hearing: Hearing, evidence: Evidence) -> Ruling | None:
        link = self._link
        if self._sets_to_zero() and (evidence.unknowns or not evidence.is_clean):
            return link.assumed("a condition", Role.CONDITION)
        if (
            link.place == 0
            and is_name(link.left)
            and numeric(link.right) is not None
            and link.ledger.is_fresh(link.left)
        ):
            return link.assumed("a case")
        if self._fresh and not self._restates_a_law():
            if evidence.failed and breaks_the_rules(link.left, link.right, evidence.failed):
                slip = telling_mend(replace(evidence, lone=()), evidence.failed, in_chain=True, places=(1,))
                return self._refutation(evidence, slip, "this is against the rules of probability")
            return link.assumed("a definition")
        if (
            link.place == 0
            and not link.is_goal
            and introduces(link.line)
            and link.ledger.definition_of(link.left)
        ):
            return link.assumed("a new definition", Role.REDEFINITION)
        is_moment = (
            link.place == 0
            and isinstance(link.left, Expectation | Covariance)
            and is_generic(link.left.children[0])
        )
        if link.ledger.is_fresh(link.right) and self._is_new(link.right) and not is_moment:
            return link.assumed("a definition", Role.NAMING)
        entries = self._named_entries(hearing)
        return replace(link.assumed("it names the entries"), facts=entries) if entries else None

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
            evidence.failed.claim, join=partial(_nearly_equal, decimals[-1].places, len(decimals) > 1)
        )
        return attempt(near, evidence.failed.scope, evidence.failed.hold).holds

    def _unsolved(self, solving: Hearing) -> Ruling | None:
        """A row that does not follow from the one before may be the next equation of a system."""
        link, evidence, premise = self._link, weigh(solving), self._link.equations[-1]
        if is_stationary(link.line):
            return None
        arrow = link.statement.joint in ("implies", "iff")
        evidence = replace(evidence, lone=tuple(atom for atom in evidence.lone if self._may_matter(atom)))
        failed = None if premise.has_slip else evidence.failed
        sure = failed and failed.testimony and (not failed.testimony.partly or link.statement.joint == "iff")
        foreign = tuple(
            atom
            for atom in evidence.lone
            if atom in free_symbols(link.left) or atom in free_symbols(link.right)
        )
        if failed and sure and not evidence.doubt and link.line not in link.ledger.outline.alternatives:
            slip = telling_mend(replace(evidence, lone=foreign), failed, in_chain=False, places=(3, 2))
            slip = None if slip and slip.is_trivial else slip
            bound = premise.is_stationary or (arrow and link.ledger.scope.kinds.of(link.left) is SCALAR)
            if slip or (
                evidence.is_clean
                and evidence.is_plain
                and premise.is_open
                and bound
                and link.statement.joint != "iff"
            ):
                reason = "this equation does not follow from the one before"
                return replace(self._refutation(evidence, slip, reason), role=Role.SOLVING)
        claimed = not self._fresh or is_solution_of(premise, link.line) or (arrow and premise.is_open)
        if claimed and (arrow or (premise.is_open and (premise.is_stationary or not foreign))):
            reason = evidence.doubt or "we could not derive it from the equation before"
            return link.undecided(reason, Role.SOLVING)
        return None

    def _may_matter(self, atom: Hashable) -> bool:
        """A variance that multiplies a whole equation vanishes as it is solved."""
        written = {*free_symbols(self._link.left), *free_symbols(self._link.right)}
        return not isinstance(atom, Sym) or atom in written or atom.letter not in SCALES

    def _sets_to_zero(self) -> bool:
        link = self._link
        if is_zero(link.right) and (is_stationary(link.line) or supposes(link.line) or link.statement.inline):
            return True
        if link.place == 0 and link.line in link.ledger.outline.premises and numeric(link.right) is not None:
            return True
        is_moment = isinstance(link.left, Expectation | Covariance)
        return link.place == 0 and (is_zero(link.left) or is_zero(link.right)) and not is_moment

    def _restates_a_law(self) -> bool:
        left = self._link.left
        return isinstance(left, Call) and density_call(left) is not None

    def _is_new(self, name: Expr) -> bool:
        ledger = self._link.ledger
        if not isinstance(name, Call):
            if is_identity(name) or (
                "bar" in (stem(name) or Sym("")).accents and self._link.line in ledger.outline.premises
            ):
                return False
            return self._link.sign.defines or ledger.seen.isdisjoint(free_symbols(name))
        unseen = ledger.names.is_probability(name) or stem(name.function) not in ledger.seen
        return unseen and density_call(name) is None and all(map(is_name, name.args))

    def _named_entries(self, hearing: Hearing) -> tuple[Relation, ...]:
        """Of two matrices that are set equal, one may have a new name where the other has a formula."""
        ledger = self._link.ledger
        left, right = hearing.claim.named(ledger.scope).children[:2]
        definition = ledger.definition_of(left)
        left = definition.body if definition else left
        if not isinstance(left, Matrix) or not isinstance(right, Matrix):
            return ()
        pairs = zip(left.children, right.children, strict=True) if _layout(left) == _layout(right) else ()
        both_ways = (pair for one, other in pairs for pair in ((one, other), (other, one)))
        named = ((name, value) for name, value in both_ways if is_name(name) and not is_name(value))
        return tuple(Relation("=", *pair) for pair in named if ledger.is_fresh(pair[0]) and defining(*pair))

    def _may_be_identity(self) -> bool:
        link = self._link
        smallest = min(sum(1 for _ in side.walk()) for side in (link.left, link.right))
        numbers = not free_symbols(link.left) and not free_symbols(link.right)
        return (
            numbers
            or (_is_quantity(link.left) and self._looks_like_identity())
            or (smallest >= (_SMALL if self._looks_like_identity() else _LARGE) and not supposes(link.line))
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
        usual = ("sign", "symmetry", *(["independence"] if self._link.ledger.speaks_of_independence else []))
        if not evidence.doubt and (rescue := find_rescue(failed, usual)):
            return replace(
                self._rescued(rescue), failed=failed if rescue.condition.kind == "symmetry" else None
            )
        slip = self._slip(evidence, failed)
        others = [kind for kind in CONDITION_KINDS if kind not in usual]
        is_plain = slip is not None and slip.kind in PLAIN_SLIPS
        if not evidence.doubt and not is_plain and (rescue := find_rescue(failed, others)):
            return self._rescued(rescue)
        lawless = self._footing is Footing.CHAIN and breaks_the_rules(
            self._link.left, self._link.right, failed
        )
        if (slip or lawless or self._fails_plainly(evidence)) and not evidence.holds_literally():
            return self._refutation(evidence, slip, self._complaint())
        return None

    def _under_conditions(self, evidence: Evidence) -> Ruling | None:
        """It fails even under the page's conditions, and there a plain slip explains it."""
        failed = self._hearing.constrained if self._hearing else None
        if failed is None or evidence.doubt or evidence.is_distant or supposes(self._link.line):
            return None
        slip = plain_mend(failed)
        return slip and self._refutation(replace(evidence, failed=failed), slip, self._complaint())

    def _rescued(self, rescue: Rescue) -> Ruling:
        link = self._link
        if rescue.condition.kind == "independence" and link.ledger.speaks_of_independence:
            return Ruling(confirmed(link.step, rescue.rescued, rescue.condition.latex))
        return link.conditional("it does not hold in general", rescue.condition.latex)

    def _slip(self, evidence: Evidence, failed: Attempt) -> Slip | None:
        footing = self._footing
        if footing is Footing.CHAIN and (visible := visible_slip(evidence)):
            return visible
        places = (1,) if self._fresh or footing is Footing.NONE or evidence.doubt else (1, 0)
        if (
            footing is not Footing.CHAIN
            and isinstance(self._link.left, Call)
            and len(self._link.left.args) > 1
        ):
            places = (1,)
        slip = telling_mend(
            evidence, failed, footing in (Footing.CHAIN, Footing.NONE) or self._link.is_goal, places
        )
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
        if not evidence.unknowns and not (self._footing is Footing.RESTATED or is_name(link.left)):
            return True
        if self._footing is Footing.NONE:
            return self._is_plain_identity(evidence)
        facts = evidence.failed.posed.facts if evidence.failed and evidence.failed.posed else ()
        if self._footing is Footing.CHAIN and any(
            isinstance(f, Definition) and f.head.holds(Call) and not link.ledger.names.is_probability(f.head)
            for f in facts
        ):
            return False
        computed = self._footing is Footing.MEANING and _is_quantity(link.left)
        return (self._footing is Footing.CHAIN or computed) and (
            numeric(link.right) is None or not evidence.unknowns
        )

    def _is_plain_identity(self, evidence: Evidence) -> bool:
        """One in no unknown, or in several that all stand on both sides, is seldom one to be solved."""
        return (
            evidence.is_clean and evidence.is_plain and evidence.unknowns != 1 and self._looks_like_identity()
        )

    def _refutation(self, evidence: Evidence, slip: Slip | None, reason: str) -> Ruling:
        assert evidence.failed is not None
        if slip is None:
            return Ruling(refuted(self._link.step, evidence.failed, reason))
        reason = f"{reason}: {slip.description}" if slip.description else reason
        return Ruling(
            refuted(replace(self._link.step, blame=slip.blame), evidence.failed, reason, slip.repair)
        )


def _layout(matrix: Matrix) -> list[int]:
    return [len(row) for row in matrix.rows]


def _nearly_equal(places: int, accumulated: bool, left: Expr, right: Expr) -> Expr:
    """To within a unit in the last place, and a twentieth more if rounded numbers went into it."""
    allowance: Expr = number(Fraction(1, 10**places))
    if accumulated:
        allowance = Add((allowance, Div(apply("abs", right), number(20))))
    return Relation("<", apply("abs", minus(left, right)), allowance)


def _is_quantity(tree: Expr) -> bool:
    """Whether this is something that one works out, such as a mean or a derivative."""
    primed = isinstance(tree, Call) and "prime" in (stem(tree.function) or Sym("")).accents
    return primed or tree.holds(Expectation, Covariance, Derivative, Integral)
