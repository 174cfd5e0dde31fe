"""Exponents are split term by term, so a sum of fractions can hide that two of them are equal."""

from __future__ import annotations

from derivations.symbolic.algebra.polynomial import Atom, Poly, term, total
from derivations.symbolic.algebra.powers import Exp, exp
from derivations.symbolic.algebra.quotients import cancelled, has_denominators
from derivations.symbolic.operators.gaussian import split_exponent


def is_fractional(atom: Atom) -> bool:
    return isinstance(atom, Exp) and has_denominators(atom.args[0])


def merged_exponentials(poly: Poly) -> Poly:
    """Exponents whose difference has no denominator are written in terms of the first of them."""
    models: list[tuple[Poly, Poly]] = [(Poly({}), exp(Poly({})))]
    pieces = []
    for factors, weight in poly.collect(is_fractional).items():
        exponent = split_exponent(factors)[0]
        for model, value in models:
            if not has_denominators(gap := cancelled(exponent - model)):
                pieces.append(weight * value * exp(gap))
                break
        else:
            models.append((exponent, term(factors)))
            pieces.append(weight * term(factors))
    return total(pieces)
