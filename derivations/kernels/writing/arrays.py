"""The code of an array whose axes are known, and how to line it up with others."""

from __future__ import annotations

from collections.abc import Sequence
from string import ascii_letters
from typing import NamedTuple

from derivations.kernels.graph import Axis


class Array(NamedTuple):
    code: str
    axes: tuple[Axis, ...]
    rank: int = 0
    """How many plain dimensions follow the axes."""

    def along(self, axes: Sequence[Axis | None]) -> str:
        """A view that broadcasts against arrays with these axes."""
        order = [self.axes.index(axis) for axis in axes if axis in self.axes]
        order += range(len(order), len(order) + self.rank)
        code = self.code
        if order != sorted(order):
            code += ".T" if len(order) == 2 else f".transpose{tuple(order)}"
        keys = [":" if axis in self.axes else "None" for axis in axes]
        keys = keys[keys.index(":") :] if self.axes else []
        return f"{code}[{', '.join(keys)}]" if "None" in keys else code


def contraction(left: Array, right: Array, over: tuple[Axis, ...], last: Axis | None) -> Array:
    """The quickest way to sum a product. If the result has the axis `last`, it is best kept last."""
    if last in left.axes and last not in right.axes:
        left, right = right, left
    shared = tuple(axis for axis in left.axes if axis in right.axes and axis not in over)
    rows = tuple(axis for axis in left.axes if axis not in right.axes)
    columns = tuple(axis for axis in right.axes if axis not in left.axes)
    axes = (*shared, *rows, *columns)
    if not axes:
        flat = ".ravel()" if len(over) > 1 else ""
        return Array(f"rt.dot({left.code}{flat}, {right.along(left.axes)}{flat})", ())
    if len(over) == 1 and not shared and len(rows) < 2 and len(columns) < 2:
        return Array(f"{left.along((*rows, *over))} @ {right.along((*over, *columns))}", axes)
    if len(over) == 1 and rows and columns:
        batch = (*shared, *rows[:-1], *columns[:-1])
        sides = left.along((*batch, rows[-1], *over)), right.along((*batch, *over, columns[-1]))
        return Array(" @ ".join(sides), (*batch, rows[-1], columns[-1]))
    axes = tuple(sorted(axes, key=lambda axis: axis == last))
    letters = dict(zip((*over, *axes), ascii_letters, strict=False))
    first, second, result = ("".join(letters[axis] for axis in own) for own in (left.axes, right.axes, axes))
    return Array(f"np.einsum('{first},{second}->{result}', {left.code}, {right.code})", axes)
