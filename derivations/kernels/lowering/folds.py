"""Build sums and other folds that touch the data as little as they can."""

from __future__ import annotations

from derivations.kernels.graph import FIRST, ArrayExpr, Axis, Code, Dot, Fold, Map, Packed, Range, Take
from derivations.kernels.lowering.arithmetic import (
    add,
    call,
    factors,
    multiply,
    power,
    quotient,
    real,
    subtract,
)


def fold(ufunc: str, axis: Axis, body: ArrayExpr) -> ArrayExpr:
    if ufunc == "np.add":
        return sum_over(axis, body)
    match body:
        case Map("rt.sign_power", (x, exponent)) if ufunc == "np.multiply" and axis not in x.axes:
            return call("rt.sign_power", x, sum_over(axis, exponent))
    if axis in body.axes:
        return Fold(ufunc, (axis,), body)
    return power(body, real(axis.length)) if ufunc == "np.multiply" else body


def sum_over(axis: Axis, body: ArrayExpr) -> ArrayExpr:
    if axis not in body.axes:
        return multiply(real(axis.length), body)
    above, below = factors(body)
    inner = [[factor for factor in side if axis in factor.axes] for side in (above, below)]
    outer = [[factor for factor in side if axis not in factor.axes] for side in (above, below)]
    return quotient([*outer[0], _sum_of_product(axis, *inner)], outer[1])


def _sum_of_product(axis: Axis, above: list[ArrayExpr], below: list[ArrayExpr]) -> ArrayExpr:
    if len(above) == 1 and not below:
        return _sum_of_one(axis, above[0])
    for at, factor in enumerate(above):
        if polynomial := _polynomial(axis, factor, quotient(above[:at] + above[at + 1 :], below)):
            return polynomial
    if len(above) == 1 and isinstance(above[0], Map) and above[0].function == "np.square":
        above = [above[0].args[0]] * 2
    if len(above) < 2:
        return Fold("np.add", (axis,), quotient(above, below))
    *rest, widest = sorted(above, key=lambda factor: len(factor.axes))
    return Dot((axis,), quotient(rest, below), widest)


def _sum_of_one(axis: Axis, body: ArrayExpr) -> ArrayExpr:
    match body:
        case Map("np.square", (root,)):
            return Dot((axis,), root, root)
        case Map("np.add" | "np.subtract", (left, right)) if _splits(axis, left, right):
            combine = add if body.function == "np.add" else subtract
            return combine(sum_over(axis, left), sum_over(axis, right))
        case Map("rt.xlogy" | "rt.xlog1py", (weight, x)) if axis not in x.axes:
            return call(body.function, sum_over(axis, weight), x)
        case Map("rt.xlogy" | "rt.xlog1py", (weight, x)) if axis not in weight.axes:
            log = call("np.log" if body.function == "rt.xlogy" else "rt.log1p", x)
            return call("rt.unless_zero", weight, sum_over(axis, log))
        case Fold("np.add", over, inner):
            return Fold("np.add", (axis, *over), inner)
        case Dot(over, left, right) if axis in left.axes and axis in right.axes:
            return Dot((axis, *over), left, right)
    return Fold("np.add", (axis,), body)


def _splits(axis: Axis, *terms: ArrayExpr) -> bool:
    """Whether to sum terms one by one. A difference of inputs may be exact, and must be taken first."""
    return any(_is_product(axis, term) for term in terms)


def _is_product(axis: Axis, term: ArrayExpr) -> bool:
    """Whether a term is, or adds, a value that has been rounded at its own magnitude."""
    match term:
        case Map("np.add" | "np.subtract" | "np.negative"):
            return any(_is_product(axis, operand) for operand in term.args)
        case (
            Take()
            | Code()
            | Map("np.float64" | "indicator" | "np.abs" | "np.maximum" | "np.minimum" | "rt.where")
        ):
            return False
    return axis in term.axes


def _polynomial(axis: Axis, factor: ArrayExpr, coefficients: ArrayExpr) -> ArrayExpr | None:
    """Σ c_j x^j, by Horner's rule."""
    match factor:
        case Map("np.power", (x, Map("np.float64", (Range(along, Code(lowest) as start),)))):
            if along == axis and axis not in x.axes and lowest.isdigit():
                value = Map("rt.polynomial", (Packed(coefficients, (axis,)), x))
                return value if start == FIRST else multiply(power(x, real(start)), value)
    return None
