"""Build entry-by-entry operations, in their cheapest exact form."""

from __future__ import annotations

import math
from functools import reduce

import numpy as np

from derivations.kernels.graph import FIRST, ONE, ZERO, ArrayExpr, Code, Constant, Map

_LARGEST_UNROLLED_POWER = 16
_LONGEST_CHAIN = 16
_MINUS_ONE = Constant(-1.0)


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
    return Map("rt.where", (condition, value, otherwise))


def negative(value: ArrayExpr) -> ArrayExpr:
    """The sign goes to a smaller factor, if there is one, where it costs less."""
    above, below = factors(value)
    if any(len(factor.axes) < len(value.axes) for factor in above + below) and not _negated(value):
        return quotient([_MINUS_ONE, *above], below)
    return _flipped(value)


def _flipped(value: ArrayExpr) -> ArrayExpr:
    return _negated(value) or call("np.negative", value)


def _negated(value: ArrayExpr) -> ArrayExpr | None:
    """The x of -x."""
    return value.args[0] if isinstance(value, Map) and value.function == "np.negative" else None


def absolute(value: ArrayExpr) -> ArrayExpr:
    """The same for x and -x, so that it is computed once."""
    above, below = (
        [Constant(abs(f.value)) if isinstance(f, Constant) else f for f in side] for side in factors(value)
    )
    return call("np.abs", quotient(above, below))


def add(left: ArrayExpr, right: ArrayExpr) -> ArrayExpr:
    if ZERO in (left, right):
        return right if left == ZERO else left
    if subtrahend := _negated(right):
        return call("np.subtract", left, subtrahend)
    if subtrahend := _negated(left):
        return call("np.subtract", right, subtrahend)
    return call("np.add", left, right)


def add_all(terms: list[ArrayExpr]) -> ArrayExpr:
    """From the left, as written, but a long sum by halves, so that the graph stays shallow."""
    if len(terms) <= _LONGEST_CHAIN:
        return reduce(add, terms)
    return add(add_all(terms[: len(terms) // 2]), add_all(terms[len(terms) // 2 :]))


def subtract(left: ArrayExpr, right: ArrayExpr) -> ArrayExpr:
    return add(left, _flipped(right))


def factors(value: ArrayExpr) -> tuple[list[ArrayExpr], list[ArrayExpr]]:
    """The factors above the line and below it."""
    match value:
        case Map("np.negative", (operand,)):
            above, below = factors(operand)
            return [_MINUS_ONE, *above], below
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
    """Division comes last, so that a quotient of integers is exact. A power of 2 may go below the line."""
    scale = math.prod(factor.value for factor in above if isinstance(factor, Constant))
    rest = [factor for factor in above if not isinstance(factor, Constant)]
    if scale == -1 and rest and len({len(factor.axes) for factor in rest + below}) == 1:
        return _flipped(quotient(rest, below))
    if rest and _least_rank(below) < _least_rank(rest) and abs(math.frexp(scale)[0]) == 0.5:
        scale, below = 1, [Constant(1 / scale), *below]
    top, bottom = _product([Constant(float(scale)), *rest]), _product(below)
    return top if bottom == ONE else call("np.divide", top, bottom)


def _least_rank(operands: list[ArrayExpr]) -> float:
    return min((len(operand.axes) for operand in operands), default=math.inf)


def _product(operands: list[ArrayExpr]) -> ArrayExpr:
    """Smaller operands meet first, so that few passes are over a large array."""
    ordered = sorted(operands, key=lambda factor: (len(factor.axes), not isinstance(factor, Constant)))
    return reduce(_times, ordered) if ordered else ONE


def _times(left: ArrayExpr, right: ArrayExpr) -> ArrayExpr:
    if ONE in (left, right):
        return right if left == ONE else left
    return _flipped(right) if left == _MINUS_ONE else call("np.multiply", left, right)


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
