"""The rules that read the same whatever the shape of the variable."""

from __future__ import annotations

from abc import ABC, abstractmethod

from derivations.formula import tree as t
from derivations.formula.symbols import bound_symbol, free_symbols, fresh, stem, substitute
from derivations.formula.tree import ONE, TWO, ZERO, Expr
from derivations.symbolic.calculus.slopes import CalculusError, slope
from derivations.symbolic.calculus.tidy import Tidy


class ChainRule(ABC):
    def __init__(self, variable: Expr, tidy: Tidy) -> None:
        symbol = stem(variable)
        if symbol is None:
            raise CalculusError("a derivative has to be by a symbol, or by one of its entries")
        self.variable, self.symbol, self.tidy = variable, symbol, tidy
        self.indices = variable.indices if isinstance(variable, t.Index) else ()

    @abstractmethod
    def of_product(self, parts: list[Expr]) -> Expr: ...

    @abstractmethod
    def of_array(self, tree: Expr) -> Expr:
        """The rule for a leaf, or for a node with a vector or matrix below it."""

    def varies(self, tree: Expr) -> bool:
        return self.symbol in free_symbols(tree)

    def of(self, tree: Expr) -> Expr:
        if not self.varies(tree):
            return ZERO
        tidy = self.tidy
        match tree := self.apart(tree, self.variable):
            case t.Add(terms):
                return tidy.plus(*map(self.of, terms))
            case t.Neg(operand):
                return tidy.negative(self.of(operand))
            case t.Mul():
                return self.of_product(tidy.parts(tree))
            case t.Div(top, bottom):
                shrinking = tidy.over(tidy.times(top, self.of(bottom)), t.Pow(bottom, TWO))
                return tidy.plus(tidy.over(self.of(top), bottom), tidy.negative(shrinking))
            case t.Pow(base, exponent) if tidy.is_scalar(base):
                return self.of_power(base, exponent)
            case t.Apply("log", (t.Apply("det"),)):
                return self.of_array(tree)
            case t.Apply("log", (inner,)) if (simpler := self.log_of(inner)) is not None:
                return self.of(simpler)
            case t.Apply("min" | "max" as name, (first, *rest)) if rest:
                other = rest[0] if len(rest) == 1 else t.apply(name, *rest)
                wins = t.Relation("<" if name == "min" else ">", first, other)
                return self.of(t.Cases((first,), (wins,), other))
            case t.Apply("indicator" | "sign" | "floor" | "ceil"):
                return ZERO
            case t.Apply(_, (*others, last)) if tidy.is_scalar(last) and not any(map(self.varies, others)):
                identity = tree.function in ("transpose", "trace", "det")
                return tidy.times(ONE if identity else slope(tree), self.of(last))
            case t.Reduction("sum", _, body):
                return tidy.summed(tree, self.of(body))
            case t.Reduction("product", _, body):
                return tidy.times(tree, self.of(tree.but(fold="sum", body=t.apply("log", body))))
            case t.Cases(values, conditions, otherwise):
                like = t.Derivative(tree, self.variable)
                slopes = tuple(tidy.shaped(self.of(value), like) for value in values)
                return t.Cases(slopes, conditions, otherwise and tidy.shaped(self.of(otherwise), like))
            case t.Integral(t.Sym() as point, body, low, high) if low and high:
                inside = ZERO if point == self.symbol else self.of(body)
                upper, lower = (tidy.times(substitute(body, {point: e}), self.of(e)) for e in (high, low))
                return tidy.plus(
                    ZERO if inside == ZERO else tree.but(body=inside), upper, tidy.negative(lower)
                )
        return self.of_array(tree)

    def of_power(self, base: Expr, exponent: Expr) -> Expr:
        tidy = self.tidy
        if exponent == TWO and isinstance(base, t.Apply) and base.function == "norm" and len(base.args) == 1:
            # The norm has a kink at zero, which its square has not.
            return self.of(t.apply("trace", t.Mul((t.apply("transpose", *base.args), *base.args))))
        lowered = tidy.power(base, tidy.plus(exponent, t.Neg(ONE)))
        return tidy.plus(
            tidy.times(exponent, lowered, self.of(base)),
            tidy.times(t.Pow(base, exponent), t.apply("log", base), self.of(exponent)),
        )

    def log_of(self, tree: Expr) -> Expr | None:
        """A sum with the derivative of `log tree`, which spares a quotient of two tiny numbers."""
        match tree:
            case t.Apply("exp", (exponent,)) if self.tidy.is_scalar(tree):
                return exponent
            case t.Apply("sqrt", (square,)):
                return t.Div(t.apply("log", square), TWO)
            case t.Pow(base, exponent) if not self.varies(exponent):
                return t.Mul((exponent, t.apply("log", base)))
            case t.Div(top, bottom):
                return t.minus(t.apply("log", top), t.apply("log", bottom))
            case t.Mul() if len(parts := self.tidy.parts(tree)) > 1 and self.tidy.is_scalar(tree):
                return t.Add(tuple(t.apply("log", part) for part in parts))
            case t.Reduction("product", _, body):
                return tree.but(fold="sum", body=t.apply("log", body))
        return None

    def apart(self, tree: Expr, other: Expr) -> Expr:
        """`tree`, binding no symbol that is free in `other`."""
        bound = bound_symbol(tree)
        if bound is None or bound not in free_symbols(other) or not isinstance(tree, t.Reduction):
            return tree
        renamed = {bound: fresh(bound, {*free_symbols(other), *free_symbols(tree.body)})}
        where = tree.where and substitute(tree.where, renamed)
        return tree.but(variable=renamed[bound], body=substitute(tree.body, renamed), where=where)

    def leaf(self, tree: Expr) -> tuple[Expr, ...] | None:
        """The indices of the variable's symbol, if `tree` is nothing more."""
        if stem(tree) != self.symbol:
            return None
        return tree.indices if isinstance(tree, t.Index) else ()

    def unknown(self, tree: Expr) -> CalculusError:
        what = tree.function if isinstance(tree, t.Apply) else type(tree).__name__.lower()
        return CalculusError(f"no rule for the derivative of this {what}")


def repeated(power: t.Pow) -> Expr | None:
    """A small whole power of a matrix as a product, of its inverse if need be."""
    match power.exponent:
        case t.Num(count) if count in range(1, 9):
            return t.product(*[power.base] * int(count))
        case t.Num(count) if count < 0:
            return repeated(t.Pow(power.base, t.Neg(t.Num(-count))))
        case t.Neg(t.Num() as count):
            return repeated(t.Pow(inverse(power.base), count))
    return None


def inverse(matrix: Expr) -> Expr:
    return t.Pow(matrix, t.Neg(ONE))


def is_inverse(power: t.Pow) -> bool:
    return power.exponent in (t.Neg(ONE), t.number(-1))
