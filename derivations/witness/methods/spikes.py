"""Looks between the nodes of a quadrature for a peak that it missed.

On a wide ball a function gives a bound for that whole stretch. Where the bound is far above what the
nodes saw, halving the stretch either brings it down or closes in on the peak.
"""

from __future__ import annotations

from heapq import heappop, heappush
from itertools import count, pairwise

from flint import arb

from derivations.witness.values import (
    Function,
    UndefinedError,
    UnsettledError,
    Value,
    ball,
    is_infinite,
    magnitude,
    two_to,
)

_MOST_HALVINGS = 100
_HORIZON = 2**40
_NEGLIGIBLE_BITS = 70


def hides_a_spike(function: Function, seen: list[tuple[Value, Value]], low: Value, high: Value) -> bool:
    """`seen` holds each node with the function's magnitude there."""
    seen = sorted(seen, key=lambda pair: pair[0].mid())
    sizes = [size for _, size in seen]
    # Nearer to a singular end than the last node, the function rises and yet adds nothing.
    start = -arb(_HORIZON) if is_infinite(low) else seen[0][0]
    end = arb(_HORIZON) if is_infinite(high) else seen[-1][0]
    ends = [min(start, seen[0][0]), *(x for x, _ in seen), max(end, seen[-1][0])]
    mass = sum((b - a) * min(f, g) for (a, f), (b, g) in pairwise(seen))
    floor = (mass * two_to(-_NEGLIGIBLE_BITS)).mid()
    pending: list[tuple[float, int, Value, Value, Value]] = []
    serial = count()

    def consider(left: Value, right: Value, ceiling: Value) -> None:
        bound = _size(function, ball(left).union(right))
        if left < right and not (bound <= ceiling or bound * (right - left) <= floor):
            # A finite bound is a lead, whereas an infinite one may only be the ball's width.
            urgency = float((bound / (ceiling + floor)).log()) if bound.is_finite() else 0.0
            heappush(pending, (-urgency, next(serial), left, right, ceiling))

    for n, (left, right) in enumerate(pairwise(ends)):
        consider(left, right, 2 * max(sizes[max(n - 3, 0) : n + 3]))
    for _ in range(_MOST_HALVINGS):
        if not pending:
            break
        *_, left, right, ceiling = heappop(pending)
        centre = _centre(left, right)
        size = _size(function, centre)
        if size.is_finite() and size > ceiling and size * (right - left) > floor:
            return True
        consider(left, centre, ceiling)
        consider(centre, right, ceiling)
    return False


def _centre(left: Value, right: Value) -> Value:
    """Far from 0 it is the geometric mean."""
    return ((left.asinh() + right.asinh()) / 2).sinh().mid()


def _size(function: Function, x: Value) -> Value:
    try:
        return magnitude(function(x))
    except (UndefinedError, UnsettledError):
        return arb.pos_inf()
