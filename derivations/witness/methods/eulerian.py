"""Euler's gamma and beta integrals, recognised from five values of the integrand.

The logarithm of such an integrand is linear in two known functions. Three values fix the line and two
check it, to some seventy digits.
"""

from __future__ import annotations

from collections.abc import Sequence

from flint import arb, arb_mat

from derivations.witness.values import Function, UndefinedError, Value, ball, is_infinite, sign

_SHARES = (0.171875, 0.40625, 0.640625, 0.0234375, 0.9453125)
_POWERS = (1, 2, -1)
"""Of x, in the exponential."""


def eulerian_integral(function: Function, low: Value, high: Value) -> Value | None:
    """None unless the integrand is c (x - low)^a (high - x)^b, or c x^a exp(-b x^p) from a single end."""
    if is_infinite(low):
        return None if is_infinite(high) else eulerian_integral(lambda x: function(-x), -high, -low)
    shares = [arb(share) for share in _SHARES]
    distances = [4 * share / (1 - share) if is_infinite(high) else (high - low) * share for share in shares]
    try:
        values = [function(low + distance) for distance in distances]
    except UndefinedError:
        return None
    if any(type(value) is arb_mat or not value * values[0] > 0 for value in values):
        return None
    heights = [abs(ball(value)).log() for value in values]
    found = _gamma(distances, heights) if is_infinite(high) else _beta(shares, heights, high - low)
    return None if found is None else found * sign(values[0])


def _beta(shares: list[Value], heights: list[Value], width: Value) -> Value | None:
    if fit := _fit([(share.log(), (1 - share).log()) for share in shares], heights):
        scale, a, b = fit[0].exp(), fit[1] + 1, fit[2] + 1
        if a > 0 and b > 0:
            return scale * width * a.gamma() * b.gamma() * (a + b).rgamma()
    return None


def _gamma(distances: list[Value], heights: list[Value]) -> Value | None:
    for power in _POWERS:
        if fit := _fit([(x.log(), -(x**power)) for x in distances], heights):
            scale, shape, rate = fit[0].exp(), (fit[1] + 1) / power, fit[2]
            return scale * shape.gamma() / (abs(power) * rate**shape) if shape > 0 and rate > 0 else None
    return None


def _fit(features: Sequence[tuple[Value, Value]], heights: list[Value]) -> list[Value] | None:
    design: Value = arb_mat([[1, *pair] for pair in features[:3]])
    line: list[Value] = design.solve(arb_mat(3, 1, heights[:3])).entries()
    for (u, v), height in zip(features[3:], heights[3:], strict=True):
        miss = line[0] + line[1] * u + line[2] * v - height
        if not (miss.contains(0) and miss.rad() < 2.0**-45):
            return None
    return line
