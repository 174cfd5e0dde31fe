"""A model with a vector of parameters, as SymPy expressions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import sympy as sp

from derivations.estimation.compiling import python_name
from derivations.estimation.inference.likelihood import Objective
from derivations.estimation.models.record import Distribution, ModelError, Range
from derivations.estimation.notation import symbol
from derivations.estimation.rules.algebra import Test


class Spread(NamedTuple):
    """A parameter to which a Gaussian's variance is proportional, and the degrees of freedom that it has."""

    parameter: sp.Expr
    width: sp.Expr
    """How many squares each observation adds to its estimator."""
    spent: sp.Expr
    """How many observations' worth the fitted mean takes away."""


@dataclass(frozen=True)
class VectorModel:
    """Independent observations, whose log-density is made of scalar products."""

    law: Distribution
    limits: tuple[sp.Expr, ...]
    vector: sp.MatrixSymbol | None
    """The weights or the mean, if that is to be estimated."""
    others: tuple[sp.Expr, ...]
    """The other parameters to estimate: scalars, or a covariance matrix."""
    ranges: Mapping[sp.Expr, Range]
    """For every name but the observation. That of a vector or a matrix is the whole line."""
    positive: Test
    """Whether a factor of the density is positive."""
    letters: frozenset[str]
    """All that the model's formulas use."""
    spread: Spread | None = None
    prior: Distribution | None = None
    remark: str = ""

    def __post_init__(self) -> None:
        spellings = Counter(map(python_name, (self.law.point, *self.ranges)))
        if clashes := [name for name, uses in spellings.items() if uses > 1]:
            raise ModelError(f"two different symbols would both be called {clashes[0]}: rename one")

    @property
    def parameters(self) -> tuple[sp.Expr, ...]:
        return self.others if self.vector is None else (self.vector, *self.others)


class Peak:
    """What is known of an objective's maximum. Each formula may mention the parameters before it."""

    def __init__(self, objective: Objective, names: Mapping[sp.Expr, sp.Expr]) -> None:
        self.objective, self.names = objective, names
        self.scores: dict[sp.Expr, sp.Expr] = {}
        self.formulas: dict[sp.Expr, sp.Expr] = {}
        self.hessian: sp.MatrixExpr | None = None
        """By the vector."""

    @property
    def is_solved(self) -> bool:
        return len(self.formulas) == len(self.names)

    def resolved(self) -> Iterable[tuple[sp.Expr, sp.Expr]]:
        """Each estimator in terms of the data alone."""
        return ((parameter, value.xreplace(self.formulas)) for parameter, value in self.formulas.items())


def unused_letter(letters: frozenset[str], *candidates: str, **assumptions: bool) -> sp.Symbol:
    """The first candidate that is none of the letters."""
    free = (name for name in candidates if name.lstrip("\\") not in letters)
    return symbol(next(free, candidates[0] + "'"), **assumptions)
