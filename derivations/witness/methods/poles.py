"""Points near which a function grows without bound."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise

from flint import arb

from derivations.witness.values import (
    Function,
    UndefinedError,
    Value,
    blur,
    magnitude,
    nearest_integer,
    two_to,
)

_SMALLER_PART = (3 - math.sqrt(5)) / 2
_LOCATING_BITS = 100
_DISTANCES = (40, 55, 70)
"""In bits. A peak that still rises at the last of them is taken for a pole."""


def has_divergent_pole(function: Function, scan: Sequence[float]) -> bool:
    """Whether it grows at least like 1/x somewhere near the highest peak that a scan shows."""
    points = [arb(x) for x in scan]
    sizes = [_size(function, x) for x in points]
    peaks = [n for n in range(1, len(points) - 1) if sizes[n - 1] < sizes[n] >= sizes[n + 1]]
    if not peaks:
        return False
    best = max(peaks, key=sizes.__getitem__)
    pole = _highest(function, *points[best - 1 : best + 2])
    for side in (1, -1):
        areas = [_size(function, pole + side * two_to(-bits)) * two_to(-bits) for bits in _DISTANCES]
        if all(near.is_finite() and near > 0.9999 * far for far, near in pairwise(areas)):
            return True
    return False


def rises_without_end(height: Function, point: Value) -> bool:
    """Whether it grows at least like a logarithm towards a point that is known to 70 bits."""
    whole = nearest_integer(blur(point, two_to(-60)))
    if whole is not None and height(whole).is_finite():
        return False  # as in ln(|x| + 1e-30)
    for side in (1, -1):
        levels = [height(point + side * (abs(point) + 1) * two_to(-bits)) for bits in (30, 40, 50)]
        first, second = (near - far for far, near in pairwise(levels))
        if second.is_finite() and second > 0.9999 * first > 0:
            return True
    return False


def _highest(function: Function, left: Value, centre: Value, right: Value) -> Value:
    top, tolerance = _size(function, centre), (abs(centre) + 1) * two_to(-_LOCATING_BITS)
    while right - left > tolerance:
        trial = (
            centre + _SMALLER_PART * ((right if right - centre > centre - left else left) - centre)
        ).mid()
        if (size := _size(function, trial)) > top:
            left, right = (centre, right) if trial > centre else (left, centre)
            centre, top = trial, size
        else:
            left, right = (left, trial) if trial > centre else (trial, right)
    return centre


def _size(function: Function, x: Value) -> Value:
    try:
        return magnitude(function(x))
    except UndefinedError as error:
        return arb.pos_inf() if error.pole else arb(0)
