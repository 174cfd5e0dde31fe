"""What one sign on a page claims, and the verdict on it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from derivations.checking.attempts import STEP_WORK, attempt, between
from derivations.checking.evidence import Evidence, weigh
from derivations.checking.inquiry import Hearing, Inquiry
from derivations.checking.solving import Equation, follows
from derivations.checking.step import Step, Verdict
from derivations.checking.verdict import confirmed, refuted
from derivations.context.domains import is_zero
from derivations.context.ledger import Form, Ledger
from derivations.context.lines import Line
from derivations.context.naming import as_latex, run_of
from derivations.context.posing import arguments_of, without_constant
from derivations.context.prose import supposes
from derivations.context.stating import defining
from derivations.formula.budget import Budget
from derivations.formula.symbols import free_symbols, stem
from derivations.formula.tree import (
    Call,
    Covariance,
    Derivative,
    Expectation,
    Expr,
    Pow,
    Relation,
    Sym,
    UpTo,
)  # fmt: skip
from derivations.reading.page import Side

_ORDERS = ("<", "<=", ">", ">=")


@dataclass
class Chain:
    """What has been learnt along one line."""

    line: Line
    ledger: Ledger
    steps: dict[int, Step]
    equations: list[Equation]
    independent: bool
    """The prose has spoken of independence."""
    verdicts: list[Verdict] = field(default_factory=list)
    forms: list[tuple[int, Form]] = field(default_factory=list)
    """The sides that equal the first, by their place."""
    named_on_the_left: set[int] = field(default_factory=set)
    named_on_the_right: set[int] = field(default_factory=set)
    is_open: bool = False
    """It ends in an equation that is imposed or being solved."""
    is_solving: bool = False
    state: Form | None = None
    """The standing of the side reached so far, where it is not simply that of the side before."""
    broken: bool = False

    @property
    def has_value(self) -> bool:
        return isinstance(self.line.trees[0], Expectation | Covariance | Derivative)

    def advance(self, place: int, step: Step) -> None:
        self.verdicts.append(step.verdict)
        sign, side = self.line.statement.signs[place], self.line.statement.sides[place + 1]
        self.broken |= sign.comparison not in ("=", "propto") or (
            self.is_open and step.verdict is Verdict.ASSUMED
        )
        form = self.state or (self.forms[-1][1] if self.forms else Form(side, step.offset))
        self.state = None
        if self.broken or not isinstance(side.tree, Expr) or place in self.named_on_the_right:
            return
        loose = sign.comparison == "propto" or without_constant(side.tree) != side.tree
        form = form._replace(side=side, offset=step.offset, proportional=form.proportional or loose)
        if step.verdict is Verdict.REFUTED and step.echoes is None:
            form = form._replace(wrong=True, doubtful=step.offset)
        elif step.verdict in (Verdict.UNDECIDED, Verdict.UNREAD, Verdict.CONDITIONAL):
            form = form._replace(doubtful=form.doubtful or step.offset)
        self.forms.append((place + 1, form))


class Link:
    def __init__(self, chain: Chain, place: int, step: Step) -> None:
        self._chain, self._place, self._step = chain, place, step
        self._ledger, self._statement = chain.ledger, chain.line.statement
        self._sign = self._statement.signs[place]
        self._sides = self._statement.sides[place : place + 2]
        left, right = chain.line.trees[place : place + 2]
        assert left is not None
        assert right is not None
        self._left, self._right = left, right
        self._effort = Budget(STEP_WORK)
        self._is_goal = chain.line in self._ledger.outline.goals

    def judge(self) -> Step:
        comparison = self._sign.comparison
        if comparison in ("=", "propto"):
            return self._not_a_claim() or self._equation()
        if comparison in (*_ORDERS, "approx"):
            return self._inequality()
        named = self._place == 0 and not self._is_goal
        if comparison == "sim" and not named:
            return self._undecided("we don't check that a quantity follows a law")
        return (
            self._assumed("a condition")
            if named
            else self._undecided("this relation is not one that we can test")
        )

    def _assumed(self, reason: str) -> Step:
        return replace(self._step, verdict=Verdict.ASSUMED, reason=reason)

    def _undecided(self, reason: str) -> Step:
        return replace(self._step, reason=reason)

    def _not_a_claim(self) -> Step | None:
        if self._statement.case and self._place == 0:
            return self._assumed("a case")
        if self._sign.imposes:
            self._chain.is_open = True
            return self._assumed("a condition")
        if self._place == 0 and (run_of(self._right) or self._statement.joint in ("for", "if")):
            return self._assumed("a range" if run_of(self._right) else "a condition")
        if self._sign.defines and self._place == 0 and defining(self._left, self._right):
            return self._assumed("a definition")
        return None

    def _inequality(self) -> Step:
        """It may be a true claim, but one that fails is far more often a condition than a slip."""
        bare = self._place == 0 or self._chain.verdicts[-1] is Verdict.ASSUMED
        if bare and any(map(_is_plain, (self._left, self._right))) and self._statement.inline:
            return self._assumed("a condition")
        if self._sign.comparison == "approx" and (free_symbols(self._left) or free_symbols(self._right)):
            tried = attempt(between("approx", self._sides[0], self._sides[1], self._effort), self._ledger.scope)
            if tried.posed is None or free_symbols(tried.posed.problem.claim):
                return self._undecided("an approximation can be checked only between numbers")
        hearing = self._hear(self._sides[0])
        if hearing.success:
            return self._confirm(hearing)
        evidence = weigh(hearing, search=False)
        if evidence.failed and evidence.is_clean and not free_symbols(evidence.failed.posed.problem.claim):  # type: ignore
            return refuted(self._step, evidence.failed, "the numbers do not bear it out")
        if bare and not self._is_goal:
            return self._assumed("a condition")
        return self._undecided(evidence.doubt or "it does not hold in general, so the page may assume more")

    def _hear(self, left: Side) -> Hearing:
        claim = between(self._sign.comparison, left, self._sides[1], self._effort)
        head = self._chain.line.trees[0]
        loose = any(without_constant(part) != part for part in claim.parts)
        if head is not None and (self._sign.comparison == "propto" or loose):
            variables = arguments_of(Relation("=", head, self._right), self._ledger.scope)
            freedom = "factor" if self._sign.comparison == "propto" else "constant"
            if any(isinstance(node, Call) for node in head.walk()):
                claim = replace(
                    claim,
                    join=lambda a, b: UpTo(freedom, without_constant(a), without_constant(b), variables),
                )
        return Inquiry(self._ledger, claim, self._sign.cites).hear()

    def _earlier_forms(self) -> list[Form]:
        """What else the left side is known to equal, the latest first."""
        if self._place == 0:
            forms = self._ledger.forms.get(self._left, [])
        else:
            forms = [form for _, form in self._chain.forms[:-1]]
        return [
            form
            for form in reversed(forms[-6:])
            if self._sign.comparison == "propto" or not form.proportional
        ]

    def _equation(self) -> Step:
        forms = self._earlier_forms()
        restated = self._place == 0 and bool(forms)
        fresh = not restated and self._is_fresh(self._left, self._right)
        first: Hearing | None = None
        if not (fresh and _is_plain(self._left)):
            first = self._hear(forms[0].side if restated else self._sides[0])
            if first.success:
                self._chain.state = forms[0] if restated else None
                return self._confirm(first, forms[0] if restated else None)
            if step := self._by_other_forms(
                first, forms[1:] if restated else forms, forms[0] if restated else None
            ):
                return step
        solving = self._solving() if self._place == 0 and self._sign.comparison == "=" else None
        if solving and solving.success:
            self._chain.is_solving = True
            self._chain.is_open = not fresh
            return self._confirm(solving)
        return self._failure(first, solving, fresh, restated)

    def _by_other_forms(self, first: Hearing, forms: list[Form], latest: Form | None) -> Step | None:
        """The right side may follow from the left side's own meaning, or from a line further up."""
        previous = latest or (self._chain.forms[-1][1] if self._chain.forms else None)
        good = [form for form in forms if not form.wrong]
        candidates: list[tuple[Side, Form | None]] = [(form.side, form) for form in good[:2]]
        if latest or (
            self._place and not self._chain.broken and self._chain.verdicts[0] is not Verdict.ASSUMED
        ):
            candidates.append((self._statement.sides[0], None))
        for side, form in candidates:
            if not isinstance(side.tree, Expr):
                continue
            hearing = self._hear(side)
            if not hearing.success:
                continue
            self._chain.state = form or Form(side, self._step.offset)
            if (
                previous is None
                or previous.doubtful == (form and form.doubtful)
                or (latest and not previous.wrong)
            ):
                return self._confirm(hearing, form)
            return self._recovery(first, previous)
        return None

    def _recovery(self, first: Hearing, previous: Form) -> Step:
        """The line before did not hold, and this one is right again."""
        steps, offset = self._chain.steps, previous.doubtful
        assert offset is not None
        evidence = weigh(first, search=False)
        if not previous.wrong or evidence.failed is None:
            return self._undecided("it equals an earlier line, but we could not link it to the one before")
        steps[offset] = replace(steps[offset], recovers=self._step.offset)
        return refuted(
            replace(self._step, echoes=offset), evidence.failed, "this line does not equal the one before"
        )

    def _is_fresh(self, name: Expr, value: Expr) -> bool:
        definition = defining(name, value)
        if definition is None or (isinstance(name, Call) and _is_built_in(name)):
            return False
        known = self._ledger.definition_of(definition.head)
        if known is not None and isinstance(definition.head, Sym) and known.head != definition.head:
            return True
        return known is None or (known.source is None and _is_plain(name))

    def _solving(self) -> Hearing | None:
        statement = self._statement
        arrow = statement.joint in ("implies", "iff")
        here = Equation(*self._sides, statement.formula, self._step.offset, True)
        symbols = {_base(symbol) for tree in (self._left, self._right) for symbol in free_symbols(tree)}
        found = None
        for back, premise in enumerate(reversed(self._chain.equations)):
            linked = back == 0 and (
                arrow or (statement.joint == "row" and not defining(self._left, self._right))
            )
            near = premise.is_open and (statement.formula - premise.formula <= 6 or self._is_goal)
            theirs = {
                _base(s) for side in premise[:2] for s in free_symbols(self._ledger.names.resolve(side.tree))
            }  # type: ignore
            if (linked or near) and symbols & theirs:
                hearing = follows(self._ledger, premise, here, False, self._effort)
                if hearing.success:
                    return hearing
                if back == 0 and (premise.is_open or arrow):
                    found = hearing
        return found

    def _confirm(self, hearing: Hearing, form: Form | None = None) -> Step:
        assert hearing.success is not None
        reading = hearing.reading.description if hearing.reading else ""
        step = confirmed(replace(self._step, reading=reading), hearing.success)
        facts = hearing.success.posed.facts if hearing.success.posed else ()
        shaky = next((fact for fact in facts if fact in self._ledger.doubtful), None)
        if shaky is not None and shaky.source is not None:
            return _conditional(step, as_latex(shaky.source), "it rests on an earlier step that is undecided")
        if self._is_goal and form and form.doubtful is not None:
            return _conditional(
                step, "", "it agrees with the proof, but not every step of the proof is confirmed"
            )
        return step

    def _failure(self, first: Hearing | None, solving: Hearing | None, fresh: bool, restated: bool) -> Step:
        chain = self._chain
        if self._is_imposed():
            chain.is_open = True
            return self._assumed("a condition")
        if solving is not None:
            evidence = weigh(solving)
            tight = self._statement.joint in ("row", "implies", "iff")
            if (
                evidence.failed
                and evidence.mend
                and not evidence.doubt
                and _size(self._left) + _size(self._right) > 3
            ):
                chain.is_solving = chain.is_open = True
                return self._refute(evidence, "this equation does not follow from the one before", "solve")
            if tight and not (fresh and self._statement.joint == "row" and evidence.lone):
                chain.is_solving, chain.is_open = True, not fresh
                return self._undecided(_why(evidence) or "we could not derive it from the equation before")
        if first is None or fresh:
            chain.named_on_the_left.add(self._place)
            return self._assumed("a definition")
        if self._is_fresh(self._right, self._left) and self._is_new(self._right):
            chain.named_on_the_right.add(self._place)
            return self._assumed("a definition")
        alone = self._place == 0 and not restated and not self._is_goal and not self._has_meaning()
        evidence = weigh(first, search=not alone or self._may_be_identity())
        if evidence.rescue:
            if evidence.rescue.condition.kind == "independence" and chain.independent:
                step = confirmed(self._step, evidence.rescue.rescued)
                return replace(step, condition=evidence.rescue.condition.latex)
            return _conditional(self._step, evidence.rescue.condition.latex, "it does not hold in general")
        reason = (
            "this line does not equal the one before"
            if self._place or restated
            else "the two sides are not equal"
        )
        tag = (
            "alone"
            if alone
            else "goal"
            if self._is_goal
            else "restated"
            if restated
            else "chain"
            if self._place
            else "meaning"
        )
        if evidence.failed and (evidence.mend or evidence.slip):
            return self._refute(evidence, reason, tag)
        if evidence.is_clean and not alone and not self._statement.inline:
            return self._refute(evidence, reason, tag)
        if alone and evidence.failed:
            chain.is_open = not chain.has_value
            return self._assumed("a condition")
        return self._undecided(_why(evidence) or "it does not hold in general, so the page may assume more")

    def _refute(self, evidence: Evidence, reason: str, tag: str) -> Step:
        assert evidence.failed is not None
        mend = evidence.mend
        reason = f"{reason}: {evidence.slip}" if evidence.slip and not mend else reason
        reason += f" [{tag} lone={len(evidence.lone)} doubt={evidence.doubt[:40]!r} mend={mend and (mend.edit.kind, mend.place, mend.edit.description)}]"
        return refuted(
            replace(self._step, blame=mend and mend.blame), evidence.failed, reason, mend and mend.repair
        )

    def _is_imposed(self) -> bool:
        head = self._chain.line.trees[0]
        zero = is_zero(self._right) or (
            self._place == 0 and is_zero(self._left) and not self._chain.equations
        )
        return (
            zero
            and (self._place == 0 or any(isinstance(n, Derivative) for n in head.walk()) if head else zero)
            and self._statement.joint not in ("implies", "iff")
        )

    def _is_new(self, name: Expr) -> bool:
        return (
            isinstance(name, Call) or self._ledger.seen.isdisjoint(free_symbols(name)) or self._sign.defines
        )

    def _has_meaning(self) -> bool:
        """Whether the left side has a value by the page's definitions and laws."""
        scope, left = self._ledger.scope, self._left
        if isinstance(left, Expectation | Covariance | Derivative | Call):
            terms = [node for node in left.walk() if isinstance(node, Sym | Call)]
            return any(
                self._ledger.definition_of(term) or (isinstance(term, Sym) and scope.is_random(term))
                for term in terms
            ) or (isinstance(left, Derivative) and _size(left.body) > 3)
        return defining(left, self._right) is not None and not self._statement.inline

    def _may_be_identity(self) -> bool:
        return min(_size(self._left), _size(self._right)) >= 5 and not supposes(self._chain.line)


def _conditional(step: Step, condition: str, reason: str) -> Step:
    return replace(step, verdict=Verdict.CONDITIONAL, condition=condition, reason=reason)


def _why(evidence: Evidence) -> str:
    names = [as_latex(atom) for atom in evidence.lone if isinstance(atom, Sym)]
    if names and not evidence.doubt:
        return f"nothing on the page explains {', '.join(names)}, which only one side has"
    return evidence.doubt


def _size(tree: Expr) -> int:
    return sum(1 for _ in tree.walk())


def _is_plain(tree: Expr) -> bool:
    return stem(tree.base if isinstance(tree, Pow) else tree) is not None


def _is_built_in(call: Call) -> bool:
    name = stem(call.function)
    return name is not None and name.letter == "Gamma"


def _base(symbol: Sym) -> str:
    return symbol.letter
