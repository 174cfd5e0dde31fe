"""Ways to bring an integrand into a shape that the table has."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from derivations.symbolic.algebra.polynomial import ZERO, Monomial, Poly, term, total
from derivations.symbolic.algebra.powers import Exp, Log, exp, log, positive_power
from derivations.symbolic.algebra.quotients import cancelled, divide, factorised, inverse
from derivations.symbolic.algebra.signs import is_nonzero, is_positive
from derivations.symbolic.algebra.symbols import Symbol, infinity
from derivations.symbolic.algebra.trigonometry import Wave, on_circle


class ChangeOfVariable(NamedTuple):
    """An increasing function without bound above, which takes the lower end of its domain to `floor`."""

    forward: Callable[[Poly], Poly]
    backward: Callable[[Poly], Poly]
    start: Poly
    floor: Poly

    def image(self, end: Poly) -> Poly:
        return end if end == infinity() else self.floor if end == self.start else self.forward(end)


def changes_of_variable(point: Symbol, body: Poly) -> Iterator[ChangeOfVariable]:
    """To an exponential, a power or a logarithm that occurs in the integrand."""
    x = point.to()
    for atom in sorted(atom for atom in body.walk() if point in atom.free and atom.free <= body.free):
        if isinstance(atom, Exp) and point not in (rate := divide(atom.args[0], x)).free:
            yield from (_exponential(rate * way) for way in (1, -1) if is_positive(rate * way))
        elif isinstance(atom, Exp) and is_positive(x):
            if point not in (power := divide(atom.args[0], log(x))).free and is_positive(power):
                yield _power(power)
        elif isinstance(atom, Log) and atom.args == (x,) and is_positive(x):
            yield ChangeOfVariable(log, exp, ZERO, -infinity())


def _exponential(rate: Poly) -> ChangeOfVariable:
    return ChangeOfVariable(lambda x: exp(x * rate), lambda u: divide(log(u), rate), -infinity(), ZERO)


def _power(power: Poly) -> ChangeOfVariable:
    return ChangeOfVariable(
        lambda x: positive_power(x, power), lambda u: positive_power(u, inverse(power)), ZERO, ZERO
    )


def in_partial_fractions(point: Symbol, factors: Monomial) -> Poly | None:
    """The monomial with a product of two linear denominators written as a difference, if it has one."""
    bases = [base for base, exponent in factorised(term(factors)).bases() if exponent < 0]
    lines = [(base, line) for base in bases if (line := base.coefficients(point)) and len(line) == 2]
    if len(lines) < 2:
        return None
    (one, (_, first)), (other, (_, second)) = lines[:2]
    gap = one * second - other * first
    pieces = (cancelled(term(factors) * part) for part in (one * second, -other * first))
    return divide(total(pieces), gap) if is_nonzero(gap) else None


def without_wave_products(factors: Monomial) -> Poly | None:
    """The monomial with a product of two waves written as a sum, if it has one."""
    waves = [atom for atom, exponent in factors if isinstance(atom, Wave) for _ in range(int(exponent))]
    if len(waves) < 2:
        return None
    one, other = sorted(waves[:2], key=lambda wave: -wave.head)
    apart, together = (on_circle(one.args[0] + other.args[0] * way) for way in (-1, 1))
    if one.head != other.head:
        apart, together = apart[::-1], together[::-1]
    doubled = apart[0] - together[0] if other.head else apart[0] + together[0]
    return term(factors) * one.to(-1) * other.to(-1) * doubled / 2
