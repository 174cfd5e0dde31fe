"""Working through long arrays a block at a time."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

Values: TypeAlias = Any
"""An array or a scalar, of NumPy's or of Python's."""

BLOCK = 32_768
"""The entries in a block: few enough for the cache, and enough to hide the cost of a call."""

_BUFFERED = 4 * BLOCK  # the entries in all of a loop's buffers: 1 MB
_UNTHREADED = 8_192  # above 10,000 entries OpenBLAS wakes its threads, which costs more than it saves


def blocks(
    length: int, layouts: Sequence[tuple[int, ...]], width: int = 1, view: int = 1, held: int = 1
) -> Iterator[tuple[Values, ...]]:
    """(start, stop, *buffers) for each block, with a buffer for each layout.

    For each place on the axis, the widest temporary has `width` entries and the widest argument `view`.
    The largest array that the loop holds anyway has `held` entries, so nothing is won by smaller blocks.
    """
    buffered = sum(map(math.prod, layouts))
    entries_per_place = max(width, math.ceil(max(view, buffered) * BLOCK / _BUFFERED), 1)
    step = min(max(BLOCK, held) // entries_per_place, length) or 1
    buffers = [np.empty((*layout, step)) for layout in layouts]
    for start in range(0, length - step + 1, step):
        yield start, start + step, *buffers
    if length % step or not length:
        yield length - length % step, length, *(buffer[..., : length % step] for buffer in buffers)


class Total:
    """Combines the blocks' results in pairs, so that rounding error grows as the log of their number."""

    def __init__(self, ufunc: np.ufunc) -> None:
        self._ufunc = ufunc
        self._parts: list[Values] = []
        self._count = 0

    def include(self, part: Values) -> None:
        self._count += 1
        carries = (self._count & -self._count).bit_length() - 1
        for _ in range(carries):
            part = self._ufunc(self._parts.pop(), part)
        self._parts.append(part)

    def value(self) -> Values:
        return self._parts[0] if len(self._parts) == 1 else self._ufunc.reduce(self._parts)


def dot(left: Values, right: Values) -> Values:
    size = len(left)
    if size <= _UNTHREADED:
        return left.dot(right)
    total = left[:_UNTHREADED].dot(right[:_UNTHREADED])
    for start in range(_UNTHREADED, size, _UNTHREADED):
        total += left[start : start + _UNTHREADED].dot(right[start : start + _UNTHREADED])
    return total
