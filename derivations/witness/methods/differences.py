"""Derivatives by central differences, with a step so small that one difference is enough."""

from __future__ import annotations

from collections.abc import Sequence

from flint import ctx

from derivations.witness.scope import Scope
from derivations.witness.values import (
    Function,
    UndefinedError,
    Value,
    ball,
    blur,
    magnitude,
    precision,
    radius,
    subtract,
    two_to,
)  # fmt: skip

_FINE_BITS = 80
_COARSE_BITS = 42
"""For a function that is itself approximate: its error is divided by the step."""
_CURVATURE_BITS = 18
"""How much larger than the slope we allow the third derivative to be."""


def slopes(
    lines: Sequence[tuple[Function, Value]], scope: Scope, *, rough: bool, kinked: bool
) -> list[Value]:
    """The slope of each function at its point."""
    with precision(max(ctx.prec, 192) + _FINE_BITS):
        if rough:
            before = scope.approximations
            with scope.demanding(_COARSE_BITS):
                found = [_slope(*lines[0], _COARSE_BITS, scope, kinked)]
                if scope.approximations > before:
                    return found + [_slope(*line, _COARSE_BITS, scope, kinked) for line in lines[1:]]
        return [_slope(*line, _FINE_BITS, scope, kinked) for line in lines]


def _slope(function: Function, point: Value, bits: int, scope: Scope, kinked: bool) -> Value:
    scope.budget.spend(10)
    centre, step = ball(point).mid(), two_to(-bits)
    if 0 < abs(centre) < 2.0**-6:
        step *= centre.abs_lower()
    above, below = function(centre + step), function(centre - step)
    slope = subtract(above, below) / (2 * step)
    size = magnitude(slope) + magnitude(above)
    if kinked:
        bend = subtract(above + below, 2 * function(centre))
        if (
            magnitude(bend) > (size + 1) * step * two_to(-bits // 2) + 4 * radius(bend)
            or size * step > 2.0**-20
        ):
            raise UndefinedError(pole=True)
    # The floor covers a point at which the function and its slope both vanish.
    error = (size + 2.0**-10) * (two_to(_CURVATURE_BITS - 2 * bits) + ball(point).rad() * 2**_CURVATURE_BITS)
    return blur(slope, error.abs_upper())
