"""What the log-density of one observation says of its own moments, with no integral to take."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations_with_replacement
from typing import NamedTuple, TypeAlias

import sympy as sp

from derivations.estimation.models.record import Family, Model
from derivations.estimation.models.trials import Trials
from derivations.estimation.rules.algebra import expand_logs, multiply_out, reduced
from derivations.estimation.rules.equations import by_dependence
from derivations.estimation.rules.sums import split_factors

_Combination: TypeAlias = dict[sp.Expr, sp.Expr]
"""The coefficient of each function of the observation. That of 1 is the constant term."""


class GammaStatistic(NamedTuple):
    """A function of one observation that has a gamma law."""

    term: sp.Expr
    shape: sp.Expr
    rate: sp.Expr


class Moments:
    """Differentiating ∫p = 1 shows that the score has mean zero, as has its square plus its derivative.

    Those are Bartlett's identities. They give the expectation of anything in their span, which in an
    exponential family is every sufficient statistic and every product of two. The support must be fixed.
    """

    def __init__(self, model: Model, trials: Trials) -> None:
        self._model, self._trials = model, trials
        self.log_density = expand_logs(trials.positive)(sp.log(model.law.density))
        self._unused = self._identities()
        self._zeros: dict[sp.Expr, _Combination] = {}

    def expected(self, value: sp.Expr) -> sp.Expr | None:
        rest = self._reduce(self._combination(value))
        while set(rest) - {1}:
            identity = next(self._unused, None)
            if identity is None:
                return None
            self._learn(identity)
            rest = self._reduce(rest)
        return rest.get(sp.S.One, sp.S.Zero)

    def gamma_statistic(self, parameter: sp.Symbol) -> GammaStatistic | None:
        """In a family exp(g U + A), U is a shifted gamma variable just if its variance is a / (g + c)²."""
        model = self._model
        parts = by_dependence(self.log_density, parameter)
        random = [(part, factor) for part, factor in parts.items() if part != 1 and factor.has(model.sample)]
        if len(random) != 1 or random[0][0].has(model.index):
            return None
        ((natural, statistic),) = random
        slope = natural.diff(parameter)
        normaliser = sp.Add(*(part * factor for part, factor in parts.items() if part not in (1, natural)))
        mean = reduced(-normaliser.diff(parameter) / slope)
        variance = reduced(mean.diff(parameter) / slope)
        if variance.diff(parameter) == 0:
            return None
        rate = sp.powsimp(reduced(-2 * variance * slope / variance.diff(parameter)))
        shape = sp.powsimp(reduced(variance * rate**2))
        term = reduced(sp.powsimp(reduced(mean + shape / rate)) - statistic)
        if shape.has(model.index, *model.parameters) or term.has(parameter) or rate.has(model.index):
            return None
        scale, term = split_factors(term, model.index)
        sign = self._trials.sign(rate * scale)
        return GammaStatistic(sign * term, shape, sign * rate * scale) if sign else None

    def _identities(self) -> Iterator[sp.Expr]:
        """A named law may have more parameters than the model uses, and so yields more."""
        family = self._model.law.family or Family(self._model.law.density, self._model.parameters, {})
        # The signs of the factors make no difference to the derivative of a log.
        log_density = expand_logs(lambda _: True)(sp.log(family.density))
        scores = {parameter: log_density.diff(parameter) for parameter in family.parameters}
        yield from (score.xreplace(family.values) for score in scores.values())
        for p, q in combinations_with_replacement(scores, 2):
            yield (scores[p] * scores[q] + scores[p].diff(q)).xreplace(family.values)

    def _combination(self, value: sp.Expr) -> _Combination:
        found: _Combination = defaultdict(lambda: sp.S.Zero)
        for term in multiply_out(value, lambda power: power.has(self._model.sample)):
            coefficient, part = term.as_independent(self._model.sample, as_Add=False)
            found[sp.powsimp(part, combine="exp")] += coefficient
        return found

    def _reduce(self, combination: _Combination) -> _Combination:
        """Subtract what is known to have mean zero, by Gaussian elimination."""
        rest: _Combination = defaultdict(lambda: sp.S.Zero, combination)
        for pivot, zero in self._zeros.items():
            weight = rest[pivot]
            for part, coefficient in zero.items():
                rest[part] -= weight * coefficient
        return {part: tidy for part, coefficient in rest.items() if (tidy := reduced(coefficient)) != 0}

    def _learn(self, identity: sp.Expr) -> None:
        zero = self._reduce(self._combination(identity))
        if parts := [part for part in sp.ordered(zero) if part != 1]:
            self._zeros[parts[-1]] = {
                part: coefficient / zero[parts[-1]] for part, coefficient in zero.items()
            }
