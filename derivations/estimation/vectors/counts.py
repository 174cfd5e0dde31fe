"""Reading a categorical or multinomial law, entry by entry."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import sympy as sp

from derivations.estimation.models.record import ModelError
from derivations.estimation.models.statements import Written
from derivations.estimation.notation import (
    symbol,
)
from derivations.estimation.printing import tex
from derivations.estimation.vectors import names
from derivations.estimation.vectors.record import unused_letter
from derivations.formula import tree as t
from derivations.formula.latex import to_latex

_LAWS = ("categorical", "multinomial")


class Counts(NamedTuple):
    """`counts[n, k]` of the observation n's trials fall in the category k, each with `chances[k]`."""

    name: str
    counts: sp.IndexedBase
    chances: sp.IndexedBase
    vector: sp.Symbol
    """The name of all the chances."""
    trials: sp.Expr
    prior: sp.IndexedBase | None
    """A Dirichlet law's parameters."""
    limits: tuple[sp.Expr, ...]
    categories: tuple[sp.Expr, ...]
    """The limits of a sum over them."""
    category: sp.Symbol
    """Any one of them."""
    letters: frozenset[str]


def counts_categories(written: Written) -> bool:
    return written.model.law_of_vector in _LAWS


def read_counts(written: Written, wanted: Sequence[str]) -> Counts:
    model, letters = written.model, names.letters_in(written)
    *trials, chances = model.listed
    if any(written.counter in part.walk() for each in (model, *written.priors) for part in each.listed):
        raise ModelError("the trials and their probabilities can't vary with the observation")
    if names.scalar_facts(written, [model.point, chances]):
        raise ModelError("this model takes no givens: its law says all that is needed")
    (vector,) = names.chosen([sp.Symbol(names.bold(names.letter_of(chances)))], wanted)
    category = unused_letter(letters, "k", "c", "l", integer=True)
    running = unused_letter(letters | {category.name}, "j", "l", "r", integer=True)
    return Counts(
        model.law_of_vector,
        _family(model.point),
        _family(chances, positive=True, probability=True),
        vector,
        _count(*trials),
        _prior(written, vector),
        names.sample_limits(written),
        (running, sp.S.One, names.dimension(written, "K", "C", "D")),
        category,
        letters,
    )


def _count(trials: t.Expr = t.ONE) -> sp.Expr:
    match trials:
        case t.Num(value) if value >= 1 and value.denominator == 1:
            return sp.Integer(int(value))
        case t.Sym():
            return symbol(to_latex(trials), integer=True, positive=True)
    raise ModelError(f"{to_latex(trials)} is no number of trials: write a count, or a letter")


def _prior(written: Written, vector: sp.Symbol) -> sp.IndexedBase | None:
    match written.priors:
        case []:
            return None
        case [prior] if prior.law_of_vector == "Dirichlet" and names.bold(prior.point) == tex(vector):
            return _family(prior.listed[0], positive=True)
    raise ModelError("this model can have one prior: a Dirichlet law on its probabilities")


def _family(name: t.Expr, **assumptions: bool) -> sp.IndexedBase:
    return sp.IndexedBase(symbol(to_latex(names.letter_of(name).but(font="")), **assumptions))
