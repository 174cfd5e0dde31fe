"""A model's formulas as written trees, sorted into the model itself, its priors and other facts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from derivations.context.laws import LawCall, law_call
from derivations.context.standalone import written_trees
from derivations.estimation.models.alphabet import names_in
from derivations.estimation.models.record import ModelError
from derivations.formula import symbols
from derivations.formula import tree as t
from derivations.formula.latex import to_latex
from derivations.reading.formulas import read_formulas

_ADVICE = r"write a named law, as in x_n \sim \mathrm{Exp}(a), or a density, as in p(x \mid a) = ..."
_SIGMOID = t.Sym("sigma")


class Statement(NamedTuple):
    """That `point` has a named law, or else the density `body`. `listed` holds the parameters shown."""

    point: t.Expr
    body: t.Expr
    listed: tuple[t.Expr, ...]
    law: LawCall | None = None


class Written(NamedTuple):
    model: Statement
    priors: list[Statement]
    facts: list[t.Expr]
    counter: t.Sym
    """The observations' index."""
    size: t.Sym | None


def read_written(source: str, given: Sequence[str], priors: Sequence[str]) -> Written:
    """Facts may follow a law in its own formula, and a named law among the facts is a prior."""
    read = read_formulas([source, *priors, *given])
    formulas = [[tree for statement in formula for tree in written_trees(statement)] for formula in read]
    if not all(formulas):
        raise ModelError(f"a formula is empty: {_ADVICE}")
    heads = [formula.pop(0) for formula in formulas[: 1 + len(priors)]]
    facts: list[t.Expr] = []
    definitions: dict[t.Expr, t.Expr] = {}
    for tree in (tree for formula in formulas for tree in formula):
        match tree:
            case t.Relation("sim"):
                heads.append(tree)
            case t.Relation("=", name, value) if [*names_in(name)] == [name] and not isinstance(
                value, t.Matrix
            ):
                definitions[name] = value
            case _:
                facts.append(tree)
    model, *beliefs = (_statement(head, definitions) for head in heads)
    return _with_sample(model, beliefs, [_expanded(fact, definitions) for fact in facts])


def _expanded(tree: t.Expr, definitions: Mapping[t.Expr, t.Expr]) -> t.Expr:
    for _ in definitions:
        tree = symbols.replace(tree, definitions)
    return tree


def _statement(tree: t.Expr, definitions: Mapping[t.Expr, t.Expr]) -> Statement:
    match tree:
        case t.Relation("sim", left, right):
            if (law := law_call(right)) is None:
                raise ModelError(
                    f"we know no law {to_latex(right)}: check its parameters, or type its density"
                )
            values = {p: _with_sigmoids(_expanded(p, definitions)) for p in law.parameters}
            law = law._replace(parameters=tuple(values[p] for p in law.parameters))
            point = left.value if isinstance(left, t.Conditioned) else left
            return Statement(point, symbols.replace(right, values), law.parameters, law)
        case t.Relation("=" | "propto", t.Call(function, (point, *rest), given), density):
            if rest and given:
                raise ModelError(f"{to_latex(tree.left)} has several variables, and a model has one")
            scripts = function.indices if isinstance(function, t.Index) else ()
            listed = (*rest, *given, *(s for s in scripts if s != point and s in density.walk()))
            point = point.right if isinstance(point, t.Relation) else point
            density = _expanded(density, definitions)
            return Statement(point, density if _SIGMOID in listed else _with_sigmoids(density), listed)
    raise ModelError(f"{to_latex(tree)} is not a model: {_ADVICE}")


def _with_sigmoids(tree: t.Expr) -> t.Expr:
    """Standing alone before a bracket, σ is the logistic function."""
    match tree:
        case t.Mul((letter, t.Add() | t.Mul() as bracket)) if letter == _SIGMOID:
            return t.Call(letter, (bracket,))
    return tree.map(_with_sigmoids)


def _with_sample(model: Statement, priors: list[Statement], facts: list[t.Expr]) -> Written:
    """Find the index of a typical observation and, in `x_1, ..., x_N` or `n = 1, ..., N`, their number."""
    size: t.Expr | None = None
    match model.point:
        case t.Matrix(((t.Reduction() as row,),)):
            model, size = model._replace(point=row.body), row.high
    index = _index(model, facts)
    for fact in facts:
        if isinstance(fact, t.Relation) and fact.left == index:
            size = next((run.high for run in fact.walk() if isinstance(run, t.Reduction)), size)
    others = [fact for fact in facts if index not in names_in(fact)]
    return Written(model, priors, others, index, size if isinstance(size, t.Sym) else None)


def _index(model: Statement, facts: list[t.Expr]) -> t.Sym:
    """An observation written with no index gets a letter that is not a symbol of the model."""
    if isinstance(model.point, t.Index):
        index = (*model.point.indices, *model.point.upper)[0]
        if not isinstance(index, t.Sym):
            raise ModelError(f"{to_latex(model.point)} is one observation: give it an index, as in x_n")
        return index
    used = {node for tree in (model.point, model.body, *facts) for node in tree.walk()}
    used -= {script for node in used if isinstance(node, t.Index) for script in node.indices}
    return next(letter for letter in map(t.Sym, "nijklmrs") if letter not in used)
