"""What has to be positive for an integral or a series of a single term to converge."""

from __future__ import annotations

from collections.abc import Iterator

from derivations.symbolic.algebra.polynomial import ONE, ZERO, Monomial, Poly
from derivations.symbolic.algebra.signs import is_positive
from derivations.symbolic.algebra.substitution import substitute
from derivations.symbolic.algebra.symbols import Symbol, infinity
from derivations.symbolic.operators.integrals import is_ordered
from derivations.symbolic.operators.primitives import Integrand
from derivations.symbolic.operators.series import geometric_part


def _only_term(variable: Symbol, body: Poly) -> Monomial | None:
    """Two terms may diverge each, and converge together."""
    groups = body.collect(lambda atom: variable in atom.free)
    return next(iter(groups)) if len(groups) == 1 else None


def integral_needs(point: Symbol, body: Poly, low: Poly, high: Poly) -> Iterator[Poly]:
    factors, integrand = _only_term(point, body), Integrand(point)
    if factors is None or not all(integrand.take(*factor) for factor in factors):
        return
    curve = integrand.exponent.coefficients(point)
    if curve is None or integrand.logs or integrand.wave or not is_ordered(low, high):
        return
    bases = integrand.other_bases
    if low == ZERO and all(is_positive(substitute(base, point, ZERO)) for base in bases):
        yield integrand.degree + 1
    if high == ONE and bases == [ONE - point.to()]:
        yield integrand.powers[bases[0]] + 1
    if high == infinity() and not bases:
        if low == ZERO and len([part for part in curve if part]) == 1:
            yield -curve[-1]
        if low == -infinity() and len(curve) == 3:
            yield -curve[2]


def series_needs(index: Symbol, body: Poly) -> Iterator[Poly]:
    if (factors := _only_term(index, body)) is not None:
        ratio, _, rest = geometric_part(index, factors)
        if rest.coefficients(index) is not None:
            yield from (ONE - ratio, ONE + ratio)
