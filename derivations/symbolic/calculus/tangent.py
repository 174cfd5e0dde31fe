"""Derivatives by a scalar, carried forwards from the leaves."""

from __future__ import annotations

from derivations.formula import tree as t
from derivations.formula.functions import ELEMENTARY
from derivations.formula.tree import ZERO, Expr
from derivations.symbolic.calculus.chain import ChainRule, inverse, is_inverse, repeated
from derivations.symbolic.calculus.slopes import slope


class Tangent(ChainRule):
    def of_product(self, parts: list[Expr]) -> Expr:
        if len(parts) == 1 and isinstance(parts[0], t.Mul):
            parts = list(parts[0].factors)
        return self.tidy.plus(
            *(self.tidy.times(*parts[:i], self.of(part), *parts[i + 1 :]) for i, part in enumerate(parts))
        )

    def of_array(self, tree: Expr) -> Expr:
        tidy = self.tidy
        if (indices := self.leaf(tree)) is not None:
            shared = len(indices)
            delta = tidy.same(indices, self.indices[:shared])
            if shared == len(self.indices):
                return delta
            if shared == len(tidy.setting.variables[self.symbol].axes):
                return tidy.times(delta, tidy.unit(self.symbol, self.indices[shared:]))
            row = t.Index(t.Identity(tidy.shape(tree).rows), self.indices[-1:])
            return tidy.times(delta, row)
        match tree:
            case t.Pow(base) if is_inverse(tree):
                return tidy.negative(tidy.times(tree, self.of(base), tree))
            case t.Pow() if (product := repeated(tree)) is not None:
                return self.of(product)
            case t.Apply("log", (t.Apply("det", (matrix,)),)):
                return tidy.trace(tidy.times(inverse(matrix), self.of(matrix)))
            case t.Apply("det", (matrix,)):
                return tidy.times(tree, self.of_array(t.apply("log", tree)))
            case t.Apply("norm", (array,)):
                return tidy.over(tidy.trace(tidy.times(tidy.transposed(array), self.of(array))), tree)
            case t.Apply("kron" | "hadamard", (left, right)):
                return tidy.plus(self.linear(tree, left), self.linear(tree, right, 1))
            case t.Apply("transpose" | "trace" | "diag" | "vec", (inner,)) | t.Index(inner):
                return self.linear(tree, inner)
            case t.Apply(name, (array,)) if name in ELEMENTARY and isinstance(slope(tree), t.Apply):
                return tidy.entrywise(slope(tree), self.of(array))
            case t.Reduction("row" | "stack", _, body):
                return tree.but(body=tidy.shaped(self.of(body), body))
            case t.Matrix():
                return tree.map(lambda block: tidy.shaped(self.of(block), block))
        raise self.unknown(tree)

    def linear(self, tree: Expr, child: Expr, place: int = 0) -> Expr:
        change = self.of(child)
        children = list(tree.children)
        children[place] = change
        return ZERO if change == ZERO else tree.with_children(children)
