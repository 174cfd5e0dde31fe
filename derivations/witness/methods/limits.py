"""Limits, by going very near the point at a precision that outlasts the cancellation."""

from __future__ import annotations

from functools import partial
from itertools import pairwise

from flint import arb, ctx

from derivations.witness.methods.series import levin_sum
from derivations.witness.scope import Scope
from derivations.witness.values import (
    Function,
    UndefinedError,
    UnsettledError,
    Value,
    ball,
    blur,
    entries,
    is_infinite,
    magnitude,
    precision,
    shape,
    sign,
    subtract,
    two_to,
)

_DISTANCES = ((100, 150, 200), (1000, 1500, 2000))
"""In bits. The second round is for slow powers such as x^0.1."""
_SEQUENCE = range(2, 44)


def _unconverged() -> UnsettledError:
    return UnsettledError("a limit did not converge numerically")


def limit(function: Function, target: Value, side: int, scope: Scope) -> Value:
    """A side on which the function is undefined does not count."""
    scope.approximations += 1
    if is_infinite(target):
        return _one_sided(lambda distance: function(sign(target) / distance), scope)
    if shape(target) != (1, 1):
        raise UnsettledError("a limit over a vector")

    def beside(direction: int, step: Value) -> Value:
        return function(target + direction * step)

    found = []
    for direction in (side,) if side else (1, -1):
        try:
            found.append(_one_sided(partial(beside, direction), scope))
        except UndefinedError:
            continue
    if not found or not all(
        ball(a).overlaps(ball(b)) for a, b in zip(entries(found[0]), entries(found[-1]), strict=True)
    ):
        raise UndefinedError
    return found[0]


def _one_sided(function: Function, scope: Scope) -> Value:
    """The limit as a positive argument falls to 0."""
    for distances in _DISTANCES:
        scope.budget.spend(distances[-1])
        with precision(ctx.prec + 5 * distances[-1]):
            far, near, nearest = values = [function(two_to(-bits)) for bits in distances]
            first, second = magnitude(subtract(near, far)), magnitude(subtract(nearest, near))
            if second < (magnitude(nearest) + 1) * two_to(-scope.bits - 8) and first < 2.0**-20:
                return blur(nearest, (4 * second + magnitude(nearest) * two_to(-200)).abs_upper())
            if shape(nearest) == (1, 1) and _runs_away(values):
                return sign(nearest) * arb.pos_inf()
    raise _unconverged()


def _runs_away(values: list[Value]) -> bool:
    first, second = (ball(b - a) for a, b in pairwise(values))
    return bool(second / first > 0.99 and abs(second) > 4 and second * values[-1] > 0)


def limit_of_sequence(function: Function, scope: Scope) -> Value:
    """For a function that can be computed at small integers only."""
    scope.approximations += 1
    with precision(ctx.prec + 64):
        values = [ball(function(n)) for n in _SEQUENCE]
        steps = [values[0]] + [b - a for a, b in pairwise(values)]
        if all(sign(step) == 0 for step in steps[-8:]):
            return blur(values[-1], 2**8 * magnitude(steps[-1]))
        # Levin's transformation would also give a finite value to a sequence that diverges.
        shrinks = abs(steps[-1] / steps[len(steps) // 2]) < (0.45 if steps[-1] * steps[-2] > 0 else 0.9)
        found = levin_sum(steps, scope) if shrinks else None
    if found is None:
        raise _unconverged()
    return found
