"""Expectations and variances. Each rule is told which symbols are random: all else is constant."""

from __future__ import annotations

from collections.abc import Callable

import sympy as sp

from derivations.estimation.notation import Expectation, Inner, Variance
from derivations.estimation.rule import Rule, each
from derivations.estimation.rules.algebra import reduced

Moment = Callable[[sp.Expr], sp.Expr | None]
"""The expectation of a function of one draw, or None if it is not known."""


def _random_factor(term: sp.Expr, random: tuple[sp.Basic, ...]) -> tuple[sp.Expr, sp.Expr]:
    factors = sp.Mul.make_args(term)
    return sp.Mul(*(f for f in factors if not f.has(*random))), sp.Mul(
        *(f for f in factors if f.has(*random))
    )


def linearity(*random: sp.Basic) -> Rule:
    def expect(value: sp.Expr) -> sp.Expr:
        constant, rest = _random_factor(value, random)
        if rest == 1:
            return value
        if rest.is_Add:
            return constant * sp.Add(*map(expect, rest.args))
        if isinstance(rest, sp.Sum):
            return constant * sp.Sum(expect(rest.function), *rest.limits)
        if isinstance(rest, Inner) and not rest.args[0].has(*random):
            return constant * Inner(rest.args[0], Expectation(rest.args[1]))
        return constant * Expectation(rest)

    return Rule("linearity", "expectation is linear", each(Expectation, lambda e: expect(e.args[0])))


def independence(*random: sp.Basic) -> Rule:
    """The variance of a sum of independent terms, one for each random symbol or member of a family."""

    def spread(value: sp.Expr) -> sp.Expr:
        constant, rest = _random_factor(value, random)
        if rest == 1:
            return sp.S.Zero
        if rest.is_Add and all(sum(term.has(r) for term in rest.args) <= 1 for r in random):
            return constant**2 * sp.Add(*map(spread, rest.args))
        if isinstance(rest, sp.Sum) and not any(s.has(*random) for s in rest.function.atoms(sp.Sum)):
            return constant**2 * sp.Sum(spread(rest.function), *rest.limits)
        return constant**2 * Variance(rest)

    return Rule("independence", "independent variances add", each(Variance, lambda v: spread(v.args[0])))


def covariance_of(vector: sp.MatrixSymbol, covariance: sp.MatrixExpr) -> Rule:
    """The variance of a fixed combination of a random vector's entries."""

    def project(variance: Variance) -> sp.Expr:
        (value,) = variance.args
        if not (isinstance(value, Inner) and value.args[1] == vector):
            return variance
        return Inner(value.args[0], covariance * value.args[0])

    return Rule("covariance_of", "the variance of a projection", each(Variance, project))


def moments(moment: Moment, reason: str = "the moments of one draw") -> Rule:
    """Put values for the expectations and variances that `moment` knows."""

    def mean(expectation: Expectation) -> sp.Expr:
        value = moment(expectation.args[0])
        return expectation if value is None else value

    def spread(variance: Variance) -> sp.Expr:
        first, second = moment(variance.args[0]), moment(variance.args[0] ** 2)
        return variance if first is None or second is None else reduced(second - first**2)

    drop_zeros = each(sp.Sum, lambda total: sp.S.Zero if total.function == 0 else total)
    return Rule("moments", reason, each(Expectation, mean)).then(each(Variance, spread)).then(drop_zeros)


def independent_draws(sample: sp.IndexedBase, mean: sp.Expr, variance: sp.Expr) -> Rule:
    """The first and second moments of a sample whose members are independent."""

    def moment(value: sp.Expr) -> sp.Expr | None:
        draws = [
            base for base, power in value.as_powers_dict().items() if power in (1, 2) for _ in range(power)
        ]
        if (
            sp.Mul(*draws) != value
            or len(draws) > 2
            or any(getattr(d, "base", None) != sample for d in draws)
        ):
            return None
        if len(draws) == 1:
            return mean
        return mean**2 + sp.KroneckerDelta(draws[0].indices[0], draws[1].indices[0]) * variance

    return moments(moment, "the moments of independent draws")


def gamma_moments(variable: sp.Symbol, shape: sp.Expr, rate: sp.Expr) -> Rule:
    """The moments of a gamma variable. That of order r exists where shape + r is positive."""

    def moment(value: sp.Expr) -> sp.Expr | None:
        base, order = value.as_base_exp()
        if base != variable:
            return None
        rise = (
            sp.rf(shape, order) if order.is_Integer else sp.gamma(sp.expand(shape + order)) / sp.gamma(shape)
        )
        return (reduced(rise) if order.is_Integer else rise) / rate**order

    return moments(moment, "the moments of a gamma law")


def variance_by_moments(*random: sp.Basic) -> Rule:
    def expand(variance: Variance) -> sp.Expr:
        value = sp.Add(*(term for term in sp.Add.make_args(variance.args[0]) if term.has(*random)))
        constant, rest = _random_factor(value, random)
        return constant**2 * (Expectation(rest**2) - Expectation(rest) ** 2)

    return Rule("variance_by_moments", "mean square less squared mean", each(Variance, expand))
