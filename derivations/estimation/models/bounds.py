"""What the givens say of the values that each symbol can take."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import sympy as sp

from derivations.estimation.models.alphabet import Alphabet
from derivations.estimation.models.record import ModelError, Range
from derivations.formula.latex import to_latex
from derivations.formula.tree import Expr, Interval, Matrix, Reduction, Relation, SetOf, Space


class Margin(NamedTuple):
    """An expression that is positive or, if not `strict`, zero."""

    value: sp.Expr
    strict: bool


class Bounds:
    def __init__(self) -> None:
        self.margins: list[Margin] = []
        self.integers: set[sp.Expr] = set()

    def read(self, given: Expr, alphabet: Alphabet) -> None:
        match given:
            case Relation(_, Matrix((names,)), _):
                for name in names:
                    self.read(given.but(left=name), alphabet)
            case Relation("<" | "<=" | ">" | ">=" as sign, left, right):
                gap = alphabet.convert(left) - alphabet.convert(right)
                self._add(gap if ">" in sign else -gap, strict="=" not in sign)
            case Relation("in" | "=", name, Interval() | Space() | SetOf() | Matrix() as values):
                self._read_set(alphabet.convert(name), values, alphabet)
            case _:
                raise ModelError(f"{to_latex(given)} is neither a range nor a definition")

    def restrict(self, density: sp.Expr) -> sp.Expr:
        """Take in the conditions of a density written by cases or with an indicator, and return the rest."""
        for cases in density.atoms(sp.Piecewise):
            pieces = [piece for piece in cases.args if piece.expr != 0]
            relations = list(_conjuncts(pieces[0].cond)) if len(pieces) == 1 else []
            if not relations or not all(hasattr(relation, "gts") for relation in relations):
                raise ModelError(
                    "a density by cases must have one formula, on one interval, and be 0 elsewhere"
                )
            for relation in relations:
                self._add(relation.gts - relation.lts, strict="=" not in relation.rel_op)
            density = density.xreplace({cases: pieces[0].expr})
        return density

    def range_of(self, name: sp.Expr, *, integer: bool = False, numeric: bool = False) -> Range:
        """Unless it is `numeric`, the range may end at another symbol."""
        integer = integer or name in self.integers
        lows: list[sp.Expr] = [sp.S.Zero] if name.is_positive else []
        highs: list[sp.Expr] = []
        for value, strict in self.margins:
            if (found := _bound(value, name)) and (found[0].is_number or not numeric):
                end, rising = found
                step = (1 if rising else -1) if integer and strict else 0
                (lows if rising else highs).append(end + step)
        return Range(_tightest(lows, sp.Max, -sp.oo), _tightest(highs, sp.Min, sp.oo), integer)

    def reachable(self, name: sp.Expr) -> list[sp.Expr]:
        """The bounds that a name may equal."""
        return [found[0] for value, strict in self.margins if not strict and (found := _bound(value, name))]

    @staticmethod
    def is_bound(margin: sp.Expr, name: sp.Expr) -> bool:
        """Whether a margin says no more than the name's numeric range does."""
        found = _bound(margin, name)
        return found is not None and bool(found[0].is_number)

    def _add(self, value: sp.Expr, *, strict: bool) -> None:
        """|u| < c says two things."""
        if value.has(sp.oo, -sp.oo) or value.is_positive:
            return
        moduli = [term for term in sp.Add.make_args(value) if isinstance(-term, sp.Abs)]
        values = [value - moduli[0] + sign * (-moduli[0]).args[0] for sign in (1, -1)] if moduli else [value]
        self.margins += [Margin(value, strict) for value in values]

    def _read_set(self, name: sp.Expr, values: Expr, alphabet: Alphabet) -> None:
        match values:
            case Space("R" | "Z" | "N" as letter, (), sign):
                self.integers |= set() if letter == "R" else {name}
                if sign:
                    self._add(name, strict=sign == "positive")
                return
            case Interval(low, high, low_open, high_open):
                self._add(name - alphabet.convert(low), strict=low_open)
                self._add(alphabet.convert(high) - name, strict=high_open)
                return
            case SetOf(members) | Matrix((members,)):
                ends = _run_of_integers(members, alphabet)
            case _:
                ends = None
        if ends is None:
            raise ModelError(f"{to_latex(values)} is neither an interval nor a run of integers")
        self.integers.add(name)
        self._add(name - ends[0], strict=False)
        self._add(ends[1] - name, strict=False)


def _run_of_integers(members: tuple[Expr, ...], alphabet: Alphabet) -> tuple[sp.Expr, sp.Expr] | None:
    match members:
        case (Reduction("row", variable, body, low, high),) if variable == body and low and high:
            return alphabet.convert(low), alphabet.convert(high)
    values = [alphabet.convert(member) for member in members if not isinstance(member, Reduction)]
    if (
        len(values) == len(members)
        and values[0].is_Integer
        and values == [values[0] + k for k in range(len(values))]
    ):
        return values[0], values[-1]
    return None


def _conjuncts(condition: sp.Basic) -> Iterator[sp.Basic]:
    yield from condition.args if isinstance(condition, sp.And) else (condition,)


def _bound(margin: sp.Expr, name: sp.Expr) -> tuple[sp.Expr, bool] | None:
    """Where a margin that is linear in the name is zero, and whether it rises from there."""
    unknown = sp.Dummy(real=True)
    margin = margin.xreplace({name: unknown})
    slope = margin.diff(unknown)
    if slope.is_number and slope != 0:
        return sp.expand(unknown - margin / slope), bool(slope > 0)
    return None


def _tightest(ends: list[sp.Expr], choose: type, default: sp.Expr) -> sp.Expr:
    """A symbol is taken to be the tighter end, as in x > 0 with x > a."""
    symbolic = [end for end in ends if not end.is_number]
    if len(set(symbolic)) > 1:
        raise ModelError("a range can have only one lower and one upper end")
    return symbolic[0] if symbolic else choose(default, *ends)
