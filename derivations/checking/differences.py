"""The part of a step that changes. If the parts are equal then so are the wholes, whatever the rest means."""

from __future__ import annotations

from typing import NamedTuple

from derivations.formula.symbols import Binder, free_symbols
from derivations.formula.tree import (
    ZERO,
    Add,
    Apply,
    Between,
    Call,
    Cases,
    Derivative,
    Div,
    Expectation,
    Expr,
    Matrix,
    Mul,
    Neg,
    Pow,
    Sym,
    product,
    total,
)  # fmt: skip


class Difference(NamedTuple):
    left: Expr
    right: Expr
    freed: frozenset[Sym] = frozenset()
    """Variables that were bound around the parts."""
    decisive: bool = True
    """Whether the wholes differ if the parts do."""


def differences(left: Expr, right: Expr) -> list[Difference]:
    """Ever smaller pairs of parts, without the sides themselves."""
    found: list[Difference] = []
    current: Difference | None = Difference(left, right)
    while current and current.left != current.right and (current := _narrowed(current)):
        found.append(current)
    return found


def _narrowed(pair: Difference) -> Difference | None:
    left, right = pair.left, pair.right
    if isinstance(left, Add) and isinstance(right, Add):
        ours, theirs = _without_common(left.terms, right.terms)
        return pair._replace(left=total(*ours), right=total(*theirs)) if len(ours) < len(left.terms) else None
    if isinstance(left, Mul) and isinstance(right, Mul):
        ours, theirs = _without_common_ends(left.factors, right.factors)
        shorter = len(ours) < len(left.factors) and ours and theirs
        return pair._replace(left=product(*ours), right=product(*theirs)) if shorter else None
    if type(left) is not type(right) or len(left.children) != len(right.children):
        return None
    changed = [(a, b) for a, b in zip(left.children, right.children, strict=True) if a != b]
    if len(changed) != 1 or left.with_children(list(right.children)) != right:
        return None
    inner, other = changed[0]
    if isinstance(left, Binder | Between | Derivative | Expectation):
        if inner is not left.body:
            return None
        variable = getattr(left, "variable", None) or ZERO
        return Difference(inner, other, pair.freed.union(free_symbols(variable)), decisive=False)
    if isinstance(left, Neg | Div | Pow | Apply | Matrix | Cases | Call):
        decisive = pair.decisive and (not isinstance(left, Apply) or left.function in ("exp", "log", "sqrt"))
        return Difference(inner, other, pair.freed, decisive and not isinstance(left, Call | Pow))
    return None


def _without_common(left: tuple[Expr, ...], right: tuple[Expr, ...]) -> tuple[list[Expr], list[Expr]]:
    ours, theirs = [], list(right)
    for term in left:
        if term in theirs:
            theirs.remove(term)
        else:
            ours.append(term)
    return ours, theirs


def _without_common_ends(left: tuple[Expr, ...], right: tuple[Expr, ...]) -> tuple[list[Expr], list[Expr]]:
    """Only the ends, since matrices don't commute."""
    ours, theirs = list(left), list(right)
    for end in (0, -1):
        while len(ours) > 1 and len(theirs) > 1 and ours[end] == theirs[end]:
            ours.pop(end)
            theirs.pop(end)
    return ours, theirs
