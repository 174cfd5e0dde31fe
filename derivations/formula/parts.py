"""The parts of a sum, a product or a list. Any other tree is its own only part."""

from __future__ import annotations

from derivations.formula.tree import Add, Expr, Matrix, Mul


def summands(tree: Expr) -> tuple[Expr, ...]:
    return tree.terms if isinstance(tree, Add) else (tree,)


def multiplicands(tree: Expr) -> tuple[Expr, ...]:
    return tree.factors if isinstance(tree, Mul) else (tree,)


def listed(tree: Expr) -> tuple[Expr, ...]:
    """The members of `a, b, c`, which is a matrix of one row."""
    return tree.rows[0] if isinstance(tree, Matrix) and len(tree.rows) == 1 else (tree,)
