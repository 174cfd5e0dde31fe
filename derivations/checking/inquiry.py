"""Trying a claim on a page: first on its own, and then with more and more of what the page has said."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

from derivations.checking.attempts import Attempt, Claim, attempt, hear, prepare
from derivations.checking.differences import differences
from derivations.context.expansion import Hold, hold_nothing
from derivations.context.facts import Condition, Definition, Distributed, Fact
from derivations.context.ledger import Ledger
from derivations.context.scope import Scope
from derivations.formula.symbols import free_symbols, stem
from derivations.formula.tree import Call, Covariance, Derivative, Expectation, Expr, Relation, Sym
from derivations.reading.page import Reading

_CONDITIONS = 5
_READINGS = 10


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


def _hold_all(term: Expr) -> bool:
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
        left, right = map(_atoms, self._named.children[:2])
        self._common, self._lone = left & right, left ^ right

    def hear(self) -> Hearing:
        hearing = Hearing(self._claim)
        self._try_parts(hearing)
        for tried in () if hearing.success else self._with_facts():
            if tried.holds:
                return replace(hearing, success=tried)
            hearing.failures.append(tried)
        if not hearing.success:
            self._try_otherwise(hearing)
        return hearing

    def _try_parts(self, hearing: Hearing) -> None:
        plain = isinstance(self._named, Relation) and self._named.comparison == "="
        found = differences(*self._claim.parts) if plain and len(self._claim.parts) == 2 else []
        for difference in found[-1:] if found else ():
            part = replace(self._claim, parts=(difference.left, difference.right))
            tried = attempt(part, self._scope, _hold_all)
            if tried.holds and tried.testimony and not tried.testimony.narrowed:
                hearing.success = tried
            elif tried.fails:
                hearing.part = tried

    def _with_facts(self) -> Iterator[Attempt]:
        scope = self._scope
        holds: list[Hold] = [_hold_all, self._hold_but_lone, self._hold_common, hold_nothing]
        for hold in holds:
            yield from self._anew(scope, hold)
        if extra := [*self._cited_definitions(), *self._cases(), *self._results()]:
            scope = scope.plus(extra)
            for hold in holds[1:]:
                yield from self._anew(scope, hold)
        conditions = self._conditions()
        cited = [fact for fact in self._cited if isinstance(fact, Condition)]
        groups = [
            cited,
            *([condition] for condition in conditions),
            conditions if len(conditions) > 1 else [],
        ]
        for group in filter(None, groups):
            for hold in (_hold_all, hold_nothing):
                yield from (tried for tried in self._anew(self._scope.plus(group), hold) if tried.holds)

    def _anew(self, scope: Scope, hold: Hold) -> Iterator[Attempt]:
        """Nothing, if these facts make no difference to what has been tried."""
        prepared = prepare(self._claim, scope, hold)
        if prepared.posed is None:
            yield prepared
        elif all(earlier.posed and earlier.posed.problem != prepared.posed.problem for earlier in self._heard):
            self._heard.append(hear(prepared))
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

    def _results(self) -> Iterator[Fact]:
        for kind in (Expectation, Covariance, Derivative):
            yield from reversed(list(self._ledger.results.find(Definition, kind)))
        for symbol in self._symbols():
            yield from islice(self._ledger.results.find(Distributed, symbol), 1)

    def _conditions(self) -> list[Condition]:
        """The latest ones that speak mostly of this step's symbols."""
        symbols = self._symbols()
        found = {fact: None for symbol in symbols for fact in self._ledger.equations.find(Condition, symbol)}
        near = [fact for fact in found if _share(fact.relation, symbols) >= 0.5]
        return sorted(near, key=lambda fact: -(fact.offset or 0))[:_CONDITIONS]

    def _try_otherwise(self, hearing: Hearing) -> None:
        """Other readings, other shapes, and earlier lines that were wrong."""
        fullest = hearing.failures[-1]
        for other, reading in islice(self._claim.other_readings(), _READINGS):
            for scope, hold in dict.fromkeys(
                [(self._scope, _hold_all), (fullest.scope, fullest.hold)][-len(hearing.failures) :]
            ):
                tried = attempt(other, scope, hold)
                if tried.holds and not reading.strained:
                    hearing.success, hearing.reading = tried, reading
                    return
                if tried.holds:
                    hearing.excused = f"it holds only under a strained reading: {reading.description}"
        local = self._ledger.local_scope([self._named])
        if self._scope is self._ledger.scope and any(local.kinds.of(s) is not self._scope.kinds.of(s) for s in self._symbols()):
            other = Inquiry(self._ledger, self._claim, self._cites, local).hear()
            if all(tried.misshapen or (tried.posed and tried.posed.doubts) for tried in hearing.failures):
                if other.success or not all(tried.misshapen for tried in other.failures):
                    vars(hearing).update(vars(other))
            elif other.success:
                hearing.excused = "it holds for scalars, but the page also uses these letters for matrices"


def _share(relation: Expr, symbols: dict[Sym, None]) -> float:
    own = free_symbols(relation)
    return sum(symbol in symbols for symbol in own) / max(len(own), 1)
