"""Following a page's argument: what each sign claims, and what the page knows after it."""

from __future__ import annotations

from dataclasses import replace

from derivations.checking.guarding import Watch, guarded, unread
from derivations.checking.links import Chain, Link
from derivations.checking.solving import Equation
from derivations.checking.step import Step, Verdict
from derivations.context.domains import is_generic, numeric
from derivations.context.ledger import Ledger
from derivations.context.lines import Line
from derivations.context.prose import says_independent
from derivations.context.stating import defining
from derivations.formula.symbols import stem
from derivations.formula.tree import Expr, Relation

_RECALLED = 3


class Argument:
    def __init__(self, ledger: Ledger, watch: Watch) -> None:
        self._ledger, self._watch = ledger, watch
        self.steps: dict[int, Step] = {}
        self._equations: list[Equation] = []
        self._independent = False

    def follow(self, line: Line) -> None:
        self._ledger.reach(line)
        self._independent |= says_independent(line)
        statement = line.statement
        chain = Chain(line, self._ledger, self.steps, self._equations[-_RECALLED:], self._independent)
        for place, sign in enumerate(statement.signs):
            sides = statement.sides[place : place + 2]
            step = Step(sign.offset, Verdict.UNDECIDED, "", sides[0].span, sides[1].span)
            if statement.skipped:
                step = replace(step, verdict=Verdict.ASSUMED, reason="a comment excuses it")
            elif failure := unread(step, sides):
                step = failure
            elif statement.given:
                step = replace(step, verdict=Verdict.ASSUMED, reason="a given")
            else:
                step = guarded(step, self._watch, Link(chain, place, step).judge)
            chain.advance(place, step)
            if not statement.given or step.verdict is Verdict.UNREAD:
                self.steps[sign.offset] = step
        if not statement.skipped and statement.signs:
            self._record(chain)
        self._ledger.note(line)

    def _record(self, chain: Chain) -> None:
        line, ledger = chain.line, self._ledger
        signs, trees = line.statement.signs, line.trees
        for place, sign in enumerate(signs):
            left, right = trees[place : place + 2]
            verdict = chain.verdicts[place]
            if left is None or right is None or verdict is Verdict.REFUTED:
                continue
            if sign.comparison != "=":
                subject = (
                    trees[0] if sign.comparison in ("sim", "in") and not is_generic(left) and place else left
                )
                if verdict is Verdict.ASSUMED or sign.comparison in ("sim", "in"):
                    relation = Relation(sign.comparison, subject or left, right)
                    ledger.take(line, relation, passing=line.statement.joint == "if")
            elif place in chain.named_on_the_right:
                ledger.take(line, Relation("=", right, left))
            elif not verdict.holds and not chain.is_solving and defining(left, right) is None:
                ledger.take(line, Relation("=", left, right), doubtful=verdict is not Verdict.ASSUMED)
        self._record_value(chain)
        last = len(signs) - 1
        if signs[last].comparison == "=" and None not in trees[last:] and not line.statement.case:
            first = last if chain.is_open else 0
            if trees[first] is not None and (line.statement.joint not in ("for", "if", "where")):
                sides = line.statement.sides
                equation = Equation(
                    sides[first], sides[-1], line.statement.formula, line.offset, chain.is_open
                )
                if not line.statement.inline or chain.is_open:
                    self._equations.append(equation)

    def _record_value(self, chain: Chain) -> None:
        """Each name in the chain now has the chain's last good form for its value."""
        line, ledger = chain.line, self._ledger
        trees, signs = line.trees, line.statement.signs
        head = trees[0]
        if head is None or not chain.forms:
            return
        if not line.statement.case and not line.statement.inline and numeric(head) is None:
            ledger.forms[head] += [form for _, form in chain.forms]
        good = [place for place, form in chain.forms if not form.wrong and not form.proportional]
        bad = [place for place, form in chain.forms if form.wrong and not form.proportional]
        names = [place for place in (0, *good) if place == 0 or place in chain.named_on_the_left]
        for place in names:
            name = trees[place]
            values = [
                tree for later in good if later > place and (tree := trees[later]) and name not in tree.walk()
            ]
            if name is not None and values and (defining(name, values[-1]) or chain.has_value):
                passing = chain.is_solving and not _is_estimate(name)
                ledger.take(
                    line, Relation("=", name, values[-1]), passing=passing or line.statement.joint == "if"
                )
        if bad and (value := trees[bad[-1]]) and (not good or bad[-1] > good[-1]):
            ledger.suspect(line, Relation("=", head, value))


def _is_estimate(name: Expr) -> bool:
    """Only the renamed solution outlives the rows that lead to it."""
    from derivations.context.matching import plain

    symbols = [node for node in name.walk() if stem(node) is node]
    return any(plain(symbol) != symbol or symbol.label for symbol in symbols)  # type: ignore
