"""Sums, and integrals where the same law holds for both."""

from __future__ import annotations

import sympy as sp
from sympy.concrete.expr_with_limits import AddWithLimits

from derivations.estimation.printing import spare_index
from derivations.estimation.rule import Rule, each, rule, rule_for
from derivations.estimation.rules.algebra import collect, multiply_out, opaquely, reduced, with_factors_out


def _extract(total: AddWithLimits, term: sp.Expr) -> sp.Expr:
    """The sum of `term` over the range of `total`, with its constant factor in front."""
    constant, varying = split_factors(term, *total.variables)
    if varying == 1 and isinstance(total, sp.Sum):
        return constant * sp.Mul(*(high - low + 1 for _, low, high in total.limits))
    return constant * total.func(varying, *total.limits)


def split_factors(term: sp.Expr, *symbols: sp.Basic) -> tuple[sp.Expr, sp.Expr]:
    """The factors that are free of the symbols, and the others. An index that a sum binds is not free."""
    factors = sp.Mul.make_args(term)
    varying = [factor for factor in factors if factor.free_symbols.intersection(symbols)]
    return sp.Mul(*(factor for factor in factors if factor not in varying)), sp.Mul(*varying)


@rule_for(AddWithLimits, "take out constant factors")
def pull_constants(total: AddWithLimits) -> sp.Expr:
    term = with_factors_out(total.function)
    is_compound = any(sp.denom(part).is_Add for bracket in term.atoms(sp.Add) for part in bracket.args)
    return _extract(total, reduced(term) if is_compound else term)


@rule_for(sp.Mul, "take the factor inside")
def push_constants(product: sp.Mul) -> sp.Expr:
    total = next((factor for factor in product.args if isinstance(factor, sp.Sum)), None)
    if total is None or product.free_symbols.intersection(total.variables):
        return product
    return sp.Sum(product / total * total.function, *total.limits)


@rule_for(AddWithLimits, "sum term by term")
def split_sums(total: AddWithLimits) -> sp.Expr:
    return sp.Add(*(_extract(total, term) for term in sp.Add.make_args(total.function)))


@rule_for(AddWithLimits, "multiply out")
def expand_summands(total: AddWithLimits) -> sp.Expr:
    return total.func(sp.Add(*multiply_out(total.function)), *total.limits)


def open_sums(*unknowns: sp.Basic) -> Rule:
    """Take the unknowns out of every sum. Powers that are free of them stay closed."""

    def open_sum(total: sp.Sum) -> sp.Expr:
        terms = multiply_out(total.function, lambda power: power.has(*unknowns))
        return sp.Add(*(_extract(total, term) for term in terms))

    return Rule("open_sums", "sum term by term", each(sp.Sum, open_sum)).then(collect)


def normal_form(expression: sp.Expr) -> sp.Expr:
    """A reduced fraction in the sums of monomials."""
    return reduced(split_sums(expand_summands(expression)))


@rule_for(sp.Pow, "a square is a double sum")
def double_sums(power: sp.Pow) -> sp.Expr:
    if not (isinstance(power.base, sp.Sum) and power.exp == 2 and len(power.base.limits) == 1):
        return power
    term, (index, low, high) = power.base.args
    other = spare_index(power)
    return sp.Sum(term * term.xreplace({index: other}), (other, low, high), (index, low, high))


def sift(*within: tuple[sp.Symbol, sp.Expr, sp.Expr]) -> Rule:
    """Sum over a Kronecker delta. Its other index is summed too, or `within` gives it the same range."""

    def pick(total: sp.Sum) -> sp.Expr:
        ranges = {index: (low, high) for index, low, high in (*within, *total.limits)}
        for delta in sp.Mul.make_args(total.function):
            if not isinstance(delta, sp.KroneckerDelta):
                continue
            for index, other in (delta.args, delta.args[::-1]):
                if index in total.variables and ranges[index] == ranges.get(other):
                    term = total.function.xreplace({index: other})
                    rest = [limit for limit in total.limits if limit[0] != index]
                    return split_sums(sp.Sum(term, *rest)) if rest else term
        return total

    return Rule("sift", "the delta picks one term", each(sp.Sum, pick))


@rule("swap the sums")
def swap_sums(expression: sp.Expr) -> sp.Expr:
    """Where a sum over a fixed range stands in a sum's term, bring it outside."""

    def swap(outer: sp.Sum) -> sp.Expr:
        inner = next((f for f in sp.Mul.make_args(outer.function) if isinstance(f, sp.Sum)), None)
        if inner is None or sp.Tuple(*inner.limits).has(*outer.variables):
            return outer
        return sp.Sum(_extract(outer, outer.function / inner * inner.function), *inner.limits)

    return each(sp.Sum, swap)(expression)


def gather_sums(*varying: sp.Basic) -> Rule:
    """Write a combination of sums that hold `varying`, all over one range, as a single sum."""

    def gather(expression: sp.Expr) -> sp.Expr:
        sums = [s for s in sp.ordered(expression.atoms(sp.Sum)) if s.has(*varying)]
        if len(sums) < 2 or len({s.limits for s in sums}) > 1:
            return expression
        masks = {s: sp.Dummy() for s in sums}
        masked = expression.xreplace(masks)
        weights = {s: opaquely(lambda e, m=mask: e.diff(m), masked) for s, mask in masks.items()}  # type: ignore[misc]
        if any(weight.has(*masks.values()) for weight in weights.values()):
            return expression
        term = reduced(sp.Add(*(weight * s.function for s, weight in weights.items())))
        return masked.xreplace(dict.fromkeys(masks.values(), sp.S.Zero)) + _extract(sums[0], term)

    return Rule("gather_sums", "as one sum", gather)


def centre(means: dict[sp.Indexed, sp.Symbol]) -> Rule:
    """Write sums of the variables, and of their products in pairs, about their means, if that is shorter."""

    def about_means(total: sp.Sum) -> sp.Expr:
        ((_, low, high),) = total.limits
        factors = [
            base
            for base, power in total.function.as_powers_dict().items()
            if power in (1, 2)
            for _ in range(power)
        ]
        if sp.Mul(*factors) != total.function or len(factors) > 2 or not set(factors) <= set(means):
            return total
        level = (high - low + 1) * sp.Mul(*(means[factor] for factor in factors))
        if len(factors) == 1:
            return level
        return level + sp.Sum(sp.Mul(*(factor - means[factor] for factor in factors)), *total.limits)

    def shorter(expression: sp.Expr) -> sp.Expr:
        centred = reduced(each(sp.Sum, about_means)(expression))
        return centred if len(centred.atoms(sp.Sum)) < len(expression.atoms(sp.Sum)) else expression

    return Rule("centre", "about the means", shorter)
