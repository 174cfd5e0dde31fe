"""People write = for numbers that they have rounded, also on the way to the result."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from functools import partial

from derivations.checking.attempts import attempt
from derivations.checking.pages.evidence import Evidence
from derivations.formula.tree import Add, Div, Expr, Num, Relation, apply, minus, number


def may_be_rounded(left: Expr, right: Expr, evidence: Evidence) -> bool:
    decimals = [
        node for side in (left, right) for node in side.walk() if isinstance(node, Num) and node.places
    ]
    failed = evidence.failed
    if not decimals or failed is None or evidence.unknowns:
        return False
    near = replace(failed.claim, join=partial(_nearly_equal, decimals[-1].places, len(decimals) > 1))
    return attempt(near, failed.scope, failed.hold).holds


def _nearly_equal(places: int, accumulated: bool, left: Expr, right: Expr) -> Expr:
    """To within a unit in the last place, and a twentieth more if rounded numbers went into it."""
    allowance: Expr = number(Fraction(1, 10**places))
    if accumulated:
        allowance = Add((allowance, Div(apply("abs", right), number(20))))
    return Relation("<", apply("abs", minus(left, right)), allowance)
