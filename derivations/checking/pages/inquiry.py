"""Trying a claim on a page: first on its own, and then with more and more of what the page has said."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from derivations.checking.attempts import WITNESS_WORK, Attempt, Claim, attempt, hear, prepare
from derivations.checking.pages.differences import changed_parts
from derivations.context.knowledge.facts import Condition, Definition, Distributed, Fact
from derivations.context.knowledge.kinds import SCALAR
from derivations.context.knowledge.naming import Names
from derivations.context.knowledge.scope import Scope
from derivations.context.meaning.expansion import Hold, hold_nothing
from derivations.context.page.ledger import Ledger
from derivations.formula.symbols import free_symbols, stem
from derivations.formula.tree import (
    Call,
    Covariance,
    Derivative,
    Expectation,
    Expr,
    Index,
    Integral,
    Limit,
    Mul,
    Relation,
    Sym,
)
from derivations.reading.page import Reading

_CONDITIONS = 4
_CONDITION_WORK = 25_000
_READINGS = 8


@dataclass
class Hearing:
    """All that came of one claim."""

    claim: Claim
    success: Attempt | None = None
    reading: Reading | None = None
    failures: list[Attempt] = field(default_factory=list)
    """Of the likeliest reading, from the fewest facts to the most. They need not have failed outright."""
    part: Attempt | None = None
    """The failure of the part that changes."""
    excused: str = ""
    """Why it can't be refuted, though it does not hold."""
    is_constrained: bool = False


def hold_all(term: Expr) -> bool:
    return True


def _atom(term: Expr) -> Hashable:
    return stem(term) or term


def _atoms(tree: Expr) -> set[Hashable]:
    terms = (node for node in tree.walk() if isinstance(node, Call | Expectation | Covariance | Derivative))
    return {*free_symbols(tree), *terms}


class Inquiry:
    def __init__(
        self, ledger: Ledger, claim: Claim, cites: tuple[str, ...] = (), scope: Scope | None = None
    ) -> None:
        self._ledger, self._claim, self._scope = ledger, claim, scope or ledger.scope
        self._cites = cites
        self._cited = [fact for label in cites for fact in ledger.labelled.get(label, ())]
        self._named = claim.named(self._scope)
        self._heard: list[Attempt] = []
        self._is_complete: dict[Scope, bool] = {}
        """Whether a scope has been tried with nothing held back."""
        left, right = map(_atoms, self._named.children[:2])
        self._common, self._lone = left & right, left ^ right

    def hear(self) -> Hearing:
        hearing = Hearing(self._claim)
        self._try_part(hearing)
        for tried in () if hearing.success else self._with_facts():
            if tried.holds:
                return replace(hearing, success=tried)
            hearing.failures.append(tried)
        if not hearing.success:
            hearing.is_constrained = any(isinstance(f, Condition) for f in self._cited) or bool(
                self._conditions()
            )
            self._try_readings(hearing)
        return hearing if hearing.success else self._with_local_shapes(hearing)

    def _try_part(self, hearing: Hearing) -> None:
        """What the sides have in common need not be understood, nor computed."""
        if (
            not isinstance(self._named, Relation)
            or self._named.comparison != "="
            or len(self._claim.parts) != 2
        ):
            return
        parts = changed_parts(*self._claim.parts, self._is_scalar)
        if parts != self._claim.parts:
            tried = attempt(replace(self._claim, parts=parts), self._scope, hold_all)
            if tried.holds and tried.testimony and not tried.testimony.narrowed:
                hearing.success = tried
            elif tried.fails:
                hearing.part = tried

    def _is_scalar(self, written: Expr) -> bool:
        return self._scope.kinds.of(self._scope.names.resolve(written)) is SCALAR

    def _with_facts(self) -> Iterator[Attempt]:
        scope = self._scope
        holds: list[Hold] = [hold_all, self._hold_but_lone, self._hold_common, hold_nothing]
        yield from self._as_a_general_law()
        yield from self._by_later_law()
        for hold in holds:
            yield from self._anew(scope, hold)
        cases = [fact for fact in self._cases() if fact not in self._cited]
        if extra := [*self._cited_definitions(), *cases, *self._results(), *self._unconfirmed()]:
            scope = scope.plus(extra)
            for hold in holds[1:]:
                yield from (replace(t, is_special=_uses(t, cases)) for t in self._anew(scope, hold))
        for facts, hold in self._last_resorts():
            cited = all(fact in self._cited for fact in facts)
            yield from (
                replace(t, is_special=not cited)
                for t in self._anew(scope.plus(facts), hold, _CONDITION_WORK)
                if t.holds or cited
            )

    def _as_a_general_law(self) -> Iterator[Attempt]:
        named, ledger = self._named, self._ledger
        chancy = named.holds(Expectation, Covariance) or any(
            isinstance(n, Call) and isinstance(n.function, Index) for n in named.walk()
        )
        hidden = named.holds(Derivative, Integral, Call) and any(
            map(ledger.definition_of, free_symbols(named))
        )
        if chancy and not hidden and (not named.holds(Call) or self._has_lawful_symbol()):
            tried = attempt(self._claim, self._ledger.general_scope(self._named))
            if tried.holds and tried.posed and not tried.posed.doubts and not self._hides_arrays(tried.scope):
                yield tried

    def _has_lawful_symbol(self) -> bool:
        calls = (node for node in self._named.walk() if isinstance(node, Call))
        return any(map(self._scope.is_random, free_symbols(self._named))) or any(
            map(self._ledger.definition_of, calls)
        )

    def _hides_arrays(self, scope: Scope) -> bool:
        differs = any(
            scope.kinds.of(name) is not self._scope.kinds.of(name) for name in free_symbols(self._named)
        )
        return differs and self._multiplies_arrays()

    def _by_later_law(self) -> Iterator[Attempt]:
        """A statistic's law may stand in for its definition, if what it is made of is not there beside it."""
        results = self._ledger.results
        if not any(isinstance(node, Expectation | Covariance) for node in self._named.walk()):
            return
        laws = [law for symbol in self._reach() if (law := results.latest(Distributed, symbol))]
        if laws:
            tried = attempt(self._claim, self._scope.plus(laws))
            if tried.holds and tried.posed and len(tried.posed.problem.setting.random) == 1:
                yield tried

    def _reach(self) -> dict[Sym, None]:
        """The step's symbols, and those of their definitions."""
        found = dict.fromkeys(free_symbols(self._named))
        for _ in range(2):
            for symbol in list(found):
                if definition := self._scope.facts.latest(Definition, symbol):
                    found.update(dict.fromkeys(free_symbols(definition.body)))
        return found

    def _last_resorts(self) -> Iterator[tuple[Sequence[Fact], Hold]]:
        """Lines that were refuted, and conditions: those cited, each by itself, and all together."""
        suspects = (self._ledger.suspects.latest(Definition, symbol) for symbol in self._reach())
        if wrong := list(filter(None, suspects)):
            yield wrong, hold_nothing
        cited = [fact for fact in self._cited if isinstance(fact, Condition)]
        conditions = self._conditions()
        groups = [
            cited,
            *([condition] for condition in conditions),
            conditions if len(conditions) > 1 else [],
        ]
        for group in filter(None, groups):
            yield group, hold_all
            if len(self._heard) > 1:
                yield group, hold_nothing

    def _anew(self, scope: Scope, hold: Hold, work: int = WITNESS_WORK) -> Iterator[Attempt]:
        """Nothing, if these facts make no difference to what has been tried."""
        if self._is_complete.get(scope):
            return
        asked: list[Expr] = []

        def noting(term: Expr) -> bool:
            asked.extend([term] if hold(term) else [])
            return hold(term)

        prepared = replace(prepare(self._claim, scope, noting), hold=hold)
        self._is_complete[scope] = not asked
        if prepared.posed is None:
            yield prepared
        elif all(
            earlier.posed and earlier.posed.problem != prepared.posed.problem for earlier in self._heard
        ):
            self._heard.append(hear(prepared, work=work))
            yield self._heard[-1]

    def _hold_but_lone(self, term: Expr) -> bool:
        return _atom(term) not in self._lone

    def _hold_common(self, term: Expr) -> bool:
        return _atom(term) in self._common

    def _symbols(self) -> dict[Sym, None]:
        claims = [self._named, *(tried.posed.problem.claim for tried in self._heard if tried.posed)]
        return {symbol: None for claim in claims for symbol in free_symbols(claim)}

    def _cited_definitions(self) -> list[Fact]:
        return [fact for fact in self._cited if isinstance(fact, Definition)]

    def _cases(self) -> Iterator[Fact]:
        """A passing value may explain a symbol that vanishes, but must not hide a slip beside one that stays."""
        for symbol in self._symbols():
            case = self._ledger.cases.latest(Definition, symbol)
            if case and (
                symbol not in self._common or isinstance(case.body, Sym) or isinstance(case.head, Call)
            ):
                yield from reversed(list(self._ledger.cases.find(Definition, symbol)))

    def _unconfirmed(self) -> Iterator[Fact]:
        keys = {*self._reach(), *(node.function for node in self._named.walk() if isinstance(node, Call))}
        for key in sorted(keys, key=repr):
            value, stated = (
                facts.latest(Definition, key) for facts in (self._ledger.unconfirmed, self._scope.facts)
            )
            if value and (stated is None or stated.offset == value.offset):
                yield value

    def _results(self) -> Iterator[Fact]:
        for kind in {
            type(node): None
            for node in self._named.walk()
            if isinstance(node, Expectation | Covariance | Derivative)
        }:
            yield from reversed(list(self._ledger.results.find(Definition, kind)))

    def _conditions(self) -> list[Condition]:
        """The latest ones that speak mostly of this step's symbols."""
        symbols = self._symbols()
        found = {fact: None for symbol in symbols for fact in self._ledger.equations.find(Condition, symbol)}
        near = [fact for fact in found if _bears_on(fact.relation, symbols, self._ledger.names)]
        return sorted(near, key=lambda fact: -(fact.offset or 0))[:_CONDITIONS]

    def _try_readings(self, hearing: Hearing) -> None:
        fullest = hearing.failures[-1]
        ways = [(self._scope, hold_all), (fullest.scope, fullest.hold)][: len(hearing.failures)]
        for other, reading in islice(self._claim.other_readings(), _READINGS):
            for scope, hold in ways:
                tried = attempt(other, scope, hold)
                if tried.holds and not reading.strained:
                    hearing.success, hearing.reading = tried, reading
                    return
                if tried.holds:
                    hearing.excused = f"it holds only under a strained reading: {reading.description}"

    def _with_local_shapes(self, hearing: Hearing) -> Hearing:
        """The step may use for scalars what the rest of the page uses for vectors."""
        if self._scope is not self._ledger.scope:
            return hearing
        local = self._ledger.local_scope([self._named])
        if all(
            local.kinds.of(symbol) is self._scope.kinds.of(symbol) for symbol in free_symbols(self._named)
        ):
            return hearing
        other = Inquiry(self._ledger, self._claim, self._cites, local).hear()
        unsure = all(not tried.fails or (tried.posed and tried.posed.doubts) for tried in hearing.failures)
        if other.success and not unsure and self._multiplies_arrays():
            return replace(
                hearing, excused="it holds for scalars, but the page uses these letters for matrices"
            )
        return (
            other
            if other.success
            or (not any(t.fails for t in hearing.failures) and any(t.fails for t in other.failures))
            else hearing
        )

    def _multiplies_arrays(self) -> bool:
        products = (node for node in self._named.walk() if isinstance(node, Mul))
        return any(
            sum(self._scope.kinds.of(factor) is not SCALAR for factor in node.factors) > 1
            for node in products
        )


def _uses(tried: Attempt, facts: Sequence[Fact]) -> bool:
    return tried.posed is not None and any(fact in facts for fact in tried.posed.facts)


def _bears_on(relation: Expr, symbols: dict[Sym, None], names: Names) -> bool:
    """Whether a condition brings in nothing new, and is one that can be solved."""
    own = [symbol for symbol in free_symbols(relation) if symbol not in names.sizes | names.indices]
    is_equation = isinstance(relation, Relation) and relation.comparison == "="
    hard = any(isinstance(node, Derivative | Integral | Limit) for node in relation.walk())
    return not hard and sum(symbol not in symbols and symbol.letter not in "I01" for symbol in own) <= (
        len(own) > 2 and is_equation
    )
