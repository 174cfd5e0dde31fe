"""Derivatives by a vector or matrix, carried backwards from the root."""

from __future__ import annotations

from derivations.formula import tree as t
from derivations.formula.functions import ELEMENTARY
from derivations.formula.tree import ONE, ZERO, Expr
from derivations.symbolic.calculus.chain import ChainRule, inverse, is_inverse, repeated
from derivations.symbolic.calculus.slopes import slope


class Gradient(ChainRule):
    """`of` takes a scalar. Below it, `pull` takes each array with the gradient by that array."""

    def of_product(self, parts: list[Expr]) -> Expr:
        if len(parts) == 1 and isinstance(parts[0], t.Mul):
            return self.pull_chain(list(parts[0].factors), ONE)
        return self.tidy.plus(
            *(self.tidy.times(*parts[:i], *parts[i + 1 :], self.of(part)) for i, part in enumerate(parts))
        )

    def of_array(self, tree: Expr) -> Expr:
        tidy = self.tidy
        if (indices := self.leaf(tree)) is not None:
            shared = len(self.indices)
            delta = tidy.same(indices[:shared], self.indices)
            if shared == len(tidy.setting.variables[self.symbol].axes):
                return tidy.times(delta, tidy.unit(self.symbol, indices[shared:]))
            return tidy.times(delta, t.Index(t.Identity(tidy.shape(self.variable).rows), indices[-1:]))
        match tree:
            case t.Apply("trace", (matrix,)):
                return self.pull(matrix, t.Identity(tidy.shape(matrix).rows))
            case t.Apply("log", (t.Apply("det", (matrix,)),)):
                return self.pull(matrix, tidy.transposed(inverse(matrix)))
            case t.Apply("det"):
                return tidy.times(tree, self.of_array(t.apply("log", tree)))
            case t.Apply("norm", (array,)):
                return tidy.over(self.pull(array, array), tree)
            case t.Apply("norm", (array, order)) if order == ONE:
                return self.pull(array, t.apply("sign", array))
            case t.Index(array, indices):
                sizes = [size for size in tidy.shape(array) if size != ONE]
                units: list[Expr] = [
                    t.Index(t.Identity(size), (i,)) for size, i in zip(sizes, indices, strict=True)
                ]
                if tidy.shape(array).columns != ONE:
                    units[-1] = tidy.transposed(units[-1])
                return self.pull(array, tidy.times(*units))
        raise self.unknown(tree)

    def pull(self, tree: Expr, outer: Expr) -> Expr:
        """The gradient of trace(outer^T tree), with `outer` held still."""
        tidy = self.tidy
        if not self.varies(tree) or outer == ZERO:
            return ZERO
        if tidy.is_scalar(tree):
            return tidy.times(outer, self.of(tree))
        if (indices := self.leaf(tree)) is not None:
            return self.pull_leaf(indices, outer)
        match tree := self.apart(tree, t.Mul((outer, self.variable))):
            case t.Add(terms):
                return tidy.plus(*(self.pull(term, outer) for term in terms))
            case t.Neg(operand):
                return tidy.negative(self.pull(operand, outer))
            case t.Mul() | t.Div():
                scale, chain = self.scale_and_chain(tree)
                weight = tidy.trace(tidy.times(tidy.transposed(outer), *chain))
                return tidy.plus(
                    tidy.times(scale, self.pull_chain(chain, outer)), tidy.times(weight, self.of(scale))
                )
            case t.Pow(base) if is_inverse(tree):
                turned = tidy.transposed(tree)
                return tidy.negative(self.pull(base, tidy.times(turned, outer, turned)))
            case t.Pow() if (product := repeated(tree)) is not None:
                return self.pull(product, outer)
            case t.Apply("transpose", (inner,)):
                return self.pull(inner, tidy.transposed(outer))
            case t.Apply("diag", (inner,)):
                return self.pull(inner, t.apply("diag", outer))
            case t.Apply("hadamard", (left, right)):
                sides = ((left, right), (right, left))
                return tidy.plus(*(self.pull(one, tidy.entrywise(outer, other)) for one, other in sides))
            case t.Apply(name, (array,)) if name in ELEMENTARY and isinstance(slope(tree), t.Apply):
                return self.pull(array, tidy.entrywise(slope(tree), outer))
            case t.Reduction("sum", _, body):
                return tidy.summed(tree, self.pull(body, outer))
        raise self.unknown(tree)

    def pull_leaf(self, indices: tuple[Expr, ...], outer: Expr) -> Expr:
        tidy, shared = self.tidy, min(len(indices), len(self.indices))
        delta = tidy.same(indices[:shared], self.indices[:shared])
        if len(indices) > shared:
            return tidy.times(delta, tidy.unit(self.symbol, indices[shared:]), tidy.transposed(outer))
        rest = self.indices[shared:]
        return tidy.times(delta, t.Index(outer, rest) if rest else outer)

    def pull_chain(self, chain: list[Expr], outer: Expr) -> Expr:
        tidy = self.tidy
        turned = [tidy.transposed(link) for link in chain]
        return tidy.plus(
            *(
                self.pull(link, tidy.times(*reversed(turned[:i]), outer, *reversed(turned[i + 1 :])))
                for i, link in enumerate(chain)
            )
        )

    def scale_and_chain(self, tree: t.Mul | t.Div) -> tuple[Expr, list[Expr]]:
        if isinstance(tree, t.Div):
            return t.Div(ONE, tree.denominator), [tree.numerator]
        parts = self.tidy.parts(tree)
        chain = [part for part in parts if not self.tidy.is_scalar(part)]
        return t.product(*parts[: -len(chain)]), chain

    def jacobian(self, tree: Expr) -> Expr:
        """Of a column by a column, with a row for each entry of `tree`."""
        tidy = self.tidy
        if not self.varies(tree):
            return ZERO
        match tree := self.apart(tree, self.variable):
            case t.Add(terms):
                return tidy.plus(*map(self.jacobian, terms))
            case t.Neg(operand):
                return tidy.negative(self.jacobian(operand))
            case t.Reduction("sum", _, body):
                return tidy.summed(tree, self.jacobian(body))
            case t.Reduction("stack", _, body) if tidy.is_scalar(body):
                return tree.but(body=tidy.transposed(tidy.shaped(self.of(body), self.variable)))
            case t.Mul() | t.Div():
                scale, chain = self.scale_and_chain(tree)
                if any(map(self.varies, chain[:-1])):
                    raise self.unknown(tree)
                stretching = tidy.times(*chain, tidy.transposed(self.of(scale)))
                return tidy.plus(tidy.times(scale, *chain[:-1], self.jacobian(chain[-1])), stretching)
            case t.Apply(name, (array,)) if name in ELEMENTARY and isinstance(slope(tree), t.Apply):
                return tidy.times(t.apply("diag", slope(tree)), self.jacobian(array))
        if (indices := self.leaf(tree)) is not None and len(indices) == len(self.indices):
            return tidy.times(tidy.same(indices, self.indices), t.Identity(tidy.shape(tree).rows))
        raise self.unknown(tree)
