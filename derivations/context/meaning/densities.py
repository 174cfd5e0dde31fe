"""A named law's formulas, with its parameters filled in."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from derivations.context.knowledge.kinds import SCALAR
from derivations.context.knowledge.scope import Notes, Scope
from derivations.context.laws import LawCall
from derivations.context.prelude import NamedLaw
from derivations.formula.symbols import rewrite, substitute
from derivations.formula.tree import (
    INFINITY,
    Apply,
    Call,
    Const,
    Expr,
    Identity,
    Index,
    Mul,
    Neg,
    Relation,
    Space,
    Sym,
    apply,
)
from derivations.reading.formulas import read_expression

_ORDER = Sym("k")


class FilledLaw:
    """The formulas are as lowered as the point and the parameters that come in."""

    def __init__(self, law: NamedLaw, point: Expr, parameters: tuple[Expr, ...]) -> None:
        self.law, self.point, self.parameters = law, point, parameters
        self._values: dict[Sym, Expr] = dict(zip(_parameter_names(law), parameters, strict=True))
        self._values |= {Sym("x"): point, Sym("d"): apply("rows", point), Sym("m"): apply("columns", point)}
        self.low, self.high = self._fill(law.low), self._fill(law.high)

    def _fill(self, source: str) -> Expr:
        return substitute(_formula(source), self._values)

    def density(self) -> Expr:
        return self._fill(self.law.density)

    def moment(self, order: Sym) -> Expr | None:
        return (
            substitute(_formula(self.law.moment), self._values | {_ORDER: order}) if self.law.moment else None
        )

    def requirements(self, with_support: bool = True) -> list[Expr]:
        """What the parameters and the point have to meet."""
        relations = [self._fill(source) for source in self.law.requires]
        if self.law.discrete:
            relations.append(Relation("in", self.point, Space("Z")))
        if with_support and self.low != Neg(INFINITY):
            relations.append(Relation(">=" if self.law.discrete else ">", self.point, self.low))
        if with_support and self.high != INFINITY:
            relations.append(Relation("<=" if self.law.discrete else "<", self.point, self.high))
        return relations


def fill(call: LawCall, point: Expr, scope: Scope, notes: Notes, lower: Callable[[Expr], Expr]) -> FilledLaw:
    law = call.law(scope.kinds.is_scalar_law(call, point))
    parameters = []
    for name, parameter in zip(_parameter_names(law), call.parameters, strict=True):
        spread = name == Sym("S") and scope.kinds.of(parameter) is SCALAR and scope.on_page
        lowered = lower(parameter)
        parameters.append(Mul((lowered, Identity(notes.unnamed_size()))) if spread else lowered)
    return FilledLaw(law, lower(point), tuple(parameters))


@cache
def _parameter_names(law: NamedLaw) -> tuple[Sym, ...]:
    return tuple(Sym(name.lstrip("\\")) for name in law.parameters.split(", "))


@cache
def _formula(source: str) -> Expr:
    return rewrite(read_expression(source), _built_in)


def _built_in(tree: Expr) -> Expr:
    match tree:
        case Sym("pi"):
            return Const("pi")
        case Call(Sym("Gamma"), args):
            return Apply("gamma", args)
        case Call(Index(Sym("I"), (order,)), (argument,)):
            return apply("bessel_i", order, argument)
        case Call(function, (factor,)):
            return Mul((function, factor))
    return tree.but(span=None)
