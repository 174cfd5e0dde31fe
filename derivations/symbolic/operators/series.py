"""Closed forms of sums whose terms are explicit functions of the index."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import product as pairs
from math import factorial as natural_factorial

from derivations.symbolic.algebra.polynomial import ONE, ZERO, Monomial, Poly, product, rational, term, total
from derivations.symbolic.algebra.powers import Exp, Log, Turn, exp, log, power, turn
from derivations.symbolic.algebra.quotients import cancelled, divide, inverse
from derivations.symbolic.algebra.signs import is_nonnegative, is_nonzero, is_positive
from derivations.symbolic.algebra.special import Factorial, binomial, factorial, gamma, polygamma
from derivations.symbolic.algebra.substitution import substitute
from derivations.symbolic.algebra.symbols import Symbol, counting
from derivations.symbolic.algebra.workspace import spend

Family = tuple[Poly, Callable[[int], Poly]]
"""A term t(k), and for each j the sum of k (k-1) ... (k-j+1) t(k) r^k from 0 on."""


def closed_form(index: Symbol, factors: Monomial, low: Poly, high: Poly | None) -> Poly | None:
    """The sum from `low` to `high`, which is at least `low - 1`, or else to infinity."""
    ratio, growth, rest = geometric_part(index, factors)
    if rest.coefficients(index) is not None:
        return _polynomial_sum(index, rest, ratio, growth, low, high)
    if any(isinstance(atom, Factorial) for atom in rest.atoms()):
        return _hypergeometric_sum(index, rest, ratio, growth, low, high)
    if high is None:
        return _reciprocal_series(index, rest, ratio, growth, low)
    if ratio == ONE and isinstance(rest.atom, Log):
        shift = rest.atom.args[0] - index.to()
        if index not in shift.free and is_positive(low + shift):
            return log(factorial(high + shift)) - log(gamma(low + shift))
    return None


def geometric_part(index: Symbol, factors: Monomial) -> tuple[Poly, Poly, Poly]:
    """r, r^k, and what multiplies r^k."""
    ratios, growing, others = [], [], []
    for atom, exponent in factors:
        line = atom.args[0].coefficients(index) if isinstance(atom, Exp | Turn) else None
        if line is not None and len(line) == 2:
            ratios.append((exp if isinstance(atom, Exp) else turn)(line[1] * rational(exponent)))
            growing.append((atom, exponent))
        else:
            others.append((atom, exponent))
    return cancelled(product(ratios)), term(tuple(growing)), term(tuple(others))


def _converges(ratio: Poly) -> bool:
    return is_positive(ONE - ratio) and is_positive(ratio + 1)


def _polynomial_sum(
    index: Symbol, weights: Poly, ratio: Poly, growth: Poly, low: Poly, high: Poly | None
) -> Poly | None:
    """By a q for which q(k) r^k has the term as its difference."""
    if not (_converges(ratio) if high is None else ratio == ONE or is_nonzero(ratio - 1)):
        return None
    k, found = index.to(), ZERO
    rest = weights.coefficients(index) or []
    spend(len(rest) ** 3)
    for degree in reversed(range(len(rest))):
        if ratio == ONE:
            piece = rest[degree] * k ** (degree + 1) / (degree + 1)
        else:
            piece = cancelled(divide(rest[degree], ratio - 1)) * k**degree
        found += piece
        difference = (ratio * substitute(piece, index, k + 1) - piece).powers_of(index)
        rest = [part - difference.get(lower, ZERO) for lower, part in enumerate(rest)]
    start = substitute(found * growth, index, low)
    return -start if high is None else substitute(found * growth, index, high + 1) - start


def _reciprocal_series(index: Symbol, rest: Poly, ratio: Poly, growth: Poly, low: Poly) -> Poly | None:
    [(factors, _)] = rest.terms.items()
    order = abs(int(factors[0][1]))
    for base in (index.to(), *factors[0][0].args):
        first = substitute(base, index, low)
        if index in (base - index.to()).free or inverse(base) ** order != rest or not is_positive(first):
            continue
        if ratio == ONE and order > 1:
            return polygamma(order - 1, first) * (-ONE) ** order / natural_factorial(order - 1)
        if order == 1 and first == ONE and is_positive(ONE - ratio) and is_nonnegative(ratio + 1):
            return -log(ONE - ratio) * substitute(growth, index, low - 1)
    return None


def _hypergeometric_sum(
    index: Symbol, rest: Poly, ratio: Poly, growth: Poly, low: Poly, high: Poly | None
) -> Poly | None:
    """A standard series may start a term before ours, or end a term after."""
    for early, late in pairs((0, 1), (0,) if high is None else (0, 1)):
        last = None if high is None else high - low + early + late
        if last is not None and not is_nonnegative(last):
            continue
        k = Symbol.fresh(counting(ZERO, last))
        shifted = substitute(rest, index, k.to() + low - early)
        for model, moment in _families(k, shifted, ratio, last):
            weights = cancelled(divide(shifted, model))
            if weights.coefficients(k) is not None:
                whole = total(weight * moment(j) for j, weight in enumerate(_differences(weights, k)))
                ends = [ZERO] * early + ([last] * late if last is not None else [])
                extra = (
                    substitute(weights, k, end) * substitute(model, k, end) * power(ratio, end)
                    for end in ends
                )
                return (whole - total(extra)) * substitute(growth, index, low - early)
    return None


def _differences(weights: Poly, k: Symbol) -> Iterator[Poly]:
    """Its coefficients in the basis of falling factorials."""
    order = 0
    while weights:
        yield substitute(weights, k, ZERO)
        order += 1
        weights = (substitute(weights, k, k.to() + 1) - weights) / order


def _families(index: Symbol, summand: Poly, r: Poly, n: Poly | None) -> Iterator[Family]:
    k = index.to()
    rising, falling = (_gamma_shifts(index, summand, way) for way in (1, -1))
    plain = inverse(factorial(k))
    if n is None:
        yield plain, lambda j: r**j * exp(r)
        for a in rising if _converges(r) else ():
            yield gamma(k + a) * plain, _negative_binomial(a, r)
        return
    choices = plain * inverse(factorial(n - k))
    yield choices, lambda j: r**j * power(r + 1, n - j) * _falling(n, j) * inverse(factorial(n))
    for a, c in pairs(rising, falling) if r == ONE else ():
        if is_positive(b := c - n):
            yield gamma(k + a) * gamma(c - k) * choices, _beta_binomial(n, a, b)
    below = [
        atom.args[0]
        for factors in summand.terms
        for atom, e in factors
        if isinstance(atom, Factorial) and e < 0
    ]
    for a, b in pairs([u + k for u in below], [u + n - k for u in below]) if r == ONE else ():
        if index not in (a.free | b.free) and is_nonnegative(a) and is_nonnegative(b):
            yield choices * inverse(factorial(a - k) * factorial(b - n + k)), _vandermonde(n, a, b)


def _negative_binomial(a: Poly, r: Poly) -> Callable[[int], Poly]:
    return lambda j: gamma(a + j) * r**j * power(ONE - r, -a - j)


def _vandermonde(n: Poly, a: Poly, b: Poly) -> Callable[[int], Poly]:
    scale = inverse(factorial(a) * factorial(b))
    return lambda j: _falling(a, j) * scale * binomial(a + b, n) * divide(_falling(n, j), _falling(a + b, j))


def _beta_binomial(n: Poly, a: Poly, b: Poly) -> Callable[[int], Poly]:
    scale = gamma(b) * gamma(a + b + n) * inverse(factorial(n))
    return lambda j: _falling(n, j) * gamma(a + j) * scale * inverse(gamma(a + b + j))


def _falling(n: Poly, count: int) -> Poly:
    return product(n - step for step in range(count))


def _gamma_shifts(index: Symbol, summand: Poly, way: int) -> list[Poly]:
    """Each a for which Γ(a + way k) may be a factor of the summand."""
    above = {atom for factors in summand.terms for atom, exponent in factors if exponent > 0}
    shifts = [atom.args[0] - index.to() * way for atom in sorted(above) if isinstance(atom, Factorial)]
    nearby = [shift + step for shift in shifts if index not in shift.free for step in (1, 0, -1)]
    return [shift for shift in nearby if is_positive(shift)]
