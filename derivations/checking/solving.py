"""Rows that solve an equation: each is a claim about the solutions of the one before."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from derivations.checking.attempts import Claim, attempt
from derivations.checking.inquiry import Hearing
from derivations.context.expansion import Hold
from derivations.context.facts import Definition, Fact
from derivations.context.ledger import Ledger
from derivations.context.matching import plain
from derivations.formula.budget import Budget
from derivations.formula.symbols import free_symbols, stem
from derivations.formula.symbols import replace as swap
from derivations.formula.tree import ZERO, Derivative, Expr, Logic, Relation, Sym
from derivations.reading.page import Side


class Equation(NamedTuple):
    left: Side
    right: Side
    formula: int
    offset: int
    is_open: bool
    """It is being solved, and is no definition or identity."""


def follows(ledger: Ledger, premise: Equation, conclusion: Equation, both_ways: bool, effort: Budget) -> Hearing:
    def join(*trees: Expr) -> Expr:
        equations = Relation("=", *trees[:2]), Relation("=", *trees[2:])
        return Logic("iff" if both_ways else "implies", equations)

    sides = (premise.left, premise.right, conclusion.left, conclusion.right)
    claim = Claim(sides, tuple(side.tree for side in sides if isinstance(side.tree, Expr)), join, effort)
    hearing = Hearing(claim)
    for renaming, hold in _ways(ledger, claim.named(ledger.scope), premise):
        tried = attempt(claim, ledger.scope.plus(renaming), hold)
        if tried.holds:
            return replace(hearing, success=tried)
        hearing.failures.append(tried)
    return hearing


def _ways(ledger: Ledger, inference: Expr, premise: Equation) -> Iterator[tuple[list[Fact], Hold]]:
    r"""`\mu` may become `\hat\mu` on the way, and an estimate found earlier may be put in."""
    first, second = (set(free_symbols(side)) for side in inference.children)
    apart = [set(free_symbols(_without_variables(side))) for side in inference.children]
    here = [
        s
        for s in free_symbols(inference)
        if plain(s) != s and not any({s, plain(s)} <= side for side in apart)
    ]
    renaming: list[Fact] = [Definition(plain(symbol), symbol) for symbol in here]
    unknowns = {*here, *(name for side in inference.children if (name := _solved_for(side)))}
    both = first & second

    def is_held(term: Expr) -> bool:
        return stem(term) in both or stem(term) in unknowns

    def is_being_solved(term: Expr) -> bool:
        definition = ledger.definition_of(term)
        return (
            definition is not None and (definition.offset or 0) >= premise.offset and stem(term) in unknowns
        )

    yield renaming, is_held
    estimates = [s for s in sorted(ledger.seen, key=repr) if plain(s) != s and s not in here]
    earlier = [Definition(plain(s), s) for s in estimates if ledger.facts.latest(Definition, s)]
    yield renaming, is_being_solved
    if earlier:
        yield [*earlier, *renaming], is_being_solved


def _without_variables(equation: Expr) -> Expr:
    return swap(equation, {node: ZERO for node in equation.walk() if isinstance(node, Derivative)})


def _solved_for(equation: Expr) -> Sym | None:
    return stem(equation.children[0])
