"""Build entry-by-entry operations, in their cheapest exact form."""

from __future__ import annotations

import math
from functools import reduce

import numpy as np

from derivations.kernels.graph import FIRST, ONE, ZERO, ArrayExpr, Code, Constant, Map

_LARGEST_UNROLLED_POWER = 16


def call(function: str, *args: ArrayExpr) -> ArrayExpr:
    """A function of reals. That of constants is computed now."""
    values = [arg.value for arg in args if isinstance(arg, Constant)]
    if len(values) == len(args) and function.startswith("np."):
        with np.errstate(all="ignore"):
            return Constant(float(getattr(np, function.removeprefix("np."))(*values)))
    return Map(function, args)


def exact(function: str, *args: ArrayExpr) -> Map:
    """A function that gives integers or truth values."""
    return Map(function, args, real=False)


def real(value: ArrayExpr) -> ArrayExpr:
    if isinstance(value, Code) and value.text.isdigit():
        return Constant(float(value.text))
    return Map("np.float64", (value,))


def shifted(position: ArrayExpr, offset: ArrayExpr, function: str = "np.add") -> ArrayExpr:
    """A sum, or a difference, of integers."""
    if offset == FIRST:
        return position
    return offset if position == FIRST and function == "np.add" else exact(function, position, offset)


def where(condition: ArrayExpr, value: ArrayExpr, otherwise: ArrayExpr) -> ArrayExpr:
    return Map("np.where", (condition, value, otherwise))


def negative(value: ArrayExpr) -> ArrayExpr:
    return _negated(value) or call("np.negative", value)


def _negated(value: ArrayExpr) -> ArrayExpr | None:
    """The x of -x."""
    return value.args[0] if isinstance(value, Map) and value.function == "np.negative" else None


def absolute(value: ArrayExpr) -> ArrayExpr:
    return call("np.abs", _negated(value) or value)


def add(left: ArrayExpr, right: ArrayExpr) -> ArrayExpr:
    if ZERO in (left, right):
        return right if left == ZERO else left
    if subtrahend := _negated(right):
        return call("np.subtract", left, subtrahend)
    if subtrahend := _negated(left):
        return call("np.subtract", right, subtrahend)
    return call("np.add", left, right)


def subtract(left: ArrayExpr, right: ArrayExpr) -> ArrayExpr:
    return add(left, negative(right))


def factors(value: ArrayExpr) -> tuple[list[ArrayExpr], list[ArrayExpr]]:
    """The factors above the line and below it."""
    match value:
        case Map("np.negative", (operand,)):
            above, below = factors(operand)
            return [Constant(-1.0), *above], below
        case Map("np.multiply" | "np.divide", (left, right), real=True):
            first, second = factors(left), factors(right)[:: -1 if value.function == "np.divide" else 1]
            return first[0] + second[0], first[1] + second[1]
    return [value], []


def multiply(*operands: ArrayExpr) -> ArrayExpr:
    parts = [factors(operand) for operand in operands]
    return quotient([f for above, _ in parts for f in above], [f for _, below in parts for f in below])


def divide(numerator: ArrayExpr, denominator: ArrayExpr) -> ArrayExpr:
    top, bottom = factors(numerator), factors(denominator)
    return quotient(top[0] + bottom[1], top[1] + bottom[0])


def quotient(above: list[ArrayExpr], below: list[ArrayExpr]) -> ArrayExpr:
    """Smaller operands meet first, so that each pass over a large array does all that it can."""
    if len(above) > 1 and Constant(-1.0) in above:
        rest = list(above)
        rest.remove(Constant(-1.0))
        if not any(not factor.axes and factor != ONE for factor in rest + below):
            return negative(quotient(rest, below))
    result: ArrayExpr = ONE
    for rank in sorted({len(factor.axes) for factor in above + below}):
        top, bottom = ([f for f in side if len(f.axes) == rank] for side in (above, below))
        top.sort(key=lambda factor: not isinstance(factor, Constant))
        result = reduce(_times, top, result)
        if bottom and (divisor := reduce(_times, bottom)) != ONE:
            result = call("np.divide", result, divisor)
    return result


def _times(left: ArrayExpr, right: ArrayExpr) -> ArrayExpr:
    if ONE in (left, right):
        return right if left == ONE else left
    return negative(right) if left == Constant(-1.0) else call("np.multiply", left, right)


def power(base: ArrayExpr, exponent: ArrayExpr) -> ArrayExpr:
    """A few multiplications, and a square root, are many times quicker than `pow`."""
    if isinstance(exponent, Constant) and abs(exponent.value) <= _LARGEST_UNROLLED_POWER:
        if exponent.value < 0:
            return divide(ONE, power(base, Constant(-exponent.value)))
        if (2 * exponent.value).is_integer():
            root = ONE if exponent.value.is_integer() else call("np.sqrt", base)
            return _times(_whole_power(base, math.floor(exponent.value)), root)
    if isinstance(base, Map) and base.function == "np.sign":
        return call("rt.sign_power", *base.args, exponent)
    return call("np.power", base, exponent)


def _whole_power(base: ArrayExpr, exponent: int) -> ArrayExpr:
    if exponent < 2:
        return base if exponent else ONE
    half = _whole_power(base, exponent // 2)
    if isinstance(half, Map) and half.function in ("np.abs", "np.negative"):
        half = half.args[0]
    even = call("np.square", half)
    return _times(even, base) if exponent % 2 else even
