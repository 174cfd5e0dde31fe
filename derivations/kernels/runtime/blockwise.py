"""Working through long arrays a block at a time."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any, TypeAlias

import numpy as np

Values: TypeAlias = Any
"""An array or a scalar, of NumPy's or of Python's."""

SOME, MANY = 400, 3_000
"""From these sizes on, a few more calls, and then many more, pay for themselves if they save passes."""
TOO_MANY = 32_768
"""Longer arrays are best handled in blocks."""

_LONGEST_BLOCK = 65_536  # short enough for the cache, and long enough to hide the cost of a call
_WORKSPACE = 200_000  # the entries in all of a block's temporaries: 1.6 MB
_WORTH_THREADS = 1_000_000  # on a busy machine, waking the threads of BLAS can take 10 ms
_ROW = 1_024
_ONES = np.ones(_ROW)


def blocks(length: int, layouts: Sequence[tuple[int, ...]], others: int, held: int = 0) -> Iterator[Values]:
    """(start, stop, *buffers) for each block, with a buffer for each layout.

    For each place on the axis, the loop's other temporaries have `others` entries. The largest array
    that it holds anyway has `held` entries, so nothing is won by a smaller workspace.
    """
    width = sum(map(math.prod, layouts)) + others
    longest = min(max(_WORKSPACE, 8 * held) // max(width, 1), _LONGEST_BLOCK) or 1
    step = (
        math.ceil(length / math.ceil(length / longest)) if length else 1
    )  # so that the last block is no stub
    if step > 8 * _ROW:
        step += -step % _ROW
    buffers = [np.empty((*layout, step)) for layout in layouts]
    for start in range(0, length - step + 1, step):
        yield start, start + step, *buffers
    if length % step or not length:
        yield length - length % step, length, *(buffer[..., : length % step] for buffer in buffers)


def needs_converting(*arrays: Values) -> bool:
    return any(array.dtype != float for array in arrays)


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
        return reduce(self._ufunc, reversed(self._parts))


def dot(left: Values, right: Values) -> Values:
    """Row by row, where it matters: short dot products round less, and run on one thread."""
    size = len(left)
    if size <= 8 * _ROW or size > _WORTH_THREADS:
        return left.dot(right)
    end = size - size % _ROW
    rows = total(np.vecdot(left[:end].reshape(-1, _ROW), right[:end].reshape(-1, _ROW)))
    return rows if end == size else rows + left[end:].dot(right[end:])


def total(x: Values) -> Values:
    """In the cache, a dot product with ones is twice as quick as a reduction."""
    size = len(x)
    if size <= _ROW:
        return x.dot(_ONES[:size])
    if size % _ROW or not 8 * _ROW < size <= _LONGEST_BLOCK:
        return np.add.reduce(x)
    return total(np.vecdot(x.reshape(-1, _ROW), _ONES))
